#include "core/meaning.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "core/file_items.hpp"
#include "core/layout.hpp"
#include "core/missing.hpp"
#include "core/pixel_mask.hpp"
#include "core/plane_meaning.hpp"
#include "core/scalar.hpp"

namespace tilewave::detail {
namespace {

template <class Item>
void keep_positions(std::vector<Item>& items, std::span<const i64> indices) {
  if (items.empty()) return;
  std::vector<Item> kept;
  for (const i64 index : indices) kept.push_back(items[static_cast<std::size_t>(index)]);
  items = std::ranges::count(kept, Item{}) == std::ssize(kept) ? std::vector<Item>{} : std::move(kept);
}

void keep_planes(std::optional<double>& spacing, char axis, std::span<const i64> indices,
                 std::vector<std::string>& notes) {
  if (!spacing || indices.size() == 1) return;
  const i64 step = indices[1] - indices[0];
  if (step != 0 && std::ranges::adjacent_find(indices, [&](i64 a, i64 b) { return b - a != step; }) == indices.end()) {
    *spacing *= static_cast<double>(std::abs(step));
  } else {
    spacing.reset();
    notes.push_back(fmt::format("the spacing along {} is dropped, because the planes are not evenly spaced.", axis));
  }
}

bool is_plain(const std::vector<band_role>& roles, i64 colours) {
  constexpr std::array rgb{band_role::red, band_role::green, band_role::blue};
  if (colours > 4) return false;
  const bool is_rgb = colours >= 3;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] != (is_rgb && i < rgb.size() ? rgb.at(i) : band_role::gray)) return false;
  }
  return true;
}

void keep_items(std::vector<metadata_item>& items, std::span<const i64> indices) {
  std::vector<metadata_item> kept;
  for (const metadata_item& item : items) {
    if (!item.band) kept.push_back(item);
    for (std::size_t position = 0; item.band && position < indices.size(); ++position) {
      if (indices[position] == *item.band) kept.emplace_back(item).band = static_cast<int>(position);
    }
  }
  items = std::move(kept);
}

/// Red, green and blue that are picked in a new order take each other's roles, as those of a bare array do.
void keep_roles(std::vector<band_role>& roles, std::span<const i64> indices, i64 colours) {
  if (roles.empty()) return;
  std::vector<band_role> kept;
  for (const i64 index : indices) kept.push_back(roles[static_cast<std::size_t>(index)]);
  const bool are_swapped = colours == 3 && std::count(kept.begin(), kept.begin() + colours, band_role::gray) == 0 &&
                           std::ranges::adjacent_find(indices, std::greater_equal()) != indices.end();
  roles = are_swapped || is_plain(kept, colours) ? std::vector<band_role>{} : std::move(kept);
}

template <class Change>
void change_displays(metadata& known, const Change& change) {
  for (std::vector<display>* list : {&known.displays, &known.band_displays}) {
    std::ranges::for_each(*list, change);
    if (std::ranges::count(*list, display{}) == std::ssize(*list)) list->clear();
  }
}

void forget_values(image_info& image, bool keeps_classes) {
  metadata& known = image.metadata;
  known.calibration_lost |= is_calibrated(image);
  known.calibrations.clear();
  change_displays(known, [](display& each) {
    if (each.is_palette) each = {};
    each.range.reset();
  });
  known.classes &= keeps_classes;
  erase_domain(known, category_domain);
}

