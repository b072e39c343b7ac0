#include "io/picture/picture.hpp"

#include <cmath>

#include "core/file_items.hpp"
#include "core/layout.hpp"
#include "core/meaning.hpp"
#include "core/text.hpp"
#include "io/bytes.hpp"
#include "io/fault.hpp"
#include "io/png/colour_space.hpp"

namespace tilewave::detail {
namespace {

void check_sides(const picture& lengths) {
  if (std::max(lengths.width, lengths.height) > max_side) {
    refuse("{} x {} pixels is past the limit of 2^31 - 1 a side.", lengths.width, lengths.height);
  }
}

}  // namespace

void check_claim(const shape& lengths, dtype type) {
  try {
    check_size(lengths, type);
  } catch (const invalid_argument& failure) {
    refuse("{}", failure.what());
  }
}

image_info axes_of(const picture& lengths) {
  const shape all{lengths.frames, lengths.slices, lengths.channels, lengths.height, lengths.width, lengths.samples};
  image_info image;
  for (int axis = 0; axis < all.rank(); ++axis) {
    const char name = std::string_view("tzcyxs")[to_size(axis)];
    if (all[axis] == 1 && name != 'y' && name != 'x') continue;
    image.axes += name;
    image.shape.push_back(all[axis]);
  }
  return image;
}

image_info image_of(const picture& lengths, dtype type) {
  image_info image = axes_of(lengths);
  if (std::ranges::min(image.shape) < 1) refuse_damaged("its header gives a length of zero");
  check_sides(lengths);
  check_claim(image.shape, type);
  image.type = type;
  image.white = default_white(type);
  return image;
}

picture pages_of(const image_info& image, std::string_view format) {
  if (image.shape.count() == 0) refuse("{} cannot hold an empty result. Write a .npy.", format);
  const picture lengths{length_of(image, 't'), length_of(image, 'z'), length_of(image, 'c'),
                        length_of(image, 'y'), length_of(image, 'x'), length_of(image, 's')};
  check_sides(lengths);
  return lengths;
}

void check_choice(std::string_view option, i64 number, i64 count) {
  if (number >= 0 && number < count) return;
  refuse("it has no {} {}, only {}. \"tilewave info\" lists what it has.", option, number,
         count == 1 ? "0" : fmt::format("0 to {}", count - 1));
}

picture picture_of(const image_info& image, std::string_view format) {
  image_info named{.shape = image.shape, .axes = image.axes};
  const std::size_t spatial = image.axes.size() - (image.axes.ends_with('s') ? 1 : 0);
  if (spatial >= 2) std::copy_n("yx", 2, &named.axes[spatial - 2]);
  if (spatial == 1 && named.axes[0] != 'y') named.axes[0] = 'x';
  return pages_of(named, format);
}

picture single_picture_of(const image_info& image, std::string_view format, i64 most_samples) {
  const picture lengths = picture_of(image, format);
  for (const auto& [axis, length] : {std::pair{'z', lengths.slices}, {'t', lengths.frames}, {'c', lengths.channels}}) {
    if (length == 1) continue;
    refuse(
        "{} holds one plane, and the result has {} along {}. Add \"project --op max{}\" or \"pick {} 0\", or write a "
        ".tif.",
        format, length, axis, axis == 'z' ? "" : fmt::format(" --axis {}", axis), axis);
  }
  if (lengths.samples > most_samples) {
    const bool is_colour = most_samples == 1 && lengths.samples == 3;
    refuse("{} holds {} a pixel, and the result has {}. Add {}\"pick s {}\", or write a .tif.", format,
           most_samples == 1 ? "one sample" : fmt::format("up to {} samples", most_samples), lengths.samples,
           is_colour ? "\"gray\" or " : "", most_samples == 1 ? "0" : "0,1,2");
  }
  return lengths;
}

picture opaque_picture_of(const image_info& image, std::string_view format, i64 most_samples) {
  const picture lengths = single_picture_of(image, format, most_samples);
  if (lengths.samples == 2 || image.alpha) {
    refuse("{} holds gray or RGB without alpha. Add \"pick s 0\", or write a .png or .tif.", format);
  }
  return lengths;
}

void require_levels(const image_info& image, std::string_view format) {
  if (image.type == dtype::u8 || image.type == dtype::u16 || image.type == dtype::boolean) return;
  if (image.metadata.classes && !is_float(image.type)) {
    refuse(
        "{} cannot hold {} labels. Add \"colorize\" to see them, or write a .tif or .npy. Up to 65535 fit \"cast "
        "u16\".",
        format, to_string(image.type));
  }
  refuse("{} cannot hold {} samples. Add \"stretch --dtype u8\" or \"cast u8\", or write a .tif or .npy.", format,
         to_string(image.type));
}

std::optional<std::array<i64, 2>> whole_density(const metadata& known, std::string_view unit, i64 most) {
  if (!known.spacing.x || !known.spacing.y || unit.empty() != known.unit.empty()) return std::nullopt;
  const double length = unit.empty() ? 10'000 * std::min(*known.spacing.x, *known.spacing.y)
                                     : metres_in(unit).value_or(0) / metres_in(known.unit).value_or(HUGE_VAL);
  std::array<i64, 2> result{};
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    const double density = length / (axis == 0 ? *known.spacing.x : *known.spacing.y);
    if (!(density <= static_cast<double>(most) && std::abs(std::round(density) - density) < density / 500))
      return std::nullopt;
    result.at(axis) = std::llround(density);
  }
  return result;
}

