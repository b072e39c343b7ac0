#pragma once

// What a front end needs to offer every step: the command's parser and help, the Python functions and the reference
// pages are made from this.

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <tilewave/export.hpp>
#include <tilewave/operand.hpp>

namespace tilewave {

/// What an argument is. Each kind has its own alternative of `argument_value`.
enum class parameter_kind : std::uint8_t {
  flag,      ///< `bool`
  numbers,   ///< `std::vector<scalar>`, or one of the parameter's `words` as a `std::string`
  integers,  ///< The same, and each is whole and fits 64 bits
  word,      ///< `std::string`: one of the parameter's `words`
  type,      ///< `dtype`
  image,     ///< `operand`, but not a number
  operand,   ///< `operand`
  rows,      ///< `std::vector<scalar>` with a multiple of `most` numbers, or an `operand` that is a file of such rows
  name,      ///< `std::string`
  path       ///< `std::string`
};

/// The first alternative is an argument that is absent.
using argument_value = std::variant<std::monostate, bool, std::vector<scalar>, std::string, dtype, operand>;

/// What becomes of a number that no `scalar` holds, such as Python's `Fraction(1, 3)`, so that comparing stays exact.
enum class inexact_number : std::uint8_t { nearest, down, up, equal_to_none };

struct parameter_description {
  std::string name;           ///< Such as "per-channel", without dashes in front.
  std::string placeholder{};  ///< Such as "LO,HI". Empty for a flag. By default, the words between bars.
  std::string help{};         ///< One phrase, with no full stop and no default: that is `default_value`.
  std::vector<std::string> words{};
  int fewest = 1;  ///< Numbers.
  int most = 1;
  char separator = ',';  ///< Between numbers in text.

  bool is_required = false;    ///< It has no default.
  bool is_positional = false;  ///< A recipe always writes it, without its name and in the order of the list.
  bool is_leading = false;     ///< A function takes it by position too.

  /// For rows: a recipe writes each after an option of this name, and a file of them after the parameter's own. A call
  /// may give rows several times, and they are joined.
  std::string row_name{};

  /// A function takes its numbers as separate arguments of these names.
  std::vector<std::string> parts{};

  inexact_number inexact = inexact_number::nearest;
  parameter_kind kind = parameter_kind::flag;
  bool takes_names = false;  ///< In place of integers it takes a `std::string` of names, with separators between them.
  bool takes_unit = false;   ///< In place of numbers it takes a `std::string` such as "0.5um".

  /// For an image, which is then the last positional parameter: a call gives it any number of times.
  bool is_repeated = false;

  /// For a positional parameter: the option that a recipe may write in its place.
  std::string alternative{};

  argument_value default_value{};
};

enum class step_family : std::uint8_t {
  tone,
  arithmetic,
  geometry,
  filter,
  objects,
  terrain,
  reduce,
  arrays,
  graph  ///< `as`, `use` and `save`, which steer a pipeline and are no functions.
};

struct step_description {
  std::string name;
  std::vector<std::string> aliases{};
  step_family family = step_family::tone;
  std::string summary{};  ///< One line, with no full stop.
  std::string details{};  ///< Whole sentences that hold in every interface, with names and formulas in backquotes.
  std::string example{};  ///< The step with typical arguments, as a recipe has it.
  std::vector<parameter_description> parameters{};

  /// Its function also takes bare arrays, which have no alpha. If it has an operand, it is an `arithmetic_step`.
  bool has_array_form = false;

  bool gives_table = false;  ///< In place of an image.

  bool keeps_plane = false;       ///< Each pixel stays where it is along y and x.
  bool changes_quantity = false;  ///< The result's values are of another thing than the input's, as a slope's are.
};

struct step_argument {
  std::string name;
  argument_value value;
};

/// A step with its arguments, by name.
struct step_call {
  std::string name;
  std::vector<step_argument> arguments{};
};

/// Every step, by family and then by name.
TILEWAVE_API const std::vector<const step_description*>& steps();

/// The step that has this name or alias, with hyphens or underscores; or null.
TILEWAVE_API const step_description* find_step(std::string_view name);

}  // namespace tilewave
