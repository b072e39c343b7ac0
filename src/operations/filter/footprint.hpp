#pragma once

// Windows that are not boxes.

#include "operations/filter/filter_node.hpp"

namespace tilewave::detail {

/// The samples of a box that belong to a window. Its centre is at `before`.
struct window_samples {
  per_axis<reach> box{};
  std::vector<chord> chords{};
  i64 count = 0;

  /// `inside` has a byte for each sample, in C order.
  static window_samples of(const per_axis<i64>& size, const u8* inside);

  /// Each size is odd.
  static window_samples ellipsoid(const per_axis<i64>& size);

  /// Turned about its centre.
  [[nodiscard]] window_samples mirrored() const;
};

/// `keys` says which extreme to take. Without it the stage takes the mean.
filter_stage footprint_stage(dtype type, const window_samples& window, std::optional<filter_math> keys);

filter_stage footprint_median_stage(dtype type, const window_samples& window, bool skips_missing);

}  // namespace tilewave::detail
