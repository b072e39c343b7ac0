#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tilewave::detail {

/// A start or end tag. This is as much XML as OME descriptions need: nothing is validated, fetched or expanded.
struct xml_tag {
  std::string_view name;  ///< Without a namespace prefix.
  bool is_end = false;
  std::string_view attributes;
  std::string_view text;  ///< What follows, up to the next tag.

  /// The value with its character references resolved. Empty if the attribute is missing.
  [[nodiscard]] std::string attribute(std::string_view key) const;
};

/// Removes the next tag from `document`, with the text, comments and instructions before it.
std::optional<xml_tag> take_tag(std::string_view& document);

}  // namespace tilewave::detail
