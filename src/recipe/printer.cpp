#include <tilewave/recipe.hpp>

#include <set>

#include <fmt/format.h>

#include "recipe/values.hpp"
#include "recipe/words.hpp"

namespace tilewave {
namespace {

using namespace detail;

class printer {
 public:
  explicit printer(const pipeline& steps) : inputs_(steps.inputs()), calls_(steps.calls()) {
    for (const named_input& input : inputs_) taken_.insert(input.name);
    for (const step_call& call : calls_) {
      for (const step_argument& argument : call.arguments) {
        if (const auto* text = std::get_if<std::string>(&argument.value)) taken_.insert(*text);
      }
    }
  }

  recipe print() && {
    for (const named_input& input : inputs_) {
      add("--with");
      add(input.name + '=' + operand_word(input.image));
    }
    for (const step_call& call : calls_) {
      add(call.name);
      add_arguments(call, true);
      add_arguments(call, false);
    }
    return std::move(printed_);
  }

 private:
  void add(std::string_view word) {
    if (!printed_.text.empty()) printed_.text += ' ';
    printed_.text += quoted_word(word);
  }

  void add_arguments(const step_call& call, bool positional) {
    for (const parameter_description& parameter : find_step(call.name)->parameters) {
      for (const step_argument& argument : call.arguments) {
        if (argument.name == parameter.name && parameter.is_positional == positional)
          add_argument(parameter, argument.value);
      }
    }
  }

  void add_argument(const parameter_description& parameter, const argument_value& value) {
    const auto* numbers = std::get_if<std::vector<scalar>>(&value);
    if (numbers != nullptr && parameter.kind == parameter_kind::rows) {
      for (std::span rows(*numbers); !rows.empty(); rows = rows.subspan(parameter.most)) {
        add("--" + parameter.row_name);
        add(numbers_word(rows.first(parameter.most), parameter.separator));
      }
      return;
    }
    if (!parameter.is_positional) add("--" + parameter.name);
    if (numbers != nullptr) {
      add(numbers_word(*numbers, parameter.separator));
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      add(parameter.kind == parameter_kind::path ? file_word(*text) : *text);
    } else if (const auto* type = std::get_if<dtype>(&value)) {
      add(to_string(*type));
    } else if (const auto* other = std::get_if<operand>(&value)) {
      add(operand_word(*other, parameter.is_repeated));
    }
  }

  std::string operand_word(const operand& given, bool is_listed = false) {
    if (const auto* number = std::get_if<scalar>(&given.value())) return numbers_word({number, 1}, ',');
    if (const auto* file = std::get_if<std::filesystem::path>(&given.value())) return file_word(*file, is_listed);
    if (const auto* image = std::get_if<named>(&given.value())) return '@' + image->name;
    for (std::size_t number = printed_.arrays.size() + 1;; ++number) {
      const std::string name = fmt::format("array{}", number);
      if (!taken_.insert(name).second) continue;
      printed_.arrays.push_back({name, given});
      return '@' + name;
    }
  }

  std::vector<named_input> inputs_;
  std::vector<step_call> calls_;
  std::set<std::string> taken_;  ///< Names that an array cannot have.
  recipe printed_;
};

}  // namespace

recipe to_recipe(const pipeline& steps) { return printer(steps).print(); }

std::string to_string(const pipeline& steps) { return to_recipe(steps).text; }

}  // namespace tilewave
