#include "operations/reduce/percentile.hpp"

#include <algorithm>
#include <cmath>

#include <tilewave/histogram.hpp>

#include "core/scalar.hpp"
#include "kernels/percentiles.hpp"
#include "kernels/rank_search.hpp"
#include "operations/ordering/lines.hpp"
#include "operations/reduce/histogram.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave {
namespace detail {
namespace {

const rank_search* searches_in(const temporary& memory) { return reinterpret_cast<const rank_search*>(memory.bytes()); }

double interpolate(const scalar& below, const scalar& above, double fraction) {
  if (!below.is_integer()) return interpolated(below.as<double>(), above.as<double>(), fraction);
  return below < 0 ? interpolated(below.as<i64>(), above.as<i64>(), fraction)
                   : interpolated(below.as<u64>(), above.as<u64>(), fraction);
}

scalar interpolate_bound(const scalar& below, const scalar& above, double fraction) {
  if (!below.is_integer() || std::abs(below.as<double>()) <= 0x1p53) return interpolate(below, above, fraction);
  return below.as<i128>() + static_cast<i128>(std::rint(to_double(above.as<i128>() - below.as<i128>()) * fraction));
}

template <class Result>
std::vector<Result> find_percentiles(context& call, const node_ptr& input, const value_filter& filter,
                                     const std::vector<double>& percentiles,
                                     Result (*between)(const scalar&, const scalar&, double)) {
  const temporary found = call.on_host(search_percentiles(call, input, filter, percentiles));
  std::vector<Result> results(percentiles.size(), canonical_nan<double>());
  const rank_search* next = searches_in(found);
  if (percentiles.empty() || (next->total == 0 && !call.is_dry())) return results;
  const auto take_value = [&] {
    return with_type(input->type(), [key = next++->prefix]<class T>(T) { return scalar(from_key<T>(key)); });
  };
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double fraction = next->fraction;
    const scalar below = take_value();
    results[i] = between(below, lies_at_end(percentiles[i]) ? below : take_value(), fraction);
  }
  return results;
}

}  // namespace

temporary search_percentiles(context& call, const node_ptr& input, const value_filter& filter,
                             const std::vector<double>& percentiles) {
  std::vector<wanted_rank> wanted;
  for (const double percent : percentiles) {
    wanted.push_back({percent, false});
    if (!lies_at_end(percent)) wanted.push_back({percent, true});
  }
  const i64 count = std::ssize(wanted);
  const int digit_bits = input->count() < 65536 ? 8 : digit_bits_for(call, input->type());
  digit_request request{"percentile", filter, digit_bits, static_cast<int>(8 * size_of(input->type())) - digit_bits};
  const auto room_at = [&](location where) {
    return call.allocate_zeros(std::max<i64>(count, 1) * i64{sizeof(rank_search)}, where);
  };
  const auto narrow = [&](const temporary& tables, const rank_search* before, i64 first, i64 most,
                          const temporary& after) {
    narrowing_kernel kernel{
        .tables = reinterpret_cast<const u64*>(tables.bytes()),
        .digit_bits = digit_bits,
        .before = {before != nullptr ? before + first : nullptr, static_cast<int>(std::min(most, count - first))},
        .after = reinterpret_cast<rank_search*>(after.bytes()) + first};
    std::copy_n(wanted.begin() + first, kernel.before.size, kernel.wanted);
    call.launch_at(after.where, kernel);
  };

  const temporary first_digits = count_digits(call, input, request);
  temporary found = room_at(first_digits.where);
  for (i64 first = 0; first < count; first += most_searches) narrow(first_digits, nullptr, first, most_searches, found);
  if (!found.where.is_gpu() && !call.is_dry() && searches_in(found)->total == 0) return found;
  const i64 most = std::clamp<i64>(call.host_budget() / 8 / (i64{sizeof(u64)} << digit_bits), 1, most_searches);
  while ((request.shift -= digit_bits) >= 0) {
    const temporary before = std::exchange(found, room_at(found.where));
    for (i64 first = 0; first < count; first += most) {
      const temporary tables =
          count_next_digits(call, input, request, before, first, static_cast<int>(std::min(most, count - first)));
      narrow(call.copy_to(tables, found.where), searches_in(before), first, most, found);
    }
  }
  return found;
}

void check_percentile_range(const checker& check, const interval& percentiles) {
  const auto low = percentiles.low().as<double>();
  const auto high = percentiles.high().as<double>();
  if (percentiles && !(low >= 0 && low <= high && high <= 100))
    check.refuse("percentiles must be from 0 to 100, the lower first, not {},{}.", low, high);
}

void check_percentiles(const checker& check, const std::vector<double>& percentiles) {
  for (const double percent : percentiles) {
    if (!(percent >= 0 && percent <= 100)) check.refuse("a percentile must be from 0 to 100, not {}.", percent);
  }
}

