#include <cmath>

#include "engine/regroup.hpp"
#include "graph/describe.hpp"
#include "kernels/mode.hpp"
#include "operations/geometry/line_weights.hpp"
#include "operations/geometry/pick_node.hpp"
#include "operations/geometry/plane.hpp"
#include "operations/geometry/resample_node.hpp"
#include "operations/geometry/volume_node.hpp"
#include "operations/volumes/spacing.hpp"

namespace tilewave::detail {
namespace {

std::vector<double> scales_in(const resize_options& options) {
  return options.scale ? std::vector{*options.scale} : options.scales;
}

void check_resize_options(const checker& check, const resize_options& options) {
  const std::array given{is_set(options.size), options.scale.has_value(), !options.scales.empty(), options.isotropic,
                         options.fit.has_value()};
  if (std::ranges::count(given, true) != 1)
    check.refuse("give either a size, such as 640x480, or a scale, such as 0.5, or --isotropic, or --fit.");
  if (options.scales.size() > 3) check.refuse("give one scale for y and x, or Y,X, or Z,Y,X.");
  for (const double scale : scales_in(options)) check_scale(check, scale);
  if (is_set(options.size)) checked_size(check, options.size);
  if (options.fit && (*options.fit < 1 || *options.fit > max_side))
    check.refuse("--fit must be from 1 to {}, not {}.", max_side, *options.fit);
}

double ratio(i64 from, i64 to) { return from == to ? 1 : static_cast<double>(from) / static_cast<double>(to); }

std::vector<double> isotropic_scales(const checker& check, const image_info& image) {
  const volume_layout layout(image, false);
  const pixel_size pixel = pixel_size_of(check, image, layout, {});
  if (pixel.lacks_depth) check.refuse("{}. Give --scale Z,Y,X.", depth_is_unknown);
  if (pixel.is_sheared) check.refuse("the map's grid is sheared. Warp it to an upright one.");
  const metadata& known = image.metadata;
  if ((!known.spacing.x && !known.spacing.y && !known.geotiff) || (layout.is_deep() && !known.spacing.z))
    check.refuse("--isotropic needs the image's spacing, and it has none along {}. Give --scale Z,Y,X.",
                 known.spacing.x ? "z" : "y and x");
  const double finest = pixel.finest(layout.lengths);
  return {layout.is_deep() ? pixel.steps[0] / finest : 1, pixel.steps[1] / finest, pixel.steps[2] / finest};
}

plane_size result_size(const checker& check, const image_info& image, const resize_options& options) {
  const plane_size old = plane_of(check, image);
  const i64 depth = length_of(image, 'z');
  plane_size size = options.size;
  if (!is_set(size)) {
    const std::vector<double> scales = options.isotropic ? isotropic_scales(check, image)
                                       : options.fit
                                           ? std::vector{ratio(*options.fit, std::max<i64>({old.width, old.height, 1}))}
                                           : scales_in(options);
    const auto scaled = [](i64 side, double scale) {
      return std::max(std::round(static_cast<double>(side) * scale), 1.0);
    };
    size = checked_size(check, scaled(old.width, scales.back()), scaled(old.height, scales[scales.size() == 3 ? 1 : 0]),
                        scales.size() == 3 ? std::optional(scaled(depth, scales[0])) : std::nullopt);
  }
  if (size.depth == 0) size.depth = depth;
  if (size.depth != depth) check_has_axis(check, image, 'z');
  return size;
}

image_info infer_resize(const inference& in, const resize_options& options) {
  const plane_size size = result_size(in.check, in.image(), options);
  const i64 width = length_of(in.image(), 'x');
  const i64 height = length_of(in.image(), 'y');
  const i64 depth = length_of(in.image(), 'z');
  if (size.width == width && size.height == height && size.depth == depth) return in.image();
  image_info result = with_geometry(in, size,
                                    voxel_map{ratio(width, size.width), 0, 0, 0, 0, ratio(height, size.height), 0, 0, 0,
                                              0, ratio(depth, size.depth), 0});
  if (options.interpolation != interpolation::mode)
    return takes_nearest(options.interpolation, in.image()) ? result : blended(in.check, result);
  const i64 cell =
      divide_up(width, size.width) * divide_up(height, size.height) * divide_up(depth, std::max<i64>(size.depth, 1));
  if (cell > mode_kernel::largest_cell)
    in.check.refuse("each result would be the mode of {} samples, and {} is the most. Shrink in two steps.", cell,
                    mode_kernel::largest_cell);
  return result;
}

node_ptr nearest_voxels(context& call, const image_node& input, const image_info& result) {
  const plane_size size = plane_of(checker("resize"), result);
  warp_kernel how;
  how.map.u.along_x = ratio(length_of(input.info, 'x'), size.width);
  how.map.v.along_y = ratio(length_of(input.info, 'y'), size.height);
  how.nearest = how.repeats_edge = true;
  const bool keeps_planes = how.map.u.along_x == 1 && how.map.v.along_y == 1;
  node_ptr planes = keeps_planes ? input.samples : warped(call, input, size.width, size.height, how, "resize");
  const i64 from = length_of(input.info, 'z');
  const i64 to = length_of(result, 'z');
  if (from == to) return planes;
  std::vector<i64> indices;
  for (i64 z = 0; z < to; ++z) indices.push_back((2 * z + 1) * from / (2 * to));
  return regrouped(picked(call, planes, axis_of(result, 'z'), indices), result.shape);
}

node_ptr lower_resize(const lowering& in, const resize_options& options) {
  const image_info& result = in.result();
  if (result.shape == in.info().shape) return in.samples();
  if (takes_nearest(options.interpolation, in.info())) return nearest_voxels(in.call, in.image(), result);
  if (options.interpolation == interpolation::mode) return resized_by_mode(in.call, in.image(), result);
  // A boolean cannot hold an overshoot.
  const line_weights kind = options.interpolation < interpolation::cubic || result.type == dtype::boolean
                                ? line_weights::linear
                            : options.interpolation == interpolation::cubic ? line_weights::cubic
                                                                            : line_weights::lanczos;
  if (kind == line_weights::linear && length_of(result, 'z') == length_of(in.info(), 'z'))
    return resized(in.call, in.image(), length_of(result, 'x'), length_of(result, 'y'));
  return resized_by_weights(in.call, in.image(), result, kind);
}

const auto resize_description =
    describe(resize, step_family::geometry, "Shrink by averaging areas, or enlarge by linear interpolation")
        .details(
            "Give a size, a scale, `isotropic` or `fit`. Colour is weighted by alpha, only valid samples are mixed, "
            "and an image of "
            "classes takes the nearest value.")
        .example("resize --size 640x480")
        .parameter(
            size_parameter({.name = "size",
                            .placeholder = "WxH[xD]",
                            .help = "The result's width and height, and perhaps its depth",
                            .is_leading = true}),
            [](const resize_options& options) { return as_argument(options.size); },
            [](resize_options& options, const argument_value& given) {
              options.size = size_in(checker("resize"), given);
            })
        .parameter(
            {.name = "scale",
             .placeholder = "[Z,]Y,X|S",
             .help = "Multiply the sides by this. One value means y and x",
             .most = 3,
             .kind = parameter_kind::numbers},
            [](const resize_options& options) {
              return member_traits<std::vector<double>>::get(scales_in(options), {});
            },
            [](resize_options& options, const argument_value& given) {
              options.scales = member_traits<std::vector<double>>::set(given, {});
            })
        .parameter(&resize_options::isotropic, {"isotropic", "", "Bring every space axis to the finest spacing"})
        .parameter(&resize_options::fit, {"fit", "N", "Make the plane's longer side this long"})
        .parameter(&resize_options::interpolation, {.name = "interpolation",
                                                    .help = "auto is nearest for classes and linear for others; mode "
                                                            "takes the commonest value; cubic and lanczos are Pillow's",
                                                    .words = {"linear", "nearest", "auto", "mode", "cubic", "lanczos"}})
        .check(check_resize_options)
        .infer(infer_resize)
        .lower(lower_resize);

}  // namespace
}  // namespace tilewave::detail