void note_lost_white(const image_info& image, std::string_view format, std::vector<std::string>& notes) {
  if (image.white == default_white(image.type)) return;
  notes.push_back(fmt::format("{} has no room for the white level of {}. The samples are written as they are.", format,
                              to_string(image.white)));
}

bool profile_fits(const image_info& image) {
  constexpr std::size_t header_bytes = 128;
  constexpr std::size_t colour_space_at = 16;
  const std::string_view profile = as_text(std::as_bytes(std::span(image.metadata.icc_profile)));
  if (profile.size() < header_bytes) return false;
  return profile.substr(colour_space_at, 4) == (length_of(image, 's') - (image.alpha ? 1 : 0) >= 3 ? "RGB " : "GRAY");
}

std::vector<std::string> notes_on_metadata(const image_info& image, std::string_view format, metadata_room room) {
  const metadata& known = image.metadata;
  std::string lost;
  const auto lose = [&](bool is_lost, std::string_view what) {
    if (is_lost && !room.everything) lost += fmt::format("{}{}", lost.empty() ? "" : ", ", what);
  };
  const bool has_resolution =
      (known.spacing.x || known.spacing.y) && (!known.unit.empty() || known.spacing.x != known.spacing.y);
  lose(has_resolution && !room.resolution, "the resolution");
  lose(known.spacing.z && length_of(image, 'z') > 1, "the spacing along z");
  lose(known.spacing.t && length_of(image, 't') > 1, "the time between frames");
  const bool has_names = std::ranges::any_of(known.channels, [](const channel& each) { return !each.name.empty(); });
  lose(has_names || known.channels.size() > 1, has_names ? "the channels' names" : "the channels' colours");
  lose(!has_names && known.channels.size() == 1, "a colour beside gray samples");
  lose(!known.plane_labels.empty(), "the planes' labels");
  lose(!known.band_names.empty(), "the bands' names");
  const bool has_map = std::ranges::any_of(known.displays, [](const display& each) { return !each.colours.empty(); });
  lose((!known.displays.empty() || !known.band_displays.empty()) && !room.colour_map,
       has_map ? "the colour map" : "the display range");
  lose(!known.calibrations.empty(), is_calibrated(image) ? "the calibration" : "the values' unit");
  lose(known.classes && !room.classes, "the mark that the values are classes");
  lose(image.alpha && known.stored_alpha.is_premultiplied, "the mark that the colours are multiplied by alpha");
  const auto is_gdal = [](const metadata_item& item) {
    return item.domain != imagej_domain && item.domain != ome_domain;
  };
  lose(std::ranges::any_of(known.items, is_gdal), "GDAL's metadata items");
  lose(!item_value(known, imagej_domain, "Info").empty(), "ImageJ's Info");
  lose(!item_value(known, imagej_domain, "xorigin").empty(), "the origin");
  lose(std::ranges::count(known.items, ome_domain, &metadata_item::domain) > 0, "OME's name, date and description");
  lose(known.mask != nullptr, "the mask");
  lose(!known.icc_profile.empty() && !room.profile, "the ICC profile");
  lose(known.geotiff.has_value(), "the georeferencing");
  lose(image.nodata && !room.nodata, "the nodata value");
  lose(!known.exif.empty() && !room.exif, "the EXIF data");
  lose(!known.xmp.empty() && !room.xmp, "the XMP data");
  std::vector<std::string> notes;
  if (!lost.empty()) notes.push_back(fmt::format("{} has no room for {}. A .tif has.", format, lost));
  if (!room.colour_chunks && known.icc_profile.empty() && !says_srgb(known.colour_chunks))
    notes.push_back(fmt::format("{} has no room for PNG's gamma and colour space. A .png has.", format));
  if ((room.profile || room.everything) && !known.icc_profile.empty() && !profile_fits(image)) {
    notes.emplace_back("the ICC profile is left out, because it is for other colours than the result has.");
  }
  return notes;
}

}  // namespace tilewave::detail
