#include <openjpeg.h>

#include "core/text.hpp"
#include "io/loaded_library.hpp"
#include "io/tiff/photo_codecs.hpp"

namespace tilewave::detail {
namespace {

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a member
#ifdef TILEWAVE_OPENJPEG
#define TW_OPENJPEG(name) \
  decltype(&::name) name = find_function<decltype(::name)>(TILEWAVE_OPENJPEG, "OpenJPEG 2.5 or later", #name)
#else
#define TW_OPENJPEG(name) decltype(&::name) name = &::name
#endif
// NOLINTEND(bugprone-macro-parentheses)

struct functions {
  TW_OPENJPEG(opj_create_decompress);
  TW_OPENJPEG(opj_destroy_codec);
  TW_OPENJPEG(opj_set_error_handler);
  TW_OPENJPEG(opj_set_default_decoder_parameters);
  TW_OPENJPEG(opj_setup_decoder);
  TW_OPENJPEG(opj_decoder_set_strict_mode);
  TW_OPENJPEG(opj_stream_create);
  TW_OPENJPEG(opj_stream_destroy);
  TW_OPENJPEG(opj_stream_set_user_data);
  TW_OPENJPEG(opj_stream_set_user_data_length);
  TW_OPENJPEG(opj_stream_set_read_function);
  TW_OPENJPEG(opj_stream_set_skip_function);
  TW_OPENJPEG(opj_stream_set_seek_function);
  TW_OPENJPEG(opj_read_header);
  TW_OPENJPEG(opj_decode);
  TW_OPENJPEG(opj_image_destroy);
};

#undef TW_OPENJPEG

const functions& openjpeg() {
  static const functions loaded;
  return loaded;
}

constexpr auto big = std::endian::big;

/// The markers for the start and for the sizes.
constexpr std::string_view codestream_start = "\xff\x4f\xff\x51";

struct memory_source {
  static memory_source& of(void* self) { return *static_cast<memory_source*>(self); }

  static OPJ_SIZE_T read(void* into, OPJ_SIZE_T most, void* self) {
    auto& [bytes, position] = of(self);
    if (position >= std::ssize(bytes)) return static_cast<OPJ_SIZE_T>(-1);
    const std::size_t count = bytes.copy(static_cast<char*>(into), most, to_size(position));
    position += static_cast<i64>(count);
    return count;
  }

  static OPJ_BOOL seek(OPJ_OFF_T to, void* self) {
    if (to < 0 || to > std::ssize(of(self).bytes)) return OPJ_FALSE;
    of(self).position = to;
    return OPJ_TRUE;
  }

  static OPJ_OFF_T skip(OPJ_OFF_T count, void* self) {
    return seek(of(self).position + count, self) == OPJ_TRUE ? count : -1;
  }

  std::string_view bytes;
  i64 position = 0;
};

/// OpenJPEG takes memory for each tile and component that the header claims, so the claims are checked first.
void check_sizes(std::string_view stream, const tiff_page& page, i64 height) {
  constexpr std::size_t sizes_end = 42;
  if (stream.size() < sizes_end) refuse_damaged("a JPEG 2000 strip or tile has no header");
  const auto field = [&](std::size_t index) -> i64 { return load<u32>(&stream[8 + 4 * index], big); };
  const i64 rows = field(1) - field(3);
  if (field(0) - field(2) != page.segment_width || rows < height || rows > page.segment_height ||
      load<u16>(&stream[sizes_end - 2], big) != page.stored_samples / page.stored_planes())
    refuse_damaged("a JPEG 2000 strip or tile has another size than its tags say");
  if (field(4) == 0 || field(5) == 0 ||
      i128{divide_up(page.segment_width, field(4))} * divide_up(rows, field(5)) > std::ssize(stream) / 12)
    refuse_short_segment();
}

/// Whether the codestream has a colour transform of its own, after which it gives RGB.
bool mixes_components(std::string_view stream) {
  constexpr u16 coding_style = 0xff52;
  for (std::size_t at = 2; at + 8 < stream.size(); at += 2 + std::size_t{load<u16>(&stream[at + 2], big)}) {
    if (load<u16>(&stream[at], big) == coding_style) return stream[at + 8] != 0;
  }
  return false;
}

using image_pointer = std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)>;

image_pointer decode(std::string_view bytes) {
  const functions& library = openjpeg();
  memory_source source{bytes};
  std::array<char, 200> complaint{};
  const std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec(library.opj_create_decompress(OPJ_CODEC_J2K),
                                                                         library.opj_destroy_codec);
  const std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)> stream(
      library.opj_stream_create(64 * kib, OPJ_TRUE), library.opj_stream_destroy);
  if (!codec || !stream) throw std::bad_alloc();
  library.opj_stream_set_user_data(stream.get(), &source, nullptr);
  library.opj_stream_set_user_data_length(stream.get(), bytes.size());
  library.opj_stream_set_read_function(stream.get(), memory_source::read);
  library.opj_stream_set_skip_function(stream.get(), memory_source::skip);
  library.opj_stream_set_seek_function(stream.get(), memory_source::seek);
  const auto keep_first = [](const char* text, void* into) {
    auto& kept = *static_cast<decltype(complaint)*>(into);
    if (kept[0] == '\0') std::string_view(text).copy(kept.data(), kept.size() - 1);
  };
  library.opj_set_error_handler(codec.get(), keep_first, &complaint);
  opj_dparameters_t parameters{};
  library.opj_set_default_decoder_parameters(&parameters);
  library.opj_setup_decoder(codec.get(), &parameters);
  library.opj_decoder_set_strict_mode(codec.get(), OPJ_TRUE);

  opj_image_t* started = nullptr;
  const bool has_header = library.opj_read_header(stream.get(), codec.get(), &started) == OPJ_TRUE;
  image_pointer image(started, library.opj_image_destroy);
  if (!has_header || library.opj_decode(codec.get(), stream.get(), image.get()) != OPJ_TRUE)
    refuse_damaged(fmt::format("its JPEG 2000 pixels do not decode ({})", trimmed(complaint.data())));
  return image;
}

}  // namespace

std::unique_ptr<segment_stream> decompress_jpeg_2000(const tiff_page& page, i64 height, const byte_supply& supply) {
  if (page.bits > 16 || is_float(page.type))
    refuse("JPEG 2000 is read only with integers of up to 16 bits. Export it with Deflate or LZW.");
  const byte_vector bytes = gather(supply);
  // The boxes of a JP2 file may come first.
  const std::string_view stream = as_text(bytes).substr(std::min(as_text(bytes).find(codestream_start), bytes.size()));
  check_sizes(stream, page, height);
  const image_pointer image = decode(stream);
  std::vector<component_plane> planes;
  for (const opj_image_comp_t& component : std::span(image->comps, image->numcomps)) {
    if (component.data == nullptr || component.w == 0 || component.h == 0) refuse_short_segment();
    if (std::cmp_greater(component.prec, page.bits))
      refuse_damaged("a JPEG 2000 strip or tile has another depth than its tags say");
    planes.push_back({.values = component.data,
                      .pitch = component.w,
                      .width = component.w,
                      .height = component.h,
                      .step_x = static_cast<double>(component.dx),
                      .step_y = static_cast<double>(component.dy)});
  }
  const bool is_ycbcr = page.is_ycbcr || page.codec == tiff_codec::aperio_ycbcr;
  return join_components(page, height, planes, is_ycbcr && !mixes_components(stream));
}

}  // namespace tilewave::detail
