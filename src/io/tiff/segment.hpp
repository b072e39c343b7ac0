#pragma once

#include "io/tiff/codec.hpp"
#include "io/tiff/libtiff.hpp"
#include "io/tiff/stack.hpp"

namespace tilewave::detail {

struct segment_position {
  i64 plane = 0;  ///< Among those that `tiff_stack::planes` counts.
  i64 band = 0;
  i64 column = 0;
};

/// Decodes one strip or tile into the image's samples, a row at a time. Throws `file_fault`.
class segment_decoder {
 public:
  /// `colours` is `palette_of(page)`. The arguments must outlive the decoder.
  segment_decoder(const tiff_stack& stack, libtiff_decoders& libtiff, const tiff_page& page, byte_span colours,
                  const segment_position& position);

  /// The bytes in a decoded row, which stops at the edge of the page.
  [[nodiscard]] i64 row_bytes() const { return pixels_ * samples_ * size_of(page_->type); }

  void decode_row(std::byte* into);

  /// The memory that one takes.
  static i64 memory_for(const tiff_page& page);

 private:
  /// The segment of one stored plane.
  struct part {
    std::unique_ptr<segment_stream> stream;  ///< Null if the segment was never written.
    bool is_raw = true;                      ///< Whether the byte order and the predictor are still the file's.
    byte_vector rows;
  };

  void read_batch();
  const std::byte* stored_values(part& source, i64 count);
  void convert(const std::byte* values, std::byte* into);

  const tiff_stack* stack_;
  const tiff_page* page_;
  byte_span colours_;
  i64 plane_;
  i64 pixels_;
  i64 samples_;
  i64 value_bytes_;
  i64 stored_row_;
  i64 rows_left_;
  i64 batch_rows_ = 0;
  i64 batch_next_ = 0;
  std::vector<part> parts_;
  byte_vector values_;
  byte_vector joined_;
};

/// Three bytes for each index. Empty unless the page has a palette.
byte_vector palette_of(const tiff_page& page);

}  // namespace tilewave::detail
