#include <tilewave/tone.hpp>

#include <cmath>

#include <tilewave/arithmetic.hpp>
#include <tilewave/calc.hpp>
#include <tilewave/filter.hpp>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "graph/masked.hpp"
#include "operations/arithmetic/second_image.hpp"
#include "operations/arrays/bound.hpp"
#include "operations/filter/around_missing.hpp"
#include "operations/point/point_part.hpp"
#include "operations/tone/groups.hpp"
#include "operations/tone/levels.hpp"

namespace tilewave::detail {
namespace {

const std::vector<std::string> method_names{"otsu", "triangle", "li",     "yen",  "isodata",
                                            "mean", "huang",    "imagej", "local"};

numbers measure_levels(const lowering& in, const threshold_options& options) {
  numbers found{std::vector<scalar>(static_cast<std::size_t>(shape_of_groups(in.info(), options.per).count()))};
  const bool may_stay =
      found.values.size() == 1 && options.method == threshold_method::otsu && !in.call.takes_findings();
  for_each_group(in.call, in.image(), options.per, [&](const node_ptr& values, const auto& nodata, const auto& places) {
    if (may_stay) found.fold_state = otsu_terms_on_gpu(in.call, values, nodata);
    if (found.fold_state) return;
    const scalar level = found_level(in.call, values, nodata, options.method);
    for (const std::size_t place : places) found.values[place] = level;
  });
  return found;
}

numbers measure_and_report(const lowering& in, const threshold_options& options) {
  numbers levels = measure_levels(in, options);
  if (!in.call.takes_findings()) return levels;
  finding found{"threshold"};
  const i64 bands = in.info().alpha ? shape_of_groups(in.info(), options.per)[axis_of(in.info(), 's')] : 1;
  for (i64 i = 0; const scalar& level : levels.values) {
    if (bands == 1 || ++i % bands != 0) found.levels.push_back(level);
  }
  in.call.report(found);
  return levels;
}

numbers_info check_axes(const inference& in, const threshold_options& options) {
  check_has_axes(in.check, in.image(), options.per);
  return {};
}

const auto find_levels = describe_part<threshold_options>("threshold")
                             .infer(check_axes)
                             .needs([](const vertex& self, std::size_t, const threshold_options& options) {
                               const image_info& image = self.inputs[0]->image();
                               const i64 levels = shape_of_groups(image, options.per).count();
                               // Narrow integers show their range as they are counted.
                               const int passes = !is_float(image.type) && size_of(image.type) <= 2 ? 1 : 2;
                               return footprint::folded(passes * static_cast<int>(std::min<i64>(levels, 1024)));
                             })
                             .lower(measure_and_report);

node_ptr lower_comparison(const lowering& in, const threshold_options& options) {
  const dtype type = in.info().type;
  std::vector<scalar> levels = options.value ? std::vector{*options.value} : in.measured(1).values;
  for (scalar& level : levels) level = greatest_at_most(level, type);
  point_step step{.name = "threshold",
                  .op = point_op::threshold,
                  .held = exact_precision_for(type),
                  .rescales_alpha = type != dtype::u8 || in.info().white != 255,
                  .value = levels[0]};
  if (!options.value && in.measured(1).fold_state) {
    step.op = point_op::stretch;
    step.value = 0;
    step.terms = in.measured(1).fold_state;
  }
  if (levels.size() > 1)
    step.operand = {spread_values(in.call, levels, type, shape_of_groups(in.info(), options.per), in.info().shape)};
  return point_node(in.image(), std::move(step), in.result());
}

/// With the options' value, or else those of its second input.
const auto compare = describe_part<threshold_options>("threshold")
                         .takes({value_kind::image, value_kind::numbers})
                         .infer([](const inference& in, const threshold_options&) {
                           check_alpha_is_known(in.check, in.image());
                           return as_mask(in.image());
                         })
                         .pointwise()
                         .lower(lower_comparison);

void check_threshold_options(const checker& check, threshold_options& options) {
  if (options.value && std::isnan(options.value->as<double>())) check.refuse("the value must be a number, not NaN.");
  const bool is_local = !options.value && options.method == threshold_method::local;
  if (is_local && options.size.empty()) check.refuse("local needs --size. For example: threshold local --size 51");
  if (!is_local && (!options.size.empty() || options.offset != 0)) check.refuse("--size and --offset are for local.");
  if (!std::isfinite(options.offset)) check.refuse("the offset must be finite, not {}.", options.offset);
  if (options.per.empty()) return;
  if (options.value || is_local)
    check.refuse("--per is for a value that is found. Use it with a method such as otsu, or leave it out.");
  check_per(check, options.per);
}

/// A sample that only rounding tells from its mean, as in a flat region, is not above it.
lazy above_local_mean(const lazy& input, const threshold_options& options) {
  const lazy values = cast(relabelled(input, with_other_values(info_of(input))), dtype::f64);
  const bool may_have_gaps = may_miss_samples(info_of(input)) || has_mask(*input.vertex());
  const lazy means = mean_filter(values, {.size = options.size, .skip_nodata = may_have_gaps});
  return lazy_calc("p - mean + offset > abs(mean) * 6e-14",
                   {{"p", values}, {"mean", means}, {"offset", options.offset}});
}

const auto threshold_description =
    describe(threshold, step_family::tone, "Make a mask: 255 above a value, 0 elsewhere")
        .details(
            "The result is u8, with 127 for nodata, and the comparison is exact whatever the two types. A method finds "
            "the value from the finite colour samples of the pixels that are not fully transparent: `huang` and "
            "`imagej` as ImageJ's "
            "Huang and Default do, and the others as scikit-image does. By default each `c` has its own, and so has "
            "each band "
            "that is not red, green or blue. With `local`, a pixel must be above the mean of its window, less the "
            "offset.")
        .example("threshold otsu")
        .parameter(
            {.name = "value",
             .placeholder = "V|METHOD",
             .help = "The value, or how to find one: otsu, triangle, li, yen, isodata, mean, huang, imagej or local",
             .words = method_names,
             .is_positional = true,
             .is_leading = true,
             .inexact = inexact_number::down,
             .kind = parameter_kind::numbers},
            [](const threshold_options& options) {
              return options.value ? argument_value(std::vector{*options.value})
                                   : argument_value(method_names.at(static_cast<std::size_t>(options.method)));
            },
            [](threshold_options& options, const argument_value& given) {
              const auto* const word = std::get_if<std::string>(&given);
              if (word == nullptr) options.value = numbers_in(given)[0];
              if (word != nullptr)
                options.method =
                    static_cast<threshold_method>(std::ranges::find(method_names, *word) - method_names.begin());
            })
        .optional_text(
            &threshold_options::per,
            {"per", "AXES|none", "Find a value for each position along these axes, such as zc, or one for all"})
        .parameter(&threshold_options::size,
                   {.name = "size", .placeholder = "[Z,]Y,X|N", .help = "For local, the window", .most = 3})
        .parameter(&threshold_options::offset, {"offset", "V", "For local, what is taken off the mean"})
        .check(check_threshold_options)
        .masks(mask_rule::widens)
        .expands_to([](const lazy& input, const threshold_options& options) {
          if (!options.value && options.method == threshold_method::local) return above_local_mean(input, options);
          return options.value ? compare(options, input) : compare(options, input, find_levels(options, input));
        });

}  // namespace
}  // namespace tilewave::detail