std::vector<double> percentiles_of(context& call, const node_ptr& input, const value_filter& filter,
                                   const std::vector<double>& percentiles) {
  return find_percentiles(call, input, filter, percentiles, interpolate);
}

std::vector<scalar> percentile_bounds(context& call, const node_ptr& input, const value_filter& filter,
                                      const std::vector<double>& percentiles) {
  return find_percentiles(call, input, filter, percentiles, interpolate_bound);
}

std::vector<double> percentiles_of(context& call, const node_ptr& input, const std::vector<double>& percentiles,
                                   const reduce_options& options) {
  const bool may_have_nan = is_float(input->type()) && !options.skip_nan;
  std::vector<double> wanted = percentiles;
  if (may_have_nan) wanted.insert(wanted.end(), {0, 100});
  const value_filter filter = make_filter(input->type(), options.skip_nan ? skip::nan : skip::nothing, options.nodata);
  std::vector<double> found = percentiles_of(call, input, filter, wanted);
  const bool has_nan = may_have_nan && (std::isnan(found.back()) || std::isnan(found[percentiles.size()]));
  found.resize(percentiles.size());
  if (has_nan) std::fill(found.begin(), found.end(), canonical_nan<double>());
  return found;
}

namespace {

void store_groups(context& call, const const_view& input, const grouping& along, segment_percentiles how,
                  const view& output) {
  const checker check(how.name);
  check_percentiles(check, how.percents);
  const flat_memory_sink target(stored::find(output));
  const node_ptr source = memory_node(input);
  if (along.cut) {
    if (along.cut->empty) how.empty = along.cut->empty->as<double>();
    return store_percentiles(call, flattened(source),
                             segments_of(check, memory_node(along.cut->offsets), input.size(), false), how, target);
  }
  const grouped_input groups(call, check, source, along.indices, false);
  // Each percentile takes a reading of its own, where one sort serves them all.
  if (groups.axis && how.percents.size() <= 3 && has_short_lines(*groups.values, *groups.axis)) {
    for (i64 index = 0; const double percent : how.percents) {
      const view own = how.percents.size() == 1 ? output : output.sliced(0, index++, 1);
      const node_ptr found = percentile_of_short_lines(call, groups.values, *groups.axis, how, percent);
      store(call, *reshaped(found, own.shape()), own);
    }
    return;
  }
  const flat_lines lines(call, check, groups.values, groups.axis, nullptr);
  store_percentiles(call, lines.values, lines.segments, how, target);
}

/// A median has no axis of percentiles.
shape shape_for(const const_view& input, const grouping& along, const segment_percentiles& how) {
  const shape kept = grouped_shape(checker(how.name), input.shape(), along, how.options.keepdims);
  return std::string_view(how.name) == "median" ? kept : inserted(kept, 0, std::ssize(how.percents));
}

array groups_anew(const const_view& input, const grouping& along, const segment_percentiles& how, const executor& on) {
  context call(on);
  return filled_array(call, dtype::f64, shape_for(input, along, how), home_of(*memory_node(input)),
                      [&](const view& output) { store_groups(call, input, along, how, output); });
}

void groups_into(const const_view& input, const grouping& along, const segment_percentiles& how, const view& output,
                 const executor& on) {
  const checker check(how.name);
  check.output(output, dtype::f64, shape_for(input, along, how));
  check.disjoint("the input", input, output);
  if (along.cut) check.disjoint("the offsets", along.cut->offsets, output);
  context call(on);
  call.allow_enqueueing();
  store_groups(call, input, along, how, output);
  call.finish();
}

}  // namespace
}  // namespace detail

using namespace detail;

std::vector<double> percentile(const const_view& input, const std::vector<double>& percentiles,
                               const reduce_options& options, const executor& on) {
  check_percentiles(checker("percentile"), percentiles);
  context call(on);
  return percentiles_of(call, memory_node(input), percentiles, options);
}

array percentile(const const_view& input, const std::vector<double>& percentiles, const grouping& along,
                 const reduce_options& options, const executor& on) {
  return groups_anew(input, along, {"percentile", percentiles, options}, on);
}

void percentile(const const_view& input, const std::vector<double>& percentiles, const grouping& along,
                const view& output, const reduce_options& options, const executor& on) {
  groups_into(input, along, {"percentile", percentiles, options}, output, on);
}

double median(const const_view& input, const reduce_options& options, const executor& on) {
  return percentile(input, {50}, options, on)[0];
}

array median(const const_view& input, const grouping& along, const reduce_options& options, const executor& on) {
  return groups_anew(input, along, {"median", {50}, options}, on);
}

void median(const const_view& input, const grouping& along, const view& output, const reduce_options& options,
            const executor& on) {
  groups_into(input, along, {"median", {50}, options}, output, on);
}

}  // namespace tilewave
