#include "tiff_support.hpp"

#include "core/image.hpp"

namespace tilewave::detail {
namespace {

using tiff_handle = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

/// A segment as libtiff takes it: rows padded to whole bytes, and pixels outside the image zero.
std::string segment_of(const reference_page& page, i64 plane, i64 top, i64 left, i64 rows, i64 columns) {
  const image_info& info = page.image.info;
  const i64 size = size_of(info.type);
  const i64 samples = length_of(info, 's');
  std::string bytes;
  for (i64 y = top; y < top + rows; ++y) {
    i64 bit = 0;
    for (i64 i = left * samples; i < (left + columns) * samples; ++i) {
      if (plane >= 0 && i % samples != plane) continue;
      std::array<char, 8> value{};
      if (y < info.shape[0] && i < info.shape[1] * samples)
        page.image.bytes.copy(value.data(), size, (y * info.shape[1] * samples + i) * size);
      if (page.bits % 8 == 0) bytes.append(value.data(), page.bits == 0 ? size : page.bits / 8);
      for (int place = page.bits - 1; page.bits % 8 != 0 && place >= 0; --place, ++bit) {
        if (bit % 8 == 0) bytes += '\0';
        bytes.back() = static_cast<char>(bytes.back() | (load<u64>(value.data()) >> place & 1U) << (7 - bit % 8));
      }
    }
  }
  return bytes;
}

void set_tags(TIFF* tiff, const reference_page& page) {
  const image_info& info = page.image.info;
  const int integer_format = is_signed_integer(info.type) ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
  std::map<u32, int> tags = page.tags;
  tags.insert({{TIFFTAG_IMAGEWIDTH, info.shape[1]},
               {TIFFTAG_IMAGELENGTH, info.shape[0]},
               {TIFFTAG_SAMPLESPERPIXEL, length_of(info, 's')},
               {TIFFTAG_BITSPERSAMPLE, page.bits > 0 ? page.bits : 8 * size_of(info.type)},
               {TIFFTAG_SAMPLEFORMAT, is_float(info.type) ? SAMPLEFORMAT_IEEEFP : integer_format},
               {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
               {TIFFTAG_PHOTOMETRIC, length_of(info, 's') >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK}});
  if (page.tile == 0) tags.emplace(TIFFTAG_ROWSPERSTRIP, page.rows);
  if (page.tile > 0) tags.insert({{TIFFTAG_TILEWIDTH, page.tile}, {TIFFTAG_TILELENGTH, page.tile}});
  for (const auto& [name, value] : tags) EXPECT_EQ(TIFFSetField(tiff, name, value), 1) << name;
  const u16 alpha = EXTRASAMPLE_UNASSALPHA;
  if (info.alpha) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
  if (!page.description.empty()) TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, page.description.c_str());
  page.customise(tiff);
}

void write_page(TIFF* tiff, const reference_page& page) {
  set_tags(tiff, page);
  const shape& lengths = page.image.info.shape;
  const bool is_planar = page.tags.contains(TIFFTAG_PLANARCONFIG);
  const i64 rows = page.tile > 0 ? page.tile : page.rows;
  const i64 columns = page.tile > 0 ? page.tile : lengths[1];
  u32 index = 0;
  for (i64 plane = is_planar ? 0 : -1; plane < (is_planar ? lengths[2] : 0); ++plane) {
    for (i64 top = 0; top < lengths[0]; top += rows) {
      for (i64 left = 0; left < lengths[1]; left += columns) {
        std::string bytes =
            segment_of(page, plane, top, left, page.tile > 0 ? rows : std::min(rows, lengths[0] - top), columns);
        EXPECT_GT((page.tile > 0 ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, index++, bytes.data(),
                                                                                 std::ssize(bytes)),
                  0);
      }
    }
  }
  EXPECT_EQ(TIFFWriteDirectory(tiff), 1);
}

}  // namespace

std::string tiff_test::reference_file(const std::vector<reference_page>& pages, const char* mode) {
  const path file = fresh(".tif");
  TIFFSetWarningHandler(nullptr);
  {
    const tiff_handle tiff(TIFFOpen(file.c_str(), mode), TIFFClose);
    for (const reference_page& page : pages) write_page(tiff.get(), page);
  }
  return contents_of(file);
}

std::string tiff_test::reference_samples(const std::string& file) {
  TIFFSetWarningHandler(nullptr);
  const tiff_handle tiff(TIFFOpen(file_with(file).c_str(), "r"), TIFFClose);
  std::string samples;
  for (bool has_page = tiff != nullptr; has_page; has_page = TIFFReadDirectory(tiff.get()) == 1) {
    std::string strip(to_size(TIFFStripSize(tiff.get())), '\0');
    for (u32 index = 0; index < TIFFNumberOfStrips(tiff.get()); ++index) {
      samples.append(strip, 0, to_size(std::max<i64>(TIFFReadEncodedStrip(tiff.get(), index, strip.data(), -1), 0)));
    }
  }
  return samples;
}

std::string handmade_tiff(const std::map<u32, u32>& tags, const std::string& data) {
  constexpr auto little = std::endian::little;
  byte_vector file;
  append(file, bytes_of({"II*\0", 4}));
  append_number(file, static_cast<u32>(8 + data.size()), little);
  append(file, bytes_of(data));
  append_number(file, static_cast<u16>(tags.size()), little);
  for (const auto& [name, value] : tags) {
    for (const u32 field : {name | TIFF_LONG << 16U, 1U, value}) append_number(file, field, little);
  }
  append_number(file, 0U, little);
  return std::string(as_text(file));
}

}  // namespace tilewave::detail