void keep_samples(image_info& image, std::span<const i64> indices, std::vector<std::string>& notes) {
  const i64 samples = length_of(image, 's');
  const i64 colours = samples - (image.alpha ? 1 : 0);
  keep_positions(image.metadata.band_names, indices);
  // Alpha is never missing.
  if (image.alpha && std::ranges::count(indices, samples - 1) == std::ssize(indices)) image.nodata.reset();
  image.alpha = image.alpha && indices.size() > 1 && indices.back() == samples - 1;
  keep_positions(image.metadata.band_displays, indices);
  keep_positions(image.metadata.calibrations, indices);
  keep_roles(image.metadata.band_roles, indices, std::ssize(indices) - (image.alpha ? 1 : 0));
  keep_items(image.metadata.items, indices);
  image.metadata.stored_alpha = {.is_premultiplied = image.alpha && image.metadata.stored_alpha.is_premultiplied};
  bool keeps_colours = std::ssize(indices) - (image.alpha ? 1 : 0) == colours;
  for (i64 i = 0; keeps_colours && i < colours; ++i) keeps_colours = indices[static_cast<std::size_t>(i)] == i;
  if (!keeps_colours) image.metadata.colour_chunks.clear();
  if (keeps_colours || image.metadata.icc_profile.empty()) return;
  image.metadata.icc_profile.clear();
  notes.emplace_back("the colour profile is dropped, because it describes other samples.");
}

/// Drops what tells the positions along `axis` apart.
void merge_positions(metadata& known, char axis) {
  merge_planes(known, axis);
  if (axis == 't') known.spacing.t.reset();
  if (axis == 't') known.time_unit.clear();
  if (axis == 'z') known.spacing.z.reset();
  if (axis == 'c') known.channels.clear();
  if (axis == 'c') known.displays.clear();
  if (axis == 'y') known.spacing.y.reset();
  if (axis == 'x') known.spacing.x.reset();
  if (axis == 'y' || axis == 'x') known.geotiff.reset();
  if (axis == 'y' || axis == 'x') known.mask.reset();
  if (axis == 's') {
    known.band_names.clear();
    known.icc_profile.clear();
    known.band_displays.clear();
    known.band_roles.clear();
    known.stored_alpha = {};
    keep_items(known.items, {});
    // Bands that share a calibration pass it on.
    std::vector<calibration>& list = known.calibrations;
    known.calibration_lost |= !list.empty() && std::ranges::count(list, list[0]) < std::ssize(list);
    list.resize(!list.empty() && std::ranges::count(list, list[0]) == std::ssize(list) ? 1 : 0);
  }
}

}  // namespace

std::optional<scalar> carried_nodata(const image_info& image, dtype type) {
  const std::optional<scalar> marker = marker_of(image);
  if (!marker || type == image.type) return marker;
  if (type == dtype::boolean) return std::nullopt;
  if (is_float(type)) return std::numeric_limits<double>::quiet_NaN();
  if (std::isnan(marker->as<double>())) {
    // Zero is the commonest value of a mask and of labels.
    if (lowest_of(type) == 0 && image.metadata.is_mask) return mask_nodata;
    return lowest_of(type) == 0 && image.metadata.classes ? highest_of(type) : lowest_of(type);
  }
  const u64 bits = cast_to_bits(*marker, type);
  return load_scalar(type, &bits);
}

image_info with_type(image_info image, dtype type) {
  if (type == image.type) return image;
  image.nodata = carried_nodata(image, type);
  image.type = type;
  if (is_float(type)) {
    image.white = as_element(image.white, type).value_or(type == dtype::f16 ? 65504.0 : 1.0);
    if (!(image.white > 0)) image.white = 1.0;
  } else {
    image.white = default_white(type);
  }
  return image;
}

image_info with_computed_values(image_info image, dtype type) {
  if (!is_float(type)) image.white = default_white(type);
  if (type != image.type) image = with_type(std::move(image), type);
  if (image.nodata) image = with_nan_for_missing(std::move(image));
  forget_values(image, !is_float(type));
  return image;
}

image_info with_new_values(image_info image, dtype type) {
  const scalar missing = is_float(type) ? scalar(std::numeric_limits<double>::quiet_NaN()) : scalar(0);
  image.nodata = carried_nodata(image, type) ? std::optional(missing) : std::nullopt;
  if (is_float(type) || type != image.type) image.white = default_white(type);
  image.type = type;
  forget_values(image, false);
  image.metadata.is_mask = image.metadata.calibration_lost = false;
  return image;
}

