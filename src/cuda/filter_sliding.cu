#include "cuda/filter_tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int most_tiles = 64;  ///< In a strip.

static_assert(sliding_kernel::shortest > tile_rows, "a tile has one cut at most");

/// Each thread first goes up its column, and notes the backward sum at the foot of each tile. Then it comes down.
template <class Coding>
__global__ void __launch_bounds__(tile_threads, sizeof(typename Coding::held) == 4 ? 4 : 2)
    slide(const __grid_constant__ sliding_kernel kernel, const __grid_constant__ Coding coding, const strip_grid grid) {
  using V = Coding::held;
  __shared__ V tile[tile_rows * tile_pitch];
  const strip at = grid.of_block(kernel);
  const column_reader<Coding> column(kernel, coding, at, 0, threadIdx.x);
  const bool is_busy = warp_is_within(at.columns);
  const auto size = static_cast<int>(kernel.down.size);
  const auto weight = static_cast<V>(1 / static_cast<double>(size));
  const auto phase = static_cast<int>((kernel.down.first + at.top) % size);
  const int tiles = (at.rows + tile_rows - 1) / tile_rows;

  // Folds a tile's rows from the last, and starts afresh above the row `cut`.
  const auto go_up = [&](V so_far, int row, int cut, V(&sums)[tile_rows]) {
    column.template read<tile_rows>(row, sums);
    TW_UNROLL
    for (int i = tile_rows - 1; i >= 0; --i) {
      sums[i] = so_far = Coding::fold(so_far, weight, sums[i]);
      if (i == cut - row) so_far = Coding::neutral();
    }
    return so_far;
  };

  V feet[most_tiles];
  V sums[tile_rows];
  int cut = (phase + at.rows - 1) / size * size + size - phase;
  V so_far = Coding::neutral();
  TW_ROLLED
  for (int number = cut / tile_rows; is_busy; --number) {
    if (number < tiles) feet[number] = so_far;
    if (number == 0) break;
    so_far = go_up(so_far, number * tile_rows, cut, sums);
    if (cut >= number * tile_rows) cut -= size;
  }

  cut = -phase;
  TW_ROLLED
  for (int row = cut & -tile_rows; row < at.rows; row += tile_rows) {
    if (is_busy) {
      if (row >= 0) go_up(feet[row / tile_rows], row, cut, sums);
      V ahead[tile_rows];
      column.template read<tile_rows>(row + size - 1, ahead);
      TW_UNROLL
      for (int i = 0; i < tile_rows; ++i) {
        so_far = i == cut - row ? Coding::neutral() : Coding::fold(so_far, weight, ahead[i]);
        sums[i] = Coding::fold(sums[i], 1, so_far);
      }
      if (cut < row + tile_rows) cut += size;
    }
    if (row < 0) continue;
    if (is_busy) put_column(tile, sums);
    store_tile(kernel, coding, at, row, tile);
  }
}

template <class T>
__global__ void __launch_bounds__(tile_threads)
    subtract(const __grid_constant__ difference_kernel kernel, const T missing, const strip_grid grid) {
  const strip at = grid.of_block(kernel);
  if (static_cast<int>(threadIdx.x) >= at.columns) return;
  const std::byte* const from = kernel.source_row(at.plane, at.top) + (at.left + threadIdx.x) * sizeof(T);
  std::byte* const to = at.corner(kernel, 0) + threadIdx.x * sizeof(T);
  constexpr int batch = 8;
  TW_ROLLED
  for (int top = 0; top < at.rows; top += batch) {
    T results[batch];
    TW_UNROLL
    for (int i = 0; i < batch; ++i) {
      const int row = min(top + i, at.rows - 1);
      results[i] = above_background(*reinterpret_cast<const T*>(from + row * kernel.down.from_stride),
                                    *reinterpret_cast<const T*>(to + row * kernel.down.to_stride),
                                    kernel.source.has_nodata, missing);
    }
    TW_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (top + i < at.rows) *reinterpret_cast<T*>(to + (top + i) * kernel.down.to_stride) = results[i];
    }
  }
}

}  // namespace

void sliding_kernel::on_cuda(cuda_launch& on) const {
  // A strip reads about one window's rows more than its own.
  const auto rows = static_cast<int>(std::clamp<i64>(round_up(4 * down.size, tile_rows), 128, most_tiles * tile_rows));
  with_coding<true>(*this, math, [&]<class Coding>(const Coding& coding) {
    strip_grid::filling(on, *this, tile_threads, rows).run(on, slide<Coding>, *this, coding);
  });
}

void difference_kernel::on_cuda(cuda_launch& on) const {
  with_type(source.type, [&]<class T>(T) {
    strip_grid::filling(on, *this, tile_threads, 128).run(on, subtract<T>, *this, source.missing<T>());
  });
}

}  // namespace tilewave::detail
