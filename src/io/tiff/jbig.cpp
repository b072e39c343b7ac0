#include "io/tiff/jbig.hpp"

#include "io/fault.hpp"

namespace tilewave::detail {
namespace {

/// The byte after `escape`, as ITU-T T.82 numbers them.
enum class marker : u8 {
  stuffing = 0,
  stripe_end = 2,
  stripe_reset = 3,
  new_height = 5,
  template_move = 6,
  comment = 7,
};

constexpr i64 escape = 0xff;

class number_reader {
 public:
  explicit number_reader(byte_supply supply) : supply_(std::move(supply)) {}

  bool is_at_end() {
    if (rest_.empty()) rest_ = supply_();
    return rest_.empty();
  }

  /// A big-endian number of up to four bytes.
  i64 next(int bytes) {
    i64 value = 0;
    for (int i = 0; i < bytes; ++i) {
      if (is_at_end()) refuse_truncated();
      value = value * 256 + std::to_integer<i64>(rest_.front());
      rest_ = rest_.subspan(1);
    }
    return value;
  }

  void skip(i64 bytes) {
    for (i64 i = 0; i < bytes; ++i) next(1);
  }

 private:
  byte_supply supply_;
  byte_span rest_;
};

/// A fax machine starts with a height that is too large, and corrects it when the page ends. The decoder takes the
/// first correction that follows other data.
i64 final_height(number_reader& stream, i64 first_height) {
  for (bool is_first = true; !stream.is_at_end(); is_first = false) {
    if (stream.next(1) != escape) continue;
    switch (static_cast<marker>(stream.next(1))) {
      case marker::stuffing:
      case marker::stripe_end:
      case marker::stripe_reset: break;
      case marker::template_move: stream.skip(6); break;
      case marker::comment: stream.skip(stream.next(4)); break;
      case marker::new_height:
        if (!is_first) return stream.next(4);
        stream.skip(4);
        break;
      default: return first_height;
    }
  }
  return first_height;
}

}  // namespace

void check_jbig_size(const tiff_page& page, byte_supply stream) {
  number_reader numbers(std::move(stream));
  numbers.skip(2);  // The range of resolutions.
  const i64 planes = numbers.next(1);
  numbers.skip(1);
  const i64 width = numbers.next(4);
  const i64 first_height = numbers.next(4);
  numbers.skip(7);  // Stripes, templates and their order.
  const bool has_prediction_table = numbers.next(1) % 8 == 6;
  if (has_prediction_table) numbers.skip(1728);
  const i64 height = final_height(numbers, first_height);
  if (planes != 1 || divide_up(width, 8) > page.row_bytes() || height > page.segment_height)
    refuse_damaged("its JBIG data claims more pixels than the page has");
}

}  // namespace tilewave::detail
