#include "io/zarr/document.hpp"

namespace tilewave::detail {
namespace {

constexpr i64 most_bytes = 16 * mib;
constexpr i64 most_values = i64{1} << 20;
constexpr i64 deepest = 64;

/// Checks the limits before anything is built.
std::string as_strict_json(std::string_view text) {
  std::string strict;
  i64 depth = 0;
  i64 values = 0;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text[0] == '"') {
      while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
      length = std::min(length + 1, text.size());
    }
    const bool opens = text[0] == '[' || text[0] == '{';
    depth += opens ? 1 : text[0] == ']' || text[0] == '}' ? -1 : 0;
    values += opens || text[0] == ',' ? 1 : 0;
    if (depth > deepest || values > most_values) refuse("it is past the limit of 64 levels or 2^20 values.");
    std::string_view quote;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (text.starts_with(word)) std::tie(quote, length) = std::pair("\"", word.size());
    }
    strict.append(quote).append(text.substr(0, length)).append(quote);
    text.remove_prefix(length);
  }
  return strict;
}

std::optional<document> read_document(const zarr_store& files, const std::string& key) {
  return naming_key(key, [&]() -> std::optional<document> {
    const std::optional<store_file> file = files.open(key, most_bytes);
    if (!file) return std::nullopt;
    if (file->size > most_bytes) refuse("it is past the limit of 16 MiB.");
    byte_vector text(to_size(file->size));
    file->read(0, text);
    return parse_document(as_text(text));
  });
}

}  // namespace

document parse_document(std::string_view text) {
  document parsed = document::parse(as_strict_json(text), nullptr, false);
  if (!parsed.is_object()) refuse_damaged("it is not a JSON object");
  return parsed;
}

std::optional<zarr_node> read_node(const zarr_store& files, const std::string& key) {
  if (std::optional<document> own = read_document(files, key_in(key, "zarr.json"))) {
    const std::string kind = text_of(member(*own, "node_type"));
    if (member(*own, "zarr_format") != 3 || (kind != "array" && kind != "group"))
      naming_key(key_in(key, "zarr.json"), [] { refuse("it is not an array or a group of Zarr 3."); });
    document attributes = member(*own, "attributes");
    return zarr_node{key, 3, kind == "array", std::move(*own), std::move(attributes)};
  }
  std::optional<document> own = read_document(files, key_in(key, ".zarray"));
  std::optional<document> attributes = read_document(files, key_in(key, ".zattrs"));
  if (!own && !attributes && !read_document(files, key_in(key, ".zgroup"))) return std::nullopt;
  const bool is_array = own.has_value();
  return zarr_node{key, 2, is_array, std::move(own).value_or(document()), std::move(attributes).value_or(document())};
}

const document& member(const document& object, std::string_view name) {
  static const document absent;
  const auto found = object.find(std::string(name));
  return found == object.end() ? absent : *found;
}

std::string text_of(const document& value) { return value.is_string() ? value.get<std::string>() : ""; }

}  // namespace tilewave::detail
