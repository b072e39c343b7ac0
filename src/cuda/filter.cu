#include "cuda/filter_sliding.hpp"
#include "cuda/filter_staged.hpp"
#include "cuda/filter_stream.hpp"
#include "cuda/filter_tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int strip_rows = 8 * tile_rows;

template <class V>
struct shared_row {
  template <int N, int Least>
  __device__ __forceinline__ void read(int first, V* values, int wanted) const {
    TW_UNROLL
    for (int i = 0; i < N; ++i) values[i] = i < Least || i < wanted ? start[first + i] : 0;
  }

  const V* start;
};

template <class Coding, class V>
__device__ __forceinline__ void clear(V (&results)[tile_rows]) {
  TW_UNROLL
  for (V& result : results) result = Coding::neutral();
}

/// Each thread folds a column from global memory into the tile, and then 16 neighbours in a row of the tile.
template <class Coding>
__global__ void __launch_bounds__(tile_threads, sizeof(typename Coding::held) == 4 ? 4 : 2)
    fold_separably(const __grid_constant__ separable_kernel kernel, const __grid_constant__ Coding coding,
                   const strip_grid grid) {
  using V = Coding::held;
  __shared__ V tile[tile_rows * tile_pitch];
  const strip at = grid.of_block(kernel);
  const auto height = static_cast<int>(kernel.down.size);
  const auto width = static_cast<int>(kernel.across.size);
  const auto* const weights = reinterpret_cast<const V*>(kernel.weights.data());
  const column_reader<Coding> column(kernel, coding, at, 0, threadIdx.x);
  const int run_start = static_cast<int>(threadIdx.x) / tile_rows * tile_rows;
  V* const run = tile + threadIdx.x % tile_rows * tile_pitch + run_start;
  TW_ROLLED
  for (int row = 0; row < at.rows; row += tile_rows) {
    V results[tile_rows];
    if (warp_is_within(at.columns + width - 1)) {
      clear<Coding>(results);
      fold_windows<Coding, false>(column, row, weights, height, results);
      put_column(tile, results);
    }
    if (width > 1) {
      __syncthreads();
      clear<Coding>(results);
      if (run_start < at.columns) fold_windows<Coding, false>(shared_row<V>{run}, 0, weights + height, width, results);
      __syncthreads();
      TW_UNROLL
      for (int i = 0; i < tile_rows; ++i) run[i] = results[i];
    }
    store_tile(kernel, coding, at, row, tile);
  }
}

template <class Coding>
__global__ void __launch_bounds__(tile_threads, sizeof(typename Coding::held) == 4 ? 3 : 2)
    correlate(const __grid_constant__ correlation_kernel kernel, const __grid_constant__ Coding coding,
              const strip_grid grid) {
  using V = Coding::held;
  __shared__ V tile[tile_rows * tile_pitch];
  const strip at = grid.of_block(kernel);
  const auto height = static_cast<int>(kernel.down.size);
  TW_ROLLED
  for (int row = 0; row < at.rows; row += tile_rows) {
    if (warp_is_within(at.columns)) {
      V results[tile_rows];
      clear<Coding>(results);
      const auto* weights = reinterpret_cast<const V*>(kernel.weights.data());
      TW_ROLLED
      for (int z = 0; z < kernel.deep.size; ++z) {
        TW_ROLLED
        for (int x = 0; x < kernel.across.size; ++x, weights += height) {
          const column_reader<Coding> column(kernel, coding, at, z, threadIdx.x + x);
          fold_windows<Coding, true>(column, row, weights, height, results);
        }
      }
      put_column(tile, results);
    }
    store_tile(kernel, coding, at, row, tile);
  }
}

}  // namespace

void separable_kernel::on_cuda(cuda_launch& on) const {
  if (try_streaming(on, *this) || try_staging(on, *this)) return;
  // No order changes an extreme, so it may slide as soon as that is quicker.
  const bool may_slide = !is_sum(math) && !is_turned && down.size == across.size && down.size >= 11;
  if (may_slide && try_sliding_square(on, *this, math)) return;
  const auto columns = static_cast<int>((tile_threads - across.size + 1) / tile_rows * tile_rows);
  with_coding<true>(*this, math, [&]<class Coding>(const Coding& coding) {
    strip_grid::filling(on, *this, columns, strip_rows).run(on, fold_separably<Coding>, *this, coding);
  });
}

void correlation_kernel::on_cuda(cuda_launch& on) const {
  if (try_streaming(on, *this) || try_staging(on, *this)) return;
  with_coding<false>(*this, math, [&]<class Coding>(const Coding& coding) {
    strip_grid::filling(on, *this, tile_threads, strip_rows).run(on, correlate<Coding>, *this, coding);
  });
}

void weights_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, count); }

}  // namespace tilewave::detail
