#include <tilewave/reduce.hpp>

#include <algorithm>
#include <vector>

#include "core/check.hpp"
#include "core/scalar.hpp"
#include "engine/sink.hpp"
#include "operations/ordering/lines.hpp"
#include "operations/partial.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave {
namespace {

using namespace detail;

/// The same elements in the order in which memory holds them, for a result that no order changes.
const_view in_memory_order(const const_view& input) {
  if (input.is_contiguous()) return input;
  const_view forward = input;
  std::vector<int> axes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const i64 length = input.shape()[axis];
    if (input.strides()[axis] < 0) forward = forward.sliced(axis, length - 1, length, -1);
    axes.push_back(axis);
  }
  std::stable_sort(axes.begin(), axes.end(), [&](int a, int b) { return forward.strides()[a] > forward.strides()[b]; });
  shape order;
  for (const int axis : axes) order.push_back(axis);
  return forward.permuted(order);
}

node_ptr whole_input(const const_view& input, statistic what) {
  return memory_node(what >= statistic::argmin ? input : in_memory_order(input));
}

std::pair<scalar, scalar> reduce_whole(statistic what, const char* name, const const_view& input,
                                       const reduce_options& options, const executor& on) {
  context call(on);
  return reduced_whole(call, whole_input(input, what), reduction_of(what, name, input.type(), options));
}

void store_groups(context& call, const reduction& how, const const_view& input, const std::optional<grouping>& along,
                  const view& output) {
  const checker check(how.name);
  if (!along) return store_reduced(call, whole_input(input, how.what), std::nullopt, how, output);
  if (along->cut) {
    const segment_list list = segments_of(check, memory_node(along->cut->offsets), input.size(), false);
    return store_reduced_segments(call, flattened(memory_node(input)), list, how, along->cut->empty,
                                  memory_sink(stored::find(output)));
  }
  const grouped_input groups(call, check, memory_node(input), along->indices, false);
  store_reduced(call, groups.values, groups.axis, how, output);
}

array reduce_along(statistic what, const char* name, const const_view& input, const grouping& along,
                   const reduce_options& options, const executor& on) {
  const checker check(name);
  const shape kept = grouped_shape(check, input.shape(), along, options.keepdims);
  const reduction how = reduction_of(what, name, input.type(), options);
  context call(on);
  const node_ptr source = memory_node(input);
  if (along.cut) {
    return filled_array(call, result_type(what, input.type()), kept, home_of(*source),
                        [&](const view& output) { store_groups(call, how, input, along, output); });
  }
  const grouped_input groups(call, check, source, along.indices, false);
  return evaluate(call, *reduced(call, groups.values, groups.axis, how), home_of(*source)).reshaped(kept);
}

void reduce_into(statistic what, const char* name, const const_view& input, const std::optional<grouping>& along,
                 const view& output, const reduce_options& options, const executor& on) {
  const checker check(name);
  const shape single = output.size() == 1 ? output.shape() : shape{};
  check.output(output, result_type(what, input.type()),
               along ? grouped_shape(check, input.shape(), *along, options.keepdims) : single);
  check.disjoint("the input", input, output);
  if (along && along->cut) check.disjoint("the offsets", along->cut->offsets, output);
  context call(on);
  call.allow_enqueueing();
  store_groups(call, reduction_of(what, name, input.type(), options), input, along, output);
  call.finish();
}

}  // namespace

reduction detail::reduction_of(statistic what, const char* name, dtype type, const reduce_options& options) {
  reduction how{what, make_filter(type, options.skip_nan ? skip::nan : skip::nothing, options.nodata), {}, name};
  if (what >= statistic::min && what <= statistic::max && options.nodata)
    how.missing = as_element(*options.nodata, type);
  return how;
}

std::pair<scalar, scalar> detail::reduced_whole(context& call, const node_ptr& input, const reduction& how) {
  const checker check(how.name);
  if (input->count() == 0 && how.what >= statistic::min) check.refuse("the array is empty, so it has no extreme.");
  const tally_request request{.name = how.name, .length = input->count(), .filter = how.filter};
  const tally_set total = gather_for(call, input, how.what, request).on_host(call);
  if (how.what == statistic::min || how.what == statistic::max) {
    const scalar missing = how.missing.value_or(canonical_nan<double>());
    return {total.extreme(0, statistic::min).value_or(missing), total.extreme(0, statistic::max).value_or(missing)};
  }
  const bool is_position = how.what >= statistic::argmin;
  const scalar found = how.what == statistic::sum ? total.sum(0)
                       : is_position              ? scalar(total.result<i64>(0, how.what))
                                                  : scalar(total.result<double>(0, how.what));
  if (is_position && found < 0) check.refuse("every value is skipped, so there is no index. Skip less.");
  return {found, found};
}

