#pragma once

#include <span>
#include <vector>

#include "cpu/filter_rows.hpp"
#include "kernels/weigh_lines.hpp"

namespace tilewave::detail {

/// Weighted sums along rows of reals, each of a run of pixels, from zero and from the left. Where a vector of results
/// reads only a few vectors of a row, it permutes those, which is several times as quick as gathering.
template <class V>
struct row_sums {
  using index = std::conditional_t<sizeof(V) == 4, i32, i64>;

  /// The rows that share each load of the tables.
  static constexpr i64 rows = 4;
  static constexpr i64 most_pieces = 5;

  /// `all_weights` has `most_taps` for each of `runs`.
  row_sums(std::span<const line_taps> runs, const V* all_weights, i64 most_taps, i64 samples);

  /// Whether fused sums over such runs would use neither gathers nor library calls.
  static bool is_quick(std::span<const line_taps> runs, i64 samples);

  /// Turns `lines`, which start at `first_pixel`, into `sums`. `is_fused` says that each term is rounded only once.
  void add_up(bool is_fused) const;

  i64 first_pixel;
  i64 inputs;
  i64 results;
  i64 pixel_samples;
  i64 taps;
  i64 lanes;
  scratch_rows lines;
  scratch_rows sums;

  i64 pieces = 1;              ///< The most vectors that one tap of a vector of results spans.
  std::vector<i64> starts;     ///< Of the first taps of each vector of results.
  std::vector<index> indices;  ///< Of each result's first tap, from that start.
  std::vector<index> counts;   ///< Of its taps.
  std::vector<V> weights;      ///< A vector for each tap of each vector of results.
};

}  // namespace tilewave::detail
