#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/types.hpp"

namespace tilewave::detail {

/// Lowers ASCII letters, whatever the locale.
std::string lower_case(std::string_view text);

/// `text` without white space at either end.
std::string_view trimmed(std::string_view text);

/// The pieces between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// "12 bytes", "1.5 MiB" and so on.
std::string size_text(i64 bytes);

}  // namespace tilewave::detail
