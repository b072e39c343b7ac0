// Arithmetic of two operands.

#include <tilewave/pipeline.hpp>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "core/missing.hpp"
#include "graph/describe.hpp"
#include "graph/sources.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/arithmetic/plain_arrays.hpp"
#include "operations/arithmetic/second_image.hpp"

namespace tilewave {
namespace {

using namespace detail;

struct binary_arguments : arithmetic_options {
  operand second = 0;
};

step<binary_arguments> step_of(const arithmetic_step& declared) { return {declared.name}; }

/// A ratio of two images is mostly a fraction.
dtype usual_type(point_op op, dtype input, bool with_array) {
  if (op != point_op::divide || is_float(input) || !with_array) return input;
  return size_of(input) <= 2 ? dtype::f32 : dtype::f64;
}

/// Calibrated images are combined as what they stand for.
std::optional<lazy> calibrated_first(std::string_view name, std::span<const vertex_ptr> inputs,
                                     const binary_arguments& options) {
  const auto needs_it = [](const vertex_ptr& input) { return is_calibrated(input->image()); };
  if (inputs.size() < 2 || std::ranges::none_of(inputs, needs_it)) return std::nullopt;
  if (inputs[0]->image().metadata.calibration_lost || inputs[1]->image().metadata.calibration_lost)
    refuse_lost_calibration(checker(name));
  const auto real = [&](const vertex_ptr& input) {
    return needs_it(input) ? calibrate(lazy(input), {dtype::f64}).vertex() : input;
  };
  const auto typed = std::make_shared<binary_arguments>(options);
  typed->dtype = options.dtype.value_or(real_type_for(inputs[0]->image().type));
  return lazy(make_vertex(step_named(name), typed, {real(inputs[0]), real(inputs[1])}));
}

image_info infer_binary(const inference& in, point_op op, const binary_arguments& options) {
  const image_info& input = in.image();
  const image_info* const other = in.inputs.size() > 1 ? &in.image(1) : nullptr;
  if (other != nullptr) check_second_image(in);
  if (other != nullptr && !is_bare_array(*in.inputs[1])) check_same_colour_order(in.check, input, *other);
  check_alpha_is_known(in.check, input);
  const dtype type = options.dtype.value_or(usual_type(op, input.type, other != nullptr));
  check_result_type(in.check, input.type, type);
  return combined_info(op, input, other, type);
}

node_ptr lower(const lowering& in, point_op op, const binary_arguments& options) {
  const std::string_view name = in.check.operation();
  if (const auto* number = std::get_if<scalar>(&options.second.value()))
    return combine_with_number(name, op, in.image(), *number, in.result());
  point_operand other{spread_second_image(in, in.samples(1)), marker_of(in.info(1))};
  return combine_with_array(name, op, in.image(), std::move(other), in.result());
}

described<binary_arguments> describe_binary(const arithmetic_step& declared, point_op op, std::string summary,
                                            std::string example, std::string_view more_details = "") {
  return describe(step_of(declared), step_family::arithmetic, std::move(summary))
      .details(fmt::format(
          "The result is computed from the operands as they are, and then cast to its type: nearest, "
          "ties to even, saturating. Images are matched by the names of their axes, and bare arrays "
          "by NumPy's rule. Two images are calibrated first, which gives floats, and must lie on the same grid.{}",
          more_details))
      .example(std::move(example))
      .with_array_form()
      .input(&binary_arguments::second, positional({.name = "operand",
                                                    .placeholder = "X",
                                                    .help = "A number, or an image whose axes are matched by name",
                                                    .kind = parameter_kind::operand}))
      .parameter(&binary_arguments::dtype, {"dtype", "T", "The result's type, such as i32 or f32"})
      .typed_by_output(&binary_arguments::dtype)
      .masks(mask_rule::stays)
      .may_expand_to([name = declared.name](std::span<const vertex_ptr> inputs, const binary_arguments& options) {
        return calibrated_first(name, inputs, options);
      })
      .infer([op](const inference& in, const binary_arguments& options) { return infer_binary(in, op, options); })
      .needs(
          [](const vertex& self, std::size_t port, const binary_arguments&) { return overlay_footprint(self, port); })
      .lower([op](const lowering& in, const binary_arguments& options) { return lower(in, op, options); });
}

const std::array binary_descriptions{
    describe_binary(add, point_op::add, "Add a number or an image", "add 20"),
    describe_binary(subtract, point_op::subtract, "Subtract a number or an image", "subtract dark.png --dtype i32"),
    describe_binary(multiply, point_op::multiply, "Multiply by a number or an image", "multiply 1.5"),
    describe_binary(divide, point_op::divide, "Divide by a number, or by an image, which gives floats",
                    "divide flat.npy",
                    " Integers divided by an image give f32, or f64 if they are wider than 16 bits.")};

}  // namespace

array arithmetic_step::operator()(const const_view& first, const operand& second, const executor& on) const {
  return (*this)(first, second, arithmetic_options{}, on);
}

image arithmetic_step::operator()(const image_view& first, const operand& second, const executor& on) const {
  return (*this)(first, second, arithmetic_options{}, on);
}

array arithmetic_step::operator()(const const_view& first, const operand& second, const arithmetic_options& options,
                                  const executor& on) const {
  return (*this)(as_plain(first, second), as_plain(second), options, on).samples();
}

image arithmetic_step::operator()(const image_view& first, const operand& second, const arithmetic_options& options,
                                  const executor& on) const {
  return step_of(*this)(first, binary_arguments{options, second}, on);
}

void arithmetic_step::operator()(const const_view& first, const operand& second, const view& output,
                                 const executor& on) const {
  (*this)(as_plain(first, second), as_plain(second), output, on);
}

void arithmetic_step::operator()(const image_view& first, const operand& second, const view& output,
                                 const executor& on) const {
  step_of (*this)(first, output, {{}, second}, on);
}

lazy arithmetic_step::operator()(const lazy& first, const operand& second, const arithmetic_options& options) const {
  return step_of(*this)(first, {options, second});
}

pipeline& pipeline::add(const operand& second, const arithmetic_options& options) {
  return append(step_of(tilewave::add).with({options, second}));
}

pipeline& pipeline::subtract(const operand& second, const arithmetic_options& options) {
  return append(step_of(tilewave::subtract).with({options, second}));
}

pipeline& pipeline::multiply(const operand& second, const arithmetic_options& options) {
  return append(step_of(tilewave::multiply).with({options, second}));
}

pipeline& pipeline::divide(const operand& second, const arithmetic_options& options) {
  return append(step_of(tilewave::divide).with({options, second}));
}

}  // namespace tilewave
