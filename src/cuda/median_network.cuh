#pragma once

#include "cuda/filter_tile.cuh"
#include "formula/median_network.hpp"

namespace tilewave::detail {

/// Narrow keys go two to a register: one from a tile, and one from the tile below it.
template <class K>
inline constexpr int tiles_in_word = sizeof(K) <= 2 ? 2 : 1;

template <class K, bool IsMax>
__device__ __forceinline__ u32 extreme_of(u32 a, u32 b) {
  if constexpr (tiles_in_word<K> == 2) {
    return IsMax ? __vmaxu2(a, b) : __vminu2(a, b);
  } else {
    return IsMax ? max(a, b) : min(a, b);
  }
}

template <int Slot>
inline constexpr int constant = Slot;

/// Each look into a network makes nvcc copy all of it, which adds up to gigabytes. So it looks once for this many.
inline constexpr int operations_at_once = 32;

template <class Network>
struct few_operations {
  Network::operation at[operations_at_once]{};

  __host__ __device__ constexpr few_operations(const Network& all, int first) {
    for (int i = 0; i < operations_at_once && first + i < all.count; ++i) at[i] = all.operations[first + i];
  }
};

/// Runs a network's operations from `First` on.
template <class K, const auto& Network, int First = 0, int N>
__device__ __forceinline__ void operate(u32 (&slots)[N]) {
  constexpr int count = std::min(constant<Network.count> - First, operations_at_once);
  [&]<int... I>(std::integer_sequence<int, I...>) {
    constexpr few_operations few(Network, First);
    constexpr int into = Network.inputs + First;
    ((slots[into + I] =
          extreme_of<K, few.at[I].is_max>(slots[constant<few.at[I].first>], slots[constant<few.at[I].second>])),
     ...);
  }(std::make_integer_sequence<int, count>{});
  if constexpr (count == operations_at_once) operate<K, Network, First + count>(slots);
}

/// For windows of any shape with few samples. False if it has too many, or its box is too large.
bool try_median_by_selection(cuda_launch& on, const median_kernel& kernel);

}  // namespace tilewave::detail