image_info as_mask(image_info image) {
  image = with_new_values(std::move(image), dtype::u8);
  image.white = 255;
  if (image.nodata) image.nodata = mask_nodata;
  image.metadata.is_mask = image.nodata.has_value();
  image.metadata.displays.clear();
  image.metadata.band_displays.clear();
  return image;
}

image_info as_labels(image_info image, dtype type) {
  image.nodata.reset();
  image = with_new_values(as_mask(std::move(image)), type);
  image.white = default_white(type);
  image.metadata.classes = true;
  return image;
}

image_info as_colours(image_info image, bool has_alpha) {
  image.nodata.reset();
  image = as_mask(std::move(image));
  if (axis_of(image, 's') >= 0) image = without_axis(std::move(image), 's');
  merge_positions(image.metadata, 's');
  if (length_of(image, 'c') == 1) merge_positions(image.metadata, 'c');
  image.metadata.colour_chunks.clear();
  image.axes += 's';
  image.shape.push_back(has_alpha ? 4 : 3);
  image.alpha = has_alpha;
  image.alpha_is_assumed = false;
  return image;
}

image_info with_other_values(image_info image) {
  forget_values(image, false);
  return image;
}

image_info with_blended_values(image_info image) {
  if (!std::exchange(image.metadata.classes, false)) return image;
  erase_domain(image.metadata, category_domain);
  change_displays(image.metadata, [](display& each) {
    if (each.is_palette) each = {};
  });
  return image;
}

image_info with_calibrated_values(image_info image, dtype type) {
  std::vector<calibration> units;
  for (const calibration& each : image.metadata.calibrations)
    units.push_back({.unit = each.unit, .is_imagej = each.is_imagej && !each.unit.empty()});
  image = with_new_values(std::move(image), type);
  if (std::ranges::count(units, calibration{}) < std::ssize(units)) image.metadata.calibrations = std::move(units);
  return image;
}

bool is_calibrated(const image_info& image) {
  return std::ranges::any_of(image.metadata.calibrations, [](const calibration& each) {
    return each.scale != 1 || each.offset != 0 || each.curve != 0;
  });
}

bool needs_meaning(const image_info& image) { return image.nodata || image.metadata.mask || is_calibrated(image); }

image_info with_place_of(image_info image, const image_info& other) {
  const auto has_same = [&](char axis) { return length_of(image, axis) == length_of(other, axis); };
  if (!image.metadata.geotiff && has_same('y') && has_same('x')) image.metadata.geotiff = other.metadata.geotiff;
  return image;
}

namespace {

double on_curve(const calibration& how, double value) {
  const auto term = [&](std::size_t index) { return index < how.coefficients.size() ? how.coefficients[index] : 0; };
  const double a = term(0);
  const double b = term(1);
  const double c = term(2);
  const double d = term(3);
  // The numbers are those of ImageJ's CurveFitter and Calibration.
  switch (how.curve % clipped_at_zero) {
    case 0: return a + value * b;
    case 1: return a + value * (b + value * c);
    case 2: return a + value * (b + value * (c + value * d));
    case 3: return a + value * (b + value * (c + value * (d + value * term(4))));
    case 4: return a * std::exp(b * value);
    case 5: return value == 0 ? 0 : a * std::pow(value, b);
    case 6: return a * (value == 0 ? -1000 : std::log(b * value));
    case 7: return d + (a - d) / (1 + (value == 0 ? 0 : std::pow(value / c, b)));
    case 8:
      return value <= a || b <= 0 || c <= 0 || d <= 0 ? 0 : b * std::pow(value - a, c) * std::exp((a - value) / d);
    case 9: return a + b * std::log(value - c);
    case 10: return value >= d || value < a ? 0 : c * std::pow((a - value) / (value - d), 1 / b);
    case 11: return a * std::exp(-b * value) + c;
    case 12: return a + (b - a) * std::exp(-(value - c) * (value - c) / (2 * d * d));
    case 13: return a * (1 - std::exp(-b * value)) + c;
    // Optical density, of light that falls as the value rises if the coefficient is not 0.
    case 21: return std::log10(255 / std::max(a != 0 ? 255 - value : value, 0.5));
    default: return std::numeric_limits<double>::quiet_NaN();
  }
}

}  // namespace