array detail::mean_of_terms(const const_view& terms, std::int64_t count, const executor& on) {
  const int first_axis = checker("mean").axis(0, terms.rank());
  context call(on);
  const node_ptr source = memory_node(terms);
  const reduction how{.what = statistic::mean, .name = "mean", .divisor = count};
  return evaluate(call, *reduced(call, source, first_axis, how), home_of(*source));
}

scalar sum(const const_view& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::sum, "sum", input, options, on).first;
}

double mean(const const_view& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::mean, "mean", input, options, on).first.as<double>();
}

double stddev(const const_view& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::stddev, "stddev", input, options, on).first.as<double>();
}

std::pair<scalar, scalar> minmax(const const_view& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::min, "minmax", input, options, on);
}

scalar min(const const_view& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::min, "min", input, options, on).first;
}

scalar max(const const_view& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::min, "max", input, options, on).second;
}

std::int64_t argmin(const const_view& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::argmin, "argmin", input, options, on).first.as<i64>();
}

std::int64_t argmax(const const_view& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::argmax, "argmax", input, options, on).first.as<i64>();
}

array sum(const const_view& input, const grouping& along, const reduce_options& options, const executor& on) {
  return reduce_along(statistic::sum, "sum", input, along, options, on);
}

array mean(const const_view& input, const grouping& along, const reduce_options& options, const executor& on) {
  return reduce_along(statistic::mean, "mean", input, along, options, on);
}

array stddev(const const_view& input, const grouping& along, const reduce_options& options, const executor& on) {
  return reduce_along(statistic::stddev, "stddev", input, along, options, on);
}

array min(const const_view& input, const grouping& along, const reduce_options& options, const executor& on) {
  return reduce_along(statistic::min, "min", input, along, options, on);
}

array max(const const_view& input, const grouping& along, const reduce_options& options, const executor& on) {
  return reduce_along(statistic::max, "max", input, along, options, on);
}

array argmin(const const_view& input, const grouping& along, const reduce_options& options, const executor& on) {
  return reduce_along(statistic::argmin, "argmin", input, along, options, on);
}

array argmax(const const_view& input, const grouping& along, const reduce_options& options, const executor& on) {
  return reduce_along(statistic::argmax, "argmax", input, along, options, on);
}

std::pair<array, array> minmax(const const_view& input, const grouping& along, const reduce_options& options,
                               const executor& on) {
  return {reduce_along(statistic::min, "minmax", input, along, options, on),
          reduce_along(statistic::max, "minmax", input, along, options, on)};
}

void sum(const const_view& input, const std::optional<grouping>& along, const view& output,
         const reduce_options& options, const executor& on) {
  reduce_into(statistic::sum, "sum", input, along, output, options, on);
}

void mean(const const_view& input, const std::optional<grouping>& along, const view& output,
          const reduce_options& options, const executor& on) {
  reduce_into(statistic::mean, "mean", input, along, output, options, on);
}

void stddev(const const_view& input, const std::optional<grouping>& along, const view& output,
            const reduce_options& options, const executor& on) {
  reduce_into(statistic::stddev, "stddev", input, along, output, options, on);
}

void min(const const_view& input, const std::optional<grouping>& along, const view& output,
         const reduce_options& options, const executor& on) {
  reduce_into(statistic::min, "min", input, along, output, options, on);
}

void max(const const_view& input, const std::optional<grouping>& along, const view& output,
         const reduce_options& options, const executor& on) {
  reduce_into(statistic::max, "max", input, along, output, options, on);
}

void argmin(const const_view& input, const std::optional<grouping>& along, const view& output,
            const reduce_options& options, const executor& on) {
  reduce_into(statistic::argmin, "argmin", input, along, output, options, on);
}

void argmax(const const_view& input, const std::optional<grouping>& along, const view& output,
            const reduce_options& options, const executor& on) {
  reduce_into(statistic::argmax, "argmax", input, along, output, options, on);
}

void minmax(const const_view& input, const std::optional<grouping>& along, const view& least, const view& greatest,
            const reduce_options& options, const executor& on) {
  const checker check("minmax");
  check.output(greatest, least.type(), least.shape());
  check.disjoint("the input", input, greatest);
  check.disjoint("the other output", least, greatest);
  reduce_into(statistic::min, "minmax", input, along, least, options, on);
  reduce_into(statistic::max, "minmax", input, along, greatest, options, on);
}

}  // namespace tilewave
