#pragma once

// The codecs of strips and tiles. The common ones are decoded here, a piece at a time: libtiff would hold a strip's
// compressed bytes whole, and a strip may be a whole image.

#include <functional>
#include <memory>

#include "io/bytes.hpp"
#include "io/tiff/page.hpp"

namespace tilewave::detail {

/// Gives the next compressed bytes, which stay valid until it is called again, or none at their end.
using byte_supply = std::function<byte_span()>;

/// The decompressed bytes of one segment, in order. Throws `file_fault`.
class segment_stream {
 public:
  segment_stream() = default;
  segment_stream(const segment_stream&) = delete;
  segment_stream& operator=(const segment_stream&) = delete;
  virtual ~segment_stream() = default;

  /// `bytes` is a whole number of rows.
  virtual void read(i64 bytes, std::byte* into) = 0;

  /// Checks the checksum, if the codec has one.
  virtual void finish() {}
};

[[noreturn]] void refuse_short_segment();

/// For a codec that does not need libtiff.
std::unique_ptr<segment_stream> decompress(tiff_codec codec, byte_supply supply);
std::unique_ptr<segment_stream> decompress_lzw(byte_supply supply);

/// For LZW, Deflate and Zstandard.
byte_vector compress(tiff_codec codec, byte_span data);
byte_vector compress_lzw(byte_span data);

}  // namespace tilewave::detail
