// A block stages its tile's part of the input in shared memory. A warp makes a row of the tile at a time: it sums down
// the input's columns into a line, four samples to a thread, and then across that line.

#include "cuda/resize.hpp"

#include "cuda/tile.cuh"
#include "formula/stage.hpp"

namespace tilewave::detail {
namespace {

constexpr int warps = 8;

/// The input of a tile's row starts up to a vector early and ends up to one late, to be aligned.
constexpr int slack_bytes = 32;

struct resize_tiling {
  int width;  ///< Pixels.
  int height;
  u32 across;
  u32 down;
  int line;  ///< Samples in a staged row.
};

/// The taps of one sample or row of the result.
template <class V>
struct alignas(16) taps {
  int first;
  int count;
  V first_weight;
  V last_weight;

  /// Calls `take(weight, position)` for each, in order.
  template <class Take>
  __device__ __forceinline__ void for_each(V inner_weight, int step, Take take) const {
    take(first_weight, first);
    TW_ROLLED
    for (int k = 1; k < count - 1; ++k) take(inner_weight, first + k * step);
    if (count > 1) take(last_weight, first + (count - 1) * step);
  }
};

template <class T, bool Alpha>
__global__ void __launch_bounds__(warps* warp_threads)
    resize_tiles(const __grid_constant__ resize_kernel kernel, const resize_tiling tiling) {
  using V = resize_real<T>;
  using rules = sample_rules<T, V>;
  extern __shared__ uint4 memory[];
  const int lane = threadIdx.x % warp_threads;
  const int warp = threadIdx.x / warp_threads;
  const int samples = Alpha ? 4 : static_cast<int>(kernel.samples);
  auto* const columns = reinterpret_cast<taps<V>*>(memory);
  auto* const rows = columns + tiling.width * samples;
  V* const lines = reinterpret_cast<V*>(rows + tiling.height);
  T* const staged = reinterpret_cast<T*>(lines + warps * tiling.line);

  const rectangle& all = kernel.target;
  const u32 plane = blockIdx.x / tiling.across / tiling.down;
  const i64 left = i64{blockIdx.x % tiling.across} * tiling.width;
  const i64 top = i64{blockIdx.x / tiling.across % tiling.down} * tiling.height;
  const auto width = static_cast<int>(min(i64{tiling.width}, all.width - left));
  const auto height = static_cast<int>(min(i64{tiling.height}, all.height - top));
  const resize_span* const across = kernel.spans + left;
  const resize_span* const down = kernel.spans + all.width + top;
  const int x = across[0].first;
  const int y = down[0].first;
  const int source_height = down[height - 1].first + down[height - 1].count - y;

  const T* const corner = kernel.source_pixel<T>(kernel.source_plane(plane), x, y);
  int lead = static_cast<int>(reinterpret_cast<std::uintptr_t>(corner) % 16 / sizeof(T));
  if (lead > (x - kernel.source.x) * samples || (Alpha && lead % 4 != 0)) lead = 0;
  const int needed = lead + (across[width - 1].first + across[width - 1].count - x) * samples;
  const auto length =
      static_cast<int>(min(round_up(needed, per_vector<T>), lead + (kernel.source.right() - x) * samples));
  for (int row = warp; row < source_height; row += warps) {
    load_tile(reinterpret_cast<std::byte*>(staged + row * tiling.line),
              reinterpret_cast<const std::byte*>(corner - lead) + row * kernel.from_row, length * sizeof(T), lane,
              warp_threads);
  }
  const auto taps_of = [](const resize_span& span, int first) {
    return taps<V>{first, span.count, static_cast<V>(span.first_weight), static_cast<V>(span.last_weight)};
  };
  for (int i = threadIdx.x; i < width * samples; i += warps * warp_threads) {
    const resize_span span = across[i / samples];
    columns[i] = taps_of(span, lead + (span.first - x) * samples + i % samples);
  }
  if (threadIdx.x < height) rows[threadIdx.x] = taps_of(down[threadIdx.x], (down[threadIdx.x].first - y) * tiling.line);
  wait_for_copies();
  __syncthreads();

  const auto inner_down = static_cast<V>(kernel.inner_down);
  const auto inner_across = static_cast<V>(kernel.inner_across);
  V* const line = lines + warp * tiling.line;
  for (int row = warp; row < height; row += warps) {
    const taps<V> vertical = rows[row];
    for (int i = 4 * lane; i < needed; i += 4 * warp_threads) {
      pack<V, 4> sums{};
      vertical.for_each(inner_down, tiling.line, [&](V weight, int start) {
        const pack<T, 4> loaded = load_pack<T, 4>(staged + start + i);
        const V opacity = rules::opacity(to_held<V>(loaded.values[3]));
        for (int k = 0; k < 4; ++k) {
          const V value = to_held<V>(loaded.values[k]);
          sums.values[k] += weight * (!Alpha ? value : k == 3 ? opacity : weighed(opacity, value));
        }
      });
      *reinterpret_cast<pack<V, 4>*>(line + i) = sums;
    }
    __syncwarp();
    T* const output = kernel.target_pixel<T>(plane, all.x + left, all.y + top + row);
#pragma unroll 2
    for (int start = 0; start < width * samples; start += warp_threads) {
      const int i = min(start + lane, width * samples - 1);
      V sum = 0;
      const taps<V> horizontal = columns[i];
      horizontal.for_each(inner_across, samples, [&](V weight, int at) { sum += weight * line[at]; });
      if constexpr (Alpha) {
        const V opacity = shuffle_from(sum, lane | 3);
        if (lane % 4 != 3) sum = unweighed<T>(sum, opacity);
      }
      if (i == start + lane) output[i] = rules::rounded(sum);
    }
    __syncwarp();
  }
}

template <class T, bool Alpha>
bool try_tiles(cuda_launch& on, const resize_kernel& kernel) {
  using V = resize_real<T>;
  constexpr i64 room = 44 * kib;
  const auto reach = [](i64 length, double scale) { return static_cast<i64>(static_cast<double>(length) / scale) + 3; };
  // Lines are as long as a warp's threads fill, and tiles as high as there is room for.
  for (const i64 line : {512, 256, 128}) {
    const i64 pixels = (line - slack_bytes / i64{sizeof(T)}) / kernel.samples - 3;
    const i64 width =
        std::min(static_cast<i64>(static_cast<double>(pixels) * kernel.inner_across), 512 / kernel.samples);
    for (i64 height = 4 * warps; width > 0 && height >= (line == 512 ? 2 : 1) * warps; height /= 2) {
      const i64 rows = reach(height, kernel.inner_down);
      const i64 bytes = (width * kernel.samples + height) * i64{sizeof(taps<V>)} +
                        line * (warps * i64{sizeof(V)} + rows * i64{sizeof(T)});
      const i64 across = divide_up(kernel.target.width, width);
      const i64 down = divide_up(kernel.target.height, height);
      if (bytes > room || across * down * kernel.planes() >= i64{1} << 31) continue;
      on.run(resize_tiles<T, Alpha>, across * down * kernel.planes(), warps * warp_threads, static_cast<int>(bytes),
             kernel,
             {static_cast<int>(width), static_cast<int>(height), static_cast<u32>(across), static_cast<u32>(down),
              static_cast<int>(line)});
      return true;
    }
  }
  return false;
}

template <class T>
bool try_tiles(cuda_launch& on, const resize_kernel& kernel) {
  return kernel.alpha ? kernel.samples == 4 && try_tiles<T, true>(on, kernel) : try_tiles<T, false>(on, kernel);
}

}  // namespace

bool try_resize_in_tiles(cuda_launch& on, const resize_kernel& kernel) {
  if (kernel.has_nodata || kernel.result_has_nodata || kernel.result_type != kernel.type) return false;
  switch (kernel.type) {
    case dtype::u8: return try_tiles<u8>(on, kernel);
    case dtype::u16: return try_tiles<u16>(on, kernel);
    case dtype::i16: return try_tiles<i16>(on, kernel);
    case dtype::f32: return try_tiles<float>(on, kernel);
    default: return false;
  }
}

}  // namespace tilewave::detail
