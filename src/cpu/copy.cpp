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

/// Steps along the last axis, since a `seek` costs as much as copying a short line.
template <class Visit>
HWY_INLINE void for_each_position(copy_kernel copy, const Visit& visit) {
  const int last = std::max(copy.rank - 1, 0);
  const i64 count = copy.rank > 0 ? copy.extent[last] : 1;
  const i64 to_step = copy.to_stride[last];
  const i64 from_step = copy.from_stride[last];
  copy.rank = last;
  for (i64 number = 0; number < copy.positions(); ++number) {
    std::byte* to = nullptr;
    const std::byte* from = nullptr;
    copy.seek(number, to, from);
    for (i64 i = 0; i < count; ++i) visit(to + i * to_step, from + i * from_step);
  }
}

/// Steps that are known to the compiler, in cells, let it use shuffles.
template <i64 Cell, bool Swap, i64 Step>
HWY_INLINE void move_cells(std::byte* __restrict to, const std::byte* __restrict from, i64 count) {
  i64 i = 0;
  // A short line of bytes fills no wide vector.
  for (; Cell == 1 && Step == -1 && count < 64 && i + 8 <= count; i += 8) move_cell<8, true>(to + i, from - i - 7);
  for (; i < count; ++i) move_cell<Cell, Swap>(to + i * Cell, from + i * Step * Cell);
}

template <i64 Cell, bool Swap>
HWY_NOINLINE void copy_cells(copy_kernel lines) {
  const int last = lines.rank - 1;
  const i64 count = lines.extent[last];
  const i64 to_step = lines.to_stride[last];
  const i64 from_step = lines.from_stride[last];
  lines.drop(last);
  for_each_position(lines, [=](std::byte* to, const std::byte* from) __attribute__((always_inline)) {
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
  });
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

#if HWY_TARGET != HWY_SCALAR
/// Packs lines of small pixels, which may be reversed, spaced out or have their samples in another order, with one
/// shuffle for as many as 16 bytes hold. Returns what is left to copy: the last pixels of each line.
inline copy_kernel shuffle_pixels(copy_kernel copy) {
  if (copy.rank < 2) return copy;
  const int line = copy.rank - 2;
  const i64 samples = copy.extent[line + 1];
  const i64 sample_step = copy.from_stride[line + 1];
  const i64 step = copy.from_stride[line];
  const i64 pixel = samples * copy.width;
  const i64 span = (samples - 1) * std::abs(sample_step) + copy.width;
  if (copy.to_stride[line + 1] != copy.width || copy.to_stride[line] != pixel || step == 0 || std::abs(step) > 16 ||
      std::max(pixel, span) > 16) {
    return copy;
  }
  const i64 group = std::min(16 / pixel, (16 - span) / std::abs(step) + 1);
  // A load or a store runs on into the pixels that come later, and so stays within the line.
  const i64 groups = (copy.extent[line] - divide_up(16, std::min(pixel, std::abs(step)))) / group;
  if (groups <= 0) return copy;
  const i64 start = std::min<i64>((samples - 1) * sample_step, 0) + (step < 0 ? span - 16 : 0);
  u8 order[16]{};
  for (i64 i = 0; i < group * pixel; ++i)
    order[i] = static_cast<u8>(i / pixel * step + i % pixel / copy.width * sample_step + i % copy.width - start);

  const hn::Full128<u8> d;
  const auto places = hn::LoadU(d, order);
  copy_kernel lines = copy;
  lines.rank = line;
  for_each_position(lines, [=](std::byte* to, const std::byte* from) __attribute__((always_inline)) {
    for (i64 i = 0; i < groups; ++i) {
      const auto bytes = hn::LoadU(d, reinterpret_cast<const u8*>(from + i * group * step + start));
      hn::StoreU(hn::TableLookupBytes(bytes, places), d, reinterpret_cast<u8*>(to + i * group * pixel));
    }
  });
  copy.from += groups * group * step;
  copy.to += groups * group * pixel;
  copy.extent[line] -= groups * group;
  return copy;
}
#endif

void copy(const copy_kernel& kernel) {
  if (kernel.positions() == 0) return;
  if (const auto matrix = transposition::of(kernel); matrix && matrix->cell <= 64) return transpose(*matrix);
  if (kernel.swap_bytes) {
    if (kernel.width == 2) return copy_cells<2, true>(with_long_lines(kernel));
    return kernel.width == 4 ? copy_cells<4, true>(with_long_lines(kernel))
                             : copy_cells<8, true>(with_long_lines(kernel));
  }
  copy_kernel cells = kernel;
#if HWY_TARGET != HWY_SCALAR
  cells = shuffle_pixels(cells);
#endif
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
  const bool bypass_cache = kernel.bypass_cache && cell >= 4 * cache_line;
  for_each_position(cells, [=](std::byte* to, const std::byte* from)
                               __attribute__((always_inline)) { copy_out(to, from, cell, bypass_cache); });
  hwy::FlushStream();
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void copy_kernel::on_cpu() const { TW_DISPATCH(copy)(*this); }

}  // namespace tilewave::detail
#endif
