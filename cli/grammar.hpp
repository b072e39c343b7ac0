#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tilewave/step.hpp>

#include "request.hpp"

// The subcommands and their options, each described once for the parser and for help.

namespace tilewave::cli {

class console;

struct subcommand {
  std::string name;
  std::vector<std::string> operands;
  bool takes_steps = false;
  std::string summary;
  std::string details;
  std::vector<std::string> examples;
  void (*perform)(const request&, console&) = nullptr;
};

/// An option that does not belong to a step.
struct command_option : step_option {
  std::vector<std::string_view> commands;  ///< Those that take it. Empty for all.

  /// Records the option. Throws `invalid_argument` for a malformed value.
  void (*apply)(request&, std::string_view value) = nullptr;

  [[nodiscard]] bool applies_to(const subcommand& command) const;
};

const std::vector<subcommand>& subcommands();
const std::vector<command_option>& command_options();

/// The entry of `list` that has this name, or null.
template <class Entry>
const Entry* find_named(const std::vector<Entry>& list, std::string_view name) {
  for (const Entry& entry : list) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

/// The step that has this name or alias, or null.
const step_description* find_step(std::string_view name);

/// "tilewave run INPUT OUTPUT [STEP [ARGUMENTS]]...", and "crop X,Y,W,H" or "stretch [--range LO,HI]".
std::string synopsis(const subcommand& command);
std::string synopsis(const step_description& step);

/// "--range LO,HI", "--per-channel", or the bare placeholder of a positional argument.
std::string synopsis(const step_option& option);

}  // namespace tilewave::cli
