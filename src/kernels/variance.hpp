#pragma once

#include "kernels/filter.hpp"

namespace tilewave::detail {

/// Sums of deviations from the sample at a window's centre. That lies within the window's spread, so no offset of the
/// values cancels.
template <class V>
struct deviations_of {
  V centre;  // Shared memory takes no defaults.
  V sum;
  V squares;

  TW_FORMULA void add(V value) {
    const V away = value - centre;
    sum += away;
    squares += away * away;
  }

  /// A column of `count` samples.
  TW_FORMULA void add(const deviations_of& column, double count) {
    const V away = column.centre - centre;
    const V moved = column.sum + count * away;
    sum += moved;
    squares += column.squares + away * (moved + column.sum);
  }
};

using deviations = deviations_of<double>;

enum class spread_figure : u8 { variance, deviation, wiener };

/// What is made of the deviations of a window of `count` samples.
struct spread_rule {
  spread_figure figure = spread_figure::variance;
  double noise = 0;
  double count = 1;
  double share = 1;  ///< One over the count.

  template <spread_figure Figure>
  [[nodiscard]] TW_FORMULA double of(const deviations& all) const {
    const double found = (count * all.squares - all.sum * all.sum) * (share * share);
    const double variance = found < 0 ? 0 : found;
    if constexpr (Figure == spread_figure::variance) return variance;
    if constexpr (Figure == spread_figure::deviation) return square_root(variance);
    return all.centre + all.sum * share * (variance > noise ? noise / variance : 1);
  }
};

/// It sums each column of the window, plane by plane and from the top, and then those from the left.
struct variance_kernel : filter_frame {
  spread_rule rule;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
