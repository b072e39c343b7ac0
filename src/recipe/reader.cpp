#include <algorithm>
#include <map>
#include <set>
#include <span>

#include <fmt/format.h>

#include <tilewave/command_line.hpp>
#include <tilewave/recipe.hpp>
#include <tilewave/suggestion.hpp>

#include "core/fail.hpp"
#include "recipe/values.hpp"
#include "recipe/words.hpp"

namespace tilewave {
namespace {

using namespace detail;

constexpr std::string_view with = "with";

/// Does `action`, and puts `place` before its complaint.
template <class Action>
void at(const std::string& place, const Action& action) {
  try {
    action();
  } catch (const invalid_argument& problem) {
    fail("{}{}", place, problem.what());
  }
}

template <class Item>
struct placed {
  std::string place;
  Item item;
};

/// The values that options have been given, as they were typed.
class given_words {
 public:
  [[nodiscard]] bool has(const written_argument& argument) const { return words_.contains(argument.name); }

  /// Returns false if it only repeats what was said before.
  bool add(const written_argument& argument, std::string_view word) {
    const auto [earlier, is_new] = words_.emplace(argument.name, word);
    if (is_new || argument.is_repeatable) return true;
    if (earlier->second == word) return false;
    fail("--{} is given twice, as \"{}\" and as \"{}\". Keep one.", argument.name, earlier->second, word);
  }

 private:
  std::map<std::string, std::string> words_;
};

/// A step whose arguments are still being read.
class open_step {
 public:
  open_step(const step_description& step, std::string place)
      : step_(step), place_(std::move(place)), arguments_(written_arguments(step)), values_(arguments_.size()) {}

  [[nodiscard]] const step_description& description() const { return step_; }

  [[nodiscard]] const written_argument* next_positional() const {
    return find([&](const written_argument& argument) {
      if (!argument.is_positional() || given_.has(argument)) return false;
      const written_argument* const other = option(argument.parameter->alternative);
      return other == nullptr || !given_.has(*other);
    });
  }

  [[nodiscard]] const written_argument* repeated_positional() const {
    return find([](const written_argument& argument) { return argument.is_positional() && argument.is_repeatable; });
  }

  [[nodiscard]] const written_argument* option(std::string_view name) const {
    return find([&](const written_argument& argument) { return !argument.is_positional() && argument.name == name; });
  }

  void take(const written_argument& argument, std::string_view word) {
    if (!given_.add(argument, word)) return;
    values_[&argument - arguments_.data()].push_back(read_value(step_, argument, word));
  }

  placed<step_call> close() && {
    step_call call{step_.name};
    for (std::size_t index = 0; index < arguments_.size(); ++index) {
      const written_argument& argument = arguments_[index];
      for (argument_value& value : values_[index])
        call.arguments.push_back({argument.parameter->name, std::move(value)});
      if (&argument == next_positional() || (!given_.has(argument) && argument.is_required())) {
        fail("{}{}: {} is missing. For example: {}", place_, step_.name, synopsis(argument), step_.example);
      }
    }
    return {std::move(place_), std::move(call)};
  }

 private:
  template <class Test>
  [[nodiscard]] const written_argument* find(const Test& test) const {
    const auto found = std::ranges::find_if(arguments_, test);
    return found == arguments_.end() ? nullptr : &*found;
  }

  const step_description& step_;
  std::string place_;
  std::vector<written_argument> arguments_;
  std::vector<std::vector<argument_value>> values_;  ///< For each of `arguments_`.
  given_words given_;
};

/// Gathers steps and `--with` from a command line and from recipes. A step ends where a recipe starts or ends.
class reader {
 public:
  explicit reader(program_words& program) : program_(program) {}

  void read_command_line(const std::vector<std::string_view>& words) {
    cursor line;
    for (const std::string_view word : words) line.words.push_back({std::string(word)});
    read(line);
  }

  void read_recipe(std::string_view bytes, std::string_view source) {
    cursor text{.words = split_words(bytes, source), .source = source, .is_recipe = true};
    read(text);
  }

  /// Comes last, because `--with` may stand after the step that needs it.
  pipeline build(const std::vector<named_input>& arrays) && {
    const auto resolve = [&](operand& given) {
      const auto* const wanted = std::get_if<named>(&given.value());
      const auto found = wanted != nullptr ? std::ranges::find(arrays, wanted->name, &named_input::name) : arrays.end();
      if (found != arrays.end()) given = found->image;
    };
    pipeline built;
    for (placed<named_input>& input : inputs_) {
      resolve(input.item.image);
      at(input.place, [&] { built.with(input.item.name, input.item.image); });
    }
    for (placed<step_call>& call : calls_) {
      for (step_argument& argument : call.item.arguments) {
        if (auto* given = std::get_if<operand>(&argument.value)) resolve(*given);
      }
      at(call.place, [&] { built.then(call.item); });
    }
    return built;
  }

 private:
  struct cursor {
    std::vector<recipe_word> words{};
    std::string_view source{};
    bool is_recipe = false;
    std::size_t next = 0;
  };

