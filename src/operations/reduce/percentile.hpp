#pragma once

#include <vector>

#include <tilewave/reduce.hpp>
#include <tilewave/scalar.hpp>

#include "core/check.hpp"
#include "engine/segments.hpp"
#include "engine/sink.hpp"
#include "formula/reduce.hpp"

namespace tilewave::detail {

void check_percentiles(const checker& check, const std::vector<double>& percentiles);

/// The finished `rank_search` below each percentile of what `filter` keeps, and unless that `lies_at_end` the one
/// above. They stay where the counting ran. `input` is read once for each digit of its type.
temporary search_percentiles(context& call, const node_ptr& input, const value_filter& filter,
                             const std::vector<double>& percentiles);

/// Their values, or NaN if it keeps nothing. A NaN that it keeps sorts first or last, by its sign.
std::vector<double> percentiles_of(context& call, const node_ptr& input, const value_filter& filter,
                                   const std::vector<double>& percentiles);

/// As the public `percentile`.
std::vector<double> percentiles_of(context& call, const node_ptr& input, const std::vector<double>& percentiles,
                                   const reduce_options& options);

/// As the first, but one of integers past 2^53 is the nearest integer, which a double may be far from.
std::vector<scalar> percentile_bounds(context& call, const node_ptr& input, const value_filter& filter,
                                      const std::vector<double>& percentiles);

struct segment_percentiles {
  const char* name = "percentile";
  std::vector<double> percents;
  reduce_options options;
  double empty = canonical_nan<double>();    ///< The result for an empty segment.
  double missing = canonical_nan<double>();  ///< And for one whose values are all skipped, if NaN is too.
};

/// Writes f64: each segment's first percentile, then each one's second, and so on.
void store_percentiles(context& call, const node_ptr& flat, const segment_list& list, const segment_percentiles& how,
                       const sink& output);

/// Whether the lines along `axis` are short enough to need no sort; and if so, the f64 of one percentile of each.
bool has_short_lines(const node& input, int axis);
node_ptr percentile_of_short_lines(context& call, const node_ptr& input, int axis, const segment_percentiles& how,
                                   double percent);

/// Those of black and white, if they are given.
void check_percentile_range(const checker& check, const interval& percentiles);

}  // namespace tilewave::detail
