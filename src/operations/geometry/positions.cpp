#include "operations/geometry/positions.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "core/text.hpp"

namespace tilewave::detail {

std::vector<std::string> names_along(const image_info& input, char axis) {
  if (axis != 'c') return axis == 's' ? input.metadata.band_names : std::vector<std::string>{};
  std::vector<std::string> names;
  for (const channel& each : input.metadata.channels) names.push_back(each.name);
  return names;
}

i64 position_of(const checker& check, std::vector<std::string> names, std::string wanted, char axis) {
  if (std::ranges::count(names, "") == std::ssize(names))
    check.refuse("the positions along {} have no names, so give whole numbers, not \"{}\".", axis, wanted);
  const std::string problem =
      fmt::format("\"{}\" along {}, which has \"{}\"", wanted, axis, fmt::join(names, "\", \""));
  if (std::ranges::count(names, wanted) == 0) {
    for (std::string& name : names) name = lower_case(name);
    wanted = lower_case(wanted);
  }
  const auto count = wanted.empty() ? 0 : std::ranges::count(names, wanted);
  if (count != 1) check.refuse("there is {} {}.", count == 0 ? "no" : "more than one", problem);
  return std::ranges::find(names, wanted) - names.begin();
}

std::optional<i64> whole_number_in(std::string_view text) {
  text = trimmed(text);
  i64 number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  return problem == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<std::vector<i64>> slice_in(const checker& check, std::string_view text, i64 length) {
  const std::vector<std::string_view> words = split(text, ':');
  if (words.size() < 2 || words.size() > 3) return std::nullopt;
  std::array<std::optional<i64>, 3> parts;
  for (std::size_t i = 0; i < words.size(); ++i) {
    parts.at(i) = whole_number_in(words[i]);
    if (!parts.at(i) && !trimmed(words[i]).empty()) return std::nullopt;
  }
  const i64 step = std::clamp(parts[2].value_or(1), -length - 1, length + 1);
  if (step == 0) check.refuse("the slice {} has a step of 0.", text);
  const i64 least = step < 0 ? -1 : 0;
  const auto bound = [&](const std::optional<i64>& given, bool is_high) {
    if (!given) return is_high ? length + least : least;
    return std::clamp(*given < 0 ? *given + length : *given, least, length + least);
  };
  std::vector<i64> indices;
  const i64 stop = bound(parts[1], step > 0);
  for (i64 index = bound(parts[0], step < 0); step > 0 ? index < stop : index > stop; index += step)
    indices.push_back(index);
  return indices;
}

}  // namespace tilewave::detail
