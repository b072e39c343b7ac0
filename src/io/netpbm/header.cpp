#include "io/netpbm/header.hpp"

#include <cmath>

#include "core/text.hpp"
#include "io/fault.hpp"
#include "io/parse.hpp"

namespace tilewave::detail {
namespace {

constexpr auto npos = std::string_view::npos;

/// Removes the next word from `text`, with the white space and comments before it and the one that ends it.
std::optional<std::string_view> take_word(std::string_view& text) {
  while (true) {
    const std::size_t length = text.find_first_of(" \t\n\v\f\r#");
    if (length == npos) return std::nullopt;
    const std::size_t end = text[length] == '#' ? text.find_first_of("\n\r", length) : length;
    if (end == npos) return std::nullopt;
    const std::string_view word = text.substr(0, length);
    text.remove_prefix(end + 1);
    if (length > 0) return word;
  }
}

i64 positive_number(std::string_view word, std::string_view meaning) {
  const auto value = parse_number<i64>(word);
  if (!value || *value < 1) refuse_damaged(fmt::format("its {} is \"{}\"", meaning, excerpt(word)));
  return *value;
}

/// Returns whether the header ended within `text`, which is left at the samples.
bool parse_classic(std::string_view& text, netpbm_header& header) {
  const auto width = take_word(text);
  const auto height = take_word(text);
  if (!width || !height) return false;
  header.lengths.width = positive_number(*width, "width");
  header.lengths.height = positive_number(*height, "height");
  header.lengths.samples = header.kind == '3' || header.kind == '6' || header.kind == 'F' ? 3 : 1;
  if (header.kind == '1' || header.kind == '4') return true;
  const auto last = take_word(text);
  if (!last) return false;
  if (is_digit(header.kind)) {
    header.maxval = positive_number(*last, "maxval");
    return true;
  }
  const auto scale = parse_number<double>(*last);
  if (!scale || *scale == 0 || !std::isfinite(*scale))
    refuse_damaged(fmt::format("its scale is \"{}\"", excerpt(*last)));
  header.order = *scale < 0 ? std::endian::little : std::endian::big;
  return true;
}

bool parse_pam(std::string_view& text, netpbm_header& header) {
  header.lengths.width = header.lengths.height = header.lengths.samples = header.maxval = 0;
  while (true) {
    const std::size_t end = text.find('\n');
    if (end == npos) return false;
    const std::string_view line = trimmed(text.substr(0, std::min(end, text.substr(0, end).find('#'))));
    text.remove_prefix(end + 1);
    const std::string_view key = line.substr(0, line.find_first_of(" \t"));
    const std::string_view value = trimmed(line.substr(key.size()));
    if (key == "ENDHDR") break;
    if (key == "WIDTH") {
      header.lengths.width = positive_number(value, "width");
    } else if (key == "HEIGHT") {
      header.lengths.height = positive_number(value, "height");
    } else if (key == "DEPTH") {
      header.lengths.samples = positive_number(value, "depth");
    } else if (key == "MAXVAL") {
      header.maxval = positive_number(value, "maxval");
    } else if (key == "TUPLTYPE") {
      header.alpha = value.ends_with("_ALPHA");
    } else if (!key.empty()) {
      refuse_damaged(fmt::format("its header has the unknown line \"{}\"", excerpt(line)));
    }
  }
  if (std::min({header.lengths.width, header.lengths.height, header.lengths.samples, header.maxval}) == 0) {
    refuse_damaged("its header lacks WIDTH, HEIGHT, DEPTH or MAXVAL");
  }
  header.alpha = header.alpha && header.lengths.samples > 1;
  return true;
}

}  // namespace

std::optional<netpbm_header> parse_netpbm_header(std::string_view text) {
  if (text.size() < 2) return std::nullopt;
  netpbm_header header;
  header.kind = text[1];
  std::string_view rest = text.substr(2);
  if (!(header.kind == '7' ? parse_pam(rest, header) : parse_classic(rest, header))) return std::nullopt;
  if (header.maxval > 65535) refuse_damaged(fmt::format("its maxval of {} is above 65535", header.maxval));
  header.bytes = std::ssize(text) - std::ssize(rest);
  return header;
}

}  // namespace tilewave::detail
