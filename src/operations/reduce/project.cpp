#include <tilewave/project.hpp>

#include <array>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "engine/across.hpp"
#include "graph/describe.hpp"
#include "operations/ordering/lines.hpp"
#include "operations/point/point_part.hpp"
#include "operations/reduce/channels.hpp"
#include "operations/reduce/percentile.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave::detail {
namespace {

std::optional<double> percentile_of(const project_options& options) {
  return options.op == project_op::median ? 50 : options.percentile;
}

/// A percentile has the type and the meaning of a mean.
statistic statistic_of(const project_options& options) {
  constexpr std::array all{statistic::max,  statistic::min,  statistic::sum,
                           statistic::mean, statistic::mean, statistic::stddev};
  return options.percentile ? statistic::mean : all.at(static_cast<std::size_t>(options.op));
}

node_ptr percentile_along(const lowering& in, const node_ptr& samples, int axis, double percent) {
  if (is_on_workers(in.call, *samples)) {
    return staged_in_lines(
        in.call, "project", samples, axis, dtype::f64, false,
        [&](const node_ptr& lines, const box&) { return percentile_along(in, lines, axis, percent); });
  }
  segment_percentiles how{"project", {percent}, {.nodata = in.info().nodata}};
  if (in.result().nodata) how.missing = in.result().nodata->as<double>();
  if (has_short_lines(*samples, axis)) return percentile_of_short_lines(in.call, samples, axis, how, percent);
  const shape kept = erased(samples->lengths(), axis);
  const flat_lines lines(in.call, in.check, for_random_access(in.call, samples), axis, nullptr);
  const spool room = spool_beside(in.call, *samples, dtype::f64, kept.count());
  store_percentiles(in.call, lines.values, lines.segments, how, *room.output);
  return reshaped(room.contents, kept);
}

image_info infer_project(const inference& in, const project_options& options) {
  const image_info& input = in.image();
  if (axis_of(input, options.axis) < 0) {
    in.check.refuse("the input has no {} axis, only \"{}\" ({}). Name one of those, or leave the step out.",
                    options.axis, input.axes, to_string(input.shape));
  }
  const statistic what = statistic_of(options);
  if (length_of(input, options.axis) == 0 && what >= statistic::min)
    in.check.refuse("the axis is empty, so it has no extreme.");
  if (options.axis == 's') check_alpha_is_known(in.check, input);
  const dtype type = result_type(what, input.type);
  const image_info values =
      what == statistic::sum      ? with_computed_values(input, type)
      : what == statistic::mean   ? with_nan_for_missing(with_blended_values(with_type(input, type)))
      : what == statistic::stddev ? with_nan_for_missing(with_blended_values(with_computed_values(input, type)))
                                  : input;
  return without_axis(values, options.axis, in.notes);
}

node_ptr lower_project(const lowering& in, const project_options& options) {
  const image_info& input = in.info();
  const node_ptr samples = options.axis == 's' && input.alpha ? colour_of(in.call, in.image()) : in.samples();
  if (const std::optional<double> percent = percentile_of(options))
    return reshaped(percentile_along(in, samples, axis_of(input, options.axis), *percent), in.result().shape);
  reduction how{statistic_of(options), make_filter(input.type, skip::nothing, input.nodata), marker_of(in.result()),
                "project"};
  const dtype type = in.result().type;
  const bool is_signed = is_signed_integer(type);
  if (how.what != statistic::sum || is_float(type) || !how.missing || (!is_signed && how.missing == 0))
    return reduced(in.call, samples, axis_of(input, options.axis), how);

  // A sum may equal nodata, so what is missing first takes a value at the end of the range.
  how.missing = extreme_of(type, !is_signed);
  image_node sums{reduced(in.call, samples, axis_of(input, options.axis), how), in.result()};
  sums.info.nodata = how.missing;
  return point_node(sums, keeping_step("project", type), in.result());
}

/// Alpha is neither summed nor ever missing, so it is reduced apart where that matters.
std::optional<lazy> with_own_alpha(std::span<const vertex_ptr> inputs, const project_options& options) {
  const lazy input(inputs[0]);
  const bool is_sum = options.op == project_op::sum || options.op == project_op::stddev;
  if (!info_of(input).alpha || options.axis == 's' || (!is_sum && !marker_of(info_of(input)))) return std::nullopt;
  check_alpha_is_known(checker("project"), info_of(input));
  const lazy colours = project(without_alpha(input), options);
  const lazy complete = relabelled(input, without_nodata(info_of(input)));
  image_info result = info_of(colours);
  result.alpha = true;
  return with_samples_of("project",
                         project(complete, {is_sum ? project_op::max : options.op, options.axis, options.percentile}),
                         colours, std::move(result));
}

const auto project_description =
    describe(project, step_family::reduce, "Reduce a stack along one axis")
        .details(
            "Sums are exact, in u64, i64 or f64, and the other figures but the extremes are f64. Nodata is skipped, "
            "and is the result where there "
            "is nothing else. A sum or a deviation takes the greatest alpha, and along `s` alpha is left out.")
        .example("project --op max")
        .keeps_plane()
        .parameter(&project_options::op, {.name = "op",
                                          .help = "What to take along the axis",
                                          .words = {"max", "min", "sum", "mean", "median", "stddev"},
                                          .is_leading = true})
        .parameter(&project_options::axis,
                   {.name = "axis", .help = "The axis", .words = {"t", "z", "c", "y", "x", "s"}, .is_leading = true})
        .parameter(&project_options::percentile,
                   {"percentile", "P", "Take this percentile, from 0 to 100, in place of the op"})
        .check([](const checker& check, const project_options& options) {
          if (options.percentile) check_percentiles(check, {*options.percentile});
          if (options.percentile && options.op != project_op::max)
            check.refuse("it is given an op and a percentile. Give one.");
          if (std::string_view("tzcyxs").find(options.axis) == std::string_view::npos)
            check.refuse("the axis must be one of t, z, c, y, x and s.");
        })
        .may_expand_to(with_own_alpha)
        .infer(infer_project)
        .lower(lower_project);

}  // namespace
}  // namespace tilewave::detail
