#include <tilewave/arithmetic.hpp>

#include "operations/arithmetic/combine.hpp"
#include "operations/filter/filter_step.hpp"

namespace tilewave::detail {
namespace {

const auto high_pass_description =
    describe(high_pass, step_family::filter, "Keep the fine detail: the image less its Gaussian")
        .details("The result is f32. The Gaussian is not rounded to the input's type.")
        .example("high-pass --sigma 5")
        .lengths(&gaussian_options::sigma, per_axis_parameter("sigma", "[Z,]Y,X|S", "The Gaussian's deviation"),
                 as_sigma)
        .parameter(&gaussian_options::border, border_parameter())
        .parameter(&gaussian_options::skip_nodata, skip_nodata_parameter())
        .check([](const checker& check, const gaussian_options& options) {
          check_each_axis(check, "sigma", options.sigma, 0.0, max_sigma);
        })
        .expands_to([](const lazy& input, const gaussian_options& options) {
          const lazy real = cast(input, real_type_for(input.info().type));
          return subtract(real, gaussian(real, options), {dtype::f32});
        });

}  // namespace
}  // namespace tilewave::detail
