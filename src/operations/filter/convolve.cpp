#include <tilewave/pipeline.hpp>

#include <cmath>

#include "core/meaning.hpp"
#include "engine/sink.hpp"
#include "graph/sources.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/filter/around_missing.hpp"
#include "operations/filter/filter_step.hpp"

namespace tilewave {
namespace {

using namespace detail;

struct convolve_arguments : convolve_options {
  operand kernel = 0;
  bool takes_magnitudes = false;
};

constexpr step<convolve_arguments> convolve_step{"convolve"};

/// Of f64 on the host.
std::vector<double> checked_weights(const checker& check, const const_view& kernel) {
  const std::span weights(static_cast<const double*>(kernel.data()), static_cast<std::size_t>(kernel.size()));
  if (!std::ranges::all_of(weights, [](double weight) { return std::isfinite(weight); }))
    check.refuse("the kernel has an infinity or a NaN. Every weight must be finite.");
  return {weights.begin(), weights.end()};
}

/// A kernel in memory is copied, so that it need not outlive the call.
void check_convolve_options(const checker& check, convolve_arguments& options) {
  const operand::choice& given = options.kernel.value();
  if (std::holds_alternative<scalar>(given)) check.refuse("the kernel must be an array or a file, not a number.");
  // A vertex has the axes in the usual order, as it does for a file or a name.
  const vertex_ptr described = std::holds_alternative<image_view>(given) ? vertex_of(options.kernel) : nullptr;
  const const_view* const elements = described ? memory_of(*described) : std::get_if<const_view>(&given);
  if (elements == nullptr) return;
  size_of_window(check, "kernel", elements->shape());
  const array copy(dtype::f64, elements->shape());
  cast(*elements, copy, {}, executor({.device = "cpu", .threads = 1}));
  checked_weights(check, copy);
  options.kernel = copy;
}

per_axis<i64> size_of_kernel(const image_info& kernel) {
  return size_of_window(checker("convolve"), "kernel", kernel.shape);
}

image_info infer_convolve(const inference& in, const convolve_arguments&) {
  check_filter_input(in.check, in.image(), size_of_kernel(in.image(1))[along_z] > 1 ? "Give a kernel of two" : "");
  if (in.image().type == dtype::boolean && in.image().shape.count() > 0)
    in.check.refuse("a mask cannot hold the sums. Add \"cast u8\" or \"cast f32\" first.");
  return with_other_values(in.image());
}

std::optional<lazy> expand_convolve(std::span<const vertex_ptr> inputs, const convolve_arguments& options) {
  const auto plain = [&](bool takes_magnitudes) -> plain_filter {
    const convolve_arguments part{{options.border}, options.kernel, takes_magnitudes};
    return [&inputs, part](const lazy& image) {
      return lazy(make_vertex(step_named(convolve_step.name), std::make_shared<convolve_arguments>(part),
                              {image.vertex(), inputs[1]}));
    };
  };
  const image_info& image = inputs[0]->image();
  if (options.skip_nodata && may_miss_samples(image) && image.type != dtype::boolean)
    return convolution_of_valid("convolve", lazy(inputs[0]), plain(false), plain(true));
  return convolved("convolve", lazy(inputs[0]), plain(false));
}

footprint needs(const vertex& self, std::size_t port, const convolve_arguments&) {
  if (port == 1) return footprint::folded();
  const auto [z, y, x] = size_of_kernel(self.inputs[1]->image());
  return footprint_around({z | 1, y | 1, x | 1}, self.image());
}

std::vector<double> weights_of(const lowering& in, const convolve_arguments& options) {
  if (const auto* copy = std::get_if<const_view>(&options.kernel.value())) return checked_weights(in.check, *copy);
  const array read = evaluate(in.call, *cast_samples(in.samples(1), dtype::f64), location::host());
  return in.call.is_dry() ? std::vector(static_cast<std::size_t>(read.size()), 1.0) : checked_weights(in.check, read);
}

/// The centre keeps a trace of weight, so that a valid sample has a mean however alone it is.
void to_magnitudes(std::vector<double>& weights, const per_axis<i64>& size) {
  for (double& weight : weights) weight = std::abs(weight);
  const double greatest = std::ranges::max(weights);
  const auto [z, y, x] = size;
  for (double& weight : weights) weight = greatest > 0 ? weight / greatest : 0;
  weights[static_cast<std::size_t>((z / 2 * y + y / 2) * x + x / 2)] += 0x1p-100;
}

node_ptr lower_convolve(const lowering& in, const convolve_arguments& options) {
  std::vector<double> weights = weights_of(in, options);
  if (options.takes_magnitudes) to_magnitudes(weights, size_of_kernel(in.info(1)));
  if (in.info().shape.count() == 0) return in.samples();
  const stage_list stages = convolution_stages(in.info(), size_of_kernel(in.info(1)), weights);
  return filtered(in.call, in.image(), {"convolve", options.border, stages});
}

const auto convolve_description =
    describe(convolve_step, step_family::filter, "Convolve with a kernel of two or three dimensions")
        .details(
            "The result has the input's type, so cast to a float first for a kernel with negative weights. Alpha stays "
            "as it is.")
        .example("convolve sharpen.npy")
        .input(&convolve_arguments::kernel, positional({"kernel", "KERNEL.npy", "Weights with the axes yx or zyx"}))
        .parameter(&convolve_arguments::border, border_parameter())
        .parameter(&convolve_arguments::skip_nodata, skip_nodata_parameter())
        .check(check_convolve_options)
        .with_unplaced_inputs()
        .may_expand_to(expand_convolve)
        .infer(infer_convolve)
        .needs(needs)
        .lower(lower_convolve);

}  // namespace

pipeline& pipeline::convolve(const operand& kernel, const convolve_options& options) {
  return append(convolve_step.with({options, kernel}));
}

image convolve(const image_view& input, const const_view& kernel, const convolve_options& options, const executor& on) {
  return convolve_step(input, convolve_arguments{options, kernel}, on);
}

lazy convolve(const lazy& input, const operand& kernel, const convolve_options& options) {
  return convolve_step(input, {options, kernel});
}

void convolve(const image_view& input, const view& output, const const_view& kernel, const convolve_options& options,
              const executor& on) {
  convolve_step(input, output, {options, kernel}, on);
}

}  // namespace tilewave
