#include "operations/volumes/spacing.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include <tilewave/place.hpp>

#include "core/geo_keys.hpp"
#include "core/image.hpp"

namespace tilewave::detail {
namespace {

constexpr double radians = std::numbers::pi / 180;

/// In radians, in the middle column. `y` counts from the top edge.
double latitude_at(const pixel_size& pixel, double y) {
  const std::array<double, 6>& grid = pixel.degrees.value();
  return std::clamp(grid[3] + static_cast<double>(pixel.width) / 2 * grid[4] + y * grid[5], -90.0, 90.0) * radians;
}

/// Metres on the ground for a step of so many degrees.
double ground_length(const pixel_size& pixel, double latitude, double east, double north) {
  const double squared_eccentricity = pixel.flattening * (2 - pixel.flattening);
  const double bulge = 1 - squared_eccentricity * std::pow(std::sin(latitude), 2);
  return pixel.equator_radius * radians / std::sqrt(bulge) *
         std::hypot(east * std::cos(latitude), north * (1 - squared_eccentricity) / bulge);
}

double degrees_in_unit_of(const georeference& place) {
  constexpr u16 angular_units = 2054;
  constexpr u16 angular_unit_size = 2055;
  switch (geo_keys::integer(place, angular_units)) {
    case 9101: return 1 / radians;
    case 9103: return 1.0 / 60;
    case 9104: return 1.0 / 3600;
    case 9105:
    case 9106: return 0.9;
    case geo_keys::user_defined: return geo_keys::real(place, angular_unit_size).value_or(radians) / radians;
    default: return 1;
  }
}

void take_ellipsoid(pixel_size& pixel, const georeference& place) {
  const std::optional<double> radius = geo_keys::real(place, geo_keys::equator_radius);
  if (!radius) return;
  const double inverse = geo_keys::real(place, geo_keys::inverse_flattening).value_or(0);
  pixel.equator_radius = *radius;
  pixel.flattening =
      inverse > 0 ? 1 / inverse : 1 - geo_keys::real(place, geo_keys::polar_radius).value_or(*radius) / *radius;
}

/// Cameras and editors write such a resolution unasked. It says nothing of the scene.
std::optional<int> print_density(const metadata& known) {
  const double inches = known.unit == "inch" ? 1 : known.unit == "cm" ? 1 / 2.54 : known.unit == "m" ? 1 / 0.0254 : 0;
  if (!known.spacing.x || known.spacing.x != known.spacing.y || known.spacing.z) return std::nullopt;
  for (const int usual : {72, 75, 96, 100, 120, 144, 150, 180, 192, 200, 240, 300, 350, 400, 600}) {
    // Some files round it to whole dots a centimetre.
    if (std::abs(*known.spacing.x * inches * usual - 1) < (usual < 100 ? 0.02 : 0.007)) return usual;
  }
  return std::nullopt;
}

std::string linear_unit_of(const georeference& place) {
  constexpr u16 linear_units = 3076;
  switch (geo_keys::integer(place, linear_units)) {
    case 9001: return "m";
    case 9002: return "ft";
    case 9003: return "us-ft";
    case 9036: return "km";
    default: break;
  }
  // A code implies its unit. These are Web Mercator and the zones of UTM.
  const u16 code = geo_keys::code(place, geo_keys::projected);
  return code == 3857 || code / 100 == 326 || code / 100 == 327 ? "m" : "";
}

pixel_size size_on_map(const image_info& image, const georeference& place, std::array<double, 6> grid) {
  if (geo_keys::integer(place, geo_keys::model_type) != geo_keys::geographic_model) {
    const double area = std::abs(grid[1] * grid[5] - grid[2] * grid[4]);
    return {.steps = {1, std::hypot(grid[2], grid[5]), std::hypot(grid[1], grid[4])},
            .measure = area,
            .unit = linear_unit_of(place),
            .is_sheared = std::abs(grid[1] * grid[2] + grid[4] * grid[5]) > 1e-4 * area};
  }
  for (double& term : grid) term *= degrees_in_unit_of(place);
  const bool is_turned = std::abs(grid[2]) + std::abs(grid[4]) > 1e-4 * std::abs(grid[1]);
  pixel_size pixel{.unit = "m", .is_sheared = is_turned, .degrees = grid, .width = length_of(image, 'x')};
  take_ellipsoid(pixel, place);
  const double middle = latitude_at(pixel, static_cast<double>(length_of(image, 'y')) / 2);
  pixel.steps = {1, ground_length(pixel, middle, grid[2], grid[5]), ground_length(pixel, middle, grid[1], grid[4])};
  return pixel;
}

}  // namespace

double pixel_size::step_in_row(i64 y) const {
  return ground_length(*this, latitude_at(*this, static_cast<double>(y) + 0.5), degrees.value()[1], degrees.value()[4]);
}

double pixel_size::area_in_row(i64 y) const {
  const std::array<double, 6>& grid = degrees.value();
  const auto density = [&](double within) {
    const double latitude = latitude_at(*this, static_cast<double>(y) + 0.5 + within);
    return ground_length(*this, latitude, 1, 0) * ground_length(*this, latitude, 0, 1);
  };
  // Gauss's rule of three points.
  const double side = std::sqrt(0.15);
  return std::abs(grid[1] * grid[5] - grid[2] * grid[4]) * (8 * density(0) + 5 * (density(-side) + density(side))) / 18;
}

double pixel_size::finest(const shape& volumes) const {
  double least = std::ranges::max(steps);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (volumes[static_cast<int>(axis) + 1] > 1) least = std::min(least, steps.at(axis));
  }
  return least;
}

