#include <tilewave/tone.hpp>

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "core/missing.hpp"
#include "engine/rearrange.hpp"
#include "graph/axis_order.hpp"
#include "graph/describe.hpp"
#include "operations/point/point_step.hpp"

namespace tilewave::detail {
namespace {

constexpr std::array<i64, 3> first_three{0, 1, 2};

i64 colours_of(const image_info& image) { return length_of(image, 's') - (image.alpha ? 1 : 0); }

void check_gray_options(const checker& check, const gray_options& options) {
  if (!std::ranges::all_of(options.weights, [](double weight) { return std::isfinite(weight); }))
    check.refuse("the weights must be finite numbers.");
}

bool mixes_planes(const image_info& image) { return colours_of(image) == 1 && length_of(image, 'c') != 1; }

image_info with_gray_planes(const checker& check, const image_info& input, bool keep_channels) {
  if (length_of(input, 'c') != 3) {
    check.refuse("it needs red, green and blue, and the input has {} planes along c. Choose {}.", length_of(input, 'c'),
                 length_of(input, 'c') < 3 ? "one with \"pick c 0\"" : "them with \"pick c 0,1,2\"");
  }
  if (input.alpha) check.refuse("each plane along c has an alpha of its own. Drop it with \"pick s 0\".");
  image_info result = with_other_values(without_axis(input, 'c'));
  if (keep_channels) {
    result.shape = input.shape;
    result.axes = input.axes;
  }
  return result;
}

image_info infer_gray(const inference& in, const gray_options& options) {
  const image_info& input = in.image();
  if (mixes_planes(input)) return with_nan_for_missing(with_gray_planes(in.check, input, options.keep_channels));
  if (colours_of(input) == 1) return input;
  check_alpha_is_known(in.check, input);
  const i64 samples = length_of(input, 's');
  const auto colours = colour_positions(input);
  if (colours_of(input) < 3 || samples > 4 || (colours && std::ranges::max(*colours) > 2)) {
    in.check.refuse("it needs red, green and blue, and the input has {} bands. Choose {}.", samples,
                    samples < 3
                        ? "one with \"pick s 0\""
                        : fmt::format("them with \"pick s {}\"", fmt::join(colours.value_or(first_three), ",")));
  }
  return with_nan_for_missing(with_gray_samples(input, options.keep_channels));
}

node_ptr mixed(image_ref input, const gray_options& options, const image_info& result) {
  // Weights that cancel magnify a float's rounding.
  const auto& weights = options.weights;
  const double reach = std::abs(weights[0]) + std::abs(weights[1]) + std::abs(weights[2]);
  point_step step{.name = "gray",
                  .op = point_op::gray,
                  .held = reach <= 16 ? precision_for(result.type) : precision::f64,
                  .keeps_channels = options.keep_channels};
  for (std::size_t colour = 0; const i64 position : colour_positions(input.info).value_or(first_three))
    step.weights.at(static_cast<std::size_t>(position)) = weights.at(colour++);
  return point_node(input, std::move(step), result);
}

/// The planes become the samples of a pixel, and are mixed as those are.
node_ptr mixed_planes(const lowering& in, const gray_options& options) {
  const auto reshaped_to = [](const node_ptr& samples, const shape& lengths) {
    return samples->lengths() == lengths ? samples : reshaped(samples, lengths);
  };
  const image_info planes = axis_of(in.info(), 's') < 0 ? in.info() : without_axis(in.info(), 's');
  const image_info plane = without_axis(planes, 'c');
  const std::string order = plane.axes + 'c';
  const node_ptr turned =
      permuted(in.call, reshaped_to(in.samples(), planes.shape), axis_positions(planes.axes, order));
  const image_info pixels{.type = plane.type,
                          .shape = turned->lengths(),
                          .axes = plane.axes + 's',
                          .white = plane.white,
                          .nodata = plane.nodata};
  node_ptr result = mixed({turned, pixels}, options, with_nan_for_missing(options.keep_channels ? pixels : plane));
  if (options.keep_channels) result = permuted(in.call, result, axis_positions(order, planes.axes));
  return reshaped_to(result, in.result().shape);
}

node_ptr lower_gray(const lowering& in, const gray_options& options) {
  if (mixes_planes(in.info())) return mixed_planes(in, options);
  return colours_of(in.info()) == 1 ? in.samples() : mixed(in.image(), options, in.result());
}

const auto gray_description =
    describe(gray, step_family::tone, "Mix red, green and blue into one value")
        .alias("grey")
        .details("It mixes red, green and blue along `s`, or else three planes along `c`. Gray input passes through.")
        .example("gray --weights 0.3125,0.5,0.1875 --keep-channels")
        .parameter(&gray_options::weights,
                   {.name = "weights", .placeholder = "R,G,B", .help = "The share of each", .is_leading = true})
        .parameter(&gray_options::keep_channels, {"keep-channels", "", "Write the value to all three channels"})
        .check(check_gray_options)
        .infer(infer_gray)
        .needs([](const vertex& self, std::size_t, const gray_options&) {
          return mixes_planes(self.inputs[0]->image()) ? footprint{} : footprint::same_pixels();
        })
        .masks(mask_rule::stays)
        .lower(lower_gray);

}  // namespace
}  // namespace tilewave::detail
