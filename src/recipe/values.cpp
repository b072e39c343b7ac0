#include "recipe/values.hpp"

#include <algorithm>
#include <optional>

#include "core/check.hpp"
#include "core/lengths.hpp"
#include "core/text.hpp"

namespace tilewave::detail {
namespace {

std::optional<scalar> as_number(std::string_view word) {
  try {
    return parse_scalar(word);
  } catch (const invalid_argument&) {
    return std::nullopt;
  }
}

/// A name that starts with "./" and then with such a word counts too, so that the mark can always be taken off.
bool needs_mark(std::string_view file, bool is_listed = false) {
  while (file.starts_with("./")) file.remove_prefix(2);
  return file.starts_with('@') || is_option(file) || as_number(file) || (is_listed && !continues_images(file));
}

std::string_view unmarked(std::string_view word, bool is_listed = false) {
  return word.starts_with("./") && needs_mark(word, is_listed) ? word.substr(2) : word;
}

[[noreturn]] void refuse(const step_description& step, const written_argument& argument, std::string_view word) {
  checker(step.name).refuse("{} {}, not \"{}\". For example: {}",
                            argument.is_positional() ? "expected" : "--" + argument.name + " takes",
                            argument.placeholder, word, step.example);
}

argument_value read_numbers_or_word(const step_description& step, const written_argument& argument,
                                    std::string_view word) {
  const parameter_description& parameter = *argument.parameter;
  std::string lowered = lower_case(trimmed(word));
  if (std::ranges::find(parameter.words, lowered) != parameter.words.end()) return lowered;
  if (parameter.kind == parameter_kind::word) refuse(step, argument, word);

  std::vector<scalar> numbers;
  for (const std::string_view piece : split(lowered, parameter.separator)) {
    const std::optional<scalar> number = as_number(piece);
    if (!number && ((parameter.takes_names && !lowered.empty()) || (parameter.takes_unit && parse_lengths(word))))
      return std::string(word);
    if (!number) refuse(step, argument, word);
    numbers.push_back(*number);
  }
  const int fewest = parameter.kind == parameter_kind::rows ? parameter.most : parameter.fewest;
  if (std::ssize(numbers) < fewest || std::ssize(numbers) > parameter.most) refuse(step, argument, word);
  return numbers;
}

dtype read_type(const checker& check, std::string_view word) {
  try {
    return parse_dtype(word);
  } catch (const invalid_argument& problem) {
    check.refuse("{}", problem.what());
  }
}

}  // namespace

argument_value read_value(const step_description& step, const written_argument& argument, std::string_view word) {
  const checker check(step.name);
  switch (argument.parameter->kind) {
    case parameter_kind::flag: return true;
    case parameter_kind::numbers:
    case parameter_kind::integers:
    case parameter_kind::word: break;
    case parameter_kind::type: return read_type(check, word);
    case parameter_kind::image: return read_image(word, argument.is_repeatable);
    case parameter_kind::operand: {
      const std::optional<scalar> number = as_number(word);
      return number ? operand(*number) : read_image(word);
    }
    case parameter_kind::rows:
      if (argument.is_repeatable) break;
      return read_image(word);
    case parameter_kind::name: return std::string(word);
    case parameter_kind::path:
      if (word.starts_with('@')) check.refuse("{0} names an image, not a file. For such a file, write ./{0}.", word);
      return std::string(unmarked(word));
  }
  return read_numbers_or_word(step, argument, word);
}

operand read_image(std::string_view word, bool is_listed) {
  return word.starts_with('@') ? operand(named{std::string(word.substr(1))}) : operand::file(unmarked(word, is_listed));
}

std::string file_word(const std::filesystem::path& file, bool is_listed) {
  return needs_mark(file.native(), is_listed) ? "./" + file.native() : file.native();
}

std::string numbers_word(std::span<const scalar> numbers, char separator) {
  std::string word;
  for (const scalar& number : numbers) {
    if (!word.empty()) word += separator;
    const std::string digits = to_string(number);
    word += digits;
    if (!number.is_integer() && digits.find_first_not_of("-0123456789") == std::string::npos) word += ".0";
  }
  return word;
}

}  // namespace tilewave::detail
