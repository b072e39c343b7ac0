#include "kernels/variance.hpp"

#include "cuda/filter_tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int own_rows = 4;
constexpr int widest_group = 97;  ///< The columns of a window that are summed at a time.

template <class Coding>
__device__ __forceinline__ void start_at(const column_reader<Coding>& column, int row, deviations (&sums)[own_rows]) {
  double centres[own_rows];
  column.template read<own_rows>(row, centres);
  TW_UNROLL
  for (int i = 0; i < own_rows; ++i) sums[i] = {centres[i]};
}

template <class Coding>
__device__ __forceinline__ void add_down(const column_reader<Coding>& column, int row, int height,
                                         deviations (&sums)[own_rows]) {
  constexpr int round = 5;
  constexpr int kept = own_rows - 1;
  TW_ROLLED
  for (; height > 0; height -= round, row += round) {
    double values[kept + round];
    column.template read<kept + round, own_rows>(row, values, kept + min(height, round));
    TW_UNROLL
    for (int k = 0; k < round; ++k) {
      if (k >= height) break;
      TW_UNROLL
      for (int i = 0; i < own_rows; ++i) sums[i].add(values[i + k]);
    }
  }
}

/// Each thread sums a column into shared memory, and then its neighbours' from there.
template <class Coding>
__global__ void __launch_bounds__(tile_threads, 3)
    spread_of_windows(const __grid_constant__ variance_kernel kernel, const __grid_constant__ Coding coding,
                      const strip_grid grid) {
  __shared__ deviations columns[own_rows][tile_threads];
  const strip at = grid.of_block(kernel);
  const auto width = static_cast<int>(kernel.across.size);
  const auto height = static_cast<double>(kernel.deep.size * kernel.down.size);
  const auto middle = static_cast<int>(kernel.down.before);
  const auto thread = static_cast<int>(threadIdx.x);
  const column_reader<Coding> own(kernel, coding, at, kernel.deep.before, thread + kernel.across.before);
  TW_ROLLED
  for (int row = 0; row < at.rows; row += own_rows) {
    deviations sums[own_rows];
    start_at(own, row + middle, sums);
    TW_ROLLED
    for (int first = 0; first < width; first += widest_group) {
      deviations down[own_rows];
      const column_reader<Coding> central(kernel, coding, at, kernel.deep.before, first + thread);
      start_at(central, row + middle, down);
      TW_ROLLED
      for (int z = 0; z < kernel.deep.size; ++z) {
        add_down(z == kernel.deep.before ? central : column_reader<Coding>(kernel, coding, at, z, first + thread), row,
                 static_cast<int>(kernel.down.size), down);
      }
      __syncthreads();
      TW_UNROLL
      for (int i = 0; i < own_rows; ++i) columns[i][thread] = down[i];
      __syncthreads();
      const int end = thread < at.columns ? thread + min(width - first, widest_group) : 0;
      TW_ROLLED
      for (int x = thread; x < end; ++x) {
        TW_UNROLL
        for (int i = 0; i < own_rows; ++i) sums[i].add(columns[i][x], height);
      }
    }
    const spread_rule& rule = kernel.rule;
    double results[own_rows];
    TW_UNROLL
    for (int i = 0; i < own_rows; ++i) {
      results[i] = rule.figure == spread_figure::variance    ? rule.of<spread_figure::variance>(sums[i])
                   : rule.figure == spread_figure::deviation ? rule.of<spread_figure::deviation>(sums[i])
                                                             : rule.of<spread_figure::wiener>(sums[i]);
    }
    store_column(kernel, coding, at, thread, row, results);
  }
}

}  // namespace

void variance_kernel::on_cuda(cuda_launch& on) const {
  const auto columns = static_cast<int>((tile_threads - std::min<i64>(across.size, widest_group) + 1) / 8 * 8);
  with_width(size_of(source.type), [&]<class K>(K) {
    using coding = real_coding<K, double>;
    strip_grid::filling(on, *this, columns, 64)
        .run(on, spread_of_windows<coding>, *this, coding(*this, filter_math::double_sum));
  });
}

}  // namespace tilewave::detail
