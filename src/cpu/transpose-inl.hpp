// Transposes matrices of cells.
#if defined(TILEWAVE_CPU_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_TRANSPOSE_INL
#undef TILEWAVE_CPU_TRANSPOSE_INL
#else
#define TILEWAVE_CPU_TRANSPOSE_INL
#endif

#include "cpu/interleave-inl.hpp"
#include "kernels/copy.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// The side of the squares that are turned in registers.
template <i64 Cell>
inline constexpr i64 square_side =
    HWY_TARGET != HWY_SCALAR && Cell != 0 && Cell <= 8 && 16 % std::max<i64>(Cell, 1) == 0 ? 16 / std::max<i64>(Cell, 1)
                                                                                           : 1;

/// A `Cell` of 0 stands for any other size.
template <i64 Cell>
HWY_INLINE void turn_square(const std::byte* from, [[maybe_unused]] i64 from_pitch, std::byte* to,
                            [[maybe_unused]] i64 to_pitch, i64 cell) {
  constexpr i64 side = square_side<Cell>;
  if constexpr (side == 1) {
    std::memcpy(to, from, static_cast<std::size_t>(Cell != 0 ? Cell : cell));
  } else {
#if HWY_TARGET != HWY_SCALAR
    // Riffling the two halves of the list log2(side) times transposes it.
    const hn::Full128<u8> bytes;
    const hn::Full128<bits_of_size<Cell>> d;
    hn::Vec<decltype(d)> rows[side];
#pragma GCC unroll 16
    for (i64 i = 0; i < side; ++i)
      rows[i] = hn::BitCast(d, hn::LoadU(bytes, reinterpret_cast<const u8*>(from + i * from_pitch)));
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

/// Works on a band of rows at a time. Copying it first reads memory in long runs, and spares the cache a pitch that is
/// a power of two. The band is high enough to fill whole cache lines of the result.
template <i64 Cell>
HWY_NOINLINE void transpose_matrix(const transposition& matrix, const std::byte* from, std::byte* to) {
  constexpr i64 side = square_side<Cell>;
  constexpr i64 band_bytes = 16 * kib;
  const i64 cell = matrix.cell;
  const i64 height = std::clamp<i64>(cache_line / cell, 16, 64);
  const i64 width = band_bytes / height / cell / side * side;
  const i64 pitch = width * cell + 16;
  alignas(64) std::byte band[band_bytes + 64 * 16];
  for (i64 top = 0; top < matrix.rows; top += height) {
    const i64 rows = std::min(height, matrix.rows - top);
    for (i64 left = 0; left < matrix.columns; left += width) {
      const i64 columns = std::min(width, matrix.columns - left);
      const bool ends_row = left + width >= matrix.columns;
      const i64 next_rows = ends_row ? std::min(height, matrix.rows - top - rows) : rows;
      const i64 next_bytes = std::min(width, matrix.columns - (ends_row ? 0 : left + width)) * cell;
      for (i64 i = 0; i < rows; ++i) {
        const std::byte* const row = from + (top + i) * matrix.from_pitch;
        for (i64 k = 0; i < next_rows && k < next_bytes; k += cache_line) {
          __builtin_prefetch((ends_row ? row + height * matrix.from_pitch : row + (left + width) * cell) + k, 0, 2);
        }
        std::memcpy(band + i * pitch, row + left * cell, static_cast<std::size_t>(columns * cell));
      }
      std::byte* const corner = to + left * matrix.to_pitch + top * cell;
      const i64 whole_rows = rows / side * side;
      const i64 whole_columns = columns / side * side;
      for (i64 j = 0; j < whole_columns; j += side) {
        for (i64 i = 0; i < whole_rows; i += side) {
          turn_square<Cell>(band + i * pitch + j * cell, pitch, corner + j * matrix.to_pitch + i * cell,
                            matrix.to_pitch, cell);
        }
      }
      for (i64 j = whole_rows == rows ? whole_columns : 0; j < columns; ++j) {
        for (i64 i = j < whole_columns ? whole_rows : 0; i < rows; ++i) {
          std::memcpy(corner + j * matrix.to_pitch + i * cell, band + i * pitch + j * cell,
                      static_cast<std::size_t>(Cell != 0 ? Cell : cell));
        }
      }
    }
  }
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
