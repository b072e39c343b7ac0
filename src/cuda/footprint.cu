#include "kernels/footprint.hpp"

#include "cuda/filter_tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int pitch = footprint_piece::pitch;
constexpr int patch_columns = pitch - footprint_piece::widest + 1;
constexpr int warps = tile_threads / warp_threads;

/// What shared memory holds: reals, or keys in their own width.
template <class Coding>
using patch_element =
    std::conditional_t<is_real<typename Coding::held>, typename Coding::held, typename Coding::stored>;

template <class Coding>
constexpr int rows_of_a_thread = sizeof(patch_element<Coding>) == 8 ? 8 : 16;

template <class Coding>
constexpr int patch_rows = rows_of_a_thread<Coding> * tile_threads / patch_columns;

/// For each piece the block loads what its results need, and doubles the runs in place between the levels.
template <class Coding>
__global__ void __launch_bounds__(tile_threads)
    fold_footprint(const __grid_constant__ footprint_kernel kernel, const __grid_constant__ Coding coding,
                   const strip_grid grid) {
  using V = Coding::held;
  using E = patch_element<Coding>;
  constexpr int own_rows = rows_of_a_thread<Coding>;
  extern __shared__ u64 memory[];
  E* const patch = reinterpret_cast<E*>(memory);
  const strip at = grid.of_block(kernel);
  const int lane = static_cast<int>(threadIdx.x) % warp_threads;
  const int warp = static_cast<int>(threadIdx.x) / warp_threads;
  const int left = static_cast<int>(threadIdx.x) % patch_columns;
  const int top = static_cast<int>(threadIdx.x) / patch_columns * own_rows;
  V results[own_rows];
  TW_UNROLL
  for (V& result : results) result = Coding::neutral();

  TW_ROLLED
  for (const footprint_piece* piece = kernel.pieces; piece != kernel.pieces + kernel.piece_count; ++piece) {
    const int rows = at.rows + piece->rows - 1;
    const int groups = (at.columns + piece->columns - 2) / warp_threads + 1;
    TW_ROLLED
    for (int task = warp; task < groups * ((rows - 1) / tile_rows + 1); task += warps) {
      const int x = task % groups * warp_threads + lane;
      const int y = task / groups * tile_rows;
      V values[tile_rows];
      column_reader<Coding>(kernel, coding, at, piece->depth, piece->column + x)
          .template read<tile_rows>(piece->row + y, values);
      TW_UNROLL
      for (int i = 0; i < tile_rows; ++i) patch[(y + i) * pitch + x] = static_cast<E>(values[i]);
    }
    __syncthreads();
    TW_ROLLED
    for (int level = 0; level < piece->levels; ++level) {
      if (level > 0) {
        // No run that is used reaches past the row, so what the last ones make of its start does not matter.
        for (E* row = patch + warp * pitch; row < patch + rows * pitch; row += warps * pitch) {
          V doubled[pitch / warp_threads];
          TW_UNROLL
          for (int k = 0; k < pitch / warp_threads; ++k) {
            const int x = k * warp_threads + lane;
            const auto half = static_cast<V>(0.5);
            if (k < groups)
              doubled[k] = Coding::fold(Coding::fold(Coding::neutral(), half, row[x]), half,
                                        row[(x + (1 << (level - 1))) & (pitch - 1)]);
          }
          __syncwarp();
          TW_UNROLL
          for (int k = 0; k < pitch / warp_threads; ++k) {
            if (k < groups) row[k * warp_threads + lane] = static_cast<E>(doubled[k]);
          }
        }
        __syncthreads();
      }
      const V weight = kernel.weight_of<V>(level);
      const int end = top < at.rows ? piece->starts[level + 1] : 0;
#pragma unroll 2
      for (int term = piece->starts[level]; term < end; ++term) {
        const E* const run = patch + top * pitch + left + __ldg(kernel.places() + term);
        TW_UNROLL
        for (int i = 0; i < own_rows; ++i) results[i] = Coding::fold(results[i], weight, run[i * pitch]);
      }
      __syncthreads();
    }
  }
  store_column(kernel, coding, at, left, top, results);
}

}  // namespace

void footprint_kernel::on_cuda(cuda_launch& on) const {
  with_coding<true>(*this, math, [&]<class Coding>(const Coding& coding) {
    const i64 rows = round_up(patch_rows<Coding> + std::min<i64>(down.size, footprint_piece::tallest) - 1, tile_rows);
    strip_grid(*this, patch_columns, patch_rows<Coding>)
        .run(on, fold_footprint<Coding>, *this, coding, rows * pitch * i64{sizeof(patch_element<Coding>)});
  });
}

}  // namespace tilewave::detail
