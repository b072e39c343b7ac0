#pragma once

// Culls spots twice: for a block's tile, and then for each 128 pixels of a warp's row.

#include "cuda/common.cuh"
#include "formula/light.hpp"

namespace tilewave::detail {

/// The spots that touch a block's tile, in their order.
struct tile_spots {
  static constexpr u32 most_candidates = 4096;
  static constexpr u32 most_kept = 512;

  u32 masks[most_candidates / warp_threads];
  u32 kept[most_kept];

  /// All threads of the block call this. Where too many spots are near, it returns them unculled.
  template <class V>
  __device__ typename light_field<V>::candidates cull(const light_field<V>& field, i64 x, i64 y, int width,
                                                      int height) {
    const auto near = field.near(x, y);
    if (near.count <= warp_threads || near.count > most_candidates) return near;
    const u32 words = (near.count + warp_threads - 1) / warp_threads;
    for (u32 i = threadIdx.x; i < words * warp_threads; i += blockDim.x) {
      const bool touches =
          i < near.count && field.spots[near[i]].touches(static_cast<V>(x), static_cast<V>(x + width - 1),
                                                         static_cast<V>(y), static_cast<V>(y + height - 1));
      const u32 mask = __ballot_sync(whole_warp, touches);
      if (i % warp_threads == 0) masks[i / warp_threads] = mask;
    }
    __syncthreads();
    // Every warp counts, and the first also writes the list.
    const u32 lane = threadIdx.x % warp_threads;
    u32 total = 0;
    for (u32 first = 0; first < words; first += warp_threads) {
      u32 mask = first + lane < words ? masks[first + lane] : 0;
      u32 end = __popc(mask);
      for (u32 distance = 1; distance < warp_threads; distance *= 2) {
        const u32 before = __shfl_up_sync(whole_warp, end, distance);
        if (lane >= distance) end += before;
      }
      for (u32 at = total + end - __popc(mask); threadIdx.x < warp_threads && mask != 0 && at < most_kept;
           mask &= mask - 1) {
        kept[at++] = near[(first + lane) * warp_threads + __ffs(mask) - 1];
      }
      total += __shfl_sync(whole_warp, end, warp_threads - 1);
    }
    __syncthreads();
    if (total > most_kept) return near;
    return {kept, total};
  }
};

/// The gains of this thread's four pixels at `columns`, which for the whole warp lie in [left, right] of `row`.
template <class V>
__device__ __forceinline__ pack<V, 4> gains_at(const light_field<V>& field, typename light_field<V>::candidates near,
                                               const V (&columns)[4], V left, V right, V row) {
  const u32 lane = threadIdx.x % warp_threads;
  V high[4] = {field.ambient, field.ambient, field.ambient, field.ambient};
  V low[4]{};
  V part[4]{};
  u32 group = 0;
  for (u32 first = 0; first < near.count; first += warp_threads) {
    const u32 mine = near[min(first + lane, near.count - 1)];
    const placed_spot<V> tested = field.spots[mine];
    u32 touching = __ballot_sync(whole_warp, first + lane < near.count && tested.touches(left, right, row, row));
    if (touching == 0) continue;
    const u32 covering = __ballot_sync(whole_warp, tested.covers(left, right, row));
    const V tested_down = tested.down(row);
    for (; touching != 0; touching &= touching - 1) {
      const int owner = __ffs(touching) - 1;
      const u32 index = __shfl_sync(whole_warp, mine, owner);
      if (index / spots_in_a_group != group) {
        group = index / spots_in_a_group;
        for (int k = 0; k < 4; ++k) {
          low[k] += add_with_error(high[k], part[k]);
          part[k] = 0;
        }
      }
      const placed_spot<V>& shared_spot = field.spots[index];
      const placed_spot<V> spot{shared_spot.x, shared_spot.x_rest, shared_spot.x_scale, shared_spot.brightness};
      if (covering >> owner & 1) {
        for (V& sum : part) sum += spot.brightness;
      } else {
        const V down = shuffle_from(tested_down, owner);
        for (int k = 0; k < 4; ++k) {
          part[k] = multiply_add(spot.brightness, spot.coverage(spot.squared_distance(spot.across(columns[k]), down)),
                                 part[k]);
        }
      }
    }
  }
  pack<V, 4> gains;
  for (int k = 0; k < 4; ++k) gains.values[k] = field.total(high[k], low[k], part[k]);
  return gains;
}

}  // namespace tilewave::detail
