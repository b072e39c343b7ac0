#include "parse.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tilewave/suggestion.hpp>

#include "files.hpp"
#include "grammar.hpp"
#include "help.hpp"
#include "layout.hpp"
#include "words.hpp"

namespace tilewave::cli {
namespace {

constexpr std::size_t max_recipe_bytes = std::size_t{16} << 20;

recipe_file read_recipe(const std::string& file) {
  recipe_file recipe{file == "-" ? "standard input" : file, {}};
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(file == "-" ? nullptr : std::fopen(file.c_str(), "rbe"),
                                                     std::fclose);
  FILE* const stream = file == "-" ? stdin : opened.get();
  for (int byte = 0; stream != nullptr && (byte = std::getc(stream)) != EOF;) {
    if (recipe.bytes.size() == max_recipe_bytes)
      misuse("{} is too large for a recipe, which may have {}.", recipe.name, size_text(max_recipe_bytes));
    recipe.bytes += static_cast<char>(byte);
  }
  if (stream == nullptr || std::ferror(stream) != 0) {
    throw file_error(fmt::format("cannot read the recipe {}: {}.", recipe.name, lower_case(std::strerror(errno))));
  }
  // This is what a failed program leaves, and the images would pass through unchanged.
  if (recipe.bytes.find_first_not_of(" \t\r\n") == std::string::npos)
    misuse("{} is empty. Put steps in it, or leave out --recipe.", recipe.name);
  return recipe;
}

[[noreturn]] void reject_command(std::string_view word) {
  if (find_step(word) != nullptr) misuse("\"{0}\" is a step, not a command.\nTry: tilewave run INPUT OUTPUT {0}", word);
  std::vector<std::string> names;
  for (const subcommand& command : subcommands()) names.push_back(command.name);
  std::string hint = suggestion(word, names);
  if (hint.empty()) hint = suggestion(word, step_names());
  misuse("\"{}\" is not a command.{}\nThe commands are {}. See \"tilewave --help\".", word, hint,
         fmt::join(names, ", "));
}

/// The words that are not steps: the command, its operands and its options.
class parser final : public program_words {
 public:
  request parse(const std::vector<std::string_view>& words) && {
    asked_.steps = checking_usage("", [&] { return parse_command_line(words, *this); });
    if (asked_.command == nullptr) throw usage_error("a command is missing.\n" + short_help());
    const subcommand& command = *asked_.command;
    if (asked_.operands.size() < command.operands.size()) {
      misuse("{} is missing.\nUsage: {}", command.operands[asked_.operands.size()], synopsis(command));
    }
    for (const command_option* option : given_) checking_usage("", [&] { check_applies(*option); });
    if (asked_.stats.bin_range && asked_.stats.bins == 0) misuse("--bin-range needs --bins N.");
    return std::move(asked_);
  }

  bool take_word(std::string_view word) override {
    if (asked_.command == nullptr) {
      asked_.command = find_named(subcommands(), word);
      if (asked_.command == nullptr) reject_command(word);
      return true;
    }
    const subcommand& command = *asked_.command;
    if (asked_.operands.size() < command.operands.size()) {
      take_operand(word);
      return true;
    }
    if (!std::exchange(steps_started_, true) && has_image_extension(word) && !command.operands.empty()) {
      misuse("\"{}\" is one file too many. To work on several, give their folder as INPUT.\nUsage: {}", word,
             synopsis(command));
    }
    if (!command.takes_steps) misuse("\"{}\" is one argument too many.\nUsage: {}", word, synopsis(command));
    std::error_code ignored;
    if (find_step(word) == nullptr && !has_image_extension(word) && std::filesystem::is_regular_file(word, ignored))
      misuse("\"{0}\" is a file, not a step. To take steps from it, write --recipe {0}", word);
    return false;
  }

  [[nodiscard]] const written_argument* find_option(std::string_view name) const override {
    return find_named(command_options(), name);
  }

