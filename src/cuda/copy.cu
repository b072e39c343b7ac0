#include "kernels/copy.hpp"

#include "cuda/tile.cuh"
#include "cuda/transpose.hpp"

namespace tilewave::detail {
namespace {

constexpr int piece_bytes = 2048;

/// A warp copies a piece of a long contiguous row.
__global__ void __launch_bounds__(usual_threads)
    copy_rows(const __grid_constant__ copy_kernel rows, i64 bytes, i64 pieces) {
  const i64 task = grid_thread() / warp_threads;
  const i64 row = rows.rank == 0 ? 0 : task / pieces;
  const i64 offset = (task - row * pieces) * piece_bytes;
  if (row >= rows.positions() || offset >= bytes) return;
  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  rows.seek(row, to, from);
  const int count = static_cast<int>(min(i64{piece_bytes}, bytes - offset));
  const int lane = threadIdx.x % warp_threads;
  if (count == piece_bytes && is_aligned(to, 16) && is_aligned(from, 16)) {
    uint4 loaded[piece_bytes / 16 / warp_threads];
    for (int k = 0; uint4& vector : loaded)
      vector = __ldg(reinterpret_cast<const uint4*>(from + offset) + lane + warp_threads * k++);
    for (int k = 0; const uint4& vector : loaded)
      reinterpret_cast<uint4*>(to + offset)[lane + warp_threads * k++] = vector;
  } else {
    store_tile(to + offset, from + offset, count, lane, warp_threads);
  }
}

/// The last two axes of a copy, which a block walks with 32-bit arithmetic.
struct sheet {
  i64 rows = 1;
  i64 columns = 1;
  i64 to_row = 0;
  i64 to_column = 0;
  i64 from_row = 0;
  i64 from_column = 0;
  bool is_dense = false;  ///< In the result.
};

template <class T>
inline constexpr int run_length = sizeof(T) < 4 ? 4 / sizeof(T) : 1;
constexpr int runs_per_thread = 4;

/// Copies any layout a unit at a time, and joins narrow units into words where the result allows. The sheets take turns
/// block by block, so that those which share cache lines, as a pixel's channels do, read them at about the same time.
template <class T>
__global__ void __launch_bounds__(usual_threads)
    copy_units(const __grid_constant__ copy_kernel stack, const sheet part, u32 sheets) {
  constexpr int run = run_length<T>;
  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  stack.seek(blockIdx.x % sheets, to, from);
  const i64 start = i64{blockIdx.x / sheets} * (usual_threads * run * runs_per_thread);
  const i64 first_row = part.rows == 1 ? 0 : start / part.columns;
  const i64 first_column = start - first_row * part.columns;
  const auto position_of = [&](u32 offset, i64& row, i64& column) {
    column = first_column + offset;
    const u32 wraps =
        part.columns > 1 << 16 ? column >= part.columns : static_cast<u32>(column) / static_cast<u32>(part.columns);
    row = first_row + wraps;
    column -= wraps * part.columns;
  };
  const auto advance = [&](i64& row, i64& column) {
    if (++column != part.columns) return;
    column = 0;
    ++row;
  };

  pack<T, run> values[runs_per_thread];
  for (int i = 0; i < runs_per_thread; ++i) {
    i64 row = 0;
    i64 column = 0;
    position_of((i * usual_threads + threadIdx.x) * run, row, column);
    for (T& value : values[i].values) {
      if (row < part.rows) value = *reinterpret_cast<const T*>(from + row * part.from_row + column * part.from_column);
      advance(row, column);
    }
  }
  for (int i = 0; i < runs_per_thread; ++i) {
    if constexpr (sizeof(T) > 1 && sizeof(T) <= 8) {
      for (T& value : values[i].values) {
        auto bytes = cast_bits<pack<u8, sizeof(T)>>(value);
        for (int k = 0; k < sizeof(T); ++k) bytes.values[k] = static_cast<u8>(value >> (8 * (sizeof(T) - 1 - k)));
        if (stack.swap_bytes) value = cast_bits<T>(bytes);
      }
    }
    const u32 offset = (i * usual_threads + threadIdx.x) * run;
    if (part.is_dense && start + offset + run <= part.rows * part.columns && is_aligned(to, sizeof values[i])) {
      store_pack(reinterpret_cast<T*>(to) + start + offset, values[i]);
      continue;
    }
    i64 row = 0;
    i64 column = 0;
    position_of(offset, row, column);
    for (const T& value : values[i].values) {
      if (row < part.rows) *reinterpret_cast<T*>(to + row * part.to_row + column * part.to_column) = value;
      advance(row, column);
    }
  }
}

/// `stack` has had its cell taken out, which is split here into units of `T`.
template <class T>
void launch_units(cuda_launch& on, copy_kernel stack, i64 cell, bool reverses_cell) {
  constexpr i64 unit = sizeof(T);
  const auto take_axis = [&](i64& length, i64& to_step, i64& from_step) {
    if (stack.rank == 0) return;
    const int last = --stack.rank;
    length = stack.extent[last];
    to_step = stack.to_stride[last];
    from_step = stack.from_stride[last];
  };
  sheet part{.columns = cell / unit, .to_column = unit, .from_column = reverses_cell ? -unit : unit};
  if (reverses_cell) stack.from += cell - unit;
  if (part.columns == 1) take_axis(part.columns, part.to_column, part.from_column);
  if (part.columns < 4096) take_axis(part.rows, part.to_row, part.from_row);
  part.is_dense = part.to_column == unit && (part.rows == 1 || part.to_row == part.columns * unit);
  const i64 blocks = divide_up(part.rows * part.columns, usual_threads * run_length<T> * runs_per_thread);
  on.run(copy_units<T>, blocks * stack.positions(), usual_threads, 0, stack, part, static_cast<u32>(stack.positions()));
}

}  // namespace

void copy_kernel::on_cuda(cuda_launch& on) const {
  if (positions() == 0) return;
  if (const auto matrix = transposition::of(*this); matrix && try_transpose(on, *matrix)) return;
  copy_kernel cells = *this;
  const i64 cell = cells.drop_cell();
  if (cell >= 256) {
    const i64 pieces = divide_up(cell, piece_bytes);
    return on.run(copy_rows, divide_up(cells.positions() * pieces, usual_threads / warp_threads), usual_threads, 0,
                  cells, cell, pieces);
  }
  auto misalignment =
      static_cast<i64>(reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from)) | cell | 8;
  for (int axis = 0; axis < cells.rank; ++axis) misalignment |= cells.to_stride[axis] | cells.from_stride[axis];
  const i64 unit = misalignment & -misalignment;
  with_width(unit, [&]<class T>(T) { launch_units<T>(on, cells, cell, swap_bytes && unit < cell); });
}

}  // namespace tilewave::detail
