#include "kernels/volume_warp.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "cuda/filter_tile.cuh"
#include "cuda/tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int warps = tile_threads / warp_threads;
constexpr i64 staging_bytes = 55 * kib;  ///< Four blocks then fit a multiprocessor of Hopper.

/// A block has a box of the result that is a warp wide, and stages the box of the input that holds what it shows.
struct volume_tiling {
  /// Blocks that run together go through this many layers of tiles, which then find what they share in the cache.
  static constexpr u32 layers = 4;

  int planes = 1;
  int rows = warps;
  int staged_planes = 1;
  int staged_rows = 1;
  int pitch = 1;  ///< These two count vectors.
  int area = 1;
  u32 across = 1;  ///< Tiles.
  u32 down = 1;
  u32 deep = 1;

  [[nodiscard]] i64 bytes() const { return i64{16} * staged_planes * area; }
};

/// The turns that a warp's reads of shared memory take, summed over a few of its rows.
int turns_to_read(const volume_map& map, const volume_tiling& tiles, i64 width) {
  int turns = 0;
  for (const i64 row : {0, 5, 11}) {
    std::array<int, warp_threads> words_in_bank{};
    in_space<i64> at = map.at({row, row, 0});
    i64 last = -1;
    for (int lane = 0; lane < warp_threads; ++lane, map.advance(at, 2)) {
      const i64 word = 4 * ((at[0] >> map.bits) * tiles.area + (at[1] >> map.bits) * tiles.pitch) +
                       ((at[2] >> map.bits) * width >> 2);
      if (std::exchange(last, word) != word) ++words_in_bank[word & (warp_threads - 1)];
    }
    turns += std::ranges::max(words_in_bank);
  }
  return turns;
}

volume_tiling padded_for_banks(const volume_warp_kernel& kernel, const volume_tiling& tight) {
  volume_tiling best = tight;
  int fewest = std::numeric_limits<int>::max();
  for (int extra = 0; extra < (kernel.map.steps[0][2] != 0 ? 24 : 3); ++extra) {
    volume_tiling tiles = tight;
    tiles.pitch += extra % 3;
    tiles.area = tiles.pitch * tiles.staged_rows + extra / 3;
    if (tiles.bytes() > staging_bytes) continue;
    const int turns = turns_to_read(kernel.map, tiles, size_of(kernel.source.type));
    if (turns < fewest) std::tie(best, fewest) = std::pair(tiles, turns);
  }
  return best;
}

/// The tiles that stage the least for each result. Empty if the map shrinks too much for any.
std::optional<volume_tiling> tiling_for(const volume_warp_kernel& kernel) {
  const i64 in_a_vector = 16 / size_of(kernel.source.type);
  std::optional<volume_tiling> best;
  double least = 32.0 / static_cast<double>(in_a_vector) * 16;
  for (const int planes : {1, 2, 4, 6, 8, 12, 16, 32}) {
    for (const int rows : {warps, 2 * warps, 4 * warps}) {
      const in_space<i64> extent{std::min<i64>(planes, kernel.deep.count), std::min<i64>(rows, kernel.down.count),
                                 std::min<i64>(warp_threads, kernel.across.count)};
      const auto reach = [&](int axis) {
        return static_cast<int>(std::min<i64>(kernel.map.widest_reach(axis, extent), 4096));
      };
      const auto pitch = static_cast<int>(divide_up(reach(2) + in_a_vector - 1, in_a_vector));
      const volume_tiling tiles{planes,
                                rows,
                                reach(0),
                                reach(1),
                                pitch,
                                pitch * reach(1),
                                static_cast<u32>(divide_up(kernel.across.count, warp_threads)),
                                static_cast<u32>(divide_up(kernel.down.count, rows)),
                                static_cast<u32>(divide_up(kernel.deep.count, planes))};
      const double each = static_cast<double>(tiles.bytes()) / static_cast<double>(extent[0] * extent[1] * extent[2]);
      if (tiles.bytes() > staging_bytes || each >= least) continue;
      least = each;
      best = tiles;
    }
  }
  return best ? padded_for_banks(kernel, *best) : best;
}

/// What one thread works out for its block.
struct volume_tile {
  const std::byte* volume;
  std::byte* to;
  i64 corner[3];  ///< The first result's position in what is staged.
  int extent[3];
  int first[3];  ///< What is staged.
  int count[3];
  bool is_beyond;  ///< It shows only the constant border.
};

