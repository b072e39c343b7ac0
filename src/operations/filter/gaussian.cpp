#include "core/meaning.hpp"
#include "operations/filter/around_missing.hpp"
#include "operations/filter/filter_step.hpp"

namespace tilewave::detail {
namespace {

image_info infer_gaussian(const inference& in, const gaussian_options& options) {
  check_filter_input(in.check, in.image(), "sigma", options.sigma, 0.0);
  return with_blended_values(in.image());
}

stage_list stages_of_gaussian(const image_info& image, const gaussian_options& options) {
  return gaussian_stages(image, for_each_axis(options.sigma, 0.0), options.border);
}

std::optional<lazy> expand_gaussian(std::span<const vertex_ptr> inputs, const gaussian_options& options) {
  const auto whole = [&](const lazy& image) { return gaussian(image, options); };
  if (std::optional<lazy> apart = with_alpha_apart("gaussian", lazy(inputs[0]), whole)) return apart;
  return averaged("gaussian", lazy(inputs[0]), options.border, options.skip_nodata,
                  [&](const lazy& image) { return gaussian(image, {options.sigma, options.border}); });
}

const auto gaussian_description =
    runs_as(describe(gaussian, step_family::filter, "Blur with a Gaussian")
                .details("It is cut at four sigma. A sigma of zero leaves that axis alone.")
                .example("gaussian --sigma 1.5")
                .lengths(&gaussian_options::sigma, per_axis_parameter("sigma", "[Z,]Y,X|S", "Its standard deviation"),
                         as_sigma)
                .check([](const checker& check, const gaussian_options& options) {
                  check_each_axis(check, "sigma", options.sigma, 0.0, max_sigma);
                })
                .may_expand_to(expand_gaussian)
                .infer(infer_gaussian),
            stages_of_gaussian)
        .parameter(&gaussian_options::skip_nodata, skip_nodata_parameter());

}  // namespace
}  // namespace tilewave::detail
