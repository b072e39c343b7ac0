// Transposes matrices of cells.
#if defined(TILEWAVE_CPU_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_TRANSPOSE_INL
#undef TILEWAVE_CPU_TRANSPOSE_INL
#else
#define TILEWAVE_CPU_TRANSPOSE_INL
#endif

#include <bit>

#include "cpu/interleave-inl.hpp"
#include "kernels/copy.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// The side of the squares that are turned in registers.
template <i64 Cell>
inline constexpr i64 square_side =
    HWY_TARGET != HWY_SCALAR && Cell != 0 && Cell <= 8 && 16 % std::max<i64>(Cell, 1) == 0 ? 16 / std::max<i64>(Cell, 1)
                                                                                           : 1;

/// Each 128-bit block of a vector turns a square of its own, and the squares lie one below the other.
template <i64 Cell>
inline constexpr i64 turn_height = square_side<Cell> == 1 ? 1 : HWY_MAX_BYTES / std::max<i64>(Cell, 1);

/// Turns `turn_height` rows of `square_side` cells. A `Cell` of 0 stands for any other size. A cell whose size is not a
/// power of two moves with the bytes after it, so both sides need room, and the result must be written in order.
template <i64 Cell>
HWY_INLINE void turn_squares(const std::byte* from, [[maybe_unused]] i64 from_pitch, std::byte* to,
                             [[maybe_unused]] i64 to_pitch, i64 cell) {
  constexpr i64 side = square_side<Cell>;
  if constexpr (side == 1) {
    std::memcpy(to, from, Cell != 0 ? std::bit_ceil(std::size_t{Cell}) : static_cast<std::size_t>(cell));
  } else {
#if HWY_TARGET != HWY_SCALAR
    // Riffling the two halves of the list log2(side) times transposes it.
    const hn::ScalableTag<u8> bytes;
    const hn::ScalableTag<bits_of_size<Cell>> d;
    hn::Vec<decltype(d)> rows[side];
#pragma GCC unroll 16
    for (i64 i = 0; i < side; ++i)
      rows[i] = hn::BitCast(d, load_blocks(bytes, from + i * from_pitch, side * from_pitch));
#pragma GCC unroll 4
    for (i64 round = 1; round < side; round *= 2) {
      hn::Vec<decltype(d)> riffled[side];
#pragma GCC unroll 8
      for (i64 i = 0; i < side / 2; ++i) {
        riffled[2 * i] = hn::InterleaveLower(d, rows[i], rows[i + side / 2]);
        riffled[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[i + side / 2]);
      }
#pragma GCC unroll 16
      for (i64 i = 0; i < side; ++i) rows[i] = riffled[i];
    }
#pragma GCC unroll 16
    for (i64 i = 0; i < side; ++i)
      hn::StoreU(hn::BitCast(bytes, rows[i]), bytes, reinterpret_cast<u8*>(to + i * to_pitch));
#endif
  }
}

/// Works on a tile at a time, whose rows are several cache lines long on both sides. Copying it first spares the cache
/// a pitch that is a power of two. While it is turned, the next one is fetched.
template <i64 Cell>
HWY_NOINLINE void transpose_matrix(const transposition& matrix, const std::byte* from, std::byte* to) {
  constexpr i64 side = square_side<Cell>;
  constexpr i64 longest = 256;
  constexpr i64 result_pitch = 2048 + cache_line;
  const i64 cell = Cell != 0 ? Cell : matrix.cell;
  const i64 length = cell == 1 ? longest : cell <= 4 ? longest / 2 : cell <= 16 ? longest / 4 : longest / 8;
  const i64 pitch = length * cell + cache_line;
  alignas(64) std::byte tile[longest * (longest + cache_line)];
  alignas(64) std::byte result[side * result_pitch];
  for (i64 top = 0; top < matrix.rows; top += length) {
    const i64 rows = std::min(length, matrix.rows - top);
    for (i64 left = 0; left < matrix.columns; left += length) {
      const i64 columns = std::min(length, matrix.columns - left);
      for (i64 i = 0; i < rows; ++i) {
        std::memcpy(tile + i * pitch, from + (top + i) * matrix.from_pitch + left * cell,
                    static_cast<std::size_t>(columns * cell));
      }
      const i64 next_left = left + length < matrix.columns ? left + length : 0;
      const i64 next_top = next_left == 0 ? top + length : top;
      const i64 next_bytes = std::min(length, matrix.columns - next_left) * cell;
      for (i64 j = 0; j < columns; j += side) {
        for (i64 i = next_top + j; i < std::min(next_top + j + side, matrix.rows); ++i) {
          for (i64 k = 0; k < next_bytes; k += cache_line)
            prefetch<cache_level::second>(from + i * matrix.from_pitch, next_left * cell + k);
        }
        // At a ragged edge this turns cells that were never set, which are not copied out.
#pragma GCC unroll 2
        for (i64 i = 0; i < rows; i += turn_height<Cell>)
          turn_squares<Cell>(tile + i * pitch + j * cell, pitch, result + i * cell, result_pitch, cell);
        for (i64 k = 0; k < std::min(side, columns - j); ++k) {
          copy_out(to + (left + j + k) * matrix.to_pitch + top * cell, result + k * result_pitch, rows * cell,
                   matrix.stack.bypass_cache);
        }
      }
    }
  }
  hwy::FlushStream();
}

/// Packed pixels and planes are the two sides of a matrix with two to four rows or columns.
template <class T>
bool try_interleaving(const transposition& matrix, const std::byte* from, std::byte* to) {
  constexpr i64 cell = sizeof(T);
  const auto addresses =
      static_cast<i64>(reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to));
  if ((addresses | matrix.from_pitch | matrix.to_pitch) % cell != 0) return false;
  const auto* const source = reinterpret_cast<const T*>(from);
  auto* const target = reinterpret_cast<T*>(to);
  if (matrix.columns <= 4 && matrix.from_pitch == matrix.columns * cell) {
    deinterleave(source, static_cast<int>(matrix.columns), matrix.rows, target, matrix.to_pitch / cell);
    return true;
  }
  if (matrix.rows <= 4 && matrix.to_pitch == matrix.rows * cell) {
    interleave(source, matrix.from_pitch / cell, static_cast<int>(matrix.rows), matrix.columns, target);
    return true;
  }
  return false;
}

template <i64 Cell>
void transpose_stack(const transposition& matrix) {
  for (i64 i = 0; i < matrix.stack.positions(); ++i) {
    std::byte* to = nullptr;
    const std::byte* from = nullptr;
    matrix.stack.seek(i, to, from);
    if constexpr (Cell == 1 || Cell == 2 || Cell == 4 || Cell == 8) {
      if (try_interleaving<bits_of_size<Cell>>(matrix, from, to)) continue;
    }
    transpose_matrix<Cell>(matrix, from, to);
  }
}

/// For cells of up to 64 bytes.
inline void transpose(const transposition& matrix) {
  switch (matrix.cell) {
    case 1: return transpose_stack<1>(matrix);
    case 2: return transpose_stack<2>(matrix);
    case 3: return transpose_stack<3>(matrix);
    case 4: return transpose_stack<4>(matrix);
    case 6: return transpose_stack<6>(matrix);
    case 8: return transpose_stack<8>(matrix);
    case 12: return transpose_stack<12>(matrix);
    case 16: return transpose_stack<16>(matrix);
    default: return transpose_stack<0>(matrix);
  }
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