  std::optional<recipe_file> take_option(std::string_view name, std::string_view value, bool is_in_recipe) override {
    const command_option& option = *find_named(command_options(), name);
    if (is_in_recipe && !option.may_be_in_recipe)
      throw invalid_argument(fmt::format("--{} cannot be in a recipe. Give it on the command line.", name));
    // An option may come before the command, so `parse` checks them all again.
    if (asked_.command != nullptr) check_applies(option);
    given_.push_back(&option);
    try {
      if (option.apply != nullptr) option.apply(asked_, value);
    } catch (const invalid_argument& problem) {
      throw invalid_argument(fmt::format("--{}: {}", name, problem.what()));
    }
    if (name != "recipe") return std::nullopt;
    if (value == "-") take_standard_input();
    return read_recipe(std::string(value));
  }

  [[nodiscard]] std::string complaint(std::string_view spelled, const step_description* step) const override {
    std::vector<std::string> names = step != nullptr ? option_names(*step) : std::vector<std::string>{};
    for (const command_option& option : command_options()) {
      if (asked_.command == nullptr || option.applies_to(*asked_.command)) names.push_back("--" + option.name);
    }
    names.insert(names.end(), {"--help", "--version"});
    std::string hint = placement_hint(spelled);
    if (hint.empty()) hint = suggestion(spelled, names);
    if (asked_.command == nullptr) return fmt::format("{} is not an option.{} See \"tilewave --help\".", spelled, hint);
    return fmt::format("{0} is not an option of {1}.{2} See \"tilewave {1} --help\".", spelled,
                       step != nullptr ? step->name : asked_.command->name, hint);
  }

 private:
  void take_operand(std::string_view word) {
    const std::string& name = asked_.command->operands[asked_.operands.size()];
    if (word.empty()) misuse("{} is empty.\nUsage: {}", name, synopsis(*asked_.command));
    if (name == "INPUT" && word == "-") take_standard_input();
    // A folder of results may well be named after its step.
    if (name == "OUTPUT" && find_step(word) != nullptr && !asked_.takes_folder()) {
      misuse("OUTPUT is missing before the step \"{}\".\nUsage: {}", word, synopsis(*asked_.command));
    }
    asked_.operands.emplace_back(word);
  }

  void take_standard_input() {
    if (std::exchange(standard_input_taken_, true))
      misuse("standard input can hold INPUT or one recipe, not both. Put the recipe in a file.");
  }

  void check_applies(const command_option& option) const {
    if (option.applies_to(*asked_.command)) return;
    throw invalid_argument(fmt::format("--{} is not an option of {}, only of {}.{}", option.name, asked_.command->name,
                                       fmt::join(option.commands, ", "), placement_hint("--" + option.name)));
  }

  /// Says where an option of some step has to go.
  [[nodiscard]] std::string placement_hint(std::string_view spelled) const {
    if (asked_.command != nullptr && !asked_.command->takes_steps) return "";
    std::vector<std::string> owners;
    for (const step_description* step : steps()) {
      if (contains(option_names(*step), spelled)) owners.push_back(step->name);
    }
    if (owners.empty()) return "";
    return fmt::format(" Put it right after the step that it is for: {}.", fmt::join(owners, ", "));
  }

  request asked_;
  std::vector<const command_option*> given_;
  bool steps_started_ = false;
  bool standard_input_taken_ = false;
};

}  // namespace

std::optional<std::string> asked_text(const std::vector<std::string_view>& words) {
  std::vector<std::string_view> before_end(words.begin(), std::find(words.begin(), words.end(), "--"));
  if (!before_end.empty() && before_end[0] == "help") before_end[0] = "--help";
  if (contains(before_end, "--version")) return fmt::format("tilewave {}\n", version());
  const auto is_help = [](std::string_view word) { return word == "--help" || word == "-h"; };
  if (std::none_of(before_end.begin(), before_end.end(), is_help)) return std::nullopt;

  // The rest of the line may be half written, so it is only searched for a topic: the step before --help comes first.
  const subcommand* command = nullptr;
  const step_description* step = nullptr;
  for (const std::string_view word : before_end) {
    if (is_help(word) && step != nullptr) break;
    if (command == nullptr) command = find_named(subcommands(), word);
    if (const step_description* named = find_step(word)) step = named;
  }
  if (step != nullptr) return help(*step);
  if (command != nullptr) return help(*command);
  std::erase_if(before_end, is_help);
  if (!before_end.empty() && !is_option(before_end[0])) reject_command(before_end[0]);
  return help();
}

request parse(const std::vector<std::string_view>& words) { return parser().parse(words); }

}  // namespace tilewave::cli
