// libtiff refuses a JPEG segment whose subsampling differs from the tag's, and most builds of it refuse 12 bits.

#include <cmath>
#include <numbers>

#include "io/jpeg/libjpeg.hpp"
#include "io/tiff/photo_codecs.hpp"

namespace tilewave::detail {
namespace {

/// A segment whose header has been read.
class open_segment {
 public:
  open_segment(const tiff_page& page, i64 height, byte_supply supply) : supply_(std::move(supply)) {
    connect();
    if (const std::string tables = page.directory.data(tag::jpeg_tables); !tables.empty()) {
      serve(bytes_of(tables));
      jpeg_read_header(&codec, FALSE);
      serve({});
    }
    jpeg_read_header(&codec, TRUE);
    if (codec.image_width != page.segment_width || codec.image_height < height ||
        codec.image_height > page.segment_height + 16 ||
        codec.num_components != page.stored_samples / page.stored_planes())
      refuse_damaged("a JPEG strip or tile has another size than its tags say");
  }

  jpeg_codec<jpeg_decompress_struct> codec;

 private:
  static open_segment& owner_of(j_decompress_ptr codec) { return *static_cast<open_segment*>(codec->client_data); }

  void serve(byte_span bytes) {
    source_.next_input_byte = as_u8(bytes.data());
    source_.bytes_in_buffer = bytes.size();
  }

  /// Some writers leave out the end marker. libjpeg complains if the pixels end too soon as well.
  void refill() {
    const byte_span next = supply_();
    serve(next.empty() ? bytes_of(jpeg_end_marker) : next);
  }

  void connect() {
    source_.init_source = source_.term_source = [](j_decompress_ptr) {};
    source_.resync_to_restart = jpeg_resync_to_restart;
    source_.fill_input_buffer = [](j_decompress_ptr from) -> boolean {
      owner_of(from).refill();
      return TRUE;
    };
    source_.skip_input_data = [](j_decompress_ptr from, long count) {
      std::size_t bytes = to_size(std::max(count, 0L));
      for (; bytes > from->src->bytes_in_buffer; owner_of(from).refill()) bytes -= from->src->bytes_in_buffer;
      from->src->next_input_byte += bytes;
      from->src->bytes_in_buffer -= bytes;
    };
    progress_.progress_monitor = [](j_common_ptr from) { check_scans(*reinterpret_cast<j_decompress_ptr>(from)); };
    codec.client_data = this;
    codec.src = &source_;
    codec.progress = &progress_;
  }

  byte_supply supply_;
  jpeg_source_mgr source_{};
  jpeg_progress_mgr progress_{};
};

class colour_stream final : public segment_stream {
 public:
  colour_stream(const tiff_page& page, i64 height, byte_supply supply)
      : segment_(page, height, std::move(supply)), row_bytes_(page.row_bytes()) {
    segment_.codec.jpeg_color_space = JCS_YCbCr;
    segment_.codec.out_color_space = JCS_RGB;
    jpeg_start_decompress(&segment_.codec);
  }

  void read(i64 bytes, std::byte* into) override {
    for (i64 done = 0; done < bytes; done += row_bytes_) {
      JSAMPROW row = as_u8(into + done);
      jpeg_read_scanlines(&segment_.codec, &row, 1);
    }
  }

