#pragma once

#include "kernels/filter.hpp"

namespace tilewave::detail {

/// The part of a footprint that lies in a small rectangle of one plane, as runs whose lengths are powers of two.
struct footprint_piece {
  static constexpr int widest = 65;
  static constexpr int tallest = 33;
  static constexpr int most_levels = 7;
  static constexpr int pitch = 128;  ///< A run's place is `row * pitch + column`, from the piece's corner.

  i32 depth;
  i32 row;
  i32 column;
  i32 rows;
  i32 columns;
  i32 levels;
  i32 starts[most_levels + 1];  ///< Where the runs of 2^level samples start among the places, and where the last end.
};

/// The mean or the least key of a footprint, after Urbach and Wilkinson. The figure of a run of 2^level samples is
/// that of its two halves, so a chord of any length takes a few of those. A sum goes through the places in order.
struct footprint_kernel : filter_frame {
  filter_math math = filter_math::single_sum;
  const footprint_piece* pieces = nullptr;  ///< The places follow them.
  i64 piece_count = 0;
  double share = 1;  ///< The weight of one sample.

  [[nodiscard]] TW_FORMULA const i32* places() const { return reinterpret_cast<const i32*>(pieces + piece_count); }

  template <class V>
  [[nodiscard]] TW_FORMULA V weight_of(int level) const {
    return static_cast<V>(is_real<V> ? share * (1 << level) : 0);
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
