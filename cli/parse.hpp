#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "request.hpp"

namespace tilewave::cli {

/// The text to print if `words`, the command line after the program's name, ask for help or the version.
std::optional<std::string> asked_text(const std::vector<std::string_view>& words);

/// Reads a command line and checks all that can be checked without its images. Throws `usage_error`.
request parse(const std::vector<std::string_view>& words);

}  // namespace tilewave::cli
