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

/// Some rows of a matrix, and some cells of each.
struct band {
  const std::byte* first = nullptr;
  i64 rows = 0;
  i64 columns = 0;
};

/// The rows of a band. With a pitch that is a power of two, the cache holds few more.
template <i64 Cell>
inline constexpr i64 band_height = std::max<i64>(turn_height<Cell>, 16);

/// The cells in a row of a block, which is a cache line for the cells that are turned in registers.
template <i64 Cell>
inline constexpr i64 block_width = square_side<Cell> == 1 ? 16 : 4 * square_side<Cell>;

template <i64 Cell>
inline constexpr i64 block_pitch = block_width<Cell> * (Cell != 0 ? Cell : cache_line);

template <i64 Cell>
HWY_INLINE void copy_block(const band& part, i64 from_pitch, std::byte* block, i64 cell) {
  constexpr i64 pitch = block_pitch<Cell>;
  if (Cell != 0 && part.columns == block_width<Cell>) {
    // The compiler's own copy of a known size takes 16 bytes at a time.
    const hn::CappedTag<u8, std::size_t{1} << std::countr_zero(u64{pitch})> d;
    for (i64 i = 0; i < part.rows; ++i) {
      const auto* const row = reinterpret_cast<const u8*>(part.first + i * from_pitch);
#pragma GCC unroll 8
      for (i64 k = 0; k < pitch; k += lanes_of(d))
        hn::Store(hn::LoadU(d, row + k), d, reinterpret_cast<u8*>(block) + i * pitch + k);
    }
  } else {
    for (i64 i = 0; i < part.rows; ++i)
      std::memcpy(block + i * pitch, part.first + i * from_pitch, static_cast<std::size_t>(part.columns * cell));
  }
}

/// Turns `now` a block at a time, and meanwhile asks for `next` a row at a time, as memory likes it. Copying a block
/// first spares the cache a pitch that is a power of two.
template <i64 Cell>
HWY_INLINE void turn_band(const band& now, const band& next, i64 from_pitch, std::byte* to, i64 to_pitch, i64 cell) {
  constexpr i64 height = band_height<Cell>;
  constexpr i64 side = square_side<Cell>;
  constexpr i64 pitch = block_pitch<Cell>;
  alignas(cache_line) std::byte block[height * pitch + cache_line];
  i64 asked = 0;
  for (i64 left = 0; left < now.columns; left += block_width<Cell>) {
    const i64 columns = std::min(block_width<Cell>, now.columns - left);
    copy_block<Cell>({now.first + left * cell, now.rows, columns}, from_pitch, block, cell);
    for (i64 j = 0; j < columns; j += side) {
      for (; asked < next.rows && asked * now.columns < (left + j + side) * height; ++asked)
        prefetch<cache_level::second>(next.first, asked * from_pitch, next.columns * cell);
      // At a ragged edge this turns cells that were never set, which are not copied out.
      for (i64 i = 0; i < height; i += turn_height<Cell>)
        turn_squares<Cell>(block + i * pitch + j * cell, pitch, to + (left + j) * to_pitch + i * cell, to_pitch, cell);
    }
  }
}

/// Works on a tile at a time, whose rows are several cache lines long on both sides.
template <i64 Cell>
HWY_NOINLINE void transpose_matrix(const transposition& matrix, const std::byte* from, std::byte* to) {
  constexpr i64 step = band_height<Cell>;
  const i64 cell = Cell != 0 ? Cell : matrix.cell;
  const i64 height = cell == 1 ? 256 : cell <= 4 ? 128 : cell <= 16 ? 64 : 32;
  const i64 width = round_up(512 / cell, block_width<Cell>);
  const i64 pitch = height * cell + cache_line;
  alignas(cache_line) std::byte tile[512 * (256 + cache_line)];
  const auto band_at = [&](i64 top, i64 left) {
    if (top >= matrix.rows) return band{};
    return band{from + top * matrix.from_pitch + left * cell, std::min(step, matrix.rows - top),
                std::min(width, matrix.columns - left)};
  };
  for (i64 top = 0; top < matrix.rows; top += height) {
    const i64 rows = std::min(height, matrix.rows - top);
    for (i64 left = 0; left < matrix.columns; left += width) {
      const band after = left + width < matrix.columns ? band_at(top, left + width) : band_at(top + height, 0);
      for (i64 i = 0; i < rows; i += step) {
        turn_band<Cell>(band_at(top + i, left), i + step < rows ? band_at(top + i + step, left) : after,
                        matrix.from_pitch, tile + i * cell, pitch, cell);
      }
      for (i64 j = 0; j < std::min(width, matrix.columns - left); ++j)
        copy_out(to + (left + j) * matrix.to_pitch + top * cell, tile + j * pitch, rows * cell,
                 matrix.stack.bypass_cache);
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
