#include "kernels/volume_warp.hpp"

#include <optional>

#include "cuda/filter_tile.cuh"
#include "cuda/tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int warps = tile_threads / warp_threads;
constexpr i64 staging_bytes = 48 * kib;

/// A block has a box of the result that is a warp wide, and stages the box of the input that holds what it shows.
struct volume_tiling {
  int planes = 1;
  int rows = warps;
  in_space<int> staged;  ///< The most planes and rows, and the vectors in a row.
  u32 across = 1;        ///< Tiles.
  u32 down = 1;
  u32 deep = 1;

  [[nodiscard]] i64 bytes() const { return i64{16} * staged[0] * staged[1] * staged[2]; }
};

/// The tiles that stage the least for each result. Empty if the map shrinks too much for any.
std::optional<volume_tiling> tiling_for(const volume_warp_kernel& kernel) {
  const i64 in_a_vector = 16 / size_of(kernel.source.type);
  std::optional<volume_tiling> best;
  double least = 32.0 / static_cast<double>(in_a_vector) * 16;
  for (const int planes : {1, 2, 4, 8, 16}) {
    for (const int rows : {warps, 2 * warps, 4 * warps}) {
      const in_space<i64> extent{std::min<i64>(planes, kernel.deep.count), std::min<i64>(rows, kernel.down.count),
                                 std::min<i64>(warp_threads, kernel.across.count)};
      const auto reach = [&](int axis) {
        return static_cast<int>(std::min<i64>(kernel.map.widest_reach(axis, extent), 4096));
      };
      const volume_tiling tiles{
          planes,
          rows,
          {reach(0), reach(1), static_cast<int>(divide_up(reach(2) + in_a_vector - 1, in_a_vector))},
          static_cast<u32>(divide_up(kernel.across.count, warp_threads)),
          static_cast<u32>(divide_up(kernel.down.count, rows)),
          static_cast<u32>(divide_up(kernel.deep.count, planes))};
      const double each = static_cast<double>(tiles.bytes()) / static_cast<double>(extent[0] * extent[1] * extent[2]);
      if (tiles.bytes() > staging_bytes || tiles.staged[2] > tile_threads || each >= least) continue;
      least = each;
      best = tiles;
    }
  }
  return best;
}

/// For the ends of rows, and rows off alignment.
template <class K>
__device__ __noinline__ void stage_one_by_one(const volume_warp_kernel& kernel, const std::byte* row, i64 x, K* into) {
  pack<K, per_vector<K>> samples;
  TW_UNROLL
  for (int i = 0; i < per_vector<K>; ++i) {
    const std::byte* const found = kernel.seek(row, kernel.across, x + i);
    samples.values[i] = found != nullptr ? *reinterpret_cast<const K*>(found) : static_cast<K>(kernel.outside);
  }
  store_pack(into, samples);
}

template <class K>
__device__ __forceinline__ void stage(const volume_warp_kernel& kernel, const volume_tiling& tiles,
                                      const std::byte* volume, const in_space<voxel_range>& box, K* staged) {
  const auto vectors = static_cast<int>((box[2].count + per_vector<K> - 1) / per_vector<K>);
  const int at_once = tile_threads / vectors;
  const int vector = static_cast<int>(threadIdx.x) % vectors;
  const auto rows = static_cast<int>(box[1].count);
  const i64 x = box[2].first + vector * per_vector<K>;
  const i64 offset = x - kernel.across.source_first;
  const bool is_within = offset >= 0 && offset + per_vector<K> <= kernel.across.source_count;
  const int first = static_cast<int>(threadIdx.x) / vectors;
  if (first >= at_once) return;
  TW_ROLLED
  for (int z = first / rows, y = first % rows; z < box[0].count;) {
    const std::byte* const row =
        kernel.seek(kernel.seek(volume, kernel.deep, box[0].first + z), kernel.down, box[1].first + y);
    K* const into = staged + ((z * tiles.staged[1] + y) * tiles.staged[2] + vector) * per_vector<K>;
    if (is_within && row != nullptr && is_aligned(row + offset * i64{sizeof(K)}, 16)) {
      copy_async<16>(into, row + offset * i64{sizeof(K)});
    } else {
      stage_one_by_one(kernel, row, x, into);
    }
    for (y += at_once; y >= rows; y -= rows) ++z;
  }
}

enum class sampling : u8 { nearest, linear, leaning };

