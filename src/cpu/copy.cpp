#include "kernels/copy.hpp"

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/copy.cpp"
#include <hwy/foreach_target.h>

#include "cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <i64 Cell, bool Swap>
HWY_INLINE void move_cell(std::byte* to, const std::byte* from) {
  if constexpr (Swap) {
    bits_of_size<Cell> value = 0;
    std::memcpy(&value, from, Cell);
    if constexpr (Cell == 2) value = __builtin_bswap16(value);
    if constexpr (Cell == 4) value = __builtin_bswap32(value);
    if constexpr (Cell == 8) value = __builtin_bswap64(value);
    std::memcpy(to, &value, Cell);
  } else {
    std::memcpy(to, from, Cell);
  }
}

/// Steps that are known to the compiler, in cells, let it use shuffles.
template <i64 Cell, bool Swap, i64 Step>
HWY_INLINE void move_cells(std::byte* __restrict to, const std::byte* __restrict from, i64 count) {
  for (i64 i = 0; i < count; ++i) move_cell<Cell, Swap>(to + i * Cell, from + i * Step * Cell);
}

template <i64 Cell, bool Swap>
HWY_NOINLINE void copy_cells(copy_kernel lines) {
  const int last = lines.rank - 1;
  const i64 count = lines.extent[last];
  const i64 to_step = lines.to_stride[last];
  const i64 from_step = lines.from_stride[last];
  lines.drop(last);
  for (i64 line = 0; line < lines.positions(); ++line) {
    std::byte* to = nullptr;
    const std::byte* from = nullptr;
    lines.seek(line, to, from);
    const auto is_step = [&](i64 cells) { return to_step == Cell && from_step == cells * Cell; };
    if (Swap && is_step(1)) {
      move_cells<Cell, Swap, 1>(to, from, count);
    } else if (!Swap && is_step(0)) {
      move_cells<Cell, Swap, 0>(to, from, count);
    } else if (!Swap && is_step(-1)) {
      move_cells<Cell, Swap, -1>(to, from, count);
    } else if (!Swap && Cell <= 4 && is_step(2)) {
      move_cells<Cell, Swap, 2>(to, from, count);
    } else if (!Swap && Cell <= 4 && is_step(3)) {
      move_cells<Cell, Swap, 3>(to, from, count);
    } else if (!Swap && Cell <= 4 && is_step(4)) {
      move_cells<Cell, Swap, 4>(to, from, count);
    } else {
      for (i64 i = 0; i < count; ++i) move_cell<Cell, Swap>(to + i * to_step, from + i * from_step);
    }
  }
}

/// Runs the longer of the last two axes innermost if the last is very short, as a pixel's samples are.
inline copy_kernel with_long_lines(copy_kernel copy) {
  const int last = copy.rank - 1;
  if (last > 0 && copy.extent[last] <= 4 && copy.extent[last - 1] > copy.extent[last]) {
    std::swap(copy.extent[last], copy.extent[last - 1]);
    std::swap(copy.to_stride[last], copy.to_stride[last - 1]);
    std::swap(copy.from_stride[last], copy.from_stride[last - 1]);
  }
  return copy;
}

void copy(const copy_kernel& kernel) {
  if (kernel.positions() == 0) return;
  if (const auto matrix = transposition::of(kernel); matrix && matrix->cell <= 64) return transpose(*matrix);
  if (kernel.swap_bytes) {
    if (kernel.width == 2) return copy_cells<2, true>(with_long_lines(kernel));
    return kernel.width == 4 ? copy_cells<4, true>(with_long_lines(kernel))
                             : copy_cells<8, true>(with_long_lines(kernel));
  }
  copy_kernel cells = kernel;
  const i64 cell = cells.drop_cell();
  switch (cells.rank == 0 ? 0 : cell) {
    case 1: return copy_cells<1, false>(with_long_lines(cells));
    case 2: return copy_cells<2, false>(with_long_lines(cells));
    case 3: return copy_cells<3, false>(with_long_lines(cells));
    case 4: return copy_cells<4, false>(with_long_lines(cells));
    case 6: return copy_cells<6, false>(with_long_lines(cells));
    case 8: return copy_cells<8, false>(with_long_lines(cells));
    case 12: return copy_cells<12, false>(with_long_lines(cells));
    case 16: return copy_cells<16, false>(with_long_lines(cells));
    default: break;
  }
  for (i64 i = 0; i < cells.positions(); ++i) {
    std::byte* to = nullptr;
    const std::byte* from = nullptr;
    cells.seek(i, to, from);
    copy_out(to, from, cell, kernel.bypass_cache && cell >= 4 * cache_line);
  }
  hwy::FlushStream();
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void copy_kernel::on_cpu() const { TW_DISPATCH(copy)(*this); }

}  // namespace tilewave::detail
#endif
