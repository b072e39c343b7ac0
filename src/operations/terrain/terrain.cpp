#include "formula/terrain.hpp"

#include <numbers>

#include <tilewave/arithmetic.hpp>
#include <tilewave/place.hpp>
#include <tilewave/terrain.hpp>

#include "core/meaning.hpp"
#include "core/missing.hpp"
#include "operations/arrays/sequence.hpp"
#include "operations/filter/filter_step.hpp"
#include "operations/geometry/plane.hpp"
#include "operations/objects/inputs.hpp"
#include "operations/point/missing_samples.hpp"
#include "operations/volumes/spacing.hpp"
#include "operations/volumes/voxel_node.hpp"

namespace tilewave::detail {
namespace {

/// The ground that a step along a row and a step down a column cover.
struct ground_steps {
  double column_east;
  double row_east;
  double column_north;
  double row_north;
  pixel_size pixel;
};

ground_steps ground_of(const checker& check, const image_info& image, const std::vector<double>& spacing) {
  plane_of(check, image);
  const pixel_size pixel = pixel_size_of(check, image, volume_layout(image, true), spacing);
  const std::optional<std::array<double, 6>> grid =
      image.metadata.geotiff ? transform_of(*image.metadata.geotiff) : std::nullopt;
  if (!grid) return {pixel.steps[2], 0, 0, -pixel.steps[1], pixel};
  if (pixel.degrees && pixel.is_sheared) check.refuse("the grid in degrees is turned. Warp it to an upright one.");
  const std::array<double, 6>& terms = *grid;
  const double across = pixel.steps[2] / std::hypot(terms[1], terms[4]);
  const double down = pixel.steps[1] / std::hypot(terms[2], terms[5]);
  return {terms[1] * across, terms[2] * down, terms[4] * across, terms[5] * down, pixel};
}

template <class Options>
image_info infer_terrain(const inference& in, const Options& options) {
  const metadata& known = in.image().metadata;
  const pixel_size pixel = ground_of(in.check, in.image(), options.spacing).pixel;
  if (options.spacing.empty() && pixel.unit.empty() && !(known.geotiff && transform_of(*known.geotiff)))
    in.notes.emplace_back("the image has no pixel size, so a pixel is one unit of height wide. Give --spacing.");
  constexpr bool is_slope = std::is_same_v<Options, slope_options>;
  image_info result = with_new_values(as_mask(without_nodata(in.image())), is_slope ? dtype::f32 : dtype::u8);
  if (marker_of(in.image()) || (!is_slope && is_float(in.image().type)))
    result.nodata = is_slope ? scalar(std::nan("")) : scalar(0);
  return result;
}

template <class T>
slope_in_degrees<T> formula_for(const horn_gradient<T>& gradient, const slope_options&) {
  return {gradient};
}

template <class T>
shade_of_hill<T> formula_for(const horn_gradient<T>& gradient, const hillshade_options& options) {
  const auto sine = [](double degrees, u64 turns) {
    return near_sine(std::fmod(degrees, 360) * std::numbers::pi / 180, turns);
  };
  const double level = sine(options.altitude, 1);
  return {gradient, static_cast<T>(level * sine(options.azimuth, 0)), static_cast<T>(level * sine(options.azimuth, 1)),
          static_cast<T>(sine(options.altitude, 0))};
}

/// On a grid in degrees, how many times narrower the pixels of each row are than those in the middle.
std::optional<temporary> east_factors(context& call, const pixel_size& pixel, i64 height) {
  if (!pixel.degrees) return std::nullopt;
  temporary factors = call.allocate_zeros(8 * height, location::host());
  for (i64 y = 0; y < height; ++y)
    reinterpret_cast<double*>(factors.bytes())[y] = pixel.steps[2] / pixel.step_in_row(y);
  return factors;
}

template <class Options>
node_ptr lower_terrain(const lowering& in, const Options& options) {
  if (in.samples()->count() == 0) return all_zeros(in.result().type, in.result().shape);
  const volume_layout layout(in.info(), true);
  const ground_steps ground = ground_of(in.check, in.info(), options.spacing);
  const std::optional<temporary> factors = east_factors(in.call, ground.pixel, layout.lengths[2]);
  const node_ptr heights = layout.split(in.call, relief_of(in.image()));
  // Horn's weights add up to 8.
  const double scale =
      options.z_factor / 8 / (ground.column_east * ground.row_north - ground.row_east * ground.column_north);
  const auto made = [&]<class T>(T) {
    const auto scaled = [scale](double length) { return static_cast<T>(length * scale); };
    return each_voxel({std::string(in.check.operation()), 6}, in.result().type, heights,
                      [=](needs need, const box& region) {
                        return formula_for<T>({read_around(need, *heights, region, 1, false),
                                               {scaled(ground.row_north), scaled(-ground.row_east)},
                                               {scaled(-ground.column_north), scaled(ground.column_east)},
                                               factors ? need.object_table<double>(*factors) : nullptr,
                                               region.origin[2]},
                                              options);
                      });
  };
  return layout.restored(in.call, heights->type() == dtype::f32 ? made(float{}) : made(double{}));
}

template <class Options>
void check_terrain(const checker& check, const Options& options) {
  check_spacing(check, options.spacing);
  if (options.spacing.size() > 2) check.refuse("--spacing takes one length, or Y,X.");
  if (!std::isfinite(options.z_factor)) check.refuse("the z factor must be finite, not {}.", options.z_factor);
  if constexpr (std::is_same_v<Options, hillshade_options>) {
    if (!std::isfinite(options.azimuth)) check.refuse("the azimuth must be finite, not {}.", options.azimuth);
    if (!(options.altitude >= 0 && options.altitude <= 90))
      check.refuse("the altitude must be from 0 to 90, not {}.", options.altitude);
  }
}

template <class Options>
described<Options> of_heights(const char* name, described<Options> step) {
  const described<Options> part = describe_part<Options>(name)
                                      .needs([](const vertex& self, std::size_t, const Options&) {
                                        return footprint_around({1, 3, 3}, self.image());
                                      })
                                      .infer(infer_terrain<Options>)
                                      .lower(lower_terrain<Options>);
  return step.changes_quantity()
      .parameter(&Options::z_factor, {"z-factor", "F", "A unit of height, in the unit of the grid"})
      .parameter(&Options::spacing, {.name = "spacing",
                                     .placeholder = "Y,X|S",
                                     .help = "The size of a pixel, in place of the image's own",
                                     .most = 2})
      .check(check_terrain<Options>)
      .masks(mask_rule::moves)
      .expands_to([=](const lazy& input, const Options& options) {
        const lazy heights(as_object_input(checker(name), "the input", input.vertex(), object_input::values));
        return part(options, is_calibrated(heights.info()) ? calibrate(heights) : heights);
      });
}

const auto slope_description = of_heights(
    "slope", describe(slope, step_family::terrain, "Give the slope of heights, in degrees")
                 .details("The result is f32, as `gdaldem slope -compute_edges` gives it. A grid in degrees is "
                          "converted to metres at each row's latitude."));

const auto hillshade_description = of_heights(
    "hillshade",
    describe(hillshade, step_family::terrain, "Light heights with a sun")
        .details("The result is u8 from 1 to 255, with 0 for nodata, as `gdaldem hillshade -compute_edges` gives it. A "
                 "grid in degrees is converted to metres at each row's latitude.")
        .parameter(&hillshade_options::azimuth,
                   {"azimuth", "A", "The sun's direction, in degrees clockwise from north"})
        .parameter(&hillshade_options::altitude, {"altitude", "A", "The sun's height, in degrees"}));

}  // namespace
}  // namespace tilewave::detail
