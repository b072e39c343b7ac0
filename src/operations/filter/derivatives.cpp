// The Laplacian and the gradient, as sums of derivatives of a Gaussian.

#include <tilewave/calc.hpp>

#include "operations/filter/around_missing.hpp"
#include "operations/filter/filter_step.hpp"

namespace tilewave::detail {
namespace {

/// Below this a Gaussian that is cut at four sigma has one sample.
constexpr double least_sigma = 0.125;

struct partial_options {
  per_axis<double> sigma{};
  per_axis<int> orders{};
  filter_border border = filter_border::reflect;
};

stage_list derivatives_stages(const image_info& image, const partial_options& options) {
  return gaussian_stages(image, options.sigma, options.border, options.orders);
}

const auto partial =
    runs_as(describe_part<partial_options>("derivative").infer([](const inference& in, const partial_options&) {
      return in.image();
    }),
            derivatives_stages);

/// Of floats with NaN for nodata.
lazy summed(const lazy& image, const derivative_options& options, int order) {
  const auto [z, y, x] = for_each_axis(options.sigma, 0.0);
  const auto term = [&](const lazy& of, const per_axis<double>& sigma, const per_axis<int>& orders) {
    return partial({sigma, orders, options.border}, of);
  };
  // The terms along y and x share their blur along z.
  const lazy planes = z > 0 ? term(image, {z, 0, 0}, {}) : image;
  std::vector<named_input> terms;
  if (z > 0) terms.push_back({"a", term(image, {z, y, x}, {order, 0, 0})});
  if (y > 0) terms.push_back({"b", term(planes, {0, y, x}, {0, order, 0})});
  if (x > 0) terms.push_back({"d", term(planes, {0, y, x}, {0, 0, order})});
  std::string sum;
  for (const named_input& each : terms) {
    if (!sum.empty()) sum += " + ";
    sum += order == 2 ? each.name : fmt::format("{0} * {0}", each.name);
  }
  return lazy_calc(order == 2 ? sum : fmt::format("sqrt({})", sum), terms, {info_of(image).type});
}

void check_sigma(const checker& check, const derivative_options& options) {
  check_each_axis(check, "sigma", options.sigma, 0.0, max_sigma);
  if (std::ranges::max(options.sigma) == 0 ||
      std::ranges::any_of(options.sigma, [](double sigma) { return sigma > 0 && sigma < least_sigma; }))
    check.refuse("a sigma must be {} or more, or 0 to leave out some of the axes, not {}.", least_sigma,
                 fmt::join(options.sigma, ","));
}

described<derivative_options> derivative(const step<derivative_options>& declared, std::string summary, int order) {
  return describe(declared, step_family::filter, std::move(summary))
      .example(fmt::format("{} --sigma 2", declared.name))
      .lengths(&derivative_options::sigma, per_axis_parameter("sigma", "[Z,]Y,X|S", "The Gaussian's deviation"),
               as_sigma)
      .parameter(&derivative_options::border, border_parameter())
      .changes_quantity()
      .check(check_sigma)
      .expands_to([declared, order](const lazy& input, const derivative_options& options) {
        check_filter_input(checker(declared.name), info_of(input), "sigma", options.sigma, 0.0);
        return of_real_values(std::string(declared.name), input,
                              [&](const lazy& image) { return summed(image, options, order); });
      });
}

const std::array derivatives_descriptions{
    derivative(laplacian, "Give the Laplacian of a Gaussian", 2)
        .details("The result is f32, and negative on bright spots. A sigma of zero leaves that axis out."),
    derivative(gradient, "Give the magnitude of a Gaussian's gradient", 1)
        .details("The result is f32, and large at edges. A sigma of zero leaves that axis out.")};

}  // namespace
}  // namespace tilewave::detail