 private:
  open_segment segment_;
  i64 row_bytes_;
};

/// Coefficients are coded alike at both depths, so a library for 8 bits reads them once the header claims that depth.
void claim_eight_bits(byte_vector& file) {
  for (std::size_t at = 2; at + 4 < file.size() && file[at] == std::byte{0xff};) {
    const u8 marker = load<u8>(&file[at + 1]);
    if (marker == 0xc0 || marker == 0xc1 || marker == 0xc2) {
      if (file[at + 4] != std::byte{12}) refuse_damaged("a JPEG strip or tile has another depth than its tags say");
      file[at + 4] = std::byte{8};
      return;
    }
    at += marker == 0xff ? 1 : 2 + std::size_t{load<u16>(&file[at + 2], std::endian::big)};
  }
}

using dct_block = std::array<double, DCTSIZE2>;

/// The inverse cosine transform of each row, as the columns of the result.
dct_block transform_rows(const dct_block& rows) {
  static const dct_block basis = [] {
    // The cosines of multiples of pi / 16, so that no result depends on the maths library.
    constexpr std::array cosines{1.0,
                                 0.98078528040323044,
                                 0.92387953251128674,
                                 0.83146961230254524,
                                 std::numbers::sqrt2 / 2,
                                 0.55557023301960218,
                                 0.38268343236508978,
                                 0.19509032201612825,
                                 0.0};
    dct_block weights{};
    for (std::size_t at = 0; at < weights.size(); ++at) {
      const std::size_t turn = at % DCTSIZE == 0 ? 4 : (2 * (at / DCTSIZE) + 1) * (at % DCTSIZE) % 32;
      const std::size_t half = std::min(turn, 32 - turn);
      weights[at] = (half > 8 ? -cosines.at(16 - half) : cosines.at(half)) / 2;
    }
    return weights;
  }();
  dct_block columns{};
  for (std::size_t at = 0; at < columns.size(); ++at) {
    for (std::size_t term = 0; term < DCTSIZE; ++term)
      columns[at] += basis[at / DCTSIZE * DCTSIZE + term] * rows[at % DCTSIZE * DCTSIZE + term];
  }
  return columns;
}

/// All whole blocks of a component, as 12-bit samples.
std::vector<i32> samples_of(jpeg_decompress_struct& codec, const jpeg_component_info& component,
                            jvirt_barray_ptr blocks) {
  if (component.quant_table == nullptr) refuse_short_segment();
  const std::size_t pitch = std::size_t{component.width_in_blocks} * DCTSIZE;
  std::vector<i32> samples(pitch * component.height_in_blocks * DCTSIZE);
  for (JDIMENSION y = 0; y < component.height_in_blocks; ++y) {
    const JBLOCK* const row =
        *codec.mem->access_virt_barray(reinterpret_cast<j_common_ptr>(&codec), blocks, y, 1, FALSE);
    for (std::size_t x = 0; x < component.width_in_blocks; ++x) {
      dct_block values{};
      for (std::size_t at = 0; at < values.size(); ++at)
        values[at] = static_cast<double>(row[x][at]) * component.quant_table->quantval[at];
      values = transform_rows(transform_rows(values));
      i32* const corner = &samples[(y * pitch + x) * DCTSIZE];
      for (std::size_t at = 0; at < values.size(); ++at)
        corner[at / DCTSIZE * pitch + at % DCTSIZE] = static_cast<i32>(std::clamp(values[at] + 2048.5, 0.0, 4095.0));
    }
  }
  return samples;
}

std::unique_ptr<segment_stream> decompress_twelve_bits(const tiff_page& page, i64 height, byte_vector file) {
  claim_eight_bits(file);
  open_segment segment(page, height, [rest = byte_span(file)]() mutable { return std::exchange(rest, {}); });
  jpeg_decompress_struct& codec = segment.codec;
  const jvirt_barray_ptr* blocks = jpeg_read_coefficients(&codec);
  std::vector<std::vector<i32>> samples;
  std::vector<component_plane> planes;
  for (const jpeg_component_info& component : std::span(codec.comp_info, to_size(codec.num_components))) {
    planes.push_back({.values = samples.emplace_back(samples_of(codec, component, *blocks++)).data(),
                      .pitch = i64{component.width_in_blocks} * DCTSIZE,
                      .width = component.downsampled_width,
                      .height = component.downsampled_height,
                      .step_x = static_cast<double>(codec.max_h_samp_factor) / component.h_samp_factor,
                      .step_y = static_cast<double>(codec.max_v_samp_factor) / component.v_samp_factor});
  }
  return join_components(page, height, planes, page.is_ycbcr);
}

}  // namespace

std::unique_ptr<segment_stream> decompress_jpeg(const tiff_page& page, i64 height, byte_supply supply) {
  if (page.bits == 12) return decompress_twelve_bits(page, height, gather(supply));
  return std::make_unique<colour_stream>(page, height, std::move(supply));
}

}  // namespace tilewave::detail
