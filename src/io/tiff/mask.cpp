#include "io/tiff/mask.hpp"

#include "io/fault.hpp"
#include "io/files/beside.hpp"
#include "io/samples/samples.hpp"
#include "io/tiff/codec.hpp"
#include "io/tiff/directory_builder.hpp"
#include "io/tiff/format.hpp"
#include "io/tiff/predictor.hpp"

namespace tilewave::detail {
namespace {

/// A page, its mask, and both at every reduced size.
constexpr int most_directories = 64;
constexpr i64 most_columns = 4096;
constexpr std::size_t most_edges = std::size_t{1} << 26;
constexpr i64 piece_bytes = 16 * kib;

/// Null for a segment that was never written.
std::unique_ptr<segment_stream> open_mask_segment(input_file& file, const tiff_page& page, segment_extent extent) {
  if (extent.bytes == 0) return nullptr;
  return decompress(page.codec, [&file, extent, piece = byte_vector()]() mutable -> byte_span {
    piece = file.read(extent.offset, std::min(extent.bytes, piece_bytes));
    extent = {.offset = extent.offset + std::ssize(piece), .bytes = extent.bytes - std::ssize(piece)};
    return piece;
  });
}

std::shared_ptr<const pixel_mask> decode_mask(input_file& file, const tiff_page& page) {
  if (page.stored_samples != 1 || (page.bits != 1 && page.bits != 8) || page.needs_libtiff() ||
      page.has_reversed_bits || page.predictor > 2 || page.columns() > most_columns) {
    refuse("a mask for each band, or with a rare codec, is not supported. Add --nodata to read the image without it.");
  }
  survey_segments(page);
  pixel_mask mask{.width = page.width, .height = page.height};
  byte_vector stored(to_size(page.row_bytes()));
  byte_vector valid(to_size(page.width_of(0)));
  for (i64 band = 0; band < page.bands(); ++band) {
    std::vector<std::unique_ptr<segment_stream>> streams;
    for (const segment_extent& extent : page.extents(page.index_of(0, band, 0), page.columns()))
      streams.push_back(open_mask_segment(file, page, extent));
    for (i64 y = band * page.segment_height; y < band * page.segment_height + page.rows_in(band); ++y) {
      if (y % 64 == 0) file.limits().check_cancelled();
      for (i64 column = 0; const std::unique_ptr<segment_stream>& stream : streams) {
        const i64 pixels = page.width_of(column);
        stream ? stream->read(std::ssize(stored), stored.data()) : std::fill(stored.begin(), stored.end(), std::byte{});
        if (page.predictor == 2) add_up_differences(stored.data(), pixels, 1, 1);
        if (page.bits == 1) unpack_gray(stored.data(), pixels, 1, valid.data());
        mask.append(y * page.width + column++ * page.segment_width,
                    {as_u8(page.bits == 1 ? valid.data() : stored.data()), to_size(pixels)});
      }
      check_runs(mask);
    }
  }
  return std::make_shared<const pixel_mask>(std::move(mask));
}

}  // namespace

std::shared_ptr<const pixel_mask> read_internal_mask(input_file& file, const tiff_page& page) {
  const tiff_source& source = page.directory.source();
  if (page.directory.offset() == source.first_directory && page.directory.next() == 0) return nullptr;
  i64 offset = source.first_directory;
  for (int count = 0; offset != 0 && count < most_directories; ++count) {
    tiff_directory directory(source, offset);
    offset = directory.next();
    if (is_mask(directory) && directory.offset() != page.directory.offset() &&
        directory.integer(tag::width, 0) == page.width && directory.integer(tag::height, 0) == page.height) {
      return decode_mask(file, tiff_page(std::move(directory)));
    }
  }
  return nullptr;
}

std::shared_ptr<const pixel_mask> read_mask_file(const input_file& file, i64 width, i64 height) {
  const std::optional<std::filesystem::path> path = sidecar_beside(file, file.path().filename().string(), ".msk");
  if (!path) return nullptr;
  return naming_part(*path, [&]() -> std::shared_ptr<const pixel_mask> {
    input_file own(*path, file.limits());
    if (!tiff_format().has_signature(own.head(4))) return nullptr;  // Other programs use the ending too.
    const tiff_source source(own.size().value_or(0),
                             [&](i64 offset, i64 bytes, void* into) { own.read(offset, bytes, into); });
    const tiff_page page{tiff_directory(source, source.first_directory)};
    if (page.width != width || page.height != height)
      refuse("it has another size than the image. Remove it, or make it again.");
    return decode_mask(own, page);
  });
}

void check_runs(const pixel_mask& mask) {
  if (mask.edges.size() > most_edges)
    refuse("its mask is past the limit of 2^26 runs. Give it a nodata value instead.");
}

mask_strips::mask_strips(const pixel_mask& mask)
    : width_(mask.width), height_(mask.height), rows_in_strip_(std::min(divide_up(mib, width_), height_)) {
  const i64 row_bytes = divide_up(width_, 8);
  std::vector<u8> valid(to_size(width_));
  for_each_piece(0, height_, rows_in_strip_, [&](i64, i64, i64 rows, i64 top) {
    byte_vector packed(to_size(rows * row_bytes));
    for (i64 y = 0; y < rows; ++y) {
      mask.read((top + y) * width_, valid);
      for (std::size_t x = 0; x < valid.size(); ++x)
        packed[to_size(y * row_bytes) + x / 8] |= static_cast<std::byte>(valid[x] & 0x80U >> x % 8);
    }
    const byte_vector strip = compress(tiff_codec::deflate, packed);
    sizes_.push_back(std::ssize(strip));
    append(bytes_, strip);
  });
}

byte_vector mask_strips::encode(i64 word, i64 offset) const {
  const auto directory = [&](i64 next) {
    std::vector<i64> starts;
    for (const i64 size : sizes_) starts.push_back(std::exchange(next, next + size));
    directory_builder fields(word);
    fields.add_long(tag::subfile_type, 4);
    fields.add_long(tag::width, width_);
    fields.add_long(tag::height, height_);
    fields.add_shorts(tag::samples, {1});
    fields.add_shorts(tag::bits, {1});
    fields.add_shorts(tag::photometric, {static_cast<u16>(photometric::mask)});
    fields.add_shorts(tag::compression, {static_cast<u16>(tiff_codec::deflate)});
    fields.add_long(tag::rows_in_strip, rows_in_strip_);
    fields.add_offsets(tag::strip_offsets, starts);
    fields.add_offsets(tag::strip_sizes, sizes_);
    return fields.encode(offset, true);
  };
  byte_vector all = directory(offset + std::ssize(directory(0)));
  append(all, bytes_);
  return all;
}

}  // namespace tilewave::detail
