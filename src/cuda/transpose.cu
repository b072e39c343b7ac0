// A thread turns small squares of cells in its registers, so that all traffic is in whole 32-bit words even for bytes.
// Shared memory then regroups the words so that a warp writes along a row.

#include "cuda/transpose.hpp"

#include <numeric>

#include "cuda/tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int warps = 8;

template <int Cell>
struct tiling {
  static constexpr int side = 4 / std::gcd(Cell, 4);             ///< Cells along a square.
  static constexpr int words = side * Cell / 4;                  ///< Words in a square's row.
  static constexpr int across = Cell == 2 || Cell == 4 ? 2 : 1;  ///< Squares side by side for each thread.
  static constexpr int down = Cell == 1 ? 4 : Cell == 2 ? 4 : Cell == 4 || Cell == 8 ? 8 : Cell == 3 ? 2 : 4;
  static constexpr int columns = warp_threads * across * side;
  static constexpr int rows = warps * down * side;
  static constexpr int row_words = warps * down * words;  ///< In a row of the result.
  static constexpr int pitch = row_words | 1;             ///< Odd, so that a warp's rows fall in different banks.
};

/// The word at `offset` in a row of `length` bytes that has any alignment. Bytes past the row are zero.
__device__ __forceinline__ u32 load_ragged(const std::byte* row, i64 offset, i64 length) {
  const std::byte* const first = row + offset;
  if (offset >= 4 && offset + 8 <= length) {
    const auto shift = static_cast<u32>(reinterpret_cast<std::uintptr_t>(first) % 4);
    const auto* const aligned = reinterpret_cast<const u32*>(first - shift);
    return __funnelshift_r(aligned[0], aligned[1], 8 * shift);
  }
  u32 word = 0;
#pragma unroll 1
  for (int k = 0; k < 4 && offset + k < length; ++k) word |= static_cast<u32>(first[k]) << (8 * k);
  return word;
}

