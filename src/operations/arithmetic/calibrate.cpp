#include <tilewave/arithmetic.hpp>

#include <cmath>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "engine/kernel_node.hpp"
#include "graph/describe.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/arithmetic/second_image.hpp"

namespace tilewave::detail {
namespace {

/// Applies each band's curve to f64 samples. Curves use the C library, so it runs on the CPU.
class curve_node final : public kernel_node<const std::byte*> {
 public:
  curve_node(node_ptr input, std::vector<calibration> bands)
      : kernel_node(dtype::f64, input->lengths()), input_(std::move(input)), bands_(std::move(bands)) {
    if (bands_.size() > 1) make_only_whole_pixels();
  }

  void name_steps(step_names& names) const override {
    input_->name_steps(names);
    names.add("calibrate");
  }

 private:
  [[nodiscard]] const std::byte* state_needs(needs need, const box& region) const override {
    return need.read(*input_, region);
  }

  void run(lane& /*on*/, const box& region, const std::byte* const& given, target_rows into) const override {
    const std::span from(reinterpret_cast<const double*>(given), static_cast<std::size_t>(region.count()));
    auto* const to = reinterpret_cast<double*>(into.data);
    for (std::size_t i = 0; i < from.size(); ++i)
      to[i] = canonical(std::isnan(from[i]) ? from[i] : calibrated(bands_[i % bands_.size()], from[i]));
  }

  void advise_planner(const shape& extent, demand& need) const override {
    need.data.needs_cpu = true;
    need.effort.arithmetic += 20 * static_cast<double>(extent.count());
  }

  node_ptr input_;
  std::vector<calibration> bands_;
};

image_node along_curves(const image_node& input) {
  std::vector<calibration> bands = input.info.metadata.calibrations;
  if (input.info.alpha) bands.back() = {};
  const image_node real = cast_image(input, dtype::f64, false);
  return {std::make_shared<curve_node>(real.samples, std::move(bands)), real.info};
}

/// The input with each band's `term`, in f64.
image_node combined_with(context& call, point_op op, const image_node& input, const image_info& stored,
                         double calibration::* term) {
  std::vector<scalar> terms;
  for (const calibration& band : stored.metadata.calibrations) terms.emplace_back(band.*term);
  const image_info result = combined_info(op, input.info, nullptr, dtype::f64);
  if (std::ranges::count(terms, terms[0]) == std::ssize(terms))
    return {combine_with_number("calibrate", op, input, terms[0], result), result};
  const shape lengths = padded({std::ssize(terms)}, stored.shape.rank());
  const node_ptr spread = spread_values(call, terms, dtype::f64, lengths, stored.shape);
  return {combine_with_array("calibrate", op, input, {spread}, result), result};
}

image_node along_lines(context& call, const image_node& input) {
  const image_node scaled = combined_with(call, point_op::multiply, input, input.info, &calibration::scale);
  return combined_with(call, point_op::add, scaled, input.info, &calibration::offset);
}

dtype type_of(const image_info& input, const arithmetic_options& options) {
  return options.dtype.value_or(real_type_for(input.type));
}

image_info infer_calibrate(const inference& in, const arithmetic_options& options) {
  const image_info& input = in.image();
  if (input.metadata.calibration_lost)
    in.check.refuse(
        "an earlier step has changed the values that the calibration was for. Put \"calibrate\" before it.");
  if (!is_calibrated(input)) return cast_info(input, type_of(input, options), false);
  check_alpha_is_known(in.check, input);
  return with_calibrated_values(input, type_of(input, options));
}

node_ptr lower_calibrate(const lowering& in, const arithmetic_options&) {
  if (!is_calibrated(in.info())) return cast_node(in.image(), in.result(), false);
  const bool has_curve =
      std::ranges::any_of(in.info().metadata.calibrations, [](const calibration& band) { return band.curve != 0; });
  const point_step rounding{.name = "calibrate", .held = precision::f64, .rescales_alpha = true};
  const image_node exact = has_curve ? along_curves(in.image()) : along_lines(in.call, in.image());
  return point_node(exact, rounding, in.result());
}

const auto calibrate_description =
    describe(calibrate, step_family::arithmetic, "Apply the image's calibration, or its scale and offset")
        .details(
            "The result is f32, or f64 for f64 and for integers of over 16 bits. An image that has no calibration "
            "keeps its values.")
        .parameter(&arithmetic_options::dtype, {"dtype", "T", "The result's type: f16, f32 or f64"})
        .typed_by_output(&arithmetic_options::dtype)
        .check([](const checker& check, const arithmetic_options& options) {
          if (options.dtype && !is_float(*options.dtype))
            check.refuse("the result is a float, not {0}. Add \"cast {0}\" after it.", to_string(*options.dtype));
        })
        .infer(infer_calibrate)
        .pointwise()
        .masks(mask_rule::stays)
        .lower(lower_calibrate);

}  // namespace
}  // namespace tilewave::detail
