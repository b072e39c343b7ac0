#pragma once

// From the bytes of a chunk's samples to those of its file, and back. All of this throws `file_fault`.

#include "io/blocks/boxes.hpp"

namespace tilewave::detail {

enum class zarr_compressor : u8 { none, zstd, gzip, zlib, blosc };

struct byte_codecs {
  bool is_swapped = false;  ///< Whether the byte order is not the machine's.
  int sums_before = 0;      ///< The CRC-32C checksums that are added before compressing...
  zarr_compressor compressor = zarr_compressor::none;
  int sums_after = 0;  ///< ...and after.

  /// The most that so many bytes of samples can become.
  [[nodiscard]] i64 most_encoded(i64 bytes) const;

  /// The result has `bytes`, and lies in `encoded` or in `room`.
  std::span<std::byte> decode(std::span<std::byte> encoded, i64 bytes, i64 width, byte_buffer& room) const;
};

/// Blosc is Zstandard after shuffling. Zstandard has a checksum.
byte_vector compress_chunk(zarr_compressor compressor, byte_span samples, i64 width);

inline constexpr int zarr_zstd_level = 1;

u32 castagnoli_crc(byte_span bytes);

}  // namespace tilewave::detail
