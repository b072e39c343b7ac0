// Reductions and percentiles with a result for each segment.

#include "kernels/reduce_segments.hpp"

#include "core/scalar.hpp"
#include "engine/rearrange.hpp"
#include "kernels/percentiles.hpp"
#include "operations/arrays/sequence.hpp"
#include "operations/ordering/sorting.hpp"
#include "operations/reduce/percentile.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave::detail {
namespace {

void launch_after_centres(lane& on, reduce_segments_kernel kernel, std::byte* centres) {
  if (centres != nullptr) {
    reduce_segments_kernel first = kernel;
    first.each.results = {.what = statistic::centre, .output = centres};
    first.each.what = gathering::sum;
    on.launch(first);
    first.each.what = gathering::extremes;
    if (kernel.each.input.type == dtype::f64) on.launch(first);
    kernel.each.centres = reinterpret_cast<const centre*>(centres);
  }
  on.launch(kernel);
}

}  // namespace

void store_reduced_segments(context& call, const node_ptr& flat, const segment_list& list, const reduction& how,
                            const std::optional<scalar>& empty, const sink& output) {
  const node_ptr input = for_random_access(call, flat, true);
  const dtype type = result_type(how.what, input->type());
  if (empty && !is_float(type) && !as_element(*empty, type))
    checker(how.name).refuse("the value for an empty segment, {}, is not one of {}.", to_string(*empty),
                             to_string(type));
  const reduce_segments_kernel bare{.each = {.input = {.type = input->type(), .filter = how.filter},
                                             .what = measure_for(how.what, input->type()),
                                             .results = writer_for(how, input->type())},
                                    .has_empty = empty.has_value(),
                                    .empty_bits = empty ? cast_to_bits(*empty, type) : 0};
  const auto supplies = [&](needs need, const segment_batch& batch) {
    return std::pair(
        need.read(*input, batch.elements()),
        need.scratch(bare.each.what == gathering::deviations ? batch.segments.count * i64{sizeof(centre)} : 0));
  };
  run_segments(call, list,
               {.name = join_labels(input->label(), how.name),
                .operation = how.name.c_str(),
                .may_fault = how.what >= statistic::min || can_fault(how, input->type(), input->count()),
                .survey =
                    [&](const segment_batch& batch, demand& need) {
                      supplies(need, batch);
                      output.survey_output(batch.results().extent, need);
                      need.effort.arithmetic += 10 * static_cast<double>(batch.segments.count);
                    },
                .work =
                    [&](lane& on, const segment_batch& batch) {
                      const auto [data, centres] = supplies(on, batch);
                      const bool has_results = batch.segments.count > 0;
                      reduce_segments_kernel kernel = bare;
                      kernel.segments = batch.segments;
                      kernel.each.input.data = data;
                      kernel.each.results.output = has_results ? output.open(on, batch.results()) : nullptr;
                      kernel.each.results.first_index = batch.first_segment;
                      kernel.each.results.fault_code = batch.fault_code;
                      launch_after_centres(on, kernel, centres);
                      if (has_results) output.close(on, batch.results(), kernel.each.results.output);
                    },
                .alone =
                    [&](i64 segment, const box& elements) {
                      reduction own = how;
                      own.first_index = segment;
                      const node_ptr result =
                          reshaped(reduced(call, cropped(call, input, elements), std::nullopt, own), {1});
                      store_at(call, how.what >= statistic::argmin ? *plus(result, elements.origin[0], type) : *result,
                               output, {segment});
                    }});
}

node_ptr reduced_segments(context& call, const node_ptr& flat, const segment_list& list, const reduction& how,
                          const std::optional<scalar>& empty) {
  const spool room = spool_beside(call, *flat, result_type(how.what, flat->type()), list.form.count);
  store_reduced_segments(call, flat, list, how, empty, *room.output);
  return room.contents;
}

void store_percentiles(context& call, const node_ptr& flat, const segment_list& list, const segment_percentiles& how,
                       const sink& output) {
  const node_ptr input = for_random_access(call, flat, true);
  const dtype type = input->type();
  const percentile_kernel bare{
      .type = type,
      .filter = make_filter(type, how.options.skip_nan ? skip::nan : skip::nothing, how.options.nodata),
      .empty = how.empty,
      .missing = how.missing};
  const auto sorter = [&](needs need, const segment_batch& batch) {
    sort_kernel kernel{.order = order_for(type, false, how.options.nodata), .segments = batch.segments};
    kernel.keys = need.read(*input, batch.elements());
    kernel.sorted_keys = need.scratch(input->bytes_in(batch.elements().extent));
    supply_scratch(need, kernel, batch.has_offsets, true);
    return kernel;
  };
  const auto place_of = [&](std::size_t which, i64 segment) {
    return static_cast<i64>(which) * list.form.count + segment;
  };
  run_segments(call, list,
               {.name = join_labels(input->label(), how.name),
                .operation = how.name,
                .most_elements = sort_kernel::most_elements,
                .survey =
                    [&](const segment_batch& batch, demand& need) {
                      sorter(need, batch);
                      output.survey_output(batch.results().extent, need);
                      need.effort.arithmetic += sorting_time * static_cast<double>(batch.segments.elements);
                      // A row of a stack takes a piece of every plane, and each piece should be worth a seek.
                      if (need.data.has_files)
                        need.access.least_chunk = std::max(need.access.least_chunk, batch.segments.row * 64 * kib);
                    },
                .work =
                    [&](lane& on, const segment_batch& batch) {
                      const sort_kernel sorting = sorter(on, batch);
                      on.launch(sorting);
                      percentile_kernel kernel = bare;
                      kernel.sorted = sorting.sorted_keys;
                      kernel.segments = batch.segments;
                      for (std::size_t i = 0; i < how.percents.size() && batch.segments.count > 0; ++i) {
                        const lane::scope buffers(on);
                        const box region{{place_of(i, batch.first_segment)}, {batch.segments.count}};
                        std::byte* const into = output.open(on, region);
                        kernel.percent = how.percents[i];
                        kernel.output = reinterpret_cast<double*>(into);
                        on.launch(kernel);
                        output.close(on, region, into);
                      }
                    },
                .alone =
                    [&](i64 segment, const box& elements) {
                      const node_ptr own = cropped(call, input, elements);
                      const std::vector<double> found = percentiles_of(call, own, how.percents, how.options);
                      const auto is_all_skipped = [&] {
                        return std::isnan(percentiles_of(call, own, bare.filter, {50})[0]) && how.options.skip_nan;
                      };
                      for (std::size_t i = 0; i < found.size(); ++i) {
                        const bool is_missing = std::isnan(found[i]) && !std::isnan(how.missing) && is_all_skipped();
                        store_at(call, *constant(dtype::f64, 1, is_missing ? how.missing : found[i] + 0.0), output,
                                 {place_of(i, segment)});
                      }
                    }});
}

}  // namespace tilewave::detail
