// Sums of many terms, which arithmetic bounds. A block converts its tile once, into shared memory with each column
// contiguous. A thread then takes samples and weights a vector at a time, and uses each sample sixteen times.

#include "cuda/filter_staged.hpp"

#include <optional>

#include "cuda/filter_tile.cuh"

namespace tilewave::detail {
namespace {

/// A block that has a multiprocessor to itself, as a long sum of doubles may, needs more threads to keep that busy.
template <class V>
constexpr int most_threads = sizeof(V) == 4 ? tile_threads : 2 * tile_threads;

/// A correlation, of which a sum along one axis is the narrowest.
struct staged_sum : filter_frame {
  filter_weights weights;
  bool skips_zeros = false;
};

/// The shared memory of a block, in elements: the tile's columns, and then those of the weights.
template <class V>
struct staged_layout {
  TW_FORMULA staged_layout(const filter_frame& frame, const strip_grid& grid)
      : weight_pitch(round_up(frame.down.size, tile_rows)),
        pitch(grid.rows + weight_pitch + per_vector<V>),  // An odd count of vectors, so columns share no bank.
        columns(grid.columns + frame.across.size - 1),
        size(columns * pitch + frame.across.size * weight_pitch) {}

  i64 weight_pitch;
  i64 pitch;
  i64 columns;
  i64 size;
};

template <class V>
__device__ __forceinline__ void load_run(const V* from, V* values) {
  TW_UNROLL
  for (int i = 0; i < tile_rows; i += per_vector<V>) {
    const auto some = load_pack<V, per_vector<V>>(from + i);
    TW_UNROLL
    for (int k = 0; k < per_vector<V>; ++k) values[i + k] = some.values[k];
  }
}

template <class V>
__device__ __forceinline__ void store_run(V* to, const V* values) {
  TW_UNROLL
  for (int i = 0; i < tile_rows; i += per_vector<V>) {
    pack<V, per_vector<V>> some;
    TW_UNROLL
    for (int k = 0; k < per_vector<V>; ++k) some.values[k] = values[i + k];
    store_pack(to + i, some);
  }
}

/// Adds the terms of one column of each result's window.
template <class V>
__device__ __forceinline__ void add_column(const V* column, const V* weights, int taps, bool has_gaps,
                                           V (&results)[tile_rows]) {
  V values[2 * tile_rows];
  load_run(column, values + tile_rows);
  int first = 0;
  // The two halves of `values` take turns at being the earlier, so none is moved.
  TW_ROLLED
  for (; !has_gaps && first + 2 * tile_rows <= taps; first += 2 * tile_rows) {
    TW_UNROLL
    for (int k = 0; k < 2 * tile_rows; k += per_vector<V>) {
      if (k % tile_rows == 0) load_run(column + first + k + tile_rows, values + k);
      const auto some = load_pack<V, per_vector<V>>(weights + first + k);
      TW_UNROLL
      for (int j = 0; j < per_vector<V>; ++j) {
        TW_UNROLL
        for (int i = 0; i < tile_rows; ++i)
          results[i] = multiply_add(some.values[j], values[(tile_rows + i + k + j) % (2 * tile_rows)], results[i]);
      }
    }
  }
  TW_ROLLED
  for (; first < taps; first += tile_rows) {
    TW_UNROLL
    for (int i = 0; i < tile_rows; ++i) values[i] = values[tile_rows + i];
    load_run(column + first + tile_rows, values + tile_rows);
    TW_UNROLL
    for (int k = 0; k < tile_rows; k += per_vector<V>) {
      const auto some = load_pack<V, per_vector<V>>(weights + first + k);
      const auto add_terms = [&](auto is_wanted) {
        TW_UNROLL
        for (int j = 0; j < per_vector<V>; ++j) {
          if (!is_wanted(j)) continue;
          TW_UNROLL
          for (int i = 0; i < tile_rows; ++i) results[i] = multiply_add(some.values[j], values[i + k + j], results[i]);
        }
      };
      const int left = taps - first - k;
      if (!has_gaps && left >= per_vector<V>) {
        add_terms([](int) { return true; });
      } else {
        add_terms([&](int j) { return has_gaps ? some.values[j] != 0 : j < left; });
        if (left <= per_vector<V>) return;
      }
    }
  }
}

template <class Coding>
__global__ void __launch_bounds__(most_threads<typename Coding::held>, sizeof(typename Coding::held) == 4 ? 3 : 1)
    sum_staged(const __grid_constant__ staged_sum kernel, const __grid_constant__ Coding coding,
               const strip_grid grid) {
  using V = Coding::held;
  extern __shared__ uint4 memory[];
  const staged_layout<V> layout(kernel, grid);
  const auto pitch = static_cast<int>(layout.pitch);
  const auto weight_pitch = static_cast<int>(layout.weight_pitch);
  V* const tile = reinterpret_cast<V*>(memory);
  V* const weights = tile + layout.columns * pitch;
  const strip at = grid.of_block(kernel);
  const auto height = static_cast<int>(kernel.down.size);
  const auto width = static_cast<int>(kernel.across.size);
  const auto thread = static_cast<int>(threadIdx.x);
  const int left = thread % grid.columns;
  const int top = thread / grid.columns * tile_rows;

  V results[tile_rows]{};
  TW_ROLLED
  for (int z = 0; z < kernel.deep.size; ++z) {
    const V* const given = reinterpret_cast<const V*>(kernel.weights.data()) + z * width * height;
    bool has_zero = false;
    TW_ROLLED
    for (int i = thread; i < width * weight_pitch; i += grid.threads) {
      const int y = i % weight_pitch;
      weights[i] = y < height ? given[i / weight_pitch * height + y] : 0;
      has_zero |= y < height && weights[i] == 0;
    }
    const int groups = (at.columns + width - 2) / warp_threads + 1;
    const int runs = (at.rows + height - 2) / tile_rows + 1;
    TW_ROLLED
    for (int task = thread / warp_threads; task < groups * runs; task += grid.threads / warp_threads) {
      const int run = groups == 1 ? task : task / groups;
      const int x = (task - run * groups) * warp_threads + thread % warp_threads;
      const int y = run * tile_rows;
      V values[tile_rows];
      column_reader<Coding>(kernel, coding, at, z, x).template read<tile_rows>(y, values);
      if (x < layout.columns) store_run(tile + x * pitch + y, values);
    }
    const bool has_gaps = __syncthreads_or(has_zero) != 0 && kernel.skips_zeros;
    TW_ROLLED
    for (int x = 0; x < width && left < at.columns && top < at.rows; ++x)
      add_column(tile + (left + x) * pitch + top, weights + x * weight_pitch, height, has_gaps, results);
    __syncthreads();
  }
  if (!kernel.is_turned) return store_column(kernel, coding, at, left, top, results);

  store_run(tile + left * pitch + top, results);
  __syncthreads();
  const int y = thread % grid.rows;
  coding.with_encoder([&](auto encode) {
    for (int x = thread / grid.rows; x < at.columns && y < at.rows; x += grid.threads / grid.rows)
      *reinterpret_cast<decltype(encode(V{}))*>(at.corner(kernel, y) + x * kernel.across.to_stride) =
          encode(tile[x * pitch + y]);
  });
}

bool try_sum(cuda_launch& on, const staged_sum& kernel, filter_math math) {
  bool fits = false;
  with_coding<false>(kernel, math, [&]<class Coding>(const Coding& coding) {
    using V = Coding::held;
    const auto bytes_of = [&](const strip_grid& grid) { return staged_layout<V>(kernel, grid).size * i64{sizeof(V)}; };
    // Converting a sample costs about eight terms.
    const auto cost = [&](const strip_grid& grid) {
      return grid.across * grid.down *
             (8 * staged_layout<V>(kernel, grid).size +
              i64{grid.threads} * tile_rows * kernel.down.size * kernel.across.size);
    };
    std::optional<strip_grid> best;
    for (int threads = tile_threads; threads <= most_threads<V>; threads *= 2) {
      if (best && 2 * (bytes_of(*best) + kib) <= on.limits().shared_memory) break;
      for (int columns = warp_threads; columns <= tile_threads; columns *= 2) {
        strip_grid grid(kernel, columns, threads / columns * tile_rows);
        grid.threads = threads;
        if (bytes_of(grid) <= on.limits().shared_memory && (!best || cost(grid) < cost(*best))) best = grid;
      }
    }
    if (best) best->run(on, sum_staged<Coding>, kernel, coding, bytes_of(*best));
    fits = best.has_value();
  });
  return fits;
}

}  // namespace

bool try_staging(cuda_launch& on, const separable_kernel& kernel) {
  return is_sum(kernel.math) && kernel.across.size == 1 && kernel.down.size > 2 * tile_rows &&
         try_sum(on, {kernel, kernel.weights, false}, kernel.math);
}

bool try_staging(cuda_launch& on, const correlation_kernel& kernel) {
  return try_sum(on, {kernel, kernel.weights, true}, kernel.math);
}

}  // namespace tilewave::detail
