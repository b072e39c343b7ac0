#pragma once

// For a program whose command line holds a recipe among words of its own, as that of `tilewave` does.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tilewave/export.hpp>
#include <tilewave/pipeline.hpp>

namespace tilewave {

/// An argument as it is typed.
struct written_argument {
  std::string name;         ///< Without dashes in front.
  std::string placeholder;  ///< Empty for a flag, which takes no value.
  std::string help;
  bool is_repeatable = false;
  const parameter_description* parameter = nullptr;  ///< Null unless it is a step's.

  [[nodiscard]] bool is_positional() const { return parameter != nullptr && parameter->is_positional; }
  [[nodiscard]] bool is_required() const {
    return is_positional() ? parameter->alternative.empty() : parameter != nullptr && parameter->is_required;
  }
};

/// One for each parameter, and two for rows: the option for a row, and the option for a file of them.
TILEWAVE_API std::vector<written_argument> written_arguments(const step_description& step);

/// "--range LO,HI", "--per-channel", or the bare placeholder of a positional argument.
TILEWAVE_API std::string synopsis(const written_argument& argument);

/// Such as "cast T [--rescale]".
TILEWAVE_API std::string synopsis(const step_description& step);

/// The step's options, each with its dashes.
TILEWAVE_API std::vector<std::string> option_names(const step_description& step);

/// The names and aliases of all steps.
TILEWAVE_API std::vector<std::string> step_names();

/// Whether `word` starts with a dash, and is neither "-" nor a negative number.
TILEWAVE_API bool is_option(std::string_view word);

struct recipe_file {
  std::string name;  ///< For messages.
  std::string bytes;
};

/// The program's own part of the grammar. An `invalid_argument` from it gains the recipe's name and line.
class TILEWAVE_API program_words {
 public:
  virtual ~program_words() = default;

  /// Is offered each word of the command line that is no option and no argument of a step. One that it does not take
  /// must name a step.
  virtual bool take_word(std::string_view word) = 0;

  /// The program's option of this name, or null. The option of the step before it comes first. `--with` is one too.
  [[nodiscard]] virtual const written_argument* find_option(std::string_view name) const = 0;

  /// An option that is not repeatable may come again with the same value. Returns a recipe if that is to stand in the
  /// option's place.
  virtual std::optional<recipe_file> take_option(std::string_view name, std::string_view value, bool is_in_recipe) = 0;

  /// What to say of an option that neither the program nor the step before it has. `step` is null if there is none.
  [[nodiscard]] virtual std::string complaint(std::string_view spelled, const step_description* step) const = 0;
};

/// The steps among `words`. Throws `invalid_argument` for a mistake.
TILEWAVE_API pipeline parse_command_line(const std::vector<std::string_view>& words, program_words& program);

}  // namespace tilewave