__device__ __forceinline__ volume_tile tile_of_block(const volume_warp_kernel& kernel, const volume_tiling& tiles,
                                                     int width) {
  const u32 in_layer = tiles.across * tiles.down;
  const u32 layer = blockIdx.x / in_layer;
  const u32 first_layer = layer - layer % tiles.deep % tiles.layers;
  const u32 layers = min(tiles.layers, tiles.deep - first_layer % tiles.deep);
  const u32 row = (blockIdx.x - first_layer * in_layer) / tiles.across;
  const i64 left = i64{blockIdx.x % tiles.across} * warp_threads;
  const i64 top = i64{row / layers} * tiles.rows;
  const i64 front = i64{first_layer % tiles.deep + row % layers} * tiles.planes;
  const filter_plane plane = kernel.plane(layer / tiles.deep * kernel.deep.count + front);
  const in_space<i64> extent{min(i64{tiles.planes}, kernel.deep.count - front),
                             min(i64{tiles.rows}, kernel.down.count - top),
                             min(i64{warp_threads}, kernel.across.count - left)};
  const in_space<i64> corner = kernel.map.at({plane.nearest, kernel.down.first + top, kernel.across.first + left});
  volume_tile tile{plane.from, plane.to + top * kernel.down.to_stride + left * width};
  TW_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const voxel_range reach = kernel.map.reach(axis, corner, extent);
    const filter_axis& side = axis == 0 ? kernel.deep : axis == 1 ? kernel.down : kernel.across;
    const i64 spare =
        axis < 2
            ? 0
            : ((reinterpret_cast<std::uintptr_t>(plane.from) + (reach.first - side.source_first) * width) & 15) / width;
    tile.corner[axis] = corner[axis] - ((reach.first - spare) << volume_map::bits);
    tile.extent[axis] = static_cast<int>(extent[axis]);
    tile.first[axis] = static_cast<int>(reach.first - spare);
    tile.count[axis] = static_cast<int>(reach.count + spare);
    tile.is_beyond |= kernel.is_beyond(side, reach);
  }
  return tile;
}

/// For the edges of the input, and rows off alignment.
template <class K>
__device__ __noinline__ void stage_one_by_one(const volume_warp_kernel& kernel, const std::byte* column, int x,
                                              voxel_range planes, K* into, int area) {
  const i64 offset = x - kernel.across.source_first;
  const bool is_within = offset >= 0 && offset + per_vector<K> <= kernel.across.source_count;
  if (kernel.is_beyond(kernel.across, {x, per_vector<K>})) column = nullptr;
  TW_ROLLED
  for (i64 z = planes.first; z < planes.first + planes.count; ++z, into += area) {
    const std::byte* const row = kernel.seek(column, kernel.deep, z);
    pack<K, per_vector<K>> samples;
    TW_UNROLL
    for (K& sample : samples.values) sample = static_cast<K>(kernel.outside);
    if (row != nullptr && is_within) {
      TW_UNROLL
      for (int i = 0; i < per_vector<K>; ++i) samples.values[i] = __ldg(reinterpret_cast<const K*>(row) + offset + i);
    } else if (row != nullptr) {
      TW_UNROLL
      for (int i = 0; i < per_vector<K>; ++i) {
        const std::byte* const found = kernel.seek(row, kernel.across, x + i);
        if (found != nullptr) samples.values[i] = *reinterpret_cast<const K*>(found);
      }
    }
    store_pack(into, samples);
  }
}

/// A thread brings the same vector of each plane.
template <class K>
__device__ __forceinline__ void stage(const volume_warp_kernel& kernel, const volume_tiling& tiles,
                                      const volume_tile& tile, K* staged) {
  const filter_axis& deep = kernel.deep;
  const int vectors = (tile.count[2] + per_vector<K> - 1) / per_vector<K>;
  const int area = tiles.area * per_vector<K>;
  const int planes = tile.count[0];
  const auto begin = static_cast<int>(clamped<i64>(deep.source_first - tile.first[0], 0, planes));
  const auto end = static_cast<int>(clamped<i64>(deep.source_first + deep.source_count - tile.first[0], 0, planes));
  TW_ROLLED
  for (int i = static_cast<int>(threadIdx.x); i < tile.count[1] * vectors; i += tile_threads) {
    const int y = i / vectors;
    const int x = tile.first[2] + i % vectors * per_vector<K>;
    const i64 offset = x - kernel.across.source_first;
    const std::byte* const column = kernel.seek(tile.volume, kernel.down, tile.first[1] + y);
    K* const into = staged + (y * tiles.pitch + i % vectors) * per_vector<K>;
    const auto one_by_one = [&](int from, int to) {
      if (from < to) stage_one_by_one(kernel, column, x, {tile.first[0] + from, to - from}, into + from * area, area);
    };
    if (column == nullptr || offset < 0 || offset + per_vector<K> > kernel.across.source_count ||
        !is_aligned(column + offset * i64{sizeof(K)}, 16) || deep.from_stride % 16 != 0) {
      one_by_one(0, planes);
      continue;
    }
    const std::byte* from =
        column + offset * i64{sizeof(K)} + (tile.first[0] + begin - deep.source_first) * deep.from_stride;
#pragma unroll 2
    for (int z = begin; z < end; ++z, from += deep.from_stride) copy_async<16>(into + z * area, from);
    one_by_one(0, begin);
    one_by_one(end, planes);
  }
}

