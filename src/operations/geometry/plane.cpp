#include "operations/geometry/plane.hpp"

#include <cmath>

#include "core/alpha.hpp"
#include "core/layout.hpp"
#include "core/missing.hpp"
#include "core/scalar.hpp"
#include "graph/parameter.hpp"

namespace tilewave::detail {

plane_size plane_of(const checker& check, const image_info& image) {
  if (image.axes.find("yx") == std::string::npos) {
    check.refuse("it needs the axes y and x, and the input has \"{}\". Give it an image, or name its axes.",
                 image.axes);
  }
  return {length_of(image, 'x'), length_of(image, 'y')};
}

plane_size checked_size(const checker& check, double width, double height, std::optional<double> depth) {
  const auto is_side = [](double side) { return side >= 1 && side <= max_side; };
  if (!is_side(width) || !is_side(height) || !is_side(depth.value_or(1))) {
    check.refuse("the result would be {}x{}{} pixels. Each side must be from 1 to {}.", width, height,
                 depth ? fmt::format("x{}", *depth) : "", max_side);
  }
  return {static_cast<i64>(width), static_cast<i64>(height), static_cast<i64>(depth.value_or(0))};
}

plane_size checked_size(const checker& check, plane_size size) {
  return checked_size(check, static_cast<double>(size.width), static_cast<double>(size.height),
                      size.depth != 0 ? std::optional(static_cast<double>(size.depth)) : std::nullopt);
}

parameter_description size_parameter(parameter_description parameter) {
  parameter.fewest = 2;
  parameter.most = 3;
  parameter.separator = 'x';
  parameter.kind = parameter_kind::integers;
  return parameter;
}

plane_size size_in(const checker& check, const argument_value& given) {
  const std::vector<scalar>& sides = numbers_in(given);
  return checked_size(check, sides[0].as<double>(), sides[1].as<double>(),
                      sides.size() > 2 ? std::optional(sides[2].as<double>()) : std::nullopt);
}

argument_value as_argument(plane_size size) {
  if (size.depth != 0) return std::vector<scalar>{size.width, size.height, size.depth};
  return is_set(size) ? argument_value(std::vector<scalar>{size.width, size.height}) : argument_value();
}

void check_scale(const checker& check, double scale) {
  if (!(scale > 0) || std::isinf(scale)) check.refuse("the scale must be a finite number above zero, not {}.", scale);
}

parameter_description interpolation_parameter() {
  return {.name = "interpolation",
          .help = "How to read between pixels; auto is nearest for classes and linear for others",
          .words = {"linear", "nearest", "auto"}};
}

void check_warp_interpolation(const checker& check, interpolation asked) {
  if (asked > interpolation::automatic)
    check.refuse("it interpolates linearly, or takes the nearest. The other ways are for resize.");
}

bool takes_nearest(interpolation asked, const image_info& image) {
  return asked == interpolation::automatic ? image.metadata.classes : asked == interpolation::nearest;
}

image_info blended(const checker& check, image_info image) {
  check_alpha_is_known(check, image);
  return with_nan_for_missing(with_blended_values(std::move(image)));
}

scalar fill_for(const checker& check, const std::optional<scalar>& given, const image_info& image) {
  if (given && !as_element(*given, image.type))
    check.refuse("the fill {} is not a value of {}. Choose one that is, or cast first.", to_string(*given),
                 to_string(image.type));
  // Alpha has no nodata, and a border of zeros is transparent.
  return given.value_or(image.alpha ? 0 : marker_of(image).value_or(0));
}

parameter_description fill_parameter() {
  return {"fill", "V", "The constant border's value, if not nodata, or 0 in an image with alpha or without nodata"};
}

void check_has_axis(const checker& check, const image_info& image, char name) {
  if (axis_of(image, name) < 0) check.refuse("the input has no axis {}. Its axes are \"{}\".", name, image.axes);
}

image_info with_geometry(const inference& in, plane_size size, const pixel_map& output_to_input) {
  const auto [a, b, c, d, e, f] = output_to_input;
  return with_geometry(in, {size.width, size.height, length_of(in.image(), 'z')},
                       voxel_map{a, b, 0, c, d, e, 0, f, 0, 0, 1, 0});
}

image_info with_geometry(const inference& in, plane_size size, const voxel_map& output_to_input) {
  const checker& check = in.check;
  const plane_size old = plane_of(check, in.image());
  if (std::max(old.width, old.height) > max_side) {
    check.refuse("the input is {}x{} pixels, and a side may have at most {}. Split it.", old.width, old.height,
                 max_side);
  }
  if ((old.width * old.height == 0 && size.width * size.height != 0) ||
      (length_of(in.image(), 'z') == 0 && size.depth != 0))
    check.refuse("the input has no pixels.");
  image_info result = with_volume(in.image(), {size.width, size.height, size.depth}, output_to_input, in.notes);
  try {
    check_size(result.shape, result.type);
  } catch (const invalid_argument& problem) {
    check.refuse("{}", problem.what());
  }
  return result;
}

}  // namespace tilewave::detail