template <class T, sampling How>
__global__ void __launch_bounds__(tile_threads, 4)
    warp_tiles(const __grid_constant__ volume_warp_kernel kernel, const __grid_constant__ volume_tiling tiles) {
  using V = warp_real<T>;
  extern __shared__ uint4 staged_vectors[];
  const volume_map& map = kernel.map;
  const u32 layer = blockIdx.x / tiles.across / tiles.down;
  const i64 left = i64{blockIdx.x % tiles.across} * warp_threads;
  const i64 top = i64{blockIdx.x / tiles.across % tiles.down} * tiles.rows;
  const i64 front = i64{layer % tiles.deep} * tiles.planes;
  const filter_plane plane = kernel.plane(layer / tiles.deep * kernel.deep.count + front);
  const in_space<i64> extent{min(i64{tiles.planes}, kernel.deep.count - front),
                             min(i64{tiles.rows}, kernel.down.count - top),
                             min(i64{warp_threads}, kernel.across.count - left)};
  in_space<i64> corner = map.at({plane.nearest, kernel.down.first + top, kernel.across.first + left});
  in_space<voxel_range> box{map.reach(0, corner, extent), map.reach(1, corner, extent), map.reach(2, corner, extent)};
  const i64 spare =
      (reinterpret_cast<std::uintptr_t>(plane.from) / sizeof(T) + box[2].first - kernel.across.source_first) %
      per_vector<T>;
  box[2] = {box[2].first - spare, box[2].count + spare};
  stage(kernel, tiles, plane.from, box, reinterpret_cast<bits_of<T>*>(staged_vectors));
  wait_for_copies();
  __syncthreads();

  const int x = static_cast<int>(threadIdx.x) % warp_threads;
  if (x >= extent[2]) return;
  TW_UNROLL
  for (int axis = 0; axis < 3; ++axis) corner[axis] -= box[axis].first << map.bits;
  map.advance(corner, 2, x);
  const int pitch = tiles.staged[2] * per_vector<T>;
  const int area = tiles.staged[1] * pitch;
  const T* const staged = reinterpret_cast<const T*>(staged_vectors);
  const auto around = [&](int z, int y, int column) {
    const T* const near = staged + (z * area + y * pitch + column);
    return neighbours<V>{real_of<V>(near[0]), real_of<V>(near[1]), real_of<V>(near[pitch]),
                         real_of<V>(near[pitch + 1])};
  };
  TW_ROLLED
  for (int y = static_cast<int>(threadIdx.x) / warp_threads; y < extent[1]; y += warps) {
    in_space<i64> position = corner;
    map.advance(position, 1, y);
    std::byte* to = plane.to + (top + y) * kernel.down.to_stride + (left + x) * i64{sizeof(T)};
#pragma unroll 2
    for (int z = static_cast<int>(extent[0]); z > 0; --z, to += kernel.deep.to_stride, map.advance(position, 0)) {
      if constexpr (How == sampling::nearest) {
        const auto whole = [&](int axis) { return static_cast<int>(position[axis] >> map.bits); };
        *reinterpret_cast<T*>(to) = staged[whole(0) * area + whole(1) * pitch + whole(2)];
      } else {
        *reinterpret_cast<T*>(to) = kernel.trilinear<T, How == sampling::leaning>(position, around);
      }
    }
  }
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
  const std::optional<volume_tiling> tiles =
      kernel.samples == 1 && kernel.is_plain() ? tiling_for(kernel) : std::nullopt;
  if (!tiles) return false;
  const i64 blocks = kernel.stack[0] * kernel.stack[1] * tiles->deep * tiles->down * tiles->across;
  const auto run = [&](auto function) {
    on.run(function, blocks, tile_threads, static_cast<int>(tiles->bytes()), kernel, *tiles);
    return true;
  };
  const auto blend = [&]<class T>(T) {
    return run((kernel.map.lean[1] | kernel.map.lean[2]) != 0 ? warp_tiles<T, sampling::leaning>
                                                              : warp_tiles<T, sampling::linear>);
  };
  const dtype type = kernel.source.type;
  if (blocks >> 31 != 0) return false;
  if (kernel.nearest)
    return with_width(size_of(type), [&]<class K>(K) { return run(warp_tiles<K, sampling::nearest>); });
  if (type == dtype::u8 || type == dtype::boolean) return blend(u8{});
  if (type == dtype::u16) return blend(u16{});
  if (type == dtype::i16) return blend(i16{});
  return type == dtype::f32 && blend(float{});
}

}  // namespace

void volume_warp_kernel::on_cuda(cuda_launch& on) const {
  if (try_in_tiles(on, *this)) return;
  with_type(source.type,
            [&]<class T>(T zero) { strip_grid(*this, warp_threads, 4 * warps).run(on, warp_each<T>, *this, zero); });
}

}  // namespace tilewave::detail
