#include <tilewave/histogram.hpp>

#include <cmath>

#include "core/scalar.hpp"
#include "engine/fold.hpp"
#include "engine/sink.hpp"
#include "kernels/rank_search.hpp"
#include "operations/reduce/binning.hpp"
#include "operations/reduce/histogram.hpp"
#include "operations/reduce/tally.hpp"

namespace tilewave {
namespace detail {
namespace {

constexpr i64 count_bytes = sizeof(u64);

struct counting {
  std::string name;
  i64 size = 0;  ///< How many counts.
  i64 spare_bytes = 0;
  i64 table_bytes = 0;
  double cost = 0;  ///< Nanoseconds a value.
};

/// Folds chunks into counts. `add` gets a chunk's values and the counts.
temporary fold_counts(context& call, const node_ptr& input, const counting& how,
                      const std::function<void(lane&, const counted_values&, u64*)>& add) {
  const i64 size = how.size;
  const int outer_axes = axes_before_rows(input->lengths(), shortest_spaced_row / size_of(input->type()));
  const auto add_chunk = [&](lane& on, const box& region, std::byte* state) {
    const spaced_rows found = input->fetch_rows(on, region, outer_axes);
    const i64 rows = found.gap == 0 ? 1 : product(region.extent, 0, outer_axes);
    add(on, {found.data, rows, region.count() / rows, found.gap}, reinterpret_cast<u64*>(state));
  };
  temporary counts = fold(call, {.name = join_labels(input->label(), how.name),
                                 .domain = input->lengths(),
                                 .state_bytes = size * count_bytes,
                                 .survey =
                                     [&](const shape& extent, demand& need) {
                                       input->survey_fetch_rows(extent, outer_axes, need);
                                       need.memory.add_state(how.spare_bytes);
                                       need.memory.tables += how.table_bytes;
                                       need.effort.arithmetic += how.cost * static_cast<double>(extent.count());
                                     },
                                 .add = add_chunk,
                                 .merge =
                                     [&](std::byte* total, const std::byte* part) {
                                       for (i64 i = 0; i < size; ++i)
                                         reinterpret_cast<u64*>(total)[i] += reinterpret_cast<const u64*>(part)[i];
                                     }});
  counts.elements = const_view(counts.bytes(), dtype::u64, {size});
  return counts;
}

}  // namespace

int digit_bits_for(const context& call, dtype type) {
  return size_of(type) > 1 && call.host_budget() >= 16 * mib ? 16 : 8;
}

temporary count_digits(context& call, const node_ptr& input, const digit_request& request) {
  const counting how{.name = request.name, .size = i64{1} << request.digit_bits, .cost = 0.4};
  return fold_counts(call, input, how, [&](lane& on, const counted_values& values, u64* counts) {
    on.launch(
        digit_histogram_kernel{input->type(), values, request.filter, request.digit_bits, request.shift, 0, counts});
  });
}

temporary count_next_digits(context& call, const node_ptr& input, const digit_request& request, const stored& searches,
                            i64 first, int size) {
  const auto list_at = [&](const std::byte* all) {
    return search_list{reinterpret_cast<const rank_search*>(all) + first, size};
  };
  const i64 tables = searches.where.is_gpu() ? size : list_at(searches.bytes()).tables_before(size);
  // The plan is the same however many tables the values need.
  const counting how{.name = request.name,
                     .size = tables << request.digit_bits,
                     .spare_bytes = (size - tables) * count_bytes << request.digit_bits,
                     .table_bytes = searches.elements.size(),
                     .cost = 0.4};
  return fold_counts(call, input, how, [&](lane& on, const counted_values& values, u64* counts) {
    on.launch(next_digits_kernel{{input->type(), values, request.filter, request.digit_bits, request.shift, 0, counts},
                                 list_at(on.table(searches))});
  });
}

void check_bins(const checker& check, i64 bins, const interval& range) {
  if (bins < 1 || bins > max_bins) check.refuse("the number of bins must be from 1 to {}, not {}.", max_bins, bins);
  if (range && !(range.low() <= range.high() && std::isfinite(range.low().as<double>()) &&
                 std::isfinite(range.high().as<double>()))) {
    check.refuse("the range must be two finite numbers, the lower first, not {},{}.", to_string(range.low()),
                 to_string(range.high()));
  }
}

interval histogram_range(const interval& given) {
  if (!given) return {0, 1};
  if (given.low() != given.high()) return given;
  const auto only = given.low().as<double>();
  if (std::abs(only) < 0x1p52) return {only - 0.5, only + 0.5};
  // Half a unit would be lost in rounding.
  if (given.low().is_integer()) return {given.low().as<i128>() - 1, given.low().as<i128>() + 1};
  return only > 0 ? interval{std::nextafter(only, 0.0), only} : interval{only, std::nextafter(only, 0.0)};
}

interval finite_range(context& call, const node_ptr& input, const std::optional<scalar>& nodata) {
  const tally_request request{.name = "minmax",
                              .length = input->count(),
                              .filter = make_filter(input->type(), skip::not_finite, nodata),
                              .extremes = true};
  const tally_set found = gather_tallies(call, input, request).on_host(call);
  const std::optional<scalar> low = found.extreme(0, statistic::min);
  return low ? interval{*low, found.extreme(0, statistic::max).value_or(*low)} : interval{};
}

bool counts_by_value(const context& call, const node& input) {
  const int digit_bits = digit_bits_for(call, input.type());
  return digit_bits == 8 * size_of(input.type()) && input.count() >= (i64{1} << digit_bits);
}

temporary count_bins(context& call, const node_ptr& input, const value_filter& filter, i64 bins,
                     const interval& range) {
  const dtype type = input->type();
  std::optional<temporary> keys;
  if (counts_by_value(call, *input))
    keys = count_digits(call, input, {"histogram", filter, digit_bits_for(call, type)});

  const auto rebinned = [&](const binning& rule) {
    temporary counts = call.allocate_zeros(bins * count_bytes, keys->where);
    call.launch_at(counts.where, rebin_kernel{type, reinterpret_cast<const u64*>(keys->bytes()), rule,
                                              reinterpret_cast<u64*>(counts.bytes())});
    counts.elements = const_view(counts.bytes(), dtype::u64, {bins});
    return counts;
  };
  if (const std::optional<binning> units = unit_binning(type, bins, range)) {
    if (keys) return rebinned(*units);
    return fold_counts(call, input, {.name = "histogram", .size = bins, .cost = 1},
                       [&](lane& on, const counted_values& values, u64* counts) {
                         on.launch(bin_histogram_kernel{type, values, filter, *units, counts});
                       });
  }

  const temporary starts = call.allocate_zeros(bins * count_bytes, location::host());
  binning rule = make_binning(type, bins, range, reinterpret_cast<u64*>(starts.bytes()));
  if (!keys) {
    return fold_counts(call, input, {.name = "histogram", .size = bins, .table_bytes = bins * count_bytes, .cost = 2},
                       [&](lane& on, const counted_values& values, u64* counts) {
                         binning placed = rule;
                         placed.starts = reinterpret_cast<const u64*>(on.table(starts));
                         on.launch(bin_histogram_kernel{type, values, filter, placed, counts});
                       });
  }
  const temporary placed = call.copy_to(starts, keys->where);
  rule.starts = reinterpret_cast<const u64*>(placed.bytes());
  return rebinned(rule);
}

temporary counts_of(context& call, const node_ptr& input, const histogram_options& options, interval& range) {
  check_bins(checker("histogram"), options.bins, options.range);
  range = histogram_range(options.range ? options.range : finite_range(call, input, options.nodata));
  return count_bins(call, input, make_filter(input->type(), skip::nothing, options.nodata), options.bins, range);
}

}  // namespace detail

using namespace detail;

histogram_result histogram(const const_view& input, const histogram_options& options, const executor& on) {
  context call(on);
  const node_ptr source = memory_node(input);
  histogram_result result;
  const temporary counts = counts_of(call, source, options, result.range);
  result.counts = evaluate(call, *memory_node(counts), home_of(*source));
  return result;
}

void histogram(const const_view& input, const view& counts, const histogram_options& options, const executor& on) {
  const checker check("histogram");
  check.output(counts, dtype::u64, {options.bins});
  check.disjoint("the input", input, counts);
  context call(on);
  call.allow_enqueueing();
  interval range;
  const temporary found = call.copy_near_output(counts_of(call, memory_node(input), options, range), counts);
  store(call, *memory_node(found), counts);
  call.finish();
}

}  // namespace tilewave
