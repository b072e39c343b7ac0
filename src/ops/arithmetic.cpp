#include "ops/arithmetic.hpp"

#include <algorithm>
#include <cmath>

#include "core/image.hpp"
#include "core/scalar.hpp"

namespace tilewave::detail {
namespace {

lazy_image combine(const lazy_image& input, point_step step) {
  image_info result = input.info;
  // Inverting stays within black and white, and other arithmetic on integers may use the whole type.
  if (!is_float(result.type) && step.op != point_op::subtract_from) result.white = default_white(result.type);
  if (!result.nodata && step.operand.samples) result.nodata = carried_nodata(step.operand.info, result.type);
  step.rescales_alpha = result.white != input.info.white;
  return apply_point_step(input, std::move(step), std::move(result));
}

}  // namespace

std::optional<scalar> carried_nodata(const image_info& input, dtype type) {
  const std::optional<scalar> marker = input.nodata ? as_element(*input.nodata, input.type) : std::nullopt;
  if (!marker) return std::nullopt;
  const u64 bits = cast_to_bits(*marker, type);
  return load_scalar(type, &bits);
}

// Floats give the exact result's rounding only if both operands are f32, or both are integers of up to 16 bits.

lazy_image combine_with_number(const char* name, point_op op, const lazy_image& input, const scalar& number) {
  const dtype type = input.info.type;
  const std::optional<i128> whole = whole_number(number);
  const double magnitude = std::abs(number.as<double>());
  point_step step{.name = name, .op = op, .held = precision_for(type), .value = number};
  if (!is_float(type) && whole && is_long_integer(type) && magnitude < 0x1p120) step.held = precision::exact;
  step.in_double =
      type == dtype::f32 ? scalar(number.as<float>()) != number : is_float(type) || !whole || magnitude > 65535;
  step.rounds = is_float(type) || op != point_op::subtract_from || whole != highest_of(type) + lowest_of(type);
  return combine(input, std::move(step));
}

lazy_image combine_with_array(const char* name, point_op op, const lazy_image& input, const lazy_image& other) {
  const dtype type = input.info.type;
  const dtype second = other.info.type;
  point_step step{
      .name = name, .op = op, .held = std::max(precision_for(type), precision_for(second)), .operand = other};
  if (!is_float(type) && !is_float(second) && (is_long_integer(type) || is_long_integer(second)))
    step.held = precision::exact;
  step.in_double = type != dtype::f32 && (is_float(type) || is_float(second));
  return combine(input, std::move(step));
}

lazy_image cast_image(const lazy_image& input, dtype type, bool rescale) {
  const dtype from = input.info.type;
  image_info result = input.info;
  result.type = type;
  if (is_float(type)) {
    result.white =
        rescale ? scalar(1.0) : as_element(input.info.white, type).value_or(type == dtype::f16 ? 65504.0 : 1.0);
    if (!(result.white > 0)) result.white = 1.0;
  } else if (type != from) {
    result.white = default_white(type);
  }
  result.nodata = carried_nodata(input.info, type);
  const bool scales = rescale && result.white != input.info.white;
  if (type == from && !scales) return input;

  point_step step{.name = "cast",
                  .op = scales                   ? point_op::rescale
                        : type == dtype::boolean ? point_op::nonzero
                                                 : point_op::keep,
                  .held = std::max(precision_for(from), precision_for(type)),
                  .treats_alpha = true};
  const bool is_long = is_long_integer(from) || (is_long_integer(type) && !is_float(from));
  if (is_long && !(is_float(type) && (scales || result.nodata))) step.held = precision::exact;
  step.rounds = scales || is_float(from) || is_float(type) || lowest_of(from) < lowest_of(type) ||
                highest_of(from) > highest_of(type);
  return apply_point_step(input, std::move(step), std::move(result));
}

node_ptr cast_samples(const node_ptr& input, dtype type) {
  return cast_image({input, bare_image(input->type(), input->lengths())}, type, false).samples;
}

}  // namespace tilewave::detail
