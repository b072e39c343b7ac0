#pragma once

#include <string>

#include "grammar.hpp"

namespace tilewave::cli {

/// Help for the whole program, for one subcommand and for one step.
std::string help();
std::string help(const subcommand& command);
std::string help(const step_description& step);

/// The usage lines alone, and where to find more.
std::string short_help();

}  // namespace tilewave::cli
