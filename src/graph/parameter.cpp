#include "graph/parameter.hpp"

#include <fmt/format.h>

#include "core/lengths.hpp"
#include "core/scalar.hpp"
#include "core/text.hpp"

namespace tilewave::detail {
namespace {

bool has_fitting_count(const parameter_description& parameter, const std::vector<scalar>& numbers) {
  const i64 count = std::ssize(numbers);
  return parameter.kind == parameter_kind::rows ? count % parameter.most == 0
                                                : count >= parameter.fewest && count <= parameter.most;
}

bool is_of_kind(const parameter_description& parameter, const argument_value& value) {
  const auto* const numbers = std::get_if<std::vector<scalar>>(&value);
  const auto* const text = std::get_if<std::string>(&value);
  const auto* const given = std::get_if<operand>(&value);
  const bool has_numbers = numbers != nullptr && has_fitting_count(parameter, *numbers);
  const bool is_word = text != nullptr && std::ranges::count(parameter.words, *text) > 0;
  const auto lengths = text != nullptr && parameter.takes_unit ? parse_lengths(*text) : std::nullopt;
  const bool has_lengths = lengths && std::ssize(lengths->values) <= parameter.most;
  switch (parameter.kind) {
    case parameter_kind::flag: return std::holds_alternative<bool>(value);
    case parameter_kind::numbers:
    case parameter_kind::integers:
      return has_numbers || is_word || has_lengths || (text != nullptr && parameter.takes_names);
    case parameter_kind::word: return is_word;
    case parameter_kind::type: return std::holds_alternative<dtype>(value);
    case parameter_kind::image: return given != nullptr && !std::holds_alternative<scalar>(given->value());
    case parameter_kind::operand: return given != nullptr;
    case parameter_kind::rows:
      return has_numbers || (given != nullptr && std::holds_alternative<std::filesystem::path>(given->value()));
    case parameter_kind::name:
    case parameter_kind::path: return text != nullptr;
  }
  return false;
}

std::string shown(const parameter_description& parameter, const argument_value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return fmt::format("\"{}\"", *text);
  const auto* const numbers = std::get_if<std::vector<scalar>>(&value);
  if (numbers == nullptr) return "that kind of value";
  if (numbers->empty() || numbers->size() > 8) return fmt::format("{} numbers", numbers->size());
  std::vector<std::string> texts;
  for (const scalar& number : *numbers) texts.push_back(to_string(number));
  return fmt::format("\"{}\"", fmt::join(texts, std::string{parameter.separator}));
}

}  // namespace

std::string spelling_of(const parameter_description& parameter) {
  return parameter.is_positional ? parameter.placeholder : "--" + parameter.name;
}

argument_value checked_argument(const checker& check, const step_description& step,
                                const parameter_description& parameter, const argument_value& value) {
  const auto* const text = std::get_if<std::string>(&value);
  argument_value checked = text != nullptr && !parameter.words.empty() ? lower_case(trimmed(*text)) : value;
  const auto wanted = [&] {
    if (parameter.is_positional) return "expected " + parameter.placeholder;
    return fmt::format("--{} takes {}", parameter.name,
                       parameter.placeholder.empty() ? "no value" : parameter.placeholder);
  };
  if (!is_of_kind(parameter, checked))
    check.refuse("{}, not {}. For example: {}", wanted(), shown(parameter, value), step.example);
  if (parameter.kind != parameter_kind::integers || text != nullptr) return checked;
  for (const scalar& number : numbers_in(checked)) {
    if (!as_element(number, dtype::i64))
      check.refuse("{}, but {} is not a whole number of 64 bits.", wanted(), to_string(number));
  }
  return checked;
}

bool is_same_argument(const argument_value& first, const argument_value& second) {
  const auto is_same = [&]<class T>(const T& one) {
    const T& other = std::get<T>(second);
    if constexpr (std::same_as<T, operand>) {
      return false;
    } else if constexpr (std::same_as<T, std::vector<scalar>>) {
      // Text tells the two zeros apart.
      return std::ranges::equal(one, other,
                                [](const scalar& a, const scalar& b) { return to_string(a) == to_string(b); });
    } else {
      return one == other;
    }
  };
  return first.index() == second.index() && std::visit(is_same, first);
}

}  // namespace tilewave::detail
