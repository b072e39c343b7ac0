#include <tilewave/place.hpp>

#include "engine/rearrange.hpp"
#include "graph/describe.hpp"
#include "operations/geometry/plane.hpp"

namespace tilewave::detail {
namespace {

bool has_area(const crop_options& area) { return area.x != 0 || area.y != 0 || area.width != 0 || area.height != 0; }

void check_area(const checker& check, const crop_options& area) {
  if (area.bounds) {
    if (has_area(area)) check.refuse("it is given pixels and bounds. Give one or the other.");
    const auto [west, south, east, north] = *area.bounds;
    if (west < east && south < north && std::isfinite(east - west) && std::isfinite(north - south)) return;
    check.refuse("the bounds must be finite, with west before east and south before north, not {}.",
                 fmt::join(*area.bounds, ","));
  }
  if (area.x >= 0 && area.y >= 0 && area.width > 0 && area.height > 0) return;
  check.refuse("{},{},{},{} is empty or outside the image. X and Y must be 0 or more, and W and H 1 or more.", area.x,
               area.y, area.width, area.height);
}

/// The least and the greatest of `a * x + b * y + c` over a rectangle.
std::array<double, 2> range_over(const std::array<double, 4>& sides, double a, double b, double c) {
  const auto [x, y, right, bottom] = sides;
  return {std::min(a * x, a * right) + std::min(b * y, b * bottom) + c,
          std::max(a * x, a * right) + std::max(b * y, b * bottom) + c};
}

/// The pixels that the bounds touch by more than a thousandth.
crop_options area_within(const checker& check, const image_info& image, const std::array<double, 4>& bounds,
                         std::vector<std::string>& notes) {
  const std::optional<std::array<double, 6>> grid =
      image.metadata.geotiff ? transform_of(*image.metadata.geotiff) : std::nullopt;
  if (!grid)
    check.refuse("--bounds needs an image with a grid on the earth, and the input has none. Give X,Y,W,H in pixels.");
  const auto [east, a, b, north, d, e] = *grid;
  const double determinant = a * e - b * d;
  const std::array moved{bounds[0] - east, bounds[1] - north, bounds[2] - east, bounds[3] - north};
  const std::array all{0.0, 0.0, static_cast<double>(length_of(image, 'x')),
                       static_cast<double>(length_of(image, 'y'))};
  bool is_cut = false;
  const auto pixels = [&](double by_east, double by_north, double length) {
    const auto [low, high] = range_over(moved, by_east / determinant, by_north / determinant, 0);
    const double first = std::floor(low + 1e-3);
    const double end = std::max(std::ceil(high - 1e-3), first + 1);
    if (!(first < length && end > 0)) {
      const auto [west, east_edge] = range_over(all, (*grid)[1], (*grid)[2], (*grid)[0]);
      const auto [south, north_edge] = range_over(all, (*grid)[4], (*grid)[5], (*grid)[3]);
      check.refuse(
          "the bounds {} lie outside the image, whose own are {},{},{},{}. Give them in its coordinate system.",
          fmt::join(bounds, ","), west, south, east_edge, north_edge);
    }
    is_cut |= first < 0 || end > length;
    return std::pair(static_cast<i64>(std::max(first, 0.0)),
                     static_cast<i64>(std::min(end, length) - std::max(first, 0.0)));
  };
  const auto [x, width] = pixels(e, -b, all[2]);
  const auto [y, height] = pixels(-d, a, all[3]);
  if (is_cut) notes.emplace_back("the bounds reach outside the image, and the result is the part within it.");
  return {x, y, width, height};
}

image_info infer_crop(const inference& in, const crop_options& given) {
  const plane_size plane = plane_of(in.check, in.image());
  const crop_options area = given.bounds ? area_within(in.check, in.image(), *given.bounds, in.notes) : given;
  if (area.width > plane.width - area.x || area.height > plane.height - area.y) {
    in.check.refuse("{},{},{},{} reaches outside the image, which is {}x{}. Give X,Y,W,H inside it.", area.x, area.y,
                    area.width, area.height, plane.width, plane.height);
  }
  return with_geometry(in, {area.width, area.height},
                       shift_by(static_cast<double>(area.x), static_cast<double>(area.y)));
}

node_ptr lower_crop(const lowering& in, const crop_options& given) {
  std::vector<std::string> told;
  const crop_options area = given.bounds ? area_within(in.check, in.info(), *given.bounds, told) : given;
  shape corner;
  for (const char axis : in.result().axes) corner.push_back(axis == 'x' ? area.x : axis == 'y' ? area.y : 0);
  return cropped(in.call, in.samples(), {corner, in.result().shape}, "crop");
}

const auto crop_description =
    describe(crop, step_family::geometry, "Keep a rectangle of each plane")
        .details("One in pixels must lie inside the image.")
        .example("crop 100,50,640,480")
        .parameter(
            {.name = "area",
             .placeholder = "X,Y,W,H",
             .help = "The top left corner, the width and the height, in pixels",
             .fewest = 4,
             .most = 4,
             .is_positional = true,
             .is_leading = true,
             .parts = {"x", "y", "width", "height"},
             .kind = parameter_kind::integers,
             .alternative = "bounds"},
            [](const crop_options& area) {
              return has_area(area) ? argument_value(std::vector<scalar>{area.x, area.y, area.width, area.height})
                                    : argument_value();
            },
            [](crop_options& area, const argument_value& given) {
              const std::vector<scalar>& parts = numbers_in(given);
              area = {parts[0].as<i64>(), parts[1].as<i64>(), parts[2].as<i64>(), parts[3].as<i64>()};
            })
        .parameter(&crop_options::bounds, {"bounds", "WEST,SOUTH,EAST,NORTH",
                                           "In its place: the pixels that these coordinates of the map touch"})
        .check(check_area)
        .infer(infer_crop)
        .masks(mask_rule::moves)
        .lower(lower_crop);

}  // namespace
}  // namespace tilewave::detail