template <int Cell>
__global__ void __launch_bounds__(warps* warp_threads)
    transpose(const __grid_constant__ transposition matrix, u32 tiles_down, u32 tiles_across, bool aligned) {
  using tile = tiling<Cell>;
  __shared__ u32 turned[tile::columns * tile::pitch];
  const int lane = threadIdx.x % warp_threads;
  const int warp = threadIdx.x / warp_threads;

  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  matrix.stack.seek(blockIdx.x / tiles_down / tiles_across, to, from);
  const i64 top = i64{blockIdx.x % tiles_down} * tile::rows;
  const i64 left = i64{blockIdx.x / tiles_down % tiles_across} * tile::columns;
  const bool is_whole = aligned && top + tile::rows <= matrix.rows && left + tile::columns <= matrix.columns;

  u32 loaded[tile::down][tile::across][tile::side][tile::words];
  const auto load_all = [&](auto load) {
#pragma unroll
    for (int i = 0; i < tile::down * tile::side; ++i) {
      const i64 row = top + warp * tile::down * tile::side + i;
#pragma unroll
      for (int j = 0; j < tile::across * tile::words; ++j) {
        const i64 offset = (left + (j / tile::words * warp_threads + lane) * tile::side) * Cell + j % tile::words * 4;
        loaded[i / tile::side][j / tile::words][i % tile::side][j % tile::words] = load(row, offset);
      }
    }
  };
  if (is_whole) {
    load_all([&](i64 row, i64 offset) {
      return __ldg(reinterpret_cast<const u32*>(from + row * matrix.from_pitch + offset));
    });
  } else if (aligned && matrix.columns * Cell % 4 == 0) {
    load_all([&](i64 row, i64 offset) {
      return __ldg(reinterpret_cast<const u32*>(from + min(row, matrix.rows - 1) * matrix.from_pitch +
                                                min(offset, matrix.columns * Cell - 4)));
    });
  } else {
    load_all([&](i64 row, i64 offset) {
      return load_ragged(from + min(row, matrix.rows - 1) * matrix.from_pitch, offset, matrix.columns * Cell);
    });
  }

  // Column `c` of the tile is kept in slot `slot_of(c)`, which puts the columns of neighbouring lanes side by side.
  const auto slot_of = [](int column) {
    return column % tile::side * (tile::columns / tile::side) + column / tile::side;
  };
#pragma unroll
  for (int i = 0; i < tile::down; ++i) {
#pragma unroll
    for (int j = 0; j < tile::across * tile::side; ++j) {
      const int k = j % tile::side;
      u32* const row = turned + slot_of((j / tile::side * warp_threads + lane) * tile::side + k) * tile::pitch;
#pragma unroll
      for (int w = 0; w < tile::words; ++w) {
        // Byte `b` of the new row comes from the cell in row `b / Cell` and column `k`.
        const auto word_of = [&](int b) { return loaded[i][j / tile::side][b / Cell][(k * Cell + b % Cell) / 4]; };
        const auto place_of = [&](int b) { return (k * Cell + b % Cell) % 4; };
        const auto pair = [&](int b) {
          return __byte_perm(word_of(b), word_of(b + 1), place_of(b) | (place_of(b + 1) + 4) << 4);
        };
        row[(warp * tile::down + i) * tile::words + w] =
            Cell % 4 == 0 ? word_of(4 * w) : __byte_perm(pair(4 * w), pair(4 * w + 2), 0x5410);
      }
    }
  }
  __syncthreads();

  to += left * matrix.to_pitch + top * Cell;
  if (is_whole) {
#pragma unroll 8
    for (int i = threadIdx.x; i < tile::columns * tile::row_words; i += warps * warp_threads) {
      const int column = i / tile::row_words;
      reinterpret_cast<u32*>(to + column * matrix.to_pitch)[i % tile::row_words] =
          turned[slot_of(column) * tile::pitch + i % tile::row_words];
    }
    return;
  }
  const int bytes = static_cast<int>(min(i64{tile::rows}, matrix.rows - top)) * Cell;
  for (int column = warp; column < tile::columns && left + column < matrix.columns; column += warps) {
    // Aligned words of the row, each shifted together from two of the tile's, and single bytes at the ends.
    std::byte* const row = to + column * matrix.to_pitch;
    const u32* const source = turned + slot_of(column) * tile::pitch;
    const int head = min(bytes, static_cast<int>((0 - reinterpret_cast<std::uintptr_t>(row)) % 4));
    const int words = (bytes - head) / 4;
    for (int w = lane; w < words; w += warp_threads) {
      reinterpret_cast<u32*>(row + head)[w] = __funnelshift_r(source[w], head != 0 ? source[w + 1] : 0, 8 * head);
    }
    const int end = lane < head ? lane : lane + 4 * words;
    if (end < bytes) row[end] = reinterpret_cast<const std::byte*>(source)[end];
  }
}

template <int Cell>
bool launch(cuda_launch& on, const transposition& matrix) {
  using tile = tiling<Cell>;
  i64 misalignment = matrix.from_pitch | matrix.to_pitch;
  for (int axis = 0; axis < matrix.stack.rank; ++axis)
    misalignment |= matrix.stack.from_stride[axis] | matrix.stack.to_stride[axis];
  const bool aligned = misalignment % 4 == 0 && is_aligned(matrix.stack.from, 4) && is_aligned(matrix.stack.to, 4);
  const i64 tiles_down = divide_up(matrix.rows, tile::rows);
  const i64 tiles_across = divide_up(matrix.columns, tile::columns);
  on.run(transpose<Cell>, matrix.stack.positions() * tiles_down * tiles_across, warps * warp_threads, 0, matrix,
         static_cast<u32>(tiles_down), static_cast<u32>(tiles_across), aligned);
  return true;
}

}  // namespace

bool try_transpose(cuda_launch& on, const transposition& matrix) {
  if (std::min(matrix.rows, matrix.columns) < 16) return false;
  switch (matrix.cell) {
    case 1: return launch<1>(on, matrix);
    case 2: return launch<2>(on, matrix);
    case 3: return launch<3>(on, matrix);
    case 4: return launch<4>(on, matrix);
    case 6: return launch<6>(on, matrix);
    case 8: return launch<8>(on, matrix);
    case 12: return launch<12>(on, matrix);
    case 16: return launch<16>(on, matrix);
    default: return false;
  }
}

}  // namespace tilewave::detail