enum class sampling : u8 { nearest, linear, leaning };

template <class T, sampling How>
__global__ void __launch_bounds__(tile_threads, 4)
    warp_tiles(const __grid_constant__ volume_warp_kernel kernel, const __grid_constant__ volume_tiling tiles) {
  using V = warp_real<T>;
  extern __shared__ uint4 staged_vectors[];
  __shared__ volume_tile tile;
  if (threadIdx.x == 0) tile = tile_of_block(kernel, tiles, sizeof(T));
  __syncthreads();
  if (!tile.is_beyond) stage(kernel, tiles, tile, reinterpret_cast<bits_of<T>*>(staged_vectors));
  wait_for_copies();
  __syncthreads();

  const int x = static_cast<int>(threadIdx.x) % warp_threads;
  if (x >= tile.extent[2]) return;
  const volume_map& map = kernel.map;
  const int pitch = tiles.pitch * per_vector<T>;
  const int area = tiles.area * per_vector<T>;
  const T* const staged = reinterpret_cast<const T*>(staged_vectors);
  const auto write_each = [&](auto result_at) {
    TW_ROLLED
    for (int y = static_cast<int>(threadIdx.x) / warp_threads; y < tile.extent[1]; y += warps) {
      in_space<i64> position{tile.corner[0], tile.corner[1], tile.corner[2]};
      map.advance(position, 1, y);
      map.advance(position, 2, x);
      std::byte* to = tile.to + y * kernel.down.to_stride + x * i64{sizeof(T)};
#pragma unroll 2
      for (int z = tile.extent[0]; z > 0; --z, to += kernel.deep.to_stride, map.advance(position, 0))
        *reinterpret_cast<T*>(to) = result_at(position);
    }
  };
  if (tile.is_beyond) {
    const T border = kernel.of_border<T>();
    return write_each([&](const in_space<i64>&) { return border; });
  }
  write_each([&](const in_space<i64>& position) {
    if constexpr (How == sampling::nearest) {
      const auto whole = [&](int axis) { return static_cast<int>(position[axis] >> map.bits); };
      return staged[whole(0) * area + whole(1) * pitch + whole(2)];
    } else {
      return kernel.trilinear<T, How == sampling::leaning>(position, [&](int z, int y, int column) {
        const T* const near = staged + (z * area + y * pitch + column);
        return neighbours<V>{real_of<V>(near[0]), real_of<V>(near[1]), real_of<V>(near[pitch]),
                             real_of<V>(near[pitch + 1])};
      });
    }
  });
}

template <class T>
__global__ void __launch_bounds__(tile_threads)
    warp_each(const __grid_constant__ volume_warp_kernel kernel, const T, const strip_grid grid) {
  const strip at = grid.of_block(kernel);
  const i64 s = (grid.first_block + blockIdx.x) % kernel.samples;
  const int x = static_cast<int>(threadIdx.x) % warp_threads;
  TW_ROLLED
  for (int y = static_cast<int>(threadIdx.x) / warp_threads; y < at.rows && x < at.columns; y += warps) {
    const in_space<i64> position =
        kernel.map.at({at.plane.nearest, kernel.down.first + at.top + y, kernel.across.first + at.left + x});
    *reinterpret_cast<T*>(at.corner(kernel, y) + x * kernel.across.to_stride) =
        kernel.warped<T>(at.plane.from - s * i64{sizeof(T)}, position, s);
  }
}

bool try_in_tiles(cuda_launch& on, const volume_warp_kernel& kernel) {
  if (kernel.samples != 1 || !kernel.is_plain()) return false;
  const std::optional<volume_tiling> tiles = tiling_for(kernel);
  const i64 blocks = tiles ? kernel.stack[0] * kernel.stack[1] * tiles->deep * tiles->down * tiles->across : 0;
  if (!tiles || blocks >> 31 != 0) return false;
  const auto run = [&](auto function) {
    on.run(function, blocks, tile_threads, static_cast<int>(tiles->bytes()), kernel, *tiles);
  };
  if (kernel.nearest) {
    with_width(size_of(kernel.source.type), [&]<class K>(K) { run(warp_tiles<K, sampling::nearest>); });
  } else {
    with_type(kernel.source.type, [&]<class T>(T) {
      run(kernel.map.leans() ? warp_tiles<T, sampling::leaning> : warp_tiles<T, sampling::linear>);
    });
  }
  return true;
}

}  // namespace

void volume_warp_kernel::on_cuda(cuda_launch& on) const {
  if (try_in_tiles(on, *this)) return;
  with_type(source.type,
            [&]<class T>(T zero) { strip_grid(*this, warp_threads, 4 * warps).run(on, warp_each<T>, *this, zero); });
}

}  // namespace tilewave::detail
