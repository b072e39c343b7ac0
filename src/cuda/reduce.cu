#include "cuda/reduce.cuh"

namespace tilewave::detail {
namespace {

constexpr int locate_threads = 256;

/// Blocks sweep a line from the front, and stop once a match lies behind them. Each thread keeps to one column.
template <class T>
__global__ void __launch_bounds__(locate_threads) locate(const locate_kernel kernel, i64 rows_at_once) {
  constexpr int in_flight = 16;
  const reduction_input& in = kernel.input;
  for (i64 task = grid_thread(); task < in.outer * rows_at_once * in.inner; task += grid_threads()) {
    const i64 outer = task / (rows_at_once * in.inner);
    const i64 slot = kernel.index.of(outer, task % in.inner);
    bits_of<T> key = 0;
    if (!kernel.wanted<T>(slot, key)) continue;
    const T* const line = reinterpret_cast<const T*>(in.data) + outer * in.outer_stride + task % in.inner;
    const auto encoded = [&](i64 row) {
      return ~static_cast<u64>(kernel.first_position + outer * kernel.outer_step + row * kernel.step);
    };
    for (i64 first = task / in.inner % rows_at_once; first < in.length; first += in_flight * rows_at_once) {
      const u64 best = *static_cast<volatile u64*>(&kernel.found(slot));
      T values[in_flight];
      for (int i = 0; i < in_flight; ++i)
        values[i] = line[min(first + i * rows_at_once, in.length - 1) * in.length_stride];
      int match = in_flight;
      for (int i = in_flight - 1; i >= 0; --i) {
        if (ranking_key(values[i], kernel.largest) == key && in.filter.keeps(values[i])) match = i;
      }
      const u64 candidate = encoded(min(first + match * rows_at_once, in.length - 1));
      if (match < in_flight && candidate > best) shared_max(kernel.found(slot), candidate);
      if (match < in_flight || best > candidate) break;
    }
  }
}

/// The extremes of many aligned columns of narrow integers, as in a projection. A thread takes a vector of each row.
template <class T>
__global__ void __launch_bounds__(reduce_threads) project_extremes(const __grid_constant__ reduce_kernel kernel) {
  constexpr int in_half = 2 / sizeof(T);
  const reduction_input& in = kernel.input;
  const i64 vectors = in.inner / per_vector<T>;
  const i64 outer = grid_thread() / vectors;
  const i64 left = grid_thread() % vectors * per_vector<T>;
  if (outer >= in.outer) return;
  const T* const top = reinterpret_cast<const T*>(in.data) + outer * in.outer_stride + left;
  u32 low[4 * in_half];
  u32 high[4 * in_half]{};
  for (u32& halves : low) halves = ~0U;
  constexpr int in_flight = 8;
  for (i64 row = 0; row < in.length; row += in_flight) {
    pack<u32, 4> loaded[in_flight];
    for (int i = 0; i < in_flight; ++i)
      loaded[i] = load_pack<u32, 4>(reinterpret_cast<const u32*>(top + min(row + i, in.length - 1) * in.length_stride));
    for (const pack<u32, 4>& words : loaded) {
      for (int k = 0; k < 4 * in_half; ++k) {
        const u32 halves = (words.values[k / in_half] ^ key_bias<T>) << 8 * (in_half - 1 - k % in_half);
        low[k] = __vminu2(low[k], halves);
        high[k] = __vmaxu2(high[k], halves);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < per_vector<T>; ++i) {
    const int k = i / (2 * in_half) * in_half + i % in_half;
    const int shift = i / in_half % 2 * 16 + 8 * (in_half - 1);
    kernel.deliver(extremes_accumulator<T>{bits_of<T>(low[k] >> shift), bits_of<T>(high[k] >> shift)}, outer, left + i);
  }
}

bool try_projecting(cuda_launch& on, const reduce_kernel& kernel) {
  return with_type(kernel.input.type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && sizeof(T) <= 2) {
      const reduction_input& in = kernel.input;
      const i64 threads = in.outer * in.inner / per_vector<T>;
      const bool is_in_vectors =
          is_aligned(in.data, 16) && (in.inner | in.length_stride | in.outer_stride) % per_vector<T> == 0;
      if (kernel.what == gathering::extremes && !in.filter.active && in.length > 0 && is_in_vectors &&
          threads >= on.limits().multiprocessors * reduce_threads) {
        on.run(project_extremes<T>, divide_up(threads, reduce_threads), reduce_threads, 0, kernel);
        return true;
      }
    }
    return false;
  });
}

}  // namespace

void reduce_kernel::on_cuda(cuda_launch& on) const {
  if (try_projecting(on, *this)) return;
  with_accumulator(what, input.type, [&](const auto& empty) {
    if constexpr (is_exact_sum<std::decay_t<decltype(empty)>>) {
      launch_real_reduction(on, *this);
    } else {
      launch_reduction(on, *this, empty);
    }
  });
}

void locate_kernel::on_cuda(cuda_launch& on) const {
  with_type(input.type, [&]<class T>(T) {
    const i64 lines = input.outer * input.inner;
    const i64 threads = on.resident_blocks(locate<T>, locate_threads) * locate_threads;
    const i64 rows_at_once = std::clamp<i64>(threads / lines, 1, divide_up(input.length, 16));
    on.run_resident(locate<T>, divide_up(lines * rows_at_once, locate_threads), locate_threads, 0, *this, rows_at_once);
  });
}

void merge_tallies_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, count); }
void finish_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, count); }

}  // namespace tilewave::detail
