#include "kernels/clahe.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr int wide_threads = 1024;
constexpr int wide_warps = wide_threads / warp_threads;
constexpr int in_flight = 8;

/// A block counts one slice of the levels, in one share of a tile's rows.
template <class T>
__global__ void __launch_bounds__(wide_threads)
    count_tiles(const __grid_constant__ tile_counts_kernel kernel, u32 slices, u32 shares) {
  extern __shared__ u32 counters[];
  const u32 levels = (1U << 8 * sizeof(T)) / slices;
  const u32 first_level = blockIdx.x % slices * levels;
  for (u32 i = threadIdx.x; i < levels; i += wide_threads) counters[i] = 0;
  __syncthreads();

  const i64 histogram = blockIdx.x / slices / shares;
  const i64 tile = histogram / kernel.samples;
  const i64 s = histogram % kernel.samples;
  const i64 x = kernel.target.x + tile % kernel.target.width;
  const i64 y = kernel.target.y + tile / kernel.target.width % kernel.target.height;
  const i64 plane = tile / kernel.target.width / kernel.target.height;
  const rectangle part = kernel.pixels_of(x, y);
  const std::byte* const input = kernel.source_plane(plane);
  for (i64 row = blockIdx.x / slices % shares * wide_warps + threadIdx.x / warp_threads; row < part.height;
       row += shares * wide_warps) {
    const T* const values = kernel.source_pixel<T>(input, part.x, part.y + row) + s;
    for (i64 first = threadIdx.x % warp_threads; first < part.width; first += in_flight * warp_threads) {
      u32 found[in_flight];
      TW_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        const i64 at = first + k * warp_threads;
        found[k] = at < part.width ? values[at * kernel.samples] - first_level : levels;
      }
      TW_UNROLL
      for (const u32 level : found) {
        if (level < levels) atomicAdd(counters + level, 1);
      }
    }
  }
  __syncthreads();
  u32* const counts = kernel.counts_of(plane, x, y, s) + first_level;
  for (u32 i = threadIdx.x; i < levels; i += wide_threads) {
    if (counters[i] != 0) atomicAdd(counts + i, counters[i]);
  }
}

/// A block has one histogram, and each warp a run of its levels.
template <class T>
__global__ void __launch_bounds__(wide_threads) make_tables(const __grid_constant__ tile_tables_kernel kernel) {
  constexpr u32 levels = 1U << 8 * sizeof(T);
  constexpr u32 rounds = sizeof(T) == 1 ? 1 : levels / wide_threads;
  __shared__ u32 of_warps[wide_warps];
  const u32 lane = threadIdx.x % warp_threads;
  const u32 warp = threadIdx.x / warp_threads;
  const u32 first = warp * rounds * warp_threads + lane;
  const u32* const counts = kernel.counts + i64{blockIdx.x} * levels;
  const auto count_of = [&](u32 level, u32 ceiling) {
    return min(counts[level], level == kernel.nodata ? 0 : ceiling);
  };
  // Each lane gets the sum up to the end of the warp that has its number.
  const auto sums_under = [&](u32 ceiling) {
    u32 sum = 0;
#pragma unroll 8
    for (u32 k = 0; k < rounds; ++k) sum += count_of(first + k * warp_threads, ceiling);
    sum = sum_up_to_lane(sum);
    __syncthreads();
    if (lane == warp_threads - 1) of_warps[warp] = sum;
    __syncthreads();
    return sum_up_to_lane(lane < blockDim.x / warp_threads ? of_warps[lane] : 0);
  };
  const u32 total = shuffle_from(sums_under(~0U), warp_threads - 1);
  const u32 ceiling = kernel.ceiling_for(total);
  const u32 ends = sums_under(ceiling);
  const clipped_counts shares(total, shuffle_from(ends, warp_threads - 1), levels);
  u32 before = shuffle_from(ends, static_cast<int>(warp)) - of_warps[warp];
#pragma unroll 4
  for (u32 level = first; level < first + rounds * warp_threads; level += warp_threads) {
    const u32 sum = before + sum_up_to_lane(count_of(level, ceiling));
    before = shuffle_from(sum, warp_threads - 1);
    reinterpret_cast<T*>(kernel.tables)[i64{blockIdx.x} * levels + level] =
        static_cast<T>(total == 0 ? level : shares.result(level, sum, level / shares.spacing + 1));
  }
}

constexpr int row_threads = 256;

/// Random levels miss the first cache, where one read of four values then costs a quarter of four reads.
__global__ void __launch_bounds__(row_threads) put_side_by_side(const __grid_constant__ equalise_kernel kernel) {
  constexpr u32 blocks_in_a_table = 65536 / row_threads / in_flight;
  const u32 table = blockIdx.x / blocks_in_a_table;
  const i64 cell = table / kernel.samples;
  const rectangle& cells = kernel.cells;
  const neighbours<const u16*> near =
      kernel.tables_of<u16>(cell / cells.width / cells.height, cells.x + cell % cells.width,
                            cells.y + cell / cells.width % cells.height, table % kernel.samples);
  TW_UNROLL
  for (int k = 0; k < in_flight; ++k) {
    const u32 level = (blockIdx.x % blocks_in_a_table * in_flight + k) * row_threads + threadIdx.x;
    kernel.fours[i64{table} * 65536 + level] = cast_bits<u64>(neighbours<u16>{
        near.top_left[level], near.top_right[level], near.bottom_left[level], near.bottom_right[level]});
  }
}

