// Selection by radix: each pass counts the next digit of the values that share the digits found so far.

#include "operations/reduce/percentile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include <tilewave/histogram.hpp>

#include "core/scalar.hpp"
#include "kernels/percentiles.hpp"
#include "operations/ordering/lines.hpp"
#include "operations/reduce/histogram.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave {
namespace detail {
namespace {

constexpr i64 most_tables = 32;

/// The search for the value of one rank.
struct search {
  u64 prefix = 0;
  u64 rank = 0;        ///< Among the values that start with `prefix`.
  u64 candidates = 0;  ///< How many those are.

  /// `totals` are the running totals of the digit's counts.
  void narrow(const u64* totals, int digit_bits) {
    const u64* const last = totals + (i64{1} << digit_bits) - 1;
    const u64* const found = std::upper_bound(totals, last, rank);
    const u64 before = found == totals ? 0 : found[-1];
    rank -= before;
    candidates = *found - before;
    prefix = prefix << digit_bits | static_cast<u64>(found - totals);
  }
};

temporary running_totals(context& call, const node_ptr& input, const digit_request& request) {
  temporary tables = call.on_host(count_digits(call, input, request));
  for (std::size_t i = 0; i < request.groups.size(); ++i) {
    u64* const table = reinterpret_cast<u64*>(tables.bytes()) + (i << request.digit_bits);
    std::partial_sum(table, table + (i64{1} << request.digit_bits), table);
  }
  return tables;
}

/// One pass, in which `searches` with the same prefix share a table.
void find_next_digit(context& call, const node_ptr& input, digit_request request, std::span<search> searches) {
  request.groups.clear();
  std::vector<i64> table_numbers;
  for (const search& each : searches) {
    table_numbers.push_back(std::ranges::find(request.groups, each.prefix, &key_group::prefix) -
                            request.groups.begin());
    if (table_numbers.back() == std::ssize(request.groups))
      request.groups.push_back({each.prefix, each.candidates <= static_cast<u64>(input->count() / 64)});
  }
  request.spare_tables = std::ssize(searches) - std::ssize(request.groups);
  const temporary tables = running_totals(call, input, request);
  for (std::size_t i = 0; i < searches.size(); ++i) {
    searches[i].narrow(reinterpret_cast<const u64*>(tables.bytes()) + (table_numbers[i] << request.digit_bits),
                       request.digit_bits);
  }
}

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
  const dtype type = input->type();
  const int digit_bits = input->count() < 65536 ? 8 : digit_bits_for(call, type);
  digit_request request{"percentile", filter, digit_bits, static_cast<int>(8 * size_of(type)) - digit_bits};
  const temporary first_digit = running_totals(call, input, request);
  const auto* const totals = reinterpret_cast<const u64*>(first_digit.bytes());
  const u64 count = totals[(i64{1} << digit_bits) - 1];
  std::vector<Result> results(percentiles.size(), canonical_nan<double>());
  if (count == 0 && !call.is_dry()) return results;

  const u64 last = std::max<u64>(count, 1) - 1;
  const auto position_of = [&](double percent) { return static_cast<double>(last) * (percent / 100); };
  std::vector<search> searches;
  const auto is_end = [](double percent) { return percent == 0 || percent == 100; };
  for (const double percent : percentiles) {
    const auto below = static_cast<u64>(position_of(percent));
    searches.emplace_back(search{0, below}).narrow(totals, digit_bits);
    if (!is_end(percent)) searches.emplace_back(search{0, std::min(below + 1, last)}).narrow(totals, digit_bits);
  }
  while ((request.shift -= digit_bits) >= 0) {
    const auto most = static_cast<std::size_t>(
        std::clamp<i64>(call.host_budget() / 8 / (i64{sizeof(u64)} << digit_bits), 1, most_tables));
    for (std::size_t first = 0; first < searches.size(); first += most)
      find_next_digit(call, input, request,
                      std::span(searches).subspan(first, std::min(most, searches.size() - first)));
  }

  const auto value_of = [&](const search& done) {
    return with_type(type, [&]<class T>(T) { return scalar(from_key<T>(done.prefix)); });
  };
  for (std::size_t i = 0, next = 0; i < results.size(); ++i) {
    const double position = position_of(percentiles[i]);
    const scalar below = value_of(searches[next++]);
    const scalar above = is_end(percentiles[i]) ? below : value_of(searches[next++]);
    results[i] = between(below, above, position - std::floor(position));
  }
  return results;
}

}  // namespace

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
