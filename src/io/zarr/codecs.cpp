#include "io/zarr/codecs.hpp"

#include <blosc.h>
#include <isa-l/crc.h>
#include <zstd.h>

#include "io/fault.hpp"
#include "io/loaded_library.hpp"
#include "io/samples/deflate.hpp"
#include "io/samples/samples.hpp"

#ifdef TILEWAVE_BLOSC
#define BLOSC_FUNCTION(name) find_function<decltype(name)>(TILEWAVE_BLOSC, "c-blosc", #name)
#else
#define BLOSC_FUNCTION(name) &name
#endif

namespace tilewave::detail {
namespace {

/// No Zstandard frame grows by more than this when it is decoded, and Blosc's codecs grow less.
constexpr i64 zstd_ratio = 32 * kib;

[[noreturn]] void refuse_size() { refuse_damaged("it has another size than a chunk"); }

std::span<std::byte> without_sums(std::span<std::byte> bytes, int count) {
  for (; count > 0; --count) {
    if (bytes.size() < sizeof(u32)) refuse_truncated();
    const u32 stated = load<u32>(bytes.last(sizeof(u32)).data(), std::endian::little);
    bytes = bytes.first(bytes.size() - sizeof(u32));
    if (castagnoli_crc(bytes) != stated) refuse_damaged("its checksum is wrong");
  }
  return bytes;
}

void decompress_zstd(byte_span from, std::span<std::byte> to) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  const std::size_t bytes = ZSTD_decompressDCtx(context.get(), to.data(), to.size(), from.data(), from.size());
  if (ZSTD_isError(bytes) != 0) refuse_damaged("its compressed data does not decode to a chunk");
  if (bytes != to.size()) refuse_size();
}

void decompress_blosc(byte_span from, std::span<std::byte> to) {
  static auto* const validate = BLOSC_FUNCTION(blosc_cbuffer_validate);
  static auto* const decompress = BLOSC_FUNCTION(blosc_decompress_ctx);
  std::size_t bytes = 0;
  if (validate(from.data(), from.size(), &bytes) != 0) refuse_damaged("its Blosc header does not fit it");
  if (bytes != to.size()) refuse_size();
  if (decompress(from.data(), to.data(), to.size(), 1) != std::ssize(to))
    refuse_damaged("its compressed data does not decode to a chunk");
}

std::size_t compress_zstd(byte_span from, std::span<std::byte> to) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, zarr_zstd_level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t bytes = ZSTD_compress2(context.get(), to.data(), to.size(), from.data(), from.size());
  if (ZSTD_isError(bytes) != 0) refuse("Zstandard failed: {}.", ZSTD_getErrorName(bytes));
  return bytes;
}

std::size_t compress_blosc(byte_span from, i64 width, std::span<std::byte> to) {
  static auto* const compress = BLOSC_FUNCTION(blosc_compress_ctx);
  const int bytes = compress(zarr_zstd_level, BLOSC_SHUFFLE, to_size(width), from.size(), from.data(), to.data(),
                             to.size(), BLOSC_ZSTD_COMPNAME, 0, 1);
  if (bytes <= 0) refuse("Blosc failed.");
  return to_size(bytes);
}

}  // namespace

u32 castagnoli_crc(byte_span bytes) {
  // NOLINTNEXTLINE(*-const-cast): it only reads them
  return ~crc32_iscsi(const_cast<u8*>(as_u8(bytes.data())), static_cast<int>(bytes.size()), ~0U);
}

i64 byte_codecs::most_encoded(i64 bytes) const {
  return bytes + i64{4} * (sums_before + sums_after) + (compressor == zarr_compressor::none ? 0 : bytes / 4 + 64 * kib);
}

std::span<std::byte> byte_codecs::decode(std::span<std::byte> encoded, i64 bytes, i64 width, byte_buffer& room) const {
  std::span<std::byte> samples = without_sums(encoded, sums_after);
  if (compressor != zarr_compressor::none) {
    const bool is_deflated = compressor == zarr_compressor::gzip || compressor == zarr_compressor::zlib;
    if (bytes / (is_deflated ? deflate_ratio : zstd_ratio) > std::ssize(samples)) refuse_size();
    const byte_span from = std::exchange(samples, room.take(bytes + i64{4} * sums_before));
    if (compressor == zarr_compressor::zstd) decompress_zstd(from, samples);
    if (compressor == zarr_compressor::blosc) decompress_blosc(from, samples);
    if (is_deflated)
      inflate_whole(compressor == zarr_compressor::gzip ? deflate_wrapper::gzip : deflate_wrapper::zlib, from, samples);
  }
  samples = without_sums(samples, sums_before);
  if (std::ssize(samples) != bytes) refuse_size();
  if (is_swapped && width > 1) swap_bytes(samples.data(), bytes / width, width);
  return samples;
}

byte_vector compress_chunk(zarr_compressor compressor, byte_span samples, i64 width) {
  if (compressor == zarr_compressor::none) return {samples.begin(), samples.end()};
  if (compressor == zarr_compressor::gzip) return gzip_compress(samples);
  byte_buffer room;
  const std::span<std::byte> to = room.take(static_cast<i64>(ZSTD_compressBound(samples.size())) + BLOSC_MAX_OVERHEAD);
  const byte_span made =
      to.first(compressor == zarr_compressor::zstd ? compress_zstd(samples, to) : compress_blosc(samples, width, to));
  return {made.begin(), made.end()};
}

}  // namespace tilewave::detail
