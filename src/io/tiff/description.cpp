#include "io/tiff/description.hpp"

#include <array>
#include <cmath>
#include <map>

#include "core/text.hpp"
#include "io/bytes.hpp"
#include "io/fault.hpp"
#include "io/parse.hpp"

namespace tilewave::detail {
namespace {

constexpr auto npos = std::string_view::npos;

/// ImageJ writes what is not ASCII as \u and four hexadecimal digits.
std::string unescaped(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    u32 code = 0;
    const bool is_escape = text.starts_with("\\u") && text.size() >= 6 &&
                           std::from_chars(&text[2], text.data() + 6, code, 16).ptr == text.data() + 6;
    if (is_escape) {
      append_utf8(result, code);
    } else {
      result += text[0];
    }
    text.remove_prefix(is_escape ? 6 : 1);
  }
  return result;
}

/// Keeps a unit on its own line, whatever it holds.
std::string escaped(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    u32 code = static_cast<u8>(text[at++]);
    const std::size_t following = code >= 0xe0 ? 2 : 1;
    if (code >= 0xc0 && code < 0xf0 && at + following <= text.size()) {
      code &= 0x3fU >> following;
      for (const std::size_t end = at + following; at < end; ++at)
        code = code << 6U | (static_cast<u8>(text[at]) & 0x3fU);
    }
    const bool is_safe = code >= ' ' && code <= '~' && code != '\\' && code != '=';
    result += is_safe ? std::string(1, static_cast<char>(code)) : fmt::format("\\u{:04X}", code);
  }
  return result;
}

/// What stands between `opener` and `closer` after a JSON key.
std::string_view json_value(std::string_view text, std::string_view key, char opener, char closer) {
  const std::size_t at = text.find(key);
  if (at == npos) return {};
  text = trimmed(text.substr(at + key.size()));
  return text.starts_with(opener) ? text.substr(1, text.find(closer, 1) - 1) : std::string_view{};
}

}  // namespace

void check_pages(const picture& lengths) {
  if (std::max({lengths.frames, lengths.slices, lengths.channels}) > max_pages ||
      i128{lengths.frames} * lengths.slices * lengths.channels > max_pages) {
    refuse("it is past the limit of 2^24 pages.");
  }
}

std::optional<double> parse_spacing(std::string_view text) {
  const double value = std::abs(parse_number<double>(trimmed(text)).value_or(0));
  return std::isnormal(value) ? std::optional(value) : std::nullopt;
}

std::optional<double> converted_length(std::optional<double> length, std::string_view from, std::string_view to) {
  if (!length || from == to) return length;
  const std::optional<double> old_unit = metres_in(from);
  const std::optional<double> new_unit = metres_in(to);
  return old_unit && new_unit ? std::optional(*length * *old_unit / *new_unit) : std::nullopt;
}

std::optional<double> in_seconds(std::optional<double> time, std::string_view unit) {
  static constexpr std::array<std::pair<std::string_view, double>, 12> units{{{"", 1},
                                                                              {"s", 1},
                                                                              {"sec", 1},
                                                                              {"ms", 1e-3},
                                                                              {"msec", 1e-3},
                                                                              {"us", 1e-6},
                                                                              {"\u00b5s", 1e-6},
                                                                              {"ns", 1e-9},
                                                                              {"min", 60},
                                                                              {"h", 3600},
                                                                              {"hr", 3600},
                                                                              {"hour", 3600}}};
  for (const auto& [name, seconds] : units) {
    if (time && name == unit) return *time * seconds;
  }
  return std::nullopt;
}

