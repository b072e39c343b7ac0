// Arithmetic and casts, as steps and as operations on bare arrays.

#include <tilewave/arithmetic.hpp>

#include "core/image.hpp"
#include "engine/rearrange.hpp"
#include "ops/arithmetic.hpp"
#include "steps/input_file.hpp"
#include "steps/registry.hpp"

namespace tilewave {
namespace {

using namespace detail;

/// `lengths` with axes of 1 in front, up to `rank`.
shape padded(shape lengths, int rank) {
  while (lengths.rank() < rank) lengths = inserted(lengths, 0, 1);
  return lengths;
}

/// The operand's shape with an axis for each of the image's, matched by name.
shape by_name(const checker& check, const image_info& other, const image_info& input) {
  shape lengths;
  for (const char name : input.axes) lengths.push_back(length_of(other, name));
  if (lengths.count() != other.shape.count()) {
    check.refuse(
        "the operand has the axes {} ({}), and the image only {} ({}). Pick one plane or channel of the operand.",
        other.axes, to_string(other.shape), input.axes, to_string(input.shape));
  }
  return lengths;
}

node_ptr spread(context& call, const checker& check, const node_ptr& values, const shape& own, const shape& lengths) {
  bool fits = own.rank() == lengths.rank();
  for (int axis = 0; fits && axis < own.rank(); ++axis) fits = own[axis] == lengths[axis] || own[axis] == 1;
  if (!fits) {
    check.refuse("the shape {} does not fit {}. Each axis must have the same length, or 1.",
                 to_string(values->lengths()), to_string(lengths));
  }
  return broadcast(call, reshaped(values, own), lengths);
}

lazy_image combined(context& call, const char* name, point_op op, const lazy_image& input, const operand& second) {
  const checker check(name);
  if (const auto* number = std::get_if<scalar>(&second.value())) return combine_with_number(name, op, input, *number);
  const auto* const bare = std::get_if<const_view>(&second.value());
  const auto* const given = std::get_if<image_view>(&second.value());
  lazy_image other = bare != nullptr    ? lazy(*bare)
                     : given != nullptr ? lazy(*given)
                                        : open_image(call, std::get<std::filesystem::path>(second.value()));
  const shape& lengths = input.info.shape;
  const shape own = bare != nullptr ? padded(bare->shape(), lengths.rank()) : by_name(check, other.info, input.info);
  other.samples = spread(call, check, other.samples, own, lengths);
  return combine_with_array(name, op, input, other);
}

bound_step arithmetic_step(const char* name, point_op op, const operand& second) {
  bound_step step{
      .name = name,
      .apply = [=](context& call, const lazy_image& input) { return combined(call, name, op, input, second); },
      .is_pointwise = true};
  if (const auto* bare = std::get_if<const_view>(&second.value())) step.operands = {*bare};
  if (const auto* given = std::get_if<image_view>(&second.value())) step.operands = {given->samples()};
  return step;
}

lazy_image cast_with_note(const context& call, const lazy_image& input, dtype type, const cast_options& options) {
  lazy_image result = cast_image(input, type, options.rescale);
  const std::optional<scalar>& before = input.info.nodata;
  const std::optional<scalar>& after = result.info.nodata;
  if (before && after && !is_float(type) && *after != *before) {
    call.note(
        fmt::format("cast: {0} cannot hold the nodata value {1}, so every {2} in the result counts as missing. "
                    "\"stretch --dtype {0}\" keeps the two apart.",
                    to_string(type), to_string(*before), to_string(*after)));
  }
  return result;
}

/// A bare array has no alpha.
image_view as_plain(const const_view& elements) { return {elements, {.alpha = false}}; }

/// An operand that has no axis names to go by.
operand as_plain(const operand& second) {
  const auto* const given = std::get_if<image_view>(&second.value());
  return given != nullptr ? operand(given->samples()) : second;
}

/// `first`, repeated along the axes where `second` is longer.
image_view as_plain(const const_view& first, const operand& second) {
  const operand other = as_plain(second);
  const auto* const bare = std::get_if<const_view>(&other.value());
  if (bare == nullptr || bare->shape() == first.shape()) return as_plain(first);
  const int rank = std::max(first.rank(), bare->rank());
  shape lengths = padded(first.shape(), rank);
  shape strides = padded(first.strides(), rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (lengths[axis] != 1) continue;
    lengths[axis] = padded(bare->shape(), rank)[axis];
    strides[axis] = 0;
  }
  const const_view repeated(first.data(), first.type(), lengths, strides);
  return as_plain(first.is_byte_swapped() ? repeated.byte_swapped() : repeated);
}

/// Text that reads as a number is one. Write "./2" for a file of that name.
operand operand_in(const step_arguments& given) {
  const std::string text = given.text("operand").value_or("");
  try {
    return parse_scalar(text);
  } catch (const invalid_argument&) {
    return operand::file(text);
  }
}

template <pipeline& (pipeline::*Append)(const operand&)>
step_entry arithmetic_entry(const char* name, const char* summary, const char* example) {
  return {{.name = name,
           .summary = summary,
           .example = example,
           .options = {{"operand", "X", "A number, or a file whose axes are matched by name", true}}},
          [](pipeline& chain, const step_arguments& given) { (chain.*Append)(operand_in(given)); }};
}

}  // namespace

pipeline& pipeline::add(const operand& second) { return append(arithmetic_step("add", point_op::add, second)); }

pipeline& pipeline::subtract(const operand& second) {
  return append(arithmetic_step("subtract", point_op::subtract, second));
}

pipeline& pipeline::multiply(const operand& second) {
  return append(arithmetic_step("multiply", point_op::multiply, second));
}

pipeline& pipeline::divide(const operand& second) {
  return append(arithmetic_step("divide", point_op::divide, second));
}

pipeline& pipeline::negate() {
  return append(
      {.name = "negate",
       .apply = [](context&,
                   const lazy_image& input) { return combine_with_number("negate", point_op::multiply, input, -1); },
       .is_pointwise = true});
}

pipeline& pipeline::cast(dtype type, const cast_options& options) {
  return append(
      {.name = "cast",
       .apply = [=](context& call, const lazy_image& input) { return cast_with_note(call, input, type, options); },
       .is_pointwise = true});
}

array add(const const_view& first, const operand& second, const executor& on) {
  return add(as_plain(first, second), as_plain(second), on).samples();
}

image add(const image_view& first, const operand& second, const executor& on) {
  return pipeline{}.add(second)(first, on);
}

void add(const const_view& first, const operand& second, const view& output, const executor& on) {
  add(as_plain(first, second), as_plain(second), output, on);
}

void add(const image_view& first, const operand& second, const view& output, const executor& on) {
  pipeline{}.add(second)(first, output, on);
}

array subtract(const const_view& first, const operand& second, const executor& on) {
  return subtract(as_plain(first, second), as_plain(second), on).samples();
}

image subtract(const image_view& first, const operand& second, const executor& on) {
  return pipeline{}.subtract(second)(first, on);
}

void subtract(const const_view& first, const operand& second, const view& output, const executor& on) {
  subtract(as_plain(first, second), as_plain(second), output, on);
}

void subtract(const image_view& first, const operand& second, const view& output, const executor& on) {
  pipeline{}.subtract(second)(first, output, on);
}

array multiply(const const_view& first, const operand& second, const executor& on) {
  return multiply(as_plain(first, second), as_plain(second), on).samples();
}

image multiply(const image_view& first, const operand& second, const executor& on) {
  return pipeline{}.multiply(second)(first, on);
}

void multiply(const const_view& first, const operand& second, const view& output, const executor& on) {
  multiply(as_plain(first, second), as_plain(second), output, on);
}

void multiply(const image_view& first, const operand& second, const view& output, const executor& on) {
  pipeline{}.multiply(second)(first, output, on);
}

array divide(const const_view& first, const operand& second, const executor& on) {
  return divide(as_plain(first, second), as_plain(second), on).samples();
}

image divide(const image_view& first, const operand& second, const executor& on) {
  return pipeline{}.divide(second)(first, on);
}

void divide(const const_view& first, const operand& second, const view& output, const executor& on) {
  divide(as_plain(first, second), as_plain(second), output, on);
}

void divide(const image_view& first, const operand& second, const view& output, const executor& on) {
  pipeline{}.divide(second)(first, output, on);
}

array negate(const const_view& input, const executor& on) { return negate(as_plain(input), on).samples(); }
image negate(const image_view& input, const executor& on) { return pipeline{}.negate()(input, on); }
void negate(const const_view& input, const view& output, const executor& on) { negate(as_plain(input), output, on); }
void negate(const image_view& input, const view& output, const executor& on) { pipeline{}.negate()(input, output, on); }

array cast(const const_view& input, dtype type, const cast_options& options, const executor& on) {
  return cast(as_plain(input), type, options, on).samples();
}

image cast(const image_view& input, dtype type, const cast_options& options, const executor& on) {
  return pipeline{}.cast(type, options)(input, on);
}

void cast(const const_view& input, const view& output, const cast_options& options, const executor& on) {
  cast(as_plain(input), output, options, on);
}

void cast(const image_view& input, const view& output, const cast_options& options, const executor& on) {
  pipeline{}.cast(output.type(), options)(input, output, on);
}

std::vector<step_entry> detail::arithmetic_steps() {
  return {{{.name = "cast",
            .summary = "Change the type, rounding to nearest and saturating",
            .example = "cast u8 --rescale",
            .options = {{"type", "T", "Such as u8, u16, i32 or f32", true},
                        {"rescale", "", "Map white to white instead of keeping the values"}}},
           [](pipeline& chain, const step_arguments& given) {
             chain.cast(given.type("type").value_or(dtype::u8), {given.flag("rescale")});
           }},
          arithmetic_entry<&pipeline::add>("add", "Add a number or an image", "add 20"),
          arithmetic_entry<&pipeline::subtract>("subtract", "Subtract a number or an image", "subtract dark.png"),
          arithmetic_entry<&pipeline::multiply>("multiply", "Multiply by a number or an image", "multiply 1.5"),
          arithmetic_entry<&pipeline::divide>("divide", "Divide by a number or an image", "divide flat.npy"),
          {{.name = "negate", .summary = "Change the sign", .example = "negate"},
           [](pipeline& chain, const step_arguments&) { chain.negate(); }}};
}

}  // namespace tilewave