/// A thread has one sample of each of a few rows.
template <class T, bool SideBySide>
__global__ void __launch_bounds__(row_threads)
    equalise(const __grid_constant__ equalise_kernel kernel, u32 blocks_across, u32 blocks_down) {
  const rectangle& all = kernel.target;
  const i64 in_row = i64{blockIdx.x % blocks_across} * row_threads + threadIdx.x;
  const i64 top = all.y + i64{blockIdx.x / blocks_across % blocks_down} * in_flight;
  const i64 plane = blockIdx.x / blocks_across / blocks_down;
  const i64 column = kernel.samples == 1 ? in_row : in_row / kernel.samples;
  const i64 s = in_row - column * kernel.samples;
  if (column >= all.width) return;
  const i64 cell_x = kernel.across.cell_of(all.x + column);
  const float right = kernel.across.part_of(all.x + column);
  const std::byte* const input = kernel.source_plane(plane);
  const auto rows = static_cast<int>(min(i64{in_flight}, all.bottom() - top));
  T levels[in_flight];
  TW_UNROLL
  for (int k = 0; k < in_flight; ++k) levels[k] = kernel.source_pixel<T>(input, all.x, top + min(k, rows - 1))[in_row];

  const auto look_up = [&](i64 cell_y, T level) {
    if constexpr (SideBySide) {
      const i64 cell =
          (plane * kernel.cells.height + cell_y - kernel.cells.y) * kernel.cells.width + cell_x - kernel.cells.x;
      return cast_bits<neighbours<T>>(kernel.fours[(cell * kernel.samples + s) * 65536 + level]);
    } else {
      const neighbours<const T*> near = kernel.tables_of<T>(plane, cell_x, cell_y, s);
      return neighbours<T>{near.top_left[level], near.top_right[level], near.bottom_left[level],
                           near.bottom_right[level]};
    }
  };
  const auto write = [&](int k, T level, const neighbours<T>& near) {
    kernel.target_pixel<T>(plane, all.x, top + k)[in_row] =
        kernel.blended(level,
                       {static_cast<float>(near.top_left), static_cast<float>(near.top_right),
                        static_cast<float>(near.bottom_left), static_cast<float>(near.bottom_right)},
                       right, kernel.down.part_of(top + k));
  };
  if (const i64 cell_y = kernel.down.cell_of(top);
      rows == in_flight && cell_y == kernel.down.cell_of(top + in_flight - 1)) {
    neighbours<T> found[in_flight];
    TW_UNROLL
    for (int k = 0; k < in_flight; ++k) found[k] = look_up(cell_y, levels[k]);
    TW_UNROLL
    for (int k = 0; k < in_flight; ++k) write(k, levels[k], found[k]);
    return;
  }
  TW_UNROLL
  for (int k = 0; k < in_flight; ++k) {
    if (k < rows) write(k, levels[k], look_up(kernel.down.cell_of(top + k), levels[k]));
  }
}

}  // namespace

void tile_counts_kernel::on_cuda(cuda_launch& on) const {
  u32 slices = 1;
  while (4 * levels_of(type) / slices > on.limits().shared_memory) slices *= 2;
  const i64 blocks = planes() * target.height * target.width * samples * slices;
  const i64 wanted = on.limits().multiprocessors * (type == dtype::u8 ? 8 : 1);
  const auto shares = static_cast<u32>(
      std::clamp<i64>(wanted / blocks, 1, divide_up(std::min(tile_height, source.height), wide_warps)));
  on.run(type == dtype::u8 ? count_tiles<u8> : count_tiles<u16>, blocks * shares, wide_threads,
         static_cast<int>(4 * levels_of(type) / slices), *this, slices, shares);
}

void tile_tables_kernel::on_cuda(cuda_launch& on) const {
  on.run(type == dtype::u8 ? make_tables<u8> : make_tables<u16>, histograms, type == dtype::u8 ? 256 : wide_threads, 0,
         *this);
}

void equalise_kernel::on_cuda(cuda_launch& on) const {
  if (fours != nullptr)
    on.run(put_side_by_side, planes() * cells.height * cells.width * samples * (65536 / row_threads / in_flight),
           row_threads, 0, *this);
  const auto blocks_across = static_cast<u32>(divide_up(target.width * samples, row_threads));
  const auto blocks_down = static_cast<u32>(divide_up(target.height, in_flight));
  on.run(type == dtype::u8  ? equalise<u8, false>
         : fours != nullptr ? equalise<u16, true>
                            : equalise<u16, false>,
         planes() * blocks_down * blocks_across, row_threads, 0, *this, blocks_across, blocks_down);
}

}  // namespace tilewave::detail
