#pragma once

#include <functional>
#include <memory>

#include "io/bytes.hpp"

struct inflate_state;

namespace tilewave::detail {

/// No Deflate stream grows by more than this when it is decoded.
inline constexpr i64 deflate_ratio = 1032;

/// Bytes that compressing takes, apart from its input and output.
inline constexpr i64 deflate_memory = 384 * kib;

/// Compresses `data` to raw Deflate blocks that end on a byte. Unless `is_last`, another piece may follow them.
byte_vector deflate_quickly(byte_span data, bool is_last);

/// The same at a tenth of the speed or less, searching much further for repeats. Empty unless the result is smaller
/// than `rival` bytes; it gives up early if the start of the data suggests that it will not be.
byte_vector deflate_thoroughly(byte_span data, bool is_last, std::size_t rival);

/// Whether `data` shrank so far that it is nearly free of noise. Only then does a thorough search pay.
inline bool is_clean(byte_span data, byte_span quickly_deflated) { return quickly_deflated.size() * 5 < data.size(); }

/// The two bytes that start a zlib stream. Deflate blocks follow, and then the big-endian `adler_of` the data.
inline constexpr std::string_view zlib_header = "\x78\x9c";

u32 adler_of(byte_span data);

/// The checksum of two pieces, from that of each.
u32 join_adlers(u32 first, u32 second, i64 second_bytes);

/// The CRC-32 of `data` after bytes whose CRC was `before`.
u32 crc_of(byte_span data, u32 before = 0);

/// A whole zlib stream, and a whole gzip file.
byte_vector zlib_compress(byte_span data);
byte_vector gzip_compress(byte_span data);

enum class deflate_wrapper : u8 { none, zlib, gzip };

/// Throws `file_fault` unless `data` decodes to just as many bytes as `into` has.
void inflate_whole(deflate_wrapper wrapper, byte_span data, std::span<std::byte> into);

/// Decodes a zlib stream in pieces. Throws `file_fault`.
class inflater {
 public:
  /// `next_input` gives the next compressed bytes, which stay valid until it is called again, or none at their end.
  explicit inflater(std::function<byte_span()> next_input);
  inflater(const inflater&) = delete;
  inflater& operator=(const inflater&) = delete;
  ~inflater();

  /// Returns fewer than `bytes` only at the end of the stream, whose checksum has then been checked.
  i64 read_some(i64 bytes, std::byte* into);

 private:
  std::function<byte_span()> next_input_;
  std::unique_ptr<inflate_state> state_;
};

}  // namespace tilewave::detail
