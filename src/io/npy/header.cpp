#include "io/npy/header.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "io/fault.hpp"
#include "io/parse.hpp"

namespace tilewave::detail {
namespace {

/// NumPy's codes, in the order of `dtype`.
constexpr std::array<std::string_view, 12> codes{"u1", "i1", "u2", "i2", "u4", "i4",
                                                 "u8", "i8", "f2", "f4", "f8", "b1"};

/// Reads the few Python literals that a header has.
class literal_reader {
 public:
  explicit literal_reader(std::string_view text) : rest_(trimmed(text)) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    skip(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse_here();
  }

  std::string_view text() {
    if (!rest_.starts_with('\'') && !rest_.starts_with('"')) refuse_here();
    const std::size_t end = rest_.find(rest_[0], 1);
    if (end == std::string_view::npos) refuse_here();
    const std::string_view inside = rest_.substr(1, end - 1);
    skip(end + 1);
    return inside;
  }

  i64 length() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    const auto value = parse_number<i64>(digits);
    if (!value) refuse_here();
    skip(digits.size());
    take("L");  // Python 2 marks long integers.
    return *value;
  }

  /// Calls `item` for each of the items before `closer`.
  template <class Item>
  void items(std::string_view closer, const Item& item) {
    while (!take(closer)) {
      item();
      if (take(",")) continue;
      expect(closer);
      return;
    }
  }

  [[noreturn]] void refuse_here() const {
    refuse_damaged(fmt::format("its header makes no sense at \"{}\"", excerpt(rest_)));
  }

 private:
  void skip(std::size_t count) { rest_ = trimmed(rest_.substr(count)); }

  std::string_view rest_;
};

void parse_type(literal_reader& literal, npy_header& header) {
  if (literal.take("[")) refuse("it holds records with named fields. Save each field as an array of its own.");
  const std::string_view description = literal.text();
  std::string_view code = description;
  if (code.starts_with('<')) header.order = std::endian::little;
  if (code.starts_with('>')) header.order = std::endian::big;
  if (code.find_first_of("<>=|") == 0) code.remove_prefix(1);
  if (code.starts_with('O')) refuse("it holds pickled Python objects, which are never read. Save an array of numbers.");
  const auto* const known = std::ranges::find(codes, code == "?" ? "b1" : code);
  if (known == codes.end()) {
    refuse("its type \"{}\" is not supported. Save it as bool, an integer type, or a float of up to 64 bits.",
           excerpt(description));
  }
  header.type = static_cast<dtype>(known - codes.begin());
}

shape parse_shape(literal_reader& literal) {
  shape lengths;
  literal.expect("(");
  literal.items(")", [&] {
    if (lengths.rank() == max_rank) refuse("it has more than {} axes. Reshape it to fewer.", max_rank);
    lengths.push_back(literal.length());
  });
  return lengths;
}

}  // namespace

npy_header parse_npy_header(std::string_view text) {
  npy_header header;
  literal_reader literal(text);
  unsigned seen = 0;
  literal.expect("{");
  literal.items("}", [&] {
    const std::string_view key = literal.text();
    literal.expect(":");
    if (key == "descr") {
      parse_type(literal, header);
      seen |= 1U;
    } else if (key == "fortran_order") {
      header.fortran_order = literal.take("True");
      if (!header.fortran_order) literal.expect("False");
      seen |= 2U;
    } else if (key == "shape") {
      header.lengths = parse_shape(literal);
      seen |= 4U;
    } else {
      refuse_damaged(fmt::format("its header has the unknown key \"{}\"", excerpt(key)));
    }
  });
  if (!literal.at_end()) literal.refuse_here();
  if (seen != 7U) refuse_damaged("its header lacks descr, fortran_order or shape");
  return header;
}

std::string format_npy_header(dtype type, const shape& lengths) {
  std::string tuple;
  for (const i64 length : lengths) tuple += fmt::format("{}{}", tuple.empty() ? "" : ", ", length);
  if (lengths.rank() == 1) tuple += ',';
  const char order = std::endian::native == std::endian::little ? '<' : '>';
  return fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}", size_of(type) == 1 ? '|' : order,
                     codes.at(static_cast<std::size_t>(type)), tuple);
}

}  // namespace tilewave::detail
