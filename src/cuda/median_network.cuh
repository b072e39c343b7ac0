#pragma once

#include "cuda/filter_tile.cuh"
#include "formula/median_network.hpp"

namespace tilewave::detail {

/// Narrow keys go two to a register: one from a tile, and one from the tile below it.
template <class K>
inline constexpr int tiles_in_word = sizeof(K) <= 2 ? 2 : 1;

template <class K, bool IsMax, int Into, int First, int Second, int N>
__device__ __forceinline__ void operate(u32 (&slots)[N]) {
  if constexpr (tiles_in_word<K> == 2) {
    slots[Into] = IsMax ? __vmaxu2(slots[First], slots[Second]) : __vminu2(slots[First], slots[Second]);
  } else {
    slots[Into] = IsMax ? max(slots[First], slots[Second]) : min(slots[First], slots[Second]);
  }
}

template <int Slot>
inline constexpr int constant = Slot;

/// For windows of any shape with few samples. False if it has too many, or its box is too large.
bool try_median_by_selection(cuda_launch& on, const median_kernel& kernel);

}  // namespace tilewave::detail
