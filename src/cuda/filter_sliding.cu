#include "cuda/filter_sliding.hpp"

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

/// Where the first wanted result lies in a frame that has been widened to start at a cut.
struct wanted_corner {
  int row;
  int column;
};

template <class Coding>
struct square_coding : Coding {
  wanted_corner wanted;
};

/// The two slides of a square window of up to `Most`. A tile has the rows between two cuts. Each thread slides down a
/// column into it, and then along a row from one cut to the next.
template <class Coding, int Most>
__global__ void __launch_bounds__(tile_threads, Most <= 32 ? 3 : 2)
    slide_square(const __grid_constant__ filter_frame frame, const __grid_constant__ square_coding<Coding> coding,
                 const strip_grid grid) {
  using V = Coding::held;
  extern __shared__ u32 words[];
  const strip at = grid.of_block(frame);
  const auto thread = static_cast<int>(threadIdx.x);
  const column_reader<Coding> column(frame, coding, at, 0, thread);
  const auto size = static_cast<int>(frame.down.size);
  const auto weight = static_cast<V>(1 / static_cast<double>(size));
  V* const mine = reinterpret_cast<V*>(words) + thread;
  const int run_start = thread / size * size;
  V* const run = reinterpret_cast<V*>(words) + (thread - run_start) * tile_pitch + run_start;
  TW_ROLLED
  for (int top = 0; top < at.rows; top += size) {
    if (warp_is_within(at.columns + size - 1)) {
      V values[tile_rows];
      V so_far = Coding::neutral();
      TW_ROLLED
      for (int row = (size - 1) & -tile_rows; row >= 0; row -= tile_rows) {
        column.template read<tile_rows>(top + row, values);
        TW_UNROLL
        for (int i = tile_rows - 1; i >= 0; --i) {
          if (row + i < size) mine[(row + i) * tile_pitch] = so_far = Coding::fold(so_far, weight, values[i]);
        }
      }
      so_far = Coding::neutral();
      TW_ROLLED
      for (int row = 0; row < size; row += tile_rows) {
        column.template read<tile_rows>(top + row + size - 1, values);
        TW_UNROLL
        for (int i = 0; i < tile_rows; ++i) {
          if (i > 0 || row > 0) so_far = Coding::fold(so_far, weight, values[i]);
          if (row + i < size) mine[(row + i) * tile_pitch] = Coding::fold(mine[(row + i) * tile_pitch], 1, so_far);
        }
      }
    }
    __syncthreads();

    V sums[Most];
    const auto is_within = [&](int i) { return i <= Most / 2 || i < size; };
    if (run_start < at.columns) {
      V so_far = Coding::neutral();
      TW_UNROLL
      for (int i = Most - 1; i >= 0; --i)
        sums[i] = so_far = is_within(i) ? Coding::fold(so_far, weight, run[i]) : so_far;
      so_far = Coding::neutral();
      TW_UNROLL
      for (int i = 0; i < Most && is_within(i); ++i) {
        if (i > 0) so_far = Coding::fold(so_far, weight, run[size - 1 + i]);
        sums[i] = Coding::fold(sums[i], 1, so_far);
      }
    }
    __syncthreads();
    if (run_start < at.columns) {
      TW_UNROLL
      for (int i = 0; i < Most && is_within(i); ++i) run[i] = sums[i];
    }
    __syncthreads();

    // A thread reads only its own column, which no other writes before the next barrier.
    if (thread >= at.columns || at.left + thread < coding.wanted.column) continue;
    const int first = at.top + top == 0 ? coding.wanted.row : 0;
    const int end = min(size, at.rows - top);
    std::byte* to = at.corner(frame, top + first) + thread * frame.across.to_stride;
    coding.with_encoder([&](auto encode) {
#pragma unroll 4
      for (int i = first; i < end; ++i, to += frame.down.to_stride)
        *reinterpret_cast<decltype(encode(V{}))*>(to) = encode(mine[i * tile_pitch]);
    });
  }
}

/// The frame of both slides.
filter_frame whole_square(const sliding_square_kernel& pair) {
  filter_frame frame = pair.along_x;
  frame.from = pair.along_y.from;
  frame.source = pair.along_y.source;
  frame.is_turned = false;
  std::swap(frame.down, frame.across);
  frame.down.before = pair.along_y.down.before;
  frame.down.size = pair.along_y.down.size;
  std::ranges::copy(pair.along_y.from_stack, frame.from_stack);
  for (filter_axis filter_frame::* const which : {&filter_frame::deep, &filter_frame::down, &filter_frame::across}) {
    filter_axis& axis = frame.*which;
    const filter_axis& read = pair.along_y.*which;
    axis.source_first = read.source_first;
    axis.source_count = read.source_count;
    axis.from_stride = read.from_stride;
  }
  return frame;
}

}  // namespace

bool try_sliding_square(cuda_launch& on, filter_frame frame, filter_math math) {
  const auto size = static_cast<int>(frame.down.size);
  if (size >= 64) return false;
  // It starts at the cut before the first result.
  const auto widen = [&](filter_axis& axis) {
    const i64 more = axis.first % axis.size;
    axis.first -= more;
    axis.count += more;
    frame.to -= more * axis.to_stride;
    return static_cast<int>(more);
  };
  const wanted_corner wanted{widen(frame.down), widen(frame.across)};
  bool is_done = false;
  with_coding<true>(frame, math, [&]<class Coding>(const Coding& coding) {
    if constexpr (sizeof(typename Coding::held) == 4) {
      auto kernel = size <= 32 ? slide_square<Coding, 32> : slide_square<Coding, 64>;
      if constexpr (!is_real<typename Coding::held>) kernel = size <= 16 ? slide_square<Coding, 16> : kernel;
      strip_grid grid(frame, ((tile_threads + 1) / size - 1) * size, (size <= 16 ? 8 : 4) * size);
      if (grid.blocks(frame) < 16 * on.limits().multiprocessors) grid = {frame, grid.columns, size};
      grid.run(on, kernel, frame, square_coding<Coding>{coding, wanted}, i64{size} * tile_pitch * i64{sizeof(u32)});
      is_done = true;
    }
  });
  return is_done;
}

void sliding_kernel::on_cuda(cuda_launch& on) const {
  // A strip reads about one window's rows more than its own.
  const auto rows = static_cast<int>(std::clamp<i64>(round_up(4 * down.size, tile_rows), 128, most_tiles * tile_rows));
  with_coding<true>(*this, math, [&]<class Coding>(const Coding& coding) {
    strip_grid::filling(on, *this, tile_threads, rows).run(on, slide<Coding>, *this, coding);
  });
}

void sliding_square_kernel::on_cuda(cuda_launch& on) const {
  if (along_y.from != along_x.to && try_sliding_square(on, whole_square(*this), along_y.math)) return;
  along_y.on_cuda(on);
  along_x.on_cuda(on);
}

}  // namespace tilewave::detail
