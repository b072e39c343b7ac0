#pragma once

// The weights by which one axis is resized.

#include <algorithm>
#include <numbers>

#include "formula/resample.hpp"

namespace tilewave::detail {

enum class line_weights : u8 {
  linear,  ///< The area average if it shrinks.
  core,    ///< The same, but the nearest if it grows.
  cubic,
  lanczos
};

/// The positions of the input that one of the result takes.
struct line_taps {
  i32 first;
  i32 count;
};

/// sin t / t, from the square of t.
template <int Term = 0>
TW_FORMULA double sinc_series(double square, double term = 1) {
  if constexpr (Term == 13) {
    return term;
  } else {
    return sinc_series<Term + 1>(square, -term / ((2 * Term + 2) * (2 * Term + 3))) * square + term;
  }
}

/// Keys's cubic with a of -1/2, and three lobes of Lanczos's window.
TW_FORMULA double curve_at(line_weights kind, double x) {
  if (kind == line_weights::cubic)
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) / -2 : 0;
  if (x >= 3 || x == ::floor(x)) return x == 0 ? 1 : 0;
  // With t = pi x / 3, sin 3t is sin t (3 - 4 sin^2 t), so one series gives both factors.
  const double square = x * x * (std::numbers::pi * std::numbers::pi / 9);
  const double sinc = sinc_series(square);
  return sinc * sinc * (1 - 4.0 / 3 * square * sinc * sinc);
}

struct line_rule {
  line_weights kind;
  resize_axis axis;

  [[nodiscard]] TW_FORMULA double scale() const {
    return static_cast<double>(axis.from) / static_cast<double>(axis.to);
  }

  /// How far from its centre a result reads, in the input's pixels.
  [[nodiscard]] TW_FORMULA double support() const {
    if (kind < line_weights::cubic) return std::max(scale() / 2 + 0.5, 1.0);
    return std::max(scale(), 1.0) * (kind == line_weights::cubic ? 2 : 3);
  }

  /// The most that so many neighbouring results read.
  [[nodiscard]] i64 reach(i64 results) const {
    return std::min(axis.from, static_cast<i64>(static_cast<double>(results - 1) * scale() + 2 * support() + 1.01));
  }

  /// What a result may read. Neither end falls as the position rises.
  [[nodiscard]] TW_FORMULA line_taps taps_around(i64 position) const {
    if (takes_nearest()) return {static_cast<i32>((2 * position + 1) * axis.from / (2 * axis.to)), 1};
    if (kind < line_weights::cubic) {
      const resize_span span = axis.at(position);
      return {span.first, span.count};
    }
    const i64 first = std::max<i64>(::llround(centre_of(position) - support()), 0);
    const i64 end = std::min<i64>(::llround(centre_of(position) + support()), axis.from);
    return {static_cast<i32>(first), static_cast<i32>(end - first)};
  }

  /// Those of the taps that lie between the first and the last weight that is not zero.
  TW_FORMULA line_taps weights_at(i64 position, double* weights) const {
    const line_taps around = taps_around(position);
    if (kind < line_weights::cubic) {
      const span_weights<double> span(takes_nearest() ? resize_span{} : axis.at(position), axis.inner_weight());
      for (int k = 0; k < span.count; ++k) weights[k] = span[k];
      return around;
    }
    line_taps taps{around.first, 0};
    double total = 0;
    for (int x = around.first; x < around.first + around.count; ++x) {
      const double weight = curve_at(kind, ::fabs(x + 0.5 - centre_of(position)) / std::max(scale(), 1.0));
      weights[x - taps.first] = weight;
      total += weight;
      if (weight != 0) taps.count = x - taps.first + 1;
      if (taps.count == 0) ++taps.first;
    }
    for (int k = 0; k < taps.count; ++k) weights[k] /= total;
    return taps;
  }

 private:
  [[nodiscard]] TW_FORMULA bool takes_nearest() const { return kind == line_weights::core && axis.to > axis.from; }
  [[nodiscard]] TW_FORMULA double centre_of(i64 position) const {
    return (static_cast<double>(position) + 0.5) * scale();
  }
};

}  // namespace tilewave::detail
