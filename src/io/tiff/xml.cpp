#include "io/tiff/xml.hpp"

#include "core/text.hpp"
#include "io/parse.hpp"

namespace tilewave::detail {
namespace {

constexpr auto npos = std::string_view::npos;

/// Removes everything up to and including `end`, and returns what came before it.
std::string_view take_until(std::string_view& text, std::string_view end) {
  const std::size_t at = text.find(end);
  const std::string_view before = text.substr(0, at);
  text.remove_prefix(at == npos ? text.size() : at + end.size());
  return before;
}

std::string resolved(std::string_view text) {
  std::string result(take_until(text, "&#"));
  while (!text.empty()) {
    std::string_view digits = take_until(text, ";");
    const bool is_hexadecimal = digits.starts_with('x');
    if (is_hexadecimal) digits.remove_prefix(1);
    u32 code = '?';
    std::from_chars(digits.data(), digits.data() + digits.size(), code, is_hexadecimal ? 16 : 10);
    append_utf8(result, code);
    result += take_until(text, "&#");
  }
  return result;
}

/// The position of the ">" that ends a tag, which is not one in quotes.
std::size_t end_of_tag(std::string_view text) {
  std::size_t at = text.find_first_of("\"'>");
  while (at != npos && text[at] != '>') {
    at = text.find(text[at], at + 1);
    if (at != npos) at = text.find_first_of("\"'>", at + 1);
  }
  return at;
}

}  // namespace

std::string xml_tag::attribute(std::string_view key) const {
  for (std::string_view rest = attributes; !rest.empty();) {
    const std::string_view own_key = trimmed(take_until(rest, "="));
    rest = trimmed(rest);
    if (rest.empty()) break;
    const std::string_view quote = rest.substr(0, 1);
    rest.remove_prefix(1);
    const std::string_view value = take_until(rest, quote);
    if (own_key == key) return resolved(value);
  }
  return "";
}

std::optional<xml_tag> take_tag(std::string_view& document) {
  for (take_until(document, "<"); document.starts_with('!') || document.starts_with('?'); take_until(document, "<")) {
    if (document.starts_with("!--")) {
      take_until(document, "-->");
    } else {
      take_until(document, document.starts_with("![") ? "]]>" : ">");
    }
  }
  const std::size_t end = end_of_tag(document);
  if (end == npos) return std::nullopt;
  std::string_view inside = document.substr(0, end);
  document.remove_prefix(end + 1);
  xml_tag found;
  found.is_end = inside.starts_with('/');
  if (found.is_end) inside.remove_prefix(1);
  const std::string_view name = inside.substr(0, inside.find_first_of(" \t\r\n/"));
  found.name = name.substr(name.find(':') + 1);
  found.attributes = inside.substr(name.size());
  found.text = trimmed(document.substr(0, document.find('<')));
  return found;
}

}  // namespace tilewave::detail
