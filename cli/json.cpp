#include "json.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tilewave::cli::json {
namespace {

/// The bytes in the UTF-8 character at the start of `text`, or 0 if it does not start with one.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead >= 0xF8 || text.size() < length) return 0;
  char32_t code = lead & (0x7F >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 5> lowest{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < lowest[length] || code > 0x10FFFF || is_surrogate ? 0 : length;
}

}  // namespace

std::string string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 0) {
      quoted += "\\ufffd";
    } else if (static_cast<unsigned char>(text[0]) < ' ') {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(text[0]));
    } else {
      if (text[0] == '"' || text[0] == '\\') quoted += '\\';
      quoted += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return quoted + '"';
}

std::string number(const scalar& value) {
  std::string text = to_string(value);
  if (value.is_integer()) return text;
  if (std::isnan(value.as<double>())) return "null";
  if (std::isinf(value.as<double>())) return string(text);
  // Readers take "-0" for the integer 0.
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string object(const members& all) {
  std::string text = "{";
  for (const auto& [name, value] : all)
    text += fmt::format("{}{}: {}", text.size() > 1 ? ", " : "", string(name), value);
  return text + '}';
}

std::string list(const std::vector<std::string>& items) {
  return items.empty() ? "[]" : fmt::format("[\n  {}\n]", fmt::join(items, ",\n  "));
}

}  // namespace tilewave::cli::json
