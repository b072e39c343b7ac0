#include <numbers>

#include "formula/elementary.hpp"
#include "graph/describe.hpp"
#include "operations/geometry/plane.hpp"
#include "operations/geometry/volume_warp.hpp"
#include "operations/point/point_part.hpp"
#include "operations/volumes/spacing.hpp"

namespace tilewave::detail {
namespace {

/// With the stage's step along z. Given ones count only by their ratios, if the image has a pixel size.
axis_spacings spacing_of(const checker& check, const image_info& image, const std::vector<double>& given) {
  axis_spacings spacing = image.metadata.spacing;
  if (!given.empty()) {
    const double factor = spacing.x.value_or(given[2]) / given[2];
    spacing = {given[2] * factor, given[1] * factor, given[0] * factor, spacing.t};
  }
  if (!(spacing.x > 0 && spacing.y > 0 && spacing.z > 0))
    check.refuse(
        "it needs the stage's step and the size of a pixel, and the image has no spacing along {}. Give --spacing "
        "Z,Y,X.",
        spacing.z > 0 ? "y and x" : "z");
  return spacing;
}

lazy expand_deskew(const lazy& input, const deskew_options& options) {
  const checker check("deskew");
  const image_info& image = info_of(input);
  plane_of(check, image);
  check_has_axis(check, image, 'z');
  axis_spacings spacing = spacing_of(check, image, options.spacing);
  const double pixel = spacing.along(options.axis).value_or(1);
  const double step = spacing.z.value_or(1) / pixel;
  const double angle = (options.angle < 0 ? 180 + options.angle : options.angle) * std::numbers::pi / 180;
  const double sine = near_sine(angle, 0);
  const double cosine = std::abs(options.angle) == 90 ? 0 : near_sine(angle, 1);
  const double shift = step * cosine;

  // In pixels from the first centre, sample u of plane k lies at u + k * shift along the sheet. Level, it lies at
  // u * cosine + k * step along the coverslip, and at -u * sine across it.
  const auto last = static_cast<double>(length_of(image, options.axis) - 1);
  const auto last_plane = static_cast<double>(length_of(image, 'z') - 1);
  const std::array<double, 4> linear =
      options.coverslip ? std::array{cosine, step, -sine, 0.0} : std::array{1.0, shift, 0.0, 1.0};
  const std::size_t along = options.axis == 'x' ? 0 : 1;
  voxel_map map{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
  std::array sides{static_cast<double>(length_of(image, 'x')), static_cast<double>(length_of(image, 'y')), 0.0};
  for (std::size_t i = 0; const std::size_t row : {along, std::size_t{2}}) {
    const double by_pixel = map.at(4 * row + along) = linear.at(i++);
    const double by_plane = map.at(4 * row + 2) = linear.at(i++);
    map.at(4 * row + 3) =
        (1 - by_pixel - by_plane) / 2 - std::min(by_pixel * last, 0.0) - std::min(by_plane * last_plane, 0.0);
    sides.at(row) = pixels_to_hold(std::abs(by_pixel) * last + std::abs(by_plane) * last_plane + 1);
  }
  spacing.z = options.coverslip ? pixel : step * pixel * sine;
  volume_warp how{.name = "deskew",
                  .to_input = checked_inverse(check, map),
                  .size = checked_size(check, sides[0], sides[1], sides[2]),
                  .interpolation = options.interpolation,
                  .fill = options.fill,
                  .spacing = spacing};
  if (options.coverslip) how.lean.at(along) = shift;
  return warped_in_depth(input, how);
}

void check_deskew_options(const checker& check, const deskew_options& options) {
  if (!(std::abs(options.angle) > 0 && std::abs(options.angle) < 180))
    check.refuse("the angle must be between 0 and 180 degrees, or -180 and 0, not {}.", options.angle);
  if (options.axis != 'x' && options.axis != 'y') check.refuse("the axis must be x or y, not \"{}\".", options.axis);
  if (!options.spacing.empty() && options.spacing.size() != 3) check.refuse("--spacing takes three lengths: Z,Y,X.");
  check_spacing(check, options.spacing);
  check_warp_interpolation(check, options.interpolation);
}

const auto deskew_description =
    describe(deskew, step_family::geometry, "Shear a light-sheet stack, so that things get their true shapes")
        .details(
            "The spacing along z is the stage's step. Each plane moves by that times the angle's cosine, and the "
            "result's planes are that times its sine apart. If things come out more slanted, negate the angle.")
        .example("deskew --angle 30 --spacing 0.4,0.1,0.1")
        .parameter(&deskew_options::angle, {.name = "angle",
                                            .placeholder = "DEG",
                                            .help = "Between the light sheet and the way that the stage moves",
                                            .is_required = true,
                                            .is_leading = true})
        .parameter(&deskew_options::coverslip,
                   {"coverslip", "", "Also turn it level, in the same resampling, with planes one pixel apart"})
        .parameter(&deskew_options::axis,
                   {.name = "axis", .help = "That along which the planes are shifted", .words = {"x", "y"}})
        .parameter(&deskew_options::spacing,
                   {.name = "spacing",
                    .placeholder = "Z,Y,X",
                    .help = "The stage's step and a pixel's size, in place of the image's own",
                    .fewest = 3,
                    .most = 3})
        .parameter(&deskew_options::interpolation, interpolation_parameter())
        .parameter(&deskew_options::fill, fill_parameter())
        .check(check_deskew_options)
        .expands_to(expand_deskew);

}  // namespace
}  // namespace tilewave::detail
