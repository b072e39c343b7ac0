// Selection by radix: each pass counts the next digit of the values that share the digits found so far.

#include "ops/percentile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <tilewave/histogram.hpp>

#include "core/scalar.hpp"
#include "ops/histogram.hpp"
#include "ops/tally.hpp"

namespace tilewave {
namespace detail {
namespace {

/// The search for the value of one rank.
struct search {
  u64 prefix = 0;
  u64 rank = 0;  ///< Among the values that start with `prefix`.

  /// `totals` are the running totals of the digit's counts.
  void narrow(const u64* totals, int digit_bits) {
    const u64* const last = totals + (i64{1} << digit_bits) - 1;
    const u64* const found = std::upper_bound(totals, last, rank);
    rank -= found == totals ? 0 : found[-1];
    prefix = prefix << digit_bits | static_cast<u64>(found - totals);
  }
};

temporary running_totals(context& call, const node_ptr& input, const value_filter& filter, int digit_bits, int shift,
                         const std::vector<u64>& prefixes) {
  temporary tables = call.on_host(count_digits(call, input, filter, digit_bits, shift, prefixes, "percentile"));
  for (std::size_t i = 0; i < prefixes.size(); ++i) {
    u64* const table = reinterpret_cast<u64*>(tables.bytes()) + (i << digit_bits);
    std::partial_sum(table, table + (i64{1} << digit_bits), table);
  }
  return tables;
}

void find_next_digit(context& call, const node_ptr& input, const value_filter& filter, int digit_bits, int shift,
                     std::vector<search>& searches) {
  std::vector<u64> prefixes;
  prefixes.reserve(searches.size());
  for (const search& each : searches) prefixes.push_back(each.prefix);
  std::sort(prefixes.begin(), prefixes.end());
  prefixes.erase(std::unique(prefixes.begin(), prefixes.end()), prefixes.end());

  const i64 most_tables = std::clamp<i64>(call.host_budget() / 8 / (i64{sizeof(u64)} << digit_bits), 1, 8);
  std::vector<search> narrowed = searches;
  for (auto first = prefixes.begin(); first != prefixes.end();) {
    const std::vector<u64> some(first, first + std::min(most_tables, prefixes.end() - first));
    first += std::ssize(some);
    const temporary tables = running_totals(call, input, filter, digit_bits, shift, some);
    for (std::size_t i = 0; i < searches.size(); ++i) {
      const auto table = std::find(some.begin(), some.end(), searches[i].prefix);
      if (table != some.end())
        narrowed[i].narrow(reinterpret_cast<const u64*>(tables.bytes()) + ((table - some.begin()) << digit_bits),
                           digit_bits);
    }
  }
  searches = narrowed;
}

/// NumPy's formula, but for infinities, where it gives NaN needlessly.
double interpolate(const scalar& below, const scalar& above, double fraction) {
  const auto low = below.as<double>();
  const auto high = above.as<double>();
  if (fraction == 0 || below == above) return low;
  const double gap = below.is_integer() ? to_double(above.as<i128>() - below.as<i128>()) : high - low;
  if (!std::isfinite(gap)) return canonical(low * (1 - fraction) + high * fraction);
  return fraction < 0.5 ? low + gap * fraction : high - gap * (1 - fraction);
}

}  // namespace

void check_percentiles(const checker& check, const std::vector<double>& percentiles) {
  for (const double percent : percentiles) {
    if (!(percent >= 0 && percent <= 100)) check.refuse("a percentile must be from 0 to 100, not {}.", percent);
  }
}

std::vector<double> percentiles_of(context& call, const node_ptr& input, const value_filter& filter,
                                   const std::vector<double>& percentiles) {
  const dtype type = input->type();
  const int digit_bits = input->count() < 65536 ? 8 : digit_bits_for(call, type);
  int shift = static_cast<int>(8 * size_of(type)) - digit_bits;
  const temporary first_digit = running_totals(call, input, filter, digit_bits, shift, {0});
  const auto* const totals = reinterpret_cast<const u64*>(first_digit.bytes());
  const u64 count = totals[(i64{1} << digit_bits) - 1];
  std::vector<double> results(percentiles.size(), canonical_nan<double>());
  if (count == 0 && !call.is_dry()) return results;

  const u64 last = std::max<u64>(count, 1) - 1;
  const auto position_of = [&](double percent) { return static_cast<double>(last) * (percent / 100); };
  std::vector<search> searches;
  for (const double percent : percentiles) {
    const auto below = static_cast<u64>(position_of(percent));
    for (const u64 rank : {below, std::min(below + 1, last)})
      searches.emplace_back(search{0, rank}).narrow(totals, digit_bits);
  }
  while ((shift -= digit_bits) >= 0) find_next_digit(call, input, filter, digit_bits, shift, searches);

  const auto value_of = [&](const search& done) {
    return with_type(type, [&]<class T>(T) { return scalar(from_key<T>(done.prefix)); });
  };
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double position = position_of(percentiles[i]);
    results[i] = interpolate(value_of(searches[2 * i]), value_of(searches[2 * i + 1]), position - std::floor(position));
  }
  return results;
}

}  // namespace detail

std::vector<double> percentile(const const_view& input, const std::vector<double>& percentiles,
                               const reduce_options& options, const executor& on) {
  using namespace detail;
  check_percentiles(checker("percentile"), percentiles);
  const bool may_have_nan = is_float(input.type()) && !options.skip_nan;
  std::vector<double> wanted = percentiles;
  if (may_have_nan) wanted.insert(wanted.end(), {0, 100});
  context call(on);
  std::vector<double> found =
      percentiles_of(call, memory_node(input),
                     make_filter(input.type(), options.skip_nan ? skip::nan : skip::nothing, options.nodata), wanted);
  const bool has_nan = may_have_nan && (std::isnan(found.back()) || std::isnan(found[percentiles.size()]));
  found.resize(percentiles.size());
  if (has_nan) std::fill(found.begin(), found.end(), canonical_nan<double>());
  return found;
}

}  // namespace tilewave