double calibrated(const calibration& how, double value) {
  if (how.curve == 0) return how.offset + how.scale * value;
  return how.curve >= clipped_at_zero ? std::max(on_curve(how, value), 0.0) : on_curve(how, value);
}

std::optional<std::array<i64, 3>> colour_positions(const image_info& image) {
  const std::vector<band_role>& roles = image.metadata.band_roles;
  const i64 colours = length_of(image, 's') - (image.alpha ? 1 : 0);
  if (roles.empty()) return colours == 3 || colours == 4 ? std::optional(std::array<i64, 3>{0, 1, 2}) : std::nullopt;
  const auto find = [&](band_role role) -> i64 { return std::ranges::find(roles, role) - roles.begin(); };
  const std::array found{find(band_role::red), find(band_role::green), find(band_role::blue)};
  return std::ranges::max(found) < colours ? std::optional(found) : std::nullopt;
}

image_info with_plane(image_info image, i64 width, i64 height, const pixel_map& output_to_input,
                      std::vector<std::string>& notes) {
  image.shape = shape_with_plane(image, width, height);
  if (std::shared_ptr<const pixel_mask>& mask = image.metadata.mask)
    mask = std::make_shared<const pixel_mask>(mask->moved(width, height, output_to_input));
  if (output_to_input == shift_by(0, 0)) return image;
  move_origin(image.metadata, output_to_input);
  if (!update_spacing(image.metadata.spacing, output_to_input)) {
    notes.emplace_back("the resolution is dropped, because the result's pixels are not rectangles.");
  }
  if (std::optional<georeference>& place = image.metadata.geotiff) {
    if (!place->pixel_scale.empty() && place->tie_points.empty()) {
      notes.emplace_back("the GeoTIFF pixel scale is dropped, because it has no tie point.");
    }
    const bool had_camera = !place->rpc.empty();
    update_place(*place, output_to_input);
    if (had_camera && place->rpc.empty())
      notes.emplace_back("the RPC camera model is dropped, because it cannot describe slanted rows.");
    if (*place == georeference{}) place.reset();
  }
  return image;
}

image_info with_volume(image_info image, const std::array<i64, 3>& lengths, const voxel_map& output_to_input,
                       std::vector<std::string>& notes) {
  const auto [a, b, x_by_z, c, d, e, y_by_z, f, z_by_x, z_by_y, step, start] = output_to_input;
  metadata& known = image.metadata;
  if (step != 1 || start != 0 || lengths[2] != length_of(image, 'z')) known.plane_labels.clear();
  if (const int z = axis_of(image, 'z'); z >= 0) image.shape[z] = lengths[2];
  if (x_by_z == 0 && y_by_z == 0 && z_by_x == 0 && z_by_y == 0) {
    if (known.spacing.z) *known.spacing.z *= std::abs(step);
    if (step != 1 || start != 0) move_slices(known, start + (step - 1) / 2, step);
    return with_plane(std::move(image), lengths[0], lengths[1], {a, b, c, d, e, f}, notes);
  }
  image.shape = shape_with_plane(image, lengths[0], lengths[1]);
  merge_planes(known, 'y');
  if (std::exchange(known.geotiff, std::nullopt))
    notes.emplace_back("the place on the earth is dropped, because the planes no longer lie on it.");
  if (!update_spacing(known.spacing, output_to_input))
    notes.emplace_back("the spacing is dropped, because the result's voxels may not be boxes.");
  return image;
}

image_info with_reversed(image_info image, char axis, std::vector<std::string>& notes) {
  if (axis == 'z') {
    if (image.metadata.plane_labels.empty() && image.metadata.items.empty()) return image;
    std::vector<i64> backwards(static_cast<std::size_t>(length_of(image, 'z')));
    std::iota(backwards.rbegin(), backwards.rend(), 0);
    pick_planes(image, 'z', backwards);
    return image;
  }
  const i64 width = length_of(image, 'x');
  const i64 height = length_of(image, 'y');
  const pixel_map mirror = axis == 'x' ? pixel_map{-1, 0, static_cast<double>(width), 0, 1, 0}
                                       : pixel_map{1, 0, 0, 0, -1, static_cast<double>(height)};
  return with_plane(std::move(image), width, height, mirror, notes);
}