pixel_size pixel_size_of(const checker& check, const image_info& image, const volume_layout& layout,
                         const std::vector<double>& given) {
  const metadata& known = image.metadata;
  const std::optional<std::array<double, 6>> grid = known.geotiff ? transform_of(*known.geotiff) : std::nullopt;
  pixel_size pixel;
  std::optional<double> depth = known.spacing.z;
  if (!given.empty()) {
    if (given.size() == 2 && layout.is_deep())
      check.refuse("--spacing needs Z,Y,X for a stack, or one length for all three.");
    pixel.steps = {given[0], given[given.size() == 3 ? 1 : 0], given.back()};
    pixel.measure = pixel.steps[1] * pixel.steps[2];
    depth = given[0];
  } else if (grid) {
    pixel = size_on_map(image, *known.geotiff, *grid);
  } else if (const std::optional<int> density = print_density(known)) {
    pixel.note = fmt::format(
        "{0} dpi is taken for a print's resolution, so lengths count pixels. For a scan, --spacing {1:.5g} gives mm.",
        *density, 25.4 / *density);
    depth = 1;
  } else if (known.spacing.x || known.spacing.y || depth) {
    const double x = known.spacing.x.value_or(known.spacing.y.value_or(1));
    const double y = known.spacing.y.value_or(x);
    // Without a unit only the ratios are known, and lengths count pixels along x.
    pixel = known.unit.empty() ? pixel_size{.steps = {1, y / x, 1}}
                               : pixel_size{.steps = {1, y, x}, .measure = y * x, .unit = known.unit};
    if (known.unit.empty()) depth = depth.value_or(x) / x;
  } else {
    depth = 1;
  }
  if (!layout.is_deep()) depth = pixel.steps[2];
  if (!depth) return {.lacks_depth = true};
  pixel.steps[0] = *depth;
  if (layout.is_deep() && (!pixel.unit.empty() || !given.empty())) pixel.measure *= *depth;
  if (!std::ranges::all_of(pixel.steps, [](double step) { return step > 0 && std::isfinite(step); }))
    check.refuse("the image's spacing, {}, is not positive. Give --spacing.", fmt::join(pixel.steps, ","));
  return pixel;
}

void check_spacing(const checker& check, const std::vector<double>& given) {
  if (given.size() > 3 || !std::ranges::all_of(given, [](double step) { return step >= 1e-30 && step <= 1e30; }))
    check.refuse("--spacing takes up to three lengths, from 1e-30 to 1e30, not {}.", fmt::join(given, ","));
}

parameter_description spacing_parameter() {
  return {.name = "spacing",
          .placeholder = "[Z,]Y,X|S",
          .help = "The size of a pixel, in place of the image's own; 1 counts pixels",
          .most = 3};
}

}  // namespace tilewave::detail
