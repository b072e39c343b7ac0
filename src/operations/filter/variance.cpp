// The filters that follow from a window's variance.

#include "kernels/variance.hpp"

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "operations/filter/around_missing.hpp"
#include "operations/filter/filter_step.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave::detail {
namespace {

struct spread_options {
  std::string name;
  box_options window;
  spread_figure figure = spread_figure::variance;
  dtype type = dtype::f32;  ///< Of a variance or a deviation.
  double noise = 0;         ///< Unless a second input has it.

  [[nodiscard]] per_axis<i64> size() const { return for_each_axis<i64>(window.size, 1); }
};

node_ptr spread_of(context& call, image_ref input, const spread_options& options) {
  const auto [z, y, x] = options.size();
  const auto count = static_cast<double>(z * y * x);
  filter_stage stage = stage_around(options.size());
  if (options.figure != spread_figure::wiener) stage.unrounded = options.type;
  stage.cost = static_cast<double>(20 + 2 * z * y + 4 * x) * term_cost(filter_math::double_sum, input.info.type);
  stage.host_bytes = 40 * z * y * x;
  stage.launch = [rule = spread_rule{options.figure, options.noise, count, 1 / count}](
                     lane& on, const filter_frame& frame, const std::byte*) {
    on.launch(variance_kernel{frame, rule});
  };
  return filtered(call, input, {options.name, options.window.border, {stage}});
}

const auto take_spread = describe_part<spread_options>("variance-filter")
                             .takes({value_kind::image, value_kind::numbers})
                             .infer([](const inference& in, const spread_options& options) {
                               if (options.figure == spread_figure::wiener) return with_blended_values(in.image());
                               return with_other_values(with_computed_values(in.image(), options.type));
                             })
                             .needs([](const vertex& self, std::size_t, const spread_options& options) {
                               return footprint_around(options.size(), self.image());
                             })
                             .lower([](const lowering& in, spread_options options) {
                               if (in.inputs.size() > 1) options.noise = in.measured(1).values.at(0).as<double>();
                               return spread_of(in.call, in.image(), options);
                             });

/// The mean of the variances that are not missing.
const auto estimate_noise =
    describe_part<no_options>("wiener")
        .infer([](const inference&, no_options) { return numbers_info{}; })
        .needs([](const vertex&, std::size_t, no_options) { return footprint::folded(); })
        .lower([](const lowering& in, no_options) {
          return numbers{{reduced_whole(in.call, in.samples(),
                                        reduction_of(statistic::mean, "wiener", dtype::f64, {.skip_nan = true}))
                              .first}};
        });

void check_variance_options(const checker& check, const box_options& options) {
  check_size(check, "size", options.size, max_taps);
}

described<box_options> spread(const step<box_options>& declared, std::string summary, spread_figure figure) {
  return describe_box(declared, std::move(summary), 5)
      .details("The result is f32. It is over the window's n samples, never negative, and right on any offset.")
      .changes_quantity()
      .check(check_variance_options)
      .expands_to([=](const lazy& input, const box_options& options) {
        const std::string name(declared.name);
        const image_info& image = info_of(input);
        check_filter_input<i64>(checker(name), image, "size", options.size, 1);
        if (!image.alpha && !needs_meaning(image)) return take_spread({name, options, figure}, input);
        return of_real_values(name, input, [&](const lazy& reals) {
          return take_spread({name, options, figure, info_of(reals).type}, reals);
        });
      });
}

lazy expand_wiener(const lazy& input, const wiener_options& options) {
  const checker check("wiener");
  check_filter_input<i64>(check, info_of(input), "size", options.size, 1);
  check_alpha_is_known(check, info_of(input));
  const bool has_alpha = info_of(input).alpha;
  const plain_filter filter = [&](const lazy& image) {
    spread_options how{
        "wiener", {options.size, options.border}, spread_figure::wiener, dtype::f64, options.noise.value_or(0)};
    if (options.noise) return take_spread(how, image);
    spread_options measuring = how;
    measuring.figure = spread_figure::variance;
    const lazy colours = has_alpha ? image.sliced('s', 0, length_of(info_of(image), 's') - 1) : image;
    return take_spread(how, image, estimate_noise({}, take_spread(measuring, colours)));
  };
  const lazy colours = without_alpha(input);
  const std::optional<lazy> careful = averaged("wiener", colours, options.border, false, filter);
  const lazy result = careful ? *careful : filter(colours);
  return has_alpha ? with_samples_of("wiener", input, result, stored_like(info_of(input), info_of(result))) : result;
}

const std::array variance_descriptions{
    spread(variance_filter, "Give the variance of a window", spread_figure::variance),
    spread(stddev_filter, "Give the standard deviation of a window", spread_figure::deviation)};

const auto wiener_description =
    describe_box(wiener, "Remove noise where a window varies little", 5)
        .details("The result is that of `scipy.signal.wiener`, in the input's type. Alpha stays as it is.")
        .parameter(&wiener_options::noise,
                   {"noise", "V", "The noise's variance, if not the mean of all windows' variances"})
        .check([](const checker& check, const wiener_options& options) {
          check_variance_options(check, {options.size});
          if (options.noise && !(*options.noise >= 0))
            check.refuse("the noise is a variance, and must be 0 or more, not {}.", *options.noise);
        })
        .expands_to(expand_wiener);

}  // namespace
}  // namespace tilewave::detail