image_info with_positions(image_info image, char axis, std::span<const i64> indices, std::vector<std::string>& notes) {
  if (axis == 't') keep_planes(image.metadata.spacing.t, axis, indices, notes);
  if (axis == 'z') keep_planes(image.metadata.spacing.z, axis, indices, notes);
  if (axis == 'c') keep_positions(image.metadata.channels, indices);
  if (axis == 'c') keep_positions(image.metadata.displays, indices);
  if (axis == 's') keep_samples(image, indices, notes);
  if (axis != 's') pick_planes(image, axis, indices);
  image.shape[axis_of(image, axis)] = std::ssize(indices);
  return image;
}

image_info with_range(image_info image, char axis, i64 first, i64 count, i64 step, std::vector<std::string>& notes) {
  if (axis != 'x' && axis != 'y') {
    std::vector<i64> indices(static_cast<std::size_t>(count));
    for (i64 position = first; i64& index : indices) index = std::exchange(position, position + step);
    return with_positions(std::move(image), axis, indices, notes);
  }
  const auto scale = static_cast<double>(step);
  const double shift = static_cast<double>(first) + (1 - scale) / 2;
  const i64 width = axis == 'x' ? count : length_of(image, 'x');
  const i64 height = axis == 'y' ? count : length_of(image, 'y');
  const pixel_map map = axis == 'x' ? pixel_map{scale, 0, shift, 0, 1, 0} : pixel_map{1, 0, 0, 0, scale, shift};
  return with_plane(std::move(image), width, height, map, notes);
}

image_info without_axis(image_info image, char axis) {
  const int position = axis_of(image, axis);
  if (image.shape[position] != 1) merge_positions(image.metadata, axis);
  if (axis == 'y' || axis == 'x') merge_planes(image.metadata, axis);
  if (axis == 's') image.alpha = false;
  image.shape = erased(image.shape, position);
  image.axes.erase(static_cast<std::size_t>(position), 1);
  return image;
}

image_info without_axis(image_info image, char axis, std::vector<std::string>& notes) {
  if (axis == 's' && length_of(image, 's') > 1 && !image.metadata.icc_profile.empty()) {
    notes.emplace_back("the colour profile is dropped, because it describes other samples.");
  }
  return without_axis(std::move(image), axis);
}

image_info as_mixture_along(image_info image, char axis) {
  merge_positions(image.metadata, axis);
  return image;
}

image_info with_new_axis(image_info image, char axis, i64 length) {
  merge_positions(image.metadata, axis);
  const std::size_t position =
      axis == 's' ? image.axes.size() : std::min(image.axes.find_first_of("yxs"), image.axes.size());
  shape lengths;
  for (std::size_t old = 0; old <= image.axes.size(); ++old) {
    if (old == position) lengths.push_back(length);
    if (old < image.axes.size()) lengths.push_back(image.shape[static_cast<int>(old)]);
  }
  image.shape = lengths;
  image.axes.insert(position, 1, axis);
  if (axis == 's' && (length == 4 || (length == 3 && image.type != dtype::u8)))
    image.metadata.band_roles.assign(static_cast<std::size_t>(length), band_role::gray);
  return image;
}

image_info with_gray_samples(image_info image, bool keep_channels) {
  image = with_other_values(std::move(image));
  image.metadata.band_names.clear();
  image.metadata.band_displays.clear();
  keep_items(image.metadata.items, {});
  if (keep_channels) return image;
  if (!image.alpha) return without_axis(std::move(image), 's');
  merge_positions(image.metadata, 's');
  image.shape[axis_of(image, 's')] = 2;
  return image;
}

}  // namespace tilewave::detail
