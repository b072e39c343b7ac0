#pragma once

// The gains of a block's tile. Spots are culled for the tile, and again for each warp's patch of it. Patches are
// compact, so most spots that touch one cover it, and cost a single addition.

#include "cuda/common.cuh"
#include "formula/light.hpp"

namespace tilewave::detail {

template <class V>
using spot_list = typename light_field<V>::candidates;

/// The spots that touch a block's tile, in their order.
struct tile_spots {
  static constexpr u32 most_candidates = 4096;
  static constexpr u32 most_kept = 512;

  u32 masks[most_candidates / warp_threads];
  u32 kept[most_kept];

  /// All threads of the block call this. Where too many spots are near, it returns them unculled.
  template <class V>
  __device__ spot_list<V> cull(const light_field<V>& field, spot_list<V> near, const pixel_area<V>& tile) {
    if (near.count <= warp_threads || near.count > most_candidates) return near;
    const u32 words = (near.count + warp_threads - 1) / warp_threads;
#pragma unroll 4
    for (u32 i = threadIdx.x; i < words * warp_threads; i += blockDim.x) {
      const bool touches = field.spots[near[min(i, near.count - 1)]].touches(tile);
      const u32 mask = __ballot_sync(whole_warp, touches && i < near.count);
      if (i % warp_threads == 0) masks[i / warp_threads] = mask;
    }
    __syncthreads();
    // Every warp counts, and the first also writes the list.
    const u32 lane = threadIdx.x % warp_threads;
    u32 total = 0;
    for (u32 first = 0; first < words; first += warp_threads) {
      u32 mask = first + lane < words ? masks[first + lane] : 0;
      const u32 end = sum_up_to_lane<u32>(__popc(mask));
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

/// The gains of this thread's pixels, which for the whole warp lie in `area`. For a single pixel it gives up, and
/// returns false, unless the gain is the same throughout the area.
template <class V, int Columns, int Rows>
__device__ __forceinline__ bool find_gains(const light_field<V>& field, spot_list<V> near, const pixel_area<V>& area,
                                           const V (&columns)[Columns], const V (&rows)[Rows],
                                           V (&gains)[Rows * Columns]) {
  constexpr int count = Rows * Columns;
  const u32 lane = threadIdx.x % warp_threads;
  V high[count];
  V low[count]{};
  V part[count]{};
  for (V& sum : high) sum = field.ambient;
  u32 group_end = 0;  // Zero until a spot is added.
  bool has_groups = false;
  for (u32 first = 0; first < near.count; first += warp_threads) {
    const u32 mine = near[min(first + lane, near.count - 1)];
    const placed_spot<V> tested = field.spots[mine];
    u32 touching = __ballot_sync(whole_warp, first + lane < near.count && tested.touches(area));
    if (touching == 0) continue;
    const u32 covering = __ballot_sync(whole_warp, tested.covers(area));
    if (count == 1 && (touching & ~covering) != 0) return false;
    for (; touching != 0; touching &= touching - 1) {
      const int owner = __ffs(touching) - 1;
      const u32 index = __shfl_sync(whole_warp, mine, owner);
      if (index >= group_end) {
        if (group_end != 0) {
          has_groups = true;
          for (int k = 0; k < count; ++k) {
            low[k] += add_with_error(high[k], part[k]);
            part[k] = 0;
          }
        }
        group_end = (index / spots_in_a_group + 1) * spots_in_a_group;
      }
      if (count == 1 || (covering >> owner & 1) != 0) {
        const V brightness = shuffle_from(tested.brightness, owner);
        for (V& sum : part) sum += brightness;
        continue;
      }
      const placed_spot<V> spot = field.spots[index];
      for (int k = 0; k < count; ++k) {
        const V squared = spot.squared_distance(spot.across(columns[k % Columns]), spot.down(rows[k / Columns]));
        part[k] = multiply_add(spot.brightness, spot.coverage(squared), part[k]);
      }
    }
  }
  // One sum's own rounding error cannot change it.
  if (has_groups) {
    for (int k = 0; k < count; ++k) gains[k] = field.total(high[k], low[k], part[k]);
  } else {
    for (int k = 0; k < count; ++k) gains[k] = field.ambient + part[k];
  }
  return true;
}

/// A tile with a row for each warp of the block. Where a pixel has `bands` samples, each has a gain of its own.
struct light_tile {
  u32 left;  ///< In pixels.
  u32 top;
  int width;  ///< In samples.
  u32 bands;
  u32 first_band;

  [[nodiscard]] __device__ u32 column_of(int sample) const {
    return left + (bands > 1 ? (first_band + sample) / bands : sample);
  }
};

/// Tiles of `width` by `height` pixels from a corner.
struct light_grid {
  i64 left;
  i64 top;
  int width;
  int height;
  i64 across;
  i64 down;
};

/// Where every tile would otherwise test all of many spots, a small kernel first lists those near each square of tiles.
struct light_lists {
  static constexpr u32 tiles_across = 2;
  static constexpr u32 tiles_down = 8;
  static constexpr u32 words = 128;  ///< The count, then the spots if they fit.

  u32* lists = nullptr;
  u32 across = 0;

  /// Returns the lists' memory, or null if they are not worth making.
  template <class V>
  std::shared_ptr<std::byte> make(cuda_launch& on, const light_field<V>& field, const light_grid& tiles);

  /// A tile's list, whose load has started.
  struct requested {
    const u32* list = nullptr;
    u32 word = words;
  };

  /// Reading more than the count brings the first spots' numbers to the cache in the same trip.
  [[nodiscard]] __device__ requested request(u32 column, u32 row) const {
    if (lists == nullptr) return {};
    const u32* const list = lists + (i64{row / tiles_down} * across + column / tiles_across) * words;
    return {list, list[threadIdx.x % warp_threads]};
  }

  template <class V>
  static __device__ spot_list<V> near(const light_field<V>& field, const light_tile& tile, const requested& own) {
    if (const u32 count = shuffle_from(own.word, 0); count < words) return {own.list + 1, count};
    return field.near(tile.left, tile.top);
  }
};

template <class V>
__global__ void list_spots(const light_field<V> field, const light_grid tiles, const light_lists into) {
  __shared__ tile_spots spots;
  const i64 width = tiles.width * into.tiles_across;
  const i64 height = tiles.height * into.tiles_down;
  const i64 left = tiles.left + blockIdx.x % into.across * width;
  const i64 top = tiles.top + blockIdx.x / into.across * height;
  const spot_list<V> near = spots.cull(
      field, {nullptr, field.count},
      {static_cast<V>(left), static_cast<V>(left + width - 1), static_cast<V>(top), static_cast<V>(top + height - 1)});
  if (threadIdx.x >= into.words) return;
  into.lists[i64{blockIdx.x} * into.words + threadIdx.x] =
      threadIdx.x == 0 || threadIdx.x > near.count ? near.count : near[threadIdx.x - 1];
}

template <class V>
std::shared_ptr<std::byte> light_lists::make(cuda_launch& on, const light_field<V>& field, const light_grid& tiles) {
  across = static_cast<u32>(divide_up(tiles.across, tiles_across));
  const i64 count = across * divide_up(tiles.down, tiles_down);
  if (field.cells != nullptr || field.count <= 4 * warp_threads || count < on.limits().multiprocessors) return nullptr;
  std::shared_ptr<std::byte> memory = on.scratch(count * words * i64{sizeof(u32)}, false);
  lists = reinterpret_cast<u32*>(memory.get());
  on.run(list_spots<V>, count, 2 * words, 0, field, tiles, *this);
  return memory;
}

/// All threads of the block call this. It may set `flat` and return true if the whole tile has one gain. Otherwise it
/// writes the tile's gains to shared memory, in rows `pitch` bytes apart that have room for whole patches.
template <class V>
__device__ __forceinline__ bool light_up(const light_field<V>& field, spot_list<V> near, const light_tile& tile,
                                         std::byte* shared, int pitch, V& flat) {
  constexpr int patch_width = 32;
  static_assert(light_tile_height == 8);
  __shared__ tile_spots spots;
  const u32 height = blockDim.x / warp_threads;
  const auto area_of = [&](int first, int width) {
    return pixel_area<V>{static_cast<V>(tile.column_of(first)), static_cast<V>(tile.column_of(first + width - 1)),
                         static_cast<V>(tile.top), static_cast<V>(tile.top + height - 1)};
  };
  const pixel_area<V> whole = area_of(0, tile.width);
  near = spots.cull(field, near, whole);
  // With one patch for each warp, the test would cost as much as it could save.
  const bool is_wide = tile.width > static_cast<int>(blockDim.x);
  if (V gain[1]; is_wide && find_gains<V, 1, 1>(field, near, whole, {whole.left}, {whole.top}, gain)) {
    flat = gain[0];
    return true;
  }

  const u32 lane = threadIdx.x % warp_threads;
  const u32 row = lane / 8 * 2;
  const V rows[] = {static_cast<V>(tile.top + row), static_cast<V>(tile.top + row + 1)};
#pragma unroll 1
  for (int first = threadIdx.x - lane; first < tile.width; first += blockDim.x) {
    const int sample = first + lane % 8 * 4;
    V columns[4];
    for (int k = 0; k < 4; ++k) columns[k] = static_cast<V>(tile.column_of(sample + k));
    V gains[8];
    find_gains(field, near, area_of(first, patch_width), columns, rows, gains);
    for (u32 k = 0; k < 2 && row + k < height; ++k) {
      reinterpret_cast<pack<V, 4>*>(shared + (row + k) * pitch)[sample / 4] = {
          {gains[4 * k], gains[4 * k + 1], gains[4 * k + 2], gains[4 * k + 3]}};
    }
  }
  __syncthreads();
  return false;
}

}  // namespace tilewave::detail
