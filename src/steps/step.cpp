#include "steps/step.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/scalar.hpp"
#include "core/text.hpp"

namespace tilewave::detail {
namespace {

const step_option* find_option(const step_description& step, std::string_view name) {
  const auto found = std::find_if(step.options.begin(), step.options.end(),
                                  [&](const step_option& option) { return option.name == name; });
  return found == step.options.end() ? nullptr : &*found;
}

std::string spelling(const step_option& option) { return option.positional ? option.value : "--" + option.name; }

}  // namespace

step_arguments::step_arguments(const step_description& step, const std::vector<step_argument>& given)
    : step_(step), given_(given), check_(step.name) {
  for (const step_argument& argument : given) {
    const step_option* const option = find_option(step, argument.name);
    if (option == nullptr) check_.refuse("there is no option \"{}\". For example: {}", argument.name, step.example);
    if (option->value.empty() && !argument.value.empty()) check_.refuse("{} takes no value.", spelling(*option));
  }
  for (const step_option& option : step.options) {
    const auto times = all(option.name).size();
    if (times == 0 && option.positional) check_.refuse("{} is missing. For example: {}", option.value, step.example);
    if (times > 1 && !option.repeatable) check_.refuse("{} is given twice. Keep one.", spelling(option));
  }
}

void step_arguments::refuse(std::string_view name, std::string_view value, std::string_view problem) const {
  const step_option& option = *find_option(step_, name);
  const std::string wanted =
      option.positional ? "expected " + option.value : fmt::format("--{} takes {}", name, option.value);
  if (!problem.empty()) check_.refuse("{}, but {}", wanted, problem);
  check_.refuse("{}, not \"{}\". For example: {}", wanted, value, step_.example);
}

std::vector<std::string> step_arguments::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const step_argument& argument : given_) {
    if (argument.name == name) values.push_back(argument.value);
  }
  return values;
}

std::optional<std::string> step_arguments::text(std::string_view name) const {
  const std::vector<std::string> values = all(name);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

std::vector<scalar> step_arguments::numbers_in(std::string_view name, std::string_view value, int fewest, int most,
                                               char separator) const {
  const std::string lowered = lower_case(value);
  std::vector<scalar> parsed;
  try {
    for (const std::string_view piece : split(lowered, separator)) parsed.push_back(parse_scalar(piece));
  } catch (const invalid_argument&) {
    refuse(name, value);
  }
  if (std::ssize(parsed) < fewest || std::ssize(parsed) > most) refuse(name, value);
  return parsed;
}

std::vector<scalar> step_arguments::numbers(std::string_view name, int fewest, int most, char separator) const {
  const std::optional<std::string> value = text(name);
  return value ? numbers_in(name, *value, fewest, most, separator) : std::vector<scalar>{};
}

std::vector<double> step_arguments::reals(std::string_view name, int fewest, int most) const {
  std::vector<double> values;
  for (const scalar& value : numbers(name, fewest, most)) values.push_back(value.as<double>());
  return values;
}

std::vector<i64> step_arguments::integers(std::string_view name, int fewest, int most, char separator) const {
  std::vector<i64> values;
  for (const scalar& value : numbers(name, fewest, most, separator)) {
    if (!as_element(value, dtype::i64)) refuse(name, "", to_string(value) + " is not a whole number of 64 bits.");
    values.push_back(value.as<i64>());
  }
  return values;
}

std::optional<scalar> step_arguments::number(std::string_view name) const {
  const std::vector<scalar> values = numbers(name, 1, 1);
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

std::optional<double> step_arguments::real(std::string_view name) const {
  const std::optional<scalar> value = number(name);
  return value ? std::optional(value->as<double>()) : std::nullopt;
}

interval step_arguments::bounds(std::string_view name) const {
  const std::vector<scalar> values = numbers(name, 2, 2);
  return values.empty() ? interval{} : interval{values[0], values[1]};
}

std::optional<dtype> step_arguments::type(std::string_view name) const {
  const std::optional<std::string> value = text(name);
  try {
    return value ? std::optional(parse_dtype(*value)) : std::nullopt;
  } catch (const invalid_argument& problem) {
    check_.refuse("{}", problem.what());
  }
}

std::optional<int> step_arguments::choice_index(std::string_view name,
                                                const std::vector<std::string_view>& names) const {
  const std::optional<std::string> value = text(name);
  if (!value) return std::nullopt;
  const auto found = std::find(names.begin(), names.end(), lower_case(trimmed(*value)));
  if (found == names.end()) refuse(name, *value);
  return static_cast<int>(found - names.begin());
}

}  // namespace tilewave::detail