std::optional<stack_description> parse_imagej_description(std::string_view text) {
  if (!text.starts_with("ImageJ=") && !text.starts_with("SCIFIO=")) return std::nullopt;
  std::map<std::string_view, std::string_view> values;
  for (const std::string_view line : split(text.substr(0, max_header_bytes), '\n')) {
    if (const std::size_t sign = line.find('='); sign != npos)
      values[trimmed(line.substr(0, sign))] = trimmed(line.substr(sign + 1));
  }
  const auto length = [&](std::string_view key) {
    return std::max<i64>(parse_number<i64>(values[key]).value_or(1), 1);
  };
  stack_description stack;
  stack.may_share_directory = true;
  stack.lengths = {.frames = length("frames"), .slices = length("slices"), .channels = length("channels")};
  check_pages(stack.lengths);
  if (const i64 images = length("images");
      values.contains("images") && !values["images"].empty() && images != stack.lengths.pages()) {
    // Some programs count the colours of RGB pages as channels.
    if (images == stack.lengths.frames * stack.lengths.slices) {
      stack.lengths.channels = 1;
    } else {
      if (stack.lengths.pages() > 1)
        stack.notes.emplace_back("its ImageJ axes do not fit its pages, which are read as z.");
      stack.lengths = {.slices = images};
      check_pages(stack.lengths);
    }
  }
  const std::string unit = usual_unit(unescaped(values["unit"]));
  const auto unit_of = [&](std::string_view key) {
    return values[key].empty() ? unit : usual_unit(unescaped(values[key]));
  };
  stack.metadata.unit = unit;
  stack.y_scale = converted_length(1, unit_of("yunit"), unit).value_or(1);
  stack.metadata.spacing_z = converted_length(parse_spacing(values["spacing"]), unit_of("zunit"), unit);
  stack.metadata.spacing_t = in_seconds(parse_spacing(values["finterval"]), unescaped(values["tunit"]));
  return stack;
}

std::string format_imagej_description(const picture& lengths, const metadata& known) {
  std::string text = fmt::format("ImageJ=1.11a\nimages={}\n", lengths.pages());
  if (lengths.channels > 1) text += fmt::format("channels={}\n", lengths.channels);
  if (lengths.slices > 1) text += fmt::format("slices={}\n", lengths.slices);
  if (lengths.frames > 1) text += fmt::format("frames={}\n", lengths.frames);
  if (lengths.pages() > 1) text += "hyperstack=true\n";
  if (lengths.channels > 1 && lengths.samples == 1) text += "mode=grayscale\n";
  if (!known.unit.empty()) text += fmt::format("unit={}\n", known.unit == "um" ? "micron" : escaped(known.unit));
  if (known.spacing_z) text += fmt::format("spacing={}\n", *known.spacing_z);
  if (known.spacing_t) text += fmt::format("finterval={}\n", *known.spacing_t);
  return text;
}

std::optional<stack_description> parse_shaped_description(std::string_view text, i64 page_samples, i64 directories) {
  if (!text.starts_with('{') || text.size() > max_header_bytes) return std::nullopt;
  std::vector<i64> lengths;
  i128 count = 1;
  for (const std::string_view item : split(json_value(text, "\"shape\":", '[', ']'), ',')) {
    lengths.push_back(parse_number<i64>(trimmed(item)).value_or(0));
    count *= lengths.back();
    if (count < 1 || count > max_array_bytes) return std::nullopt;
  }
  const i64 pages = static_cast<i64>(count / page_samples);
  stack_description stack;
  stack.may_share_directory = text.find("\"truncated\": true") != npos;
  if (count % page_samples != 0 || (pages > directories && !stack.may_share_directory)) return std::nullopt;
  stack.lengths.slices = pages;
  check_pages(stack.lengths);

  // The axes across pages come first, in any order.
  const std::string axes = lower_case(json_value(text, "\"axes\":", '"', '"'));
  std::array<i64, 3> named{1, 1, 1};
  std::array<i64, 3> strides{};
  i64 stride = pages;
  for (std::size_t axis = 0; stride > 1 && axis < std::min(axes.size(), lengths.size()); ++axis) {
    if (lengths[axis] == 1) continue;
    const std::size_t place = std::string_view("tzc").find(axes[axis]);
    if (place == npos || named.at(place) > 1 || stride % lengths[axis] != 0) break;
    named.at(place) = lengths[axis];
    strides.at(place) = stride /= lengths[axis];
  }
  if (stride > 1 || pages == 1) return stack.may_share_directory ? std::optional(stack) : std::nullopt;
  stack.lengths = {.frames = named[0], .slices = named[1], .channels = named[2]};
  for (i64 page = 0; page < pages; ++page) {
    stack.directories.push_back(page / named[2] / named[1] * strides[0] + page / named[2] % named[1] * strides[1] +
                                page % named[2] * strides[2]);
  }
  return stack;
}

}  // namespace tilewave::detail
