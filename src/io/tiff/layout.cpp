#include "io/tiff/layout.hpp"

#include <fmt/ranges.h>

#include "core/file_items.hpp"
#include "core/meaning.hpp"
#include "core/text.hpp"
#include "io/blocks/assembler.hpp"
#include "io/fault.hpp"
#include "io/picture/exif.hpp"
#include "io/runs/raw_writer.hpp"
#include "io/tiff/description.hpp"
#include "io/tiff/format.hpp"
#include "io/tiff/imagej_values.hpp"
#include "io/tiff/metadata.hpp"
#include "io/tiff/names.hpp"
#include "io/tiff/ome.hpp"
#include "io/tiff/values.hpp"

namespace tilewave::detail {
namespace {

constexpr i64 strip_bytes = 512 * kib;
constexpr i64 tile_pixels = i64{128} * 128;
constexpr i64 pyramid_tile_side = 512;
constexpr i64 least_tiled_side = 2048;
constexpr i64 max_band_bytes = 4 * mib;

tiff_codec codec_of(const std::string& name) {
  const std::string lowered = lower_case(name);
  if (lowered.empty() || lowered == "none") return tiff_codec::none;
  if (lowered == "lzw") return tiff_codec::lzw;
  if (lowered == "deflate" || lowered == "zip") return tiff_codec::deflate;
  if (lowered == "zstd" || lowered == "zstandard") return tiff_codec::zstd;
  fail("the compression \"{}\" is unknown. Use one of {}.", name,
       fmt::join(tiff_format().description.compressions, ", "));
}

/// The resolution tags hold fractions of 32-bit numbers, and programs want both or neither.
void fit_spacings(image_info& image, const picture& lengths) {
  metadata& known = image.metadata;
  axis_spacings& spacing = known.spacing;
  if (axis_of(image, 'x') < 0 && !spacing.x) spacing.x = spacing.y;
  if (axis_of(image, 'y') < 0 && !spacing.y) spacing.y = spacing.x;
  const double across = spacing.x.value_or(1);
  // PNG gives a print's resolution by the metre, and TIFF's own unit for that is the centimetre.
  const bool is_print = known.unit == "m" && across < 0.01 && lengths.pages() == 1 && !spacing.z;
  if (!(is_print || across < 1e-9) || !metres_in(known.unit)) return;
  const std::string unit = across < 1e-9 ? "pm" : "cm";
  for (auto* each : {&spacing.x, &spacing.y, &spacing.z}) *each = converted_length(*each, known.unit, unit);
  known.unit = unit;
}

bool is_ome_name(const std::filesystem::path& path) { return lower_case(path.stem().extension().native()) == ".ome"; }

}  // namespace

void widen_mask(const std::byte* mask, i64 count, std::byte* into) {
  std::transform(mask, mask + count, into,
                 [](std::byte value) { return value == std::byte{0} ? value : std::byte{255}; });
}

tiff_layout::tiff_layout(const output_request& request)
    : image(request.image),
      lengths(pages_of(image, "TIFF")),
      has_levels(is_pyramid(request)),
      codec(codec_of(has_levels && request.options.compression.empty() ? "deflate" : request.options.compression)),
      is_always_big(request.format == "btf") {
  check_pages(lengths);
  if (lengths.samples > 65535) refuse("TIFF holds up to 65535 samples a pixel. Write a .npy.");
  if (has_levels && (axis_of(image, 'y') < 0 || axis_of(image, 'x') < 0))
    refuse("levels need an image with rows and columns. Write a plain .tif.");
  metadata& known = image.metadata;
  if (is_ome_name(request.path) && request.format != "cog") describe_for_ome();
  if (has_levels && ome_text.empty() && lengths.pages() > 1)
    refuse(
        "a COG or a plain TIFF with levels holds one plane, and the result has {}. Pick one, or write a .ome.tif with "
        "--pyramid.",
        lengths.pages());
  fit_spacings(image, lengths);
  keep_caption();
  if (known.mask && lengths.pages() == 1) mask.emplace(*known.mask);
  choose_segments();
  // tifffile undoes the float predictor only with an optional package, and older libtiff has none for 64 bits.
  // ImageJ shows Deflate strips without undoing theirs, and refuses 16-bit colours that have one.
  const bool suits_imagej = codec != tiff_codec::deflate &&
                            (codec != tiff_codec::lzw || image.type != dtype::u16 || !colour_positions(image));
  has_predictor =
      codec != tiff_codec::none && !is_float(image.type) && size_of(image.type) < 8 && (suits_imagej || is_tiled);
}

void tiff_layout::describe_for_ome() {
  metadata& known = image.metadata;
  bool loses_displays = !std::exchange(known.band_displays, {}).empty();
  for (std::size_t index = 0; index < known.displays.size(); ++index) {
    const display& shown = known.displays[index];
    const std::optional<std::array<u8, 3>> colour = even_colour(shown);
    loses_displays |= shown.range || (!colour && !shown.is_palette && !shown.colours.empty());
    if (!colour) continue;
    known.channels.resize(known.displays.size());
    known.channels[index].colour = *colour;
  }
  if (!std::ranges::all_of(known.displays, &display::is_palette)) known.displays.clear();
  ome_text = format_ome_description(image, lengths, notes);
  if (loses_displays)
    notes.emplace_back("OME-TIFF has no room for ImageJ's colour tables and display ranges. A plain .tif has.");
  if (!known.plane_labels.empty()) notes.emplace_back("OME-TIFF has no room for the planes' labels. A plain .tif has.");
}

/// A file has one description. Where that must describe the pages, the user's goes under the name that GDAL gives it.
void tiff_layout::keep_caption() {
  const char* const name = "TIFFTAG_IMAGEDESCRIPTION";
  std::string caption = caption_in(image.metadata.exif);
  if (caption.empty() || (ome_text.empty() && !needs_description())) return;
  erase_item(image.metadata, "", name);
  image.metadata.items.push_back({.name = name, .value = std::move(caption)});
}

/// Tiles keep the row above near enough for a codec to use it, but ImageJ reads only strips.
void tiff_layout::choose_segments() {
  const i64 row_bytes = lengths.row() * size_of(image.type);
  const i64 tile_height = std::min<i64>(128, static_cast<i64>(std::bit_floor(to_size(max_band_bytes / row_bytes))));
  is_tiled = codec != tiff_codec::none && !needs_description() && tile_height >= 16 &&
             std::min(lengths.width, lengths.height) >= least_tiled_side;
  segment_height = is_tiled ? tile_height : std::clamp<i64>(strip_bytes / row_bytes, 1, lengths.height);
  segment_width = is_tiled ? tile_pixels / tile_height : lengths.width;
  if (has_levels) {
    is_tiled = true;
    segment_width = std::min(pyramid_tile_side, round_up(std::max(lengths.width, lengths.height), 16));
    while (segment_width > 16 &&
           segment_width * segment_width * lengths.samples * size_of(image.type) > 2 * max_band_bytes)
      segment_width = round_up(segment_width / 2, 16);
    segment_height = segment_width;
  }
  grid = {.sample_bytes = size_of(image.type),
          .block = segment_height * lengths.row(),
          .page = lengths.page(),
          .pages = lengths.pages()};
}

i64 tiff_layout::segments_in_page() const { return grid.blocks_in_page() * divide_up(lengths.width, segment_width); }

bool tiff_layout::needs_description() const {
  const metadata& known = image.metadata;
  return ome_text.empty() && (lengths.pages() > 1 || !known.channels.empty() || has_imagej_values(image) ||
                              (!known.unit.empty() && known.unit != "inch" && known.unit != "cm"));
}

directory_builder tiff_layout::directory(i64 word, bool is_first, const std::vector<i64>& starts,
                                         const std::vector<i64>& sizes) const {
  const int integer_format = is_signed_integer(image.type) ? 2 : 1;
  const auto for_each_sample = [&](i64 value) {
    return std::vector(to_size(lengths.samples), static_cast<u16>(value));
  };

  directory_builder fields(word);
  fields.add_long(tag::width, lengths.width);
  fields.add_long(tag::height, lengths.height);
  fields.add_shorts(tag::samples, {static_cast<u16>(lengths.samples)});
  fields.add_shorts(tag::bits, for_each_sample(8 * size_of(image.type)));
  fields.add_shorts(tag::sample_format, for_each_sample(is_float(image.type) ? 3 : integer_format));
  write_value_tags(image, is_first, !ome_text.empty(), fields);
  fields.add_shorts(tag::planar, {1});
  fields.add_shorts(tag::compression, {static_cast<u16>(codec)});
  if (has_predictor) fields.add_shorts(tag::predictor, {2});
  if (is_tiled) fields.add_long(tag::tile_width, segment_width);
  fields.add_long(is_tiled ? tag::tile_height : tag::rows_in_strip, segment_height);
  fields.add_offsets(is_tiled ? tag::tile_offsets : tag::strip_offsets, starts);
  fields.add_offsets(is_tiled ? tag::tile_sizes : tag::strip_sizes, sizes);
  if (is_first) write_exif(image.metadata.exif, fields);
  if (is_first) fields.add_text(tag::description, ome_text);
  if (is_first && needs_description())
    fields.add_text(tag::description, format_imagej_description(lengths, image.metadata) + format_imagej_values(image));
  if (is_first) {
    write_metadata_tags(image, fields);
    if (ome_text.empty()) write_imagej_channels(image, lengths.pages(), fields);
  } else {
    const metadata& known = image.metadata;
    write_metadata_tags({.metadata = {.spacing = {.x = known.spacing.x, .y = known.spacing.y}, .unit = known.unit}},
                        fields);
  }
  return fields;
}

shape tiff_layout::tile() const {
  shape block = shape_with_plane(image, segment_width, segment_height);
  for (int axis = 0; axis < axis_of(image, 'y'); ++axis) block[axis] = 1;
  return block;
}

output_plan plan_tiff(const output_request& request) {
  const tiff_layout layout(request);
  output_plan plan = plan_raw(request.image, request.is_stream);
  if (layout.codec != tiff_codec::none) {
    plan.ordered = true;
    plan.block = block_of_run(request.image.shape, layout.grid.block);
    plan.thread_memory = 3 * layout.grid.block * layout.grid.sample_bytes + mib;
  }
  if (layout.has_levels) {
    plan = {.block = layout.tile(), .is_chunked = true};
    plan.thread_memory = block_assembler::thread_memory(plan.block, request.image.type) + mib;
  }
  plan.notes = notes_on_metadata(request.image, "TIFF", {.everything = true});
  plan.notes.insert(plan.notes.end(), layout.notes.begin(), layout.notes.end());
  note_lost_values(request.image, !layout.ome_text.empty(), plan.notes);
  if (!layout.ome_text.empty() || layout.has_levels) return plan;
  const bool is_compressed = layout.codec != tiff_codec::none;
  const i64 bytes = is_compressed ? 0 : request.image.shape.count() * layout.grid.sample_bytes;
  note_imagej_limits(request.image,
                     {.is_compressed = is_compressed,
                      .is_zstd = layout.codec == tiff_codec::zstd,
                      .is_big = bytes >= i64{1} << 32,
                      .is_for_imagej = layout.needs_description() && !request.image.metadata.geotiff},
                     plan.notes);
  return plan;
}

}  // namespace tilewave::detail
