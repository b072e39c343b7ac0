#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <tilewave/scalar.hpp>

#include "kernels/histogram.hpp"

namespace tilewave::detail {

/// Writes the key at which each of `bins` equal bins over `range` starts to `starts`, in host memory.
binning make_binning(dtype type, i64 bins, const interval& range, u64* starts);

/// The edges of float bins, in f64, as `numpy.linspace` computes them.
class float_edges {
 public:
  float_edges(double low, double high, i64 bins)
      : bins_(bins),
        high_(high),
        scale_(std::isfinite(high - low) ? 1 : 2),
        low_(low / scale_),
        step_((high / scale_ - low_) / static_cast<double>(bins)) {}

  double operator[](i64 index) const {
    return index == bins_ ? high_ : std::min((static_cast<double>(index) * step_ + low_) * scale_, high_);
  }

 private:
  i64 bins_;
  double high_;
  double scale_;  ///< It keeps the range from overflowing.
  double low_;
  double step_;
};

/// The same with no table, if each bin starts one integer after the last.
std::optional<binning> unit_binning(dtype type, i64 bins, const interval& range);

}  // namespace tilewave::detail
