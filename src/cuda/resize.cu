#include "cuda/resize.hpp"

#include "cuda/common.cuh"
#include "kernels/resample.hpp"

namespace tilewave::detail {
namespace {

constexpr int resize_threads = 128;
constexpr int most_strip_rows = 32;  ///< A thread keeps its column's span for this many rows.

template <class V>
struct strip_row {
  span_weights<V> weights;
  i64 offset;  ///< Of its first row in the source.
};

/// `to_alpha` is the distance from the sample at `corner` to its pixel's alpha.
template <class T, bool Alpha, class V>
__device__ __forceinline__ V resized_sample(const resize_kernel& kernel, const sample_rules<T, V>& rules,
                                            const T* corner, i64 to_alpha, const span_weights<V>& across,
                                            const span_weights<V>& down) {
  struct sums {
    V colour = 0;
    V opacity = 0;

    __device__ void add(V weight, const sums& part) {
      colour += weight * part.colour;
      if constexpr (Alpha) opacity += weight * part.opacity;
    }
  };
  const auto read = [&](const T* sample) {
    const V colour = rules.colour(rules.widened(*sample));
    if constexpr (!Alpha) return sums{colour};
    const V opacity = rules.opacity(rules.widened(sample[to_alpha]));
    return sums{weighed(opacity, colour), opacity};
  };
  const auto below = [&](const T* sample) {
    return reinterpret_cast<const T*>(reinterpret_cast<const std::byte*>(sample) + kernel.from_row);
  };
  sums all;
  if (across.count == 2 && down.count == 2) {
    // Every enlargement and the commonest shrink, whose loads can all be in flight at once.
    TW_UNROLL
    for (int x = 0; x < 2; ++x, corner += kernel.samples) {
      sums column;
      column.add(down.first, read(corner));
      column.add(down.last, read(below(corner)));
      all.add(x == 0 ? across.first : across.last, column);
    }
  } else {
    TW_ROLLED
    for (int x = 0; x < across.count; ++x, corner += kernel.samples) {
      sums column;
      const T* sample = corner;
#pragma unroll 2
      for (int y = 0; y < down.count; ++y, sample = below(sample)) column.add(down[y], read(sample));
      all.add(across[x], column);
    }
  }
  if constexpr (Alpha) return to_alpha == 0 ? all.opacity : unweighed<T>(all.colour, all.opacity);
  return all.colour;
}

/// A thread has one sample of each row of a strip.
template <class T>
__global__ void __launch_bounds__(resize_threads)
    resize_strips(const __grid_constant__ resize_kernel kernel, i64 first_block, i64 blocks_across, int strip_rows) {
  using V = resize_real<T>;
  __shared__ strip_row<V> rows[most_strip_rows];
  const rectangle& all = kernel.target;
  const i64 strips = divide_up(all.height, strip_rows);
  const i64 block = first_block + blockIdx.x;
  const i64 strip = block / blocks_across;
  const i64 plane = strip / strips;
  const i64 top = (strip - plane * strips) * strip_rows;
  const auto height = static_cast<int>(std::min<i64>(strip_rows, all.height - top));
  if (threadIdx.x < height) {
    const resize_span lines = kernel.spans[all.width + top + threadIdx.x];
    rows[threadIdx.x] = {{lines, kernel.inner_down}, (lines.first - kernel.source.y) * kernel.from_row};
  }
  __syncthreads();

  const i64 in_row = (block - strip * blocks_across) * resize_threads + threadIdx.x;
  const i64 x = in_row / kernel.samples;
  const i64 s = in_row - x * kernel.samples;
  if (x >= all.width) return;
  const resize_span columns = kernel.spans[x];
  const span_weights<V> across(columns, kernel.inner_across);
  const sample_rules<T, V> rules(kernel.has_nodata, kernel.nodata);
  const auto* const input = reinterpret_cast<const std::byte*>(
      kernel.source_pixel<T>(kernel.source_plane(plane), columns.first, kernel.source.y) + s);
  std::byte* output = kernel.to + plane * kernel.to_plane + top * kernel.to_row;
  TW_ROLLED
  for (int y = 0; y < height; ++y, output += kernel.to_row) {
    const strip_row<V> row = rows[y];
    const auto* const corner = reinterpret_cast<const T*>(input + row.offset);
    const V value = kernel.alpha
                        ? resized_sample<T, true>(kernel, rules, corner, kernel.samples - 1 - s, across, row.weights)
                        : resized_sample<T, false>(kernel, rules, corner, 0, across, row.weights);
    kernel.with_result_rules<T>([&]<class R>(const sample_rules<R, V>& result_rules) {
      reinterpret_cast<R*>(output)[in_row] = result_rules.result(value);
    });
  }
}

}  // namespace

void resize_spans_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, target.width + target.height); }

void resize_kernel::on_cuda(cuda_launch& on) const {
  if (try_halving(on, *this) || try_resize_by_lines(on, *this) || try_resize_in_tiles(on, *this)) return;
  constexpr i64 largest_grid = i64{1} << 30;
  const i64 blocks_across = divide_up(target.width * samples, resize_threads);
  // Shorter strips keep the GPU busy with a small result.
  const auto strip_rows = static_cast<int>(std::clamp<i64>(
      planes() * target.height * blocks_across / (16 * i64{on.limits().multiprocessors}), 1, most_strip_rows));
  const i64 blocks = planes() * divide_up(target.height, strip_rows) * blocks_across;
  with_type(type, [&]<class T>(T) {
    for (i64 first = 0; first < blocks; first += largest_grid) {
      on.run(resize_strips<T>, std::min(blocks - first, largest_grid), resize_threads, 0, *this, first, blocks_across,
             strip_rows);
    }
  });
}

}  // namespace tilewave::detail
