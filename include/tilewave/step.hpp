#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tilewave/export.hpp>

namespace tilewave {

/// One argument of a step, as a front end offers it.
struct step_option {
  std::string name;   ///< Such as "per-channel", without dashes in front.
  std::string value;  ///< A placeholder such as "LO,HI". Empty for a flag, which takes no value.
  std::string help;
  bool positional = false;  ///< Required, and written without its name, in the order of the list.
  bool repeatable = false;
  bool required = false;  ///< Though it is written with its name.
};

/// What a front end needs to know to offer a step.
struct step_description {
  std::string name;
  std::vector<std::string> aliases;
  std::string summary;  ///< One line.
  std::string example;  ///< The step with typical arguments, as typed in a command.
  std::vector<step_option> options;
};

/// An option's name and its value as text. A flag's value is empty.
struct step_argument {
  std::string name;
  std::string value;
};

/// Every step, in the order in which help lists them.
TILEWAVE_API const std::vector<step_description>& steps();

}  // namespace tilewave