  void read(cursor& from) {
    close_step();
    bool options_ended = false;
    while (from.next < from.words.size()) {
      const recipe_word& word = from.words[from.next++];
      const std::string place = place_of(from.source, word.line);
      if (options_ended || !is_option(word.text) || is_wanted_text(word.text)) {
        const step_description* started = nullptr;
        at(place, [&] { started = take_word(word.text, from.is_recipe); });
        if (started == nullptr) continue;
        close_step();
        step_.emplace(*started, place);
      } else if (word.text == "--") {
        options_ended = true;
      } else {
        std::optional<recipe_file> included;
        at(place, [&] { included = take_option(word.text, from, place); });
        if (included) read_recipe(included->bytes, included->name);
      }
    }
    close_step();
  }

  /// An expression may start with a minus sign.
  [[nodiscard]] bool is_wanted_text(std::string_view word) const {
    const written_argument* const wanted = step_ ? step_->next_positional() : nullptr;
    return wanted != nullptr && wanted->parameter->kind == parameter_kind::name && !word.starts_with("--") &&
           word != "-h";
  }

  /// Returns the step that `word` starts, or null if it is an argument.
  const step_description* take_word(std::string_view word, bool is_in_recipe) {
    const written_argument* wanted = step_ ? step_->next_positional() : nullptr;
    if (step_ && wanted == nullptr && continues_images(word)) wanted = step_->repeated_positional();
    if (wanted != nullptr) {
      step_->take(*wanted, word);
      return nullptr;
    }
    if (!is_in_recipe && program_.take_word(word)) return nullptr;
    if (const step_description* step = find_step(word)) return step;

    if (is_in_recipe && word == "tilewave")
      fail("\"tilewave\" is not a step. A recipe holds only the words that follow INPUT and OUTPUT.");
    for (const parameter_description& each :
         step_ ? std::span(step_->description().parameters) : std::span<const parameter_description>{}) {
      if (!each.is_positional && std::ranges::count(each.words, word) > 0)
        fail("\"{0}\" is not a step. Did you mean \"{1} --{2} {0}\"?", word, step_->description().name, each.name);
    }
    const std::string hint = suggestion(word, tilewave::step_names());
    if (hint.empty() && step_) {
      fail("\"{}\" is neither a step nor an argument of {}. Usage: {}", word, step_->description().name,
           synopsis(step_->description()));
    }
    fail("\"{}\" is not a step.{}", word, hint.empty() ? " \"tilewave --help\" lists the steps." : hint);
  }

  std::optional<recipe_file> take_option(std::string_view word, cursor& from, const std::string& place) {
    const std::size_t equals = word.find('=');
    const std::string_view spelled = word.substr(0, equals);
    const std::string_view name = spelled.starts_with("--") ? spelled.substr(2) : "";
    const written_argument* const own = step_ ? step_->option(name) : nullptr;
    const written_argument* const option = own != nullptr ? own : program_.find_option(name);
    if (option == nullptr) fail("{}", program_.complaint(spelled, step_ ? &step_->description() : nullptr));

    const bool takes_value = !option->placeholder.empty();
    std::string_view value;
    if (equals != std::string_view::npos) {
      if (!takes_value) fail("{} takes no value.", spelled);
      value = word.substr(equals + 1);
    } else if (takes_value && from.next < from.words.size() && !from.words[from.next].text.starts_with("--")) {
      value = from.words[from.next++].text;
    }
    if (takes_value && value.empty()) fail("{} needs a value: {}", spelled, synopsis(*option));

    if (own != nullptr) {
      step_->take(*own, value);
      return std::nullopt;
    }
    options_.add(*option, value);
    if (name == with) take_input(value, place);
    return program_.take_option(name, value, from.is_recipe);
  }

  void take_input(std::string_view word, const std::string& place) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals >= word.size() - 1)
      fail("--with takes NAME=FILE, not \"{}\". For example: --with dark=dark.tif", word);
    if (input_words_.emplace(word).second)
      inputs_.push_back({place, {std::string(word.substr(0, equals)), read_image(word.substr(equals + 1))}});
  }

  void close_step() {
    if (step_) calls_.push_back(std::move(*step_).close());
    step_.reset();
  }

  program_words& program_;
  given_words options_;
  std::set<std::string> input_words_;
  std::vector<placed<named_input>> inputs_;
  std::vector<placed<step_call>> calls_;
  std::optional<open_step> step_;
};

/// A recipe by itself has no option but `--with` and those of its steps.
class steps_alone final : public program_words {
 public:
  bool take_word(std::string_view) override { return false; }

  [[nodiscard]] const written_argument* find_option(std::string_view name) const override {
    return name == with ? &with_ : nullptr;
  }

  std::optional<recipe_file> take_option(std::string_view, std::string_view, bool) override { return std::nullopt; }

  [[nodiscard]] std::string complaint(std::string_view spelled, const step_description* step) const override {
    if (step == nullptr) return fmt::format("{} is not an option here. Only --with can come before a step.", spelled);
    return fmt::format("{} is not an option of {}.{} Usage: {}", spelled, step->name,
                       suggestion(spelled, option_names(*step)), synopsis(*step));
  }

 private:
  written_argument with_{.name = std::string(with), .placeholder = "NAME=FILE", .is_repeatable = true};
};

}  // namespace

pipeline parse_command_line(const std::vector<std::string_view>& words, program_words& program) {
  reader steps(program);
  steps.read_command_line(words);
  return std::move(steps).build({});
}

pipeline parse_recipe(std::string_view text, const std::vector<named_input>& arrays) {
  steps_alone program;
  reader steps(program);
  steps.read_recipe(text, "");
  return std::move(steps).build(arrays);
}

}  // namespace tilewave
