#pragma once

// Formulas of `each_voxel_kernel` between labels and the numbers of objects, which count from 1.

#include "formula/run_links.hpp"

namespace tilewave::detail {

struct count_runs {
  run_grid grid;
  const u32* words;

  TW_FORMULA u8 operator()(const voxel&, i64 index) const {
    return static_cast<u8>(count_ones(grid.starts_in(words + index * grid.planes())));
  }
};

template <class T>
struct look_up {
  const u32* objects;
  const T* table;

  TW_FORMULA T operator()(const voxel&, i64 index) const {
    return objects[index] == 0 ? T{0} : table[objects[index] - 1];
  }
};

/// `known` has every label but 0, in order.
struct find_object {
  int width;
  u64 flip;  ///< The sign bit of signed labels.
  const std::byte* labels;
  const std::byte* known;
  u32 count;

  u64 last_label = 0;
  u32 last_object = 0;

  TW_FORMULA u32 operator()(const voxel&, i64 index) {
    const u64 label = load(labels, index);
    if (label == 0) return 0;
    if (label == last_label) return last_object;
    u32 first = 0;
    for (u32 left = count; left > 1; left -= left / 2)
      first += (load(known, first + left / 2) ^ flip) <= (label ^ flip) ? left / 2 : 0;
    last_label = label;
    return last_object = first + 1;
  }

  [[nodiscard]] TW_FORMULA u64 load(const std::byte* from, i64 index) const {
    if (width == 4) return reinterpret_cast<const u32*>(from)[index];
    if (width == 8) return reinterpret_cast<const u64*>(from)[index];
    return width == 2 ? reinterpret_cast<const u16*>(from)[index] : reinterpret_cast<const u8*>(from)[index];
  }
};

}  // namespace tilewave::detail
