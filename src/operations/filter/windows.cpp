// The filters whose window is a box of some size.

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "operations/filter/around_missing.hpp"
#include "operations/filter/filter_step.hpp"

namespace tilewave::detail {
namespace {

constexpr i64 max_size = 10'000'000;

per_axis<i64> size_in(const window_options& options) { return for_each_axis<i64>(options.size, 1); }

void check_window(const checker& check, const window_options& options) {
  check_each_axis<i64>(check, "size", options.size, 1, max_size);
}

void check_median_window(const checker& check, const window_options& options) {
  check_window(check, options);
  const auto [z, y, x] = size_in(options);
  if (i128{z} * y * x <= max_taps) return;
  check.refuse("the size {} is too large. A window may hold {} samples, as 1024,1024 does.",
               fmt::join(options.size, ","), max_taps);
}

image_info infer(const inference& in, const window_options& options) {
  const auto [z, y, x] = size_in(options);
  check_filter_input(in.check, in.image(), z > 1 ? fmt::format("Give the size as {},{}", y, x) : "");
  if (options.border == filter_border::constant && marker_of(in.image()) == 0) {
    in.notes.push_back(
        fmt::format("the border is {}, because 0 is the nodata value.", to_string(neighbour_of(0, in.image().type))));
  }
  return in.image();
}

stage_list mean(const image_info& image, const window_options& options) {
  return mean_stages(image, size_in(options), options.border);
}

template <bool SkipsMissing>
stage_list median(const image_info& image, const window_options& options) {
  return median_stages(image, size_in(options), SkipsMissing);
}

template <bool Greatest>
stage_list one_extreme(const image_info& image, const window_options& options) {
  return extreme_stages(image, size_in(options), Greatest, false);
}

/// A minimum and then a maximum, or the reverse. SciPy mirrors the maximum's window, so that the two undo each other.
template <bool Opens>
stage_list both_extremes(const image_info& image, const window_options& options) {
  stage_list stages = extreme_stages(image, size_in(options), !Opens, !Opens);
  for (filter_stage& stage : extreme_stages(image, size_in(options), Opens, Opens)) stages.push_back(std::move(stage));
  return stages;
}

/// A window of one sample still has to give the input, to subtract it from itself.
stage_list background(const image_info& image, const window_options& options) {
  const stage_list stages = both_extremes<true>(image, options);
  return stages.empty() ? stage_list{copying_stage(image)} : stages;
}

std::optional<lazy> expand_mean(std::span<const vertex_ptr> inputs, const window_options& options) {
  return averaged("mean-filter", lazy(inputs[0]), options.border, options.skip_nodata,
                  [&](const lazy& image) { return mean_filter(image, {options.size, options.border}); });
}

const auto skipping_median = runs_as(describe_part<window_options>("median-filter").infer(infer), median<true>);

std::optional<lazy> expand_median(std::span<const vertex_ptr> inputs, const window_options& options) {
  if (!options.skip_nodata || !may_miss_samples(inputs[0]->image())) return std::nullopt;
  return with_same_gaps("median-filter", lazy(inputs[0]),
                        [&](const lazy& image) { return skipping_median(options, image); });
}

struct extreme_options : window_options {
  bool greatest = false;
  bool mirrored = false;
};

described<extreme_options> describe_extreme(const step<window_options>& declared) {
  return runs_as(describe_part<extreme_options>(std::string(declared.name)).infer(infer),
                 [](const image_info& image, const extreme_options& options) {
                   return extreme_stages(image, size_in(options), options.greatest, options.mirrored);
                 });
}

/// Expands a filter that takes these extremes in turn, if it skips nodata. True stands for a maximum.
auto skipping(const step<window_options>& declared, const std::vector<bool>& turns) {
  return [name = std::string(declared.name), turns, extreme = describe_extreme(declared)](
             std::span<const vertex_ptr> inputs, const window_options& options) {
    if (!options.skip_nodata || !may_miss_samples(inputs[0]->image())) return std::optional<lazy>();
    lazy result(inputs[0]);
    for (const bool greatest : turns) {
      const extreme_options turn{options, greatest, greatest && turns.size() > 1};
      result = extreme_of_valid(name, result, greatest, [&](const lazy& image) { return extreme(turn, image); });
    }
    return std::optional(result);
  };
}

/// A point step leaves alpha alone, and keeps the differences off nodata.
std::optional<lazy> expand_tophat(std::span<const vertex_ptr> inputs, const window_options& options) {
  const lazy input(inputs[0]);
  const image_info& image = info_of(input);
  if (!image.alpha && !marker_of(image) && !options.skip_nodata) return std::nullopt;
  check_alpha_is_known(checker("tophat"), image);
  const point_step difference{.name = "tophat", .op = point_op::subtract, .held = exact_precision_for(image.type)};
  image_info result = with_nan_for_missing(with_other_values(image));
  const lazy opened = opening(input, options);
  if (!marker_of(result)) result.nodata = info_of(opened).nodata;
  return with_point_step(input, opened, difference, std::move(result));
}

described<window_options> window(const step<window_options>& declared, std::string summary, int typical_size) {
  return describe(declared, step_family::filter, std::move(summary))
      .example(fmt::format("{} --size {}", declared.name, typical_size))
      .parameter(&window_options::size, per_axis_parameter("size", "[Z,]Y,X|N", "The window"))
      .check(check_window)
      .infer(infer);
}

/// A filter that can skip nodata.
template <class Expand>
described<window_options> with_skipping(described<window_options> filter, const Expand& expand) {
  const auto with_alpha = [&what = filter.get(), expand](std::span<const vertex_ptr> inputs,
                                                         const window_options& options) {
    const step<window_options> self{what.description.name};
    const std::optional<lazy> apart = with_alpha_apart(what.description.name, lazy(inputs[0]),
                                                       [&](const lazy& image) { return self(image, options); });
    return apart ? apart : expand(inputs, options);
  };
  return filter.parameter(&window_options::skip_nodata, skip_nodata_parameter()).may_expand_to(with_alpha);
}

const std::array descriptions{
    with_skipping(runs_as(window(mean_filter, "Take the mean of a window", 5), mean), expand_mean)
        .infer(
            [](const inference& in, const window_options& options) { return with_blended_values(infer(in, options)); }),
    with_skipping(runs_as(window(median_filter, "Take the median of a window, to remove specks", 3), median<false>),
                  expand_median)
        .details("Of an even number of samples, it takes the greater of the middle two.")
        .check(check_median_window),
    with_skipping(runs_as(window(minimum_filter, "Take the minimum of a window", 3).alias("erode"), one_extreme<false>),
                  skipping(minimum_filter, {false})),
    with_skipping(runs_as(window(maximum_filter, "Take the maximum of a window", 3).alias("dilate"), one_extreme<true>),
                  skipping(maximum_filter, {true})),
    with_skipping(
        runs_as(window(opening, "Remove bright things that are smaller than a window", 5), both_extremes<true>),
        skipping(opening, {false, true}))
        .details("It takes a minimum and then a maximum."),
    with_skipping(
        runs_as(window(closing, "Remove dark things that are smaller than a window", 5), both_extremes<false>),
        skipping(closing, {true, false}))
        .details("It takes a maximum and then a minimum."),
    with_skipping(runs_as(window(tophat, "Remove the background of small bright things", 31), background, true),
                  expand_tophat)
        .details("The result is the input less its opening. Alpha stays as it is.")
        .infer(
            [](const inference& in, const window_options& options) { return with_other_values(infer(in, options)); })};

}  // namespace
}  // namespace tilewave::detail
