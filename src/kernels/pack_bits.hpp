#pragma once

#include "formula/run_links.hpp"
#include "kernels/kernel.hpp"

namespace tilewave::detail {

/// Tells by its bits whether a sample is neither zero, NaN nor nodata.
struct foreground_test {
  int width = 1;
  u64 magnitude = ~u64{0};
  u64 infinite = ~u64{0};
  u64 nodata = 0;

  template <class K>
  [[nodiscard]] TW_FORMULA bool holds(K bits) const {
    return (static_cast<K>((bits & static_cast<K>(magnitude)) - 1) < static_cast<K>(infinite)) &
           (bits != static_cast<K>(nodata));
  }
};

/// Writes a bit for each sample. Each row starts a new word, and ends with zeros.
struct pack_bits_kernel {
  foreground_test test;
  bool marks_background = false;
  const std::byte* samples = nullptr;
  i64 rows = 0;
  i64 length = 0;
  u32* words = nullptr;

  /// Optional. The first word gains each bit that is set in some foreground, and the second each that is clear.
  u64* seen = nullptr;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Likewise with the links of `grid`, which join equal samples. The box starts at a word.
struct pack_links_kernel {
  foreground_test test;
  run_grid grid;
  surroundings samples;
  voxel extent;
  u32* words = nullptr;

  /// Where the neighbours of a plane from 1 on lie.
  [[nodiscard]] TW_FORMULA voxel direction_of(int plane) const {
    if (plane == 1) return {.x = -1};
    const int row = grid.is_full ? (plane - 2) / 3 : plane - 2;
    return {0, run_grid::dz_of(row), run_grid::dy_of(row), run_grid::dx_of(plane - 2 - row * grid.links_in_a_row())};
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
