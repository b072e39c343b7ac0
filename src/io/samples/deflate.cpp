#include "io/samples/deflate.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <zlib.h>

#include <new>

#include "io/fault.hpp"

namespace tilewave::detail {
namespace {

/// Both libraries count in 32 bits.
constexpr i64 longest_call = gib;

/// Neither library writes to its input, but both take it as writable.
u8* as_input(const std::byte* bytes) { return const_cast<u8*>(as_u8(bytes)); }  // NOLINT(*-const-cast)

byte_vector deflate_whole(byte_span data) {
  byte_vector deflated = deflate_quickly(data, true);
  // Where over half is left, the data is mostly noise, and searching longer gains a few per cent at most.
  if (2 * deflated.size() < data.size()) {
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
        libdeflate_alloc_compressor(is_clean(data, deflated) ? 7 : 5), libdeflate_free_compressor);
    if (!compressor) throw std::bad_alloc();
    byte_vector smaller(deflated.size());
    smaller.resize(
        libdeflate_deflate_compress(compressor.get(), data.data(), data.size(), smaller.data(), smaller.size()));
    if (!smaller.empty()) deflated = std::move(smaller);
  }
  return deflated;
}

}  // namespace

byte_vector deflate_quickly(byte_span data, bool is_last) {
  struct workspace {
    isal_zstream stream;
    std::array<u8, ISAL_DEF_LVL1_DEFAULT> tables;
  };
  const auto work = std::make_unique<workspace>();
  isal_zstream& stream = work->stream;
  byte_vector deflated;
  for_each_piece(0, std::ssize(data), longest_call, [&](i64, i64, i64 length, i64 done) {
    const auto room = static_cast<u32>(length + length / 8 + kib);
    const auto output = std::make_unique_for_overwrite<std::byte[]>(room);
    const bool ends = is_last && done + length == std::ssize(data);
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = work->tables.data();
    stream.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream.next_in = as_input(data.data() + done);
    stream.avail_in = static_cast<u32>(length);
    stream.next_out = as_u8(output.get());
    stream.avail_out = room;
    stream.end_of_stream = ends ? 1 : 0;
    stream.flush = ends ? NO_FLUSH : FULL_FLUSH;
    if (isal_deflate_stateless(&stream) != COMP_OK) refuse("the Deflate compressor failed.");
    append(deflated, {output.get(), stream.total_out});
  });
  return deflated;
}

byte_vector deflate_thoroughly(byte_span data, bool is_last, std::size_t rival) {
  if (std::ssize(data) > longest_call) return {};
  byte_vector deflated(rival);
  z_stream stream{};
  if (deflateInit2(&stream, 6, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owner(&stream, deflateEnd);
  stream.next_in = as_input(data.data());
  stream.next_out = as_u8(deflated.data());
  stream.avail_out = static_cast<u32>(rival);
  // The sample starts without earlier matches, so it may do somewhat worse than the whole.
  if (const std::size_t sample = data.size() / 8; sample >= 64 * kib) {
    stream.avail_in = static_cast<u32>(sample);
    if (deflate(&stream, Z_BLOCK) != Z_OK || stream.total_out > rival / 7 + kib / 2) return {};
  }
  stream.avail_in = static_cast<u32>(data.size() - stream.total_in);
  const int status = deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
  if (status != (is_last ? Z_STREAM_END : Z_OK) || stream.avail_out == 0) return {};
  deflated.resize(stream.total_out);
  return deflated;
}

u32 adler_of(byte_span data) { return isal_adler32(1, as_u8(data.data()), data.size()); }

u32 join_adlers(u32 first, u32 second, i64 second_bytes) {
  return static_cast<u32>(adler32_combine(first, second, second_bytes));
}

u32 crc_of(byte_span data, u32 before) { return crc32_gzip_refl(before, as_u8(data.data()), data.size()); }

byte_vector zlib_compress(byte_span data) {
  const byte_vector deflated = deflate_whole(data);
  byte_vector stream;
  stream.reserve(deflated.size() + 6);
  append(stream, bytes_of(zlib_header));
  append(stream, deflated);
  append_number(stream, adler_of(data), std::endian::big);
  return stream;
}

byte_vector gzip_compress(byte_span data) {
  byte_vector file;
  append(file, bytes_of({"\x1f\x8b\x08\0\0\0\0\0\0\xff", 10}));
  append(file, deflate_whole(data));
  append_number(file, crc_of(data), std::endian::little);
  append_number(file, static_cast<u32>(data.size()), std::endian::little);
  return file;
}

void inflate_whole(deflate_wrapper wrapper, byte_span data, std::span<std::byte> into) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decoder(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decoder) throw std::bad_alloc();
  auto* const decode = wrapper == deflate_wrapper::none   ? libdeflate_deflate_decompress
                       : wrapper == deflate_wrapper::zlib ? libdeflate_zlib_decompress
                                                          : libdeflate_gzip_decompress;
  if (decode(decoder.get(), data.data(), data.size(), into.data(), into.size(), nullptr) != LIBDEFLATE_SUCCESS)
    refuse_damaged("its compressed data does not decode to the right size");
}

inflater::inflater(std::function<byte_span()> next_input)
    : next_input_(std::move(next_input)), state_(std::make_unique_for_overwrite<inflate_state>()) {
  isal_inflate_init(state_.get());
  state_->crc_flag = ISAL_ZLIB;
}

inflater::~inflater() = default;

i64 inflater::read_some(i64 bytes, std::byte* into) {
  inflate_state& state = *state_;
  i64 done = 0;
  while (done < bytes && state.block_state != ISAL_BLOCK_FINISH) {
    const auto room = static_cast<u32>(std::min(bytes - done, longest_call));
    state.next_out = as_u8(into + done);
    state.avail_out = room;
    if (isal_inflate(&state) != ISAL_DECOMP_OK) refuse_damaged("its compressed data does not decode");
    done += room - state.avail_out;
    if (state.avail_out == 0 || state.avail_in > 0 || state.block_state == ISAL_BLOCK_FINISH) continue;
    const byte_span input = next_input_();
    if (input.empty()) refuse_truncated();
    state.next_in = as_input(input.data());
    state.avail_in = static_cast<u32>(input.size());
  }
  return done;
}

}  // namespace tilewave::detail
