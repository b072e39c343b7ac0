#include "operations/volumes/voxel_node.hpp"

#include <tilewave/calc.hpp>

#include "core/image.hpp"
#include "graph/inner.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/point/missing_samples.hpp"

namespace tilewave::detail {

surroundings read_around(needs need, const node& input, const box& region, i64 margin, bool in_depth) {
  box wider = region;
  for (int axis = in_depth ? 1 : 2; axis < 4; ++axis) {
    wider.origin[axis] -= margin;
    wider.extent[axis] += 2 * margin;
  }
  wider = need.within(wider, input.lengths());
  const window found = need.read(input, wider, 1);
  if (need.is_survey()) return {};
  shape strides = found.strides;
  shape low = wider.origin;
  shape high = wider.extent;
  for (int axis = 0; axis < 4; ++axis) {
    strides[axis] /= size_of(input.type());
    low[axis] -= region.origin[axis];
    high[axis] += low[axis];
  }
  return {found.data - offset_of(low, found.strides), as_voxel(strides), as_voxel(low), as_voxel(high)};
}

image_node with_plain_axes(const node_ptr& elements, const std::optional<scalar>& nodata) {
  constexpr std::array<std::string_view, 6> plain_axes{"x", "yx", "zyx", "tzyx", "tzcyx", "tzcyxs"};
  return {elements,
          {.type = elements->type(),
           .shape = elements->lengths(),
           .axes = std::string(plain_axes.at(static_cast<std::size_t>(elements->rank() - 1))),
           .white = default_white(elements->type()),
           .nodata = nodata}};
}

node_ptr relief_of(const image_node& image) {
  const image_node real =
      cast_image(plain_image(image.samples, image.info.nodata), real_type_for(image.info.type), false);
  const bool has_marker = real.info.nodata && !std::isnan(real.info.nodata->as<double>());
  return has_marker ? with_missing_as("cast", real, std::nan("")).samples : real.samples;
}

node_ptr evaluated(context& call, std::string_view expression, dtype type, const std::vector<formula_value>& values) {
  std::vector<named_input> inputs;
  for (const auto& [name, value] : values) {
    const node_ptr* const elements = std::get_if<node_ptr>(&value);
    inputs.push_back(
        {name, elements != nullptr ? operand(as_lazy(with_plain_axes(*elements))) : operand(std::get<scalar>(value))});
  }
  return as_node(call, lazy_calc(expression, inputs, {.dtype = type})).samples;
}

namespace {

/// The halves of a range's low end and of its span, which do not overflow.
std::pair<double, double> halves_of(const interval& range) {
  const auto low = range ? range.low().as<double>() : 0;
  const auto high = range ? range.high().as<double>() : 0;
  return {low / 2, high == low ? 1 : high / 2 - low / 2};
}

}  // namespace

node_ptr levels_within(context& call, const node_ptr& values, const interval& range) {
  const auto [low, span] = halves_of(range);
  return evaluated(call, "clip(floor((p / 2 - low) / span * 256), 0, 255)", dtype::u8,
                   {{"p", cast_samples(values, dtype::f64)}, {"low", low}, {"span", span}});
}

std::size_t level_within(double value, const interval& range) {
  const auto [low, span] = halves_of(range);
  const double level = (value / 2 - low) / span * 256;
  return level > 0 ? static_cast<std::size_t>(std::min(level, 255.0)) : 0;
}

}  // namespace tilewave::detail
