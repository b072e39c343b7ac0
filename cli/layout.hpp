#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Text for people to read.

namespace tilewave::cli {

using table_row = std::vector<std::string>;

/// Rows in columns two spaces apart. `alignment` has an 'l' or an 'r' for each column, and its last serves the rest.
std::string table(const std::vector<table_row>& rows, std::string_view alignment);

/// "12 bytes", "1.5 MiB" and so on.
std::string size_text(std::int64_t bytes);

/// "1 image" or "2 images".
std::string counted(std::int64_t count, std::string_view noun);

/// `text` with a question mark for each control character but the newline, so that a file cannot steer a terminal.
std::string printable(std::string text);

}  // namespace tilewave::cli
