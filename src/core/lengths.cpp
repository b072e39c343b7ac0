#include "core/lengths.hpp"

#include <cctype>
#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace tilewave::detail {

std::optional<lengths_with_unit> parse_lengths(std::string_view text) {
  lengths_with_unit found;
  std::string_view unit;
  for (const std::string_view piece : split(text, ',')) {
    const std::string_view word = trimmed(piece);
    double value = 0;
    const auto [end, problem] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (problem != std::errc() || !std::isfinite(value) || value < 0) return std::nullopt;
    found.values.push_back(value);
    unit = trimmed({end, word.data() + word.size()});
    if (unit.empty()) continue;
    const auto first = static_cast<unsigned char>(unit[0]);
    if ((first < 0x80 && std::isalpha(first) == 0) || (!found.unit.empty() && unit != found.unit)) return std::nullopt;
    found.unit = unit;
  }
  return unit.empty() || found.values.size() > 3 ? std::nullopt : std::optional(found);
}

}  // namespace tilewave::detail
