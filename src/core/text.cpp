#include "core/text.hpp"

#include <array>
#include <charconv>

#include <tilewave/executor.hpp>

#include "core/fail.hpp"

namespace tilewave {
namespace detail {

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n\v\f";
  const auto first = text.find_first_not_of(spaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (;;) {
    const auto end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string size_text(i64 bytes) {
  if (bytes < kib) return fmt::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, units[unit]);
}

}  // namespace detail

std::int64_t parse_size(std::string_view text) {
  const std::string lowered = detail::lower_case(detail::trimmed(text));
  const char* const end = lowered.data() + lowered.size();
  double amount = 0;
  const auto [rest, problem] = std::from_chars(lowered.data(), end, amount);
  std::string_view unit = detail::trimmed({rest, end});
  if (const auto power = unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit[0]);
      power != std::string_view::npos) {
    amount *= static_cast<double>(detail::i64{1} << (10 * (power + 1)));
    unit.remove_prefix(unit.substr(1) == "ib" ? 2 : 1);
  }
  if (problem != std::errc{} || !(unit.empty() || unit == "b") || !(amount >= 1 && amount < 0x1p62)) {
    detail::fail("\"{}\" is not a size. Write a positive number of bytes, or one such as 512K, 1M or 8G.", text);
  }
  return static_cast<std::int64_t>(amount);
}

std::string_view version() { return TILEWAVE_VERSION; }

}  // namespace tilewave
