#include "kernels/bincount.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr int keys_in_flight = 8;
constexpr i64 most_shared_bins = 8192;

/// It leaves the cache to the bins.
template <class T>
__device__ __forceinline__ T load_once(const T* from) {
#ifdef __CUDA_ARCH__
  return __ldcs(from);
#else
  return *from;
#endif
}

/// A bin past the window stands for none.
__device__ __forceinline__ void load_bins(const bincount_kernel& kernel, i64 first, u32 (&bins)[keys_in_flight]) {
  with_type(kernel.key_type, [&]<class K>(K) {
    if constexpr (!is_real<K>) {
      K keys[keys_in_flight];
      for (int k = 0; k < keys_in_flight; ++k)
        keys[k] = load_once(reinterpret_cast<const K*>(kernel.keys) + min(first + k * usual_threads, kernel.count - 1));
      TW_UNROLL
      for (int k = 0; k < keys_in_flight; ++k)
        bins[k] = first + k * usual_threads < kernel.count
                      ? static_cast<u32>(min(kernel.bin_of(keys[k], first + k * usual_threads), u64{~0U}))
                      : ~0U;
    }
  });
}

template <class V>
__device__ __forceinline__ void load_weights(const bincount_kernel& kernel, i64 first, V (&weights)[keys_in_flight]) {
  with_type(kernel.weight_type, [&]<class T>(T) {
    if constexpr (is_real<T> == is_real<V>) {
      for (int k = 0; k < keys_in_flight; ++k) {
        const auto weight = cast_bits<T>(load_once(reinterpret_cast<const bits_of<T>*>(kernel.weights) +
                                                   min(first + k * usual_threads, kernel.count - 1)));
        if constexpr (is_real<T>) weights[k] = to_double(weight);
        if constexpr (!is_real<T>) weights[k] = static_cast<u64>(weight);
      }
    }
  });
}

/// A thread first adds up its own weights that have one key, which spares most atomics where keys come in order.
template <class V>
__global__ void __launch_bounds__(usual_threads) add_to_bins(const __grid_constant__ bincount_kernel kernel) {
  u64* const table = kernel.bins(grid_thread() / warp_threads % kernel.copies);
  const i64 first = i64{blockIdx.x} * usual_threads * keys_in_flight + threadIdx.x;
  u32 bins[keys_in_flight];
  V weights[keys_in_flight];
  load_bins(kernel, first, bins);
  for (V& weight : weights) weight = 1;
  if (kernel.weights != nullptr) load_weights(kernel, first, weights);
  TW_UNROLL
  for (int k = 0; k < keys_in_flight; ++k) {
    if (k + 1 < keys_in_flight && bins[k] == bins[k + 1]) {
      if constexpr (is_real<V>) {
        weights[k] = add_with_error(weights[k + 1], weights[k]);
      } else {
        weights[k + 1] += std::exchange(weights[k], 0);
      }
    }
    if (bins[k] >= kernel.window_size) weights[k] = 0;
    if constexpr (!is_real<V>) {
      if (weights[k] != 0) shared_add(table[bins[k]], weights[k]);
    }
  }
  if constexpr (is_real<V>) {
    // As `add_real`, with all of a level's additions on their way at once.
    TW_ROLLED
    for (int level = 0; level < 2; ++level) {
      double before[keys_in_flight]{};
      TW_UNROLL
      for (int k = 0; k < keys_in_flight; ++k) {
        if (weights[k] != 0)
          before[k] = atomicAdd(reinterpret_cast<double*>(table) + 2 * u64{bins[k]} + level, weights[k]);
      }
      for (int k = 0; k < keys_in_flight; ++k) weights[k] = add_with_error(before[k], weights[k]);
    }
    for (const double rest : weights) {
      if (rest != 0) kernel.state->has_lost = 1;
    }
  }
}

__global__ void __launch_bounds__(usual_threads) count_in_blocks(const __grid_constant__ bincount_kernel kernel) {
  extern __shared__ u32 block_counts[];
  for (int i = threadIdx.x; i < kernel.window_size; i += usual_threads) block_counts[i] = 0;
  __syncthreads();
  for (i64 first = i64{blockIdx.x} * usual_threads * keys_in_flight + threadIdx.x; first < kernel.count;
       first += grid_threads() * keys_in_flight) {
    u32 bins[keys_in_flight];
    load_bins(kernel, first, bins);
    for (const u32 bin : bins) {
      if (bin < kernel.window_size) atomicAdd(block_counts + bin, 1);
    }
  }
  __syncthreads();
  u64* const table = kernel.bins(blockIdx.x % kernel.copies);
  for (int i = threadIdx.x; i < kernel.window_size; i += usual_threads) {
    if (block_counts[i] != 0) shared_add(table[i], block_counts[i]);
  }
}

}  // namespace

void bincount_kernel::on_cuda(cuda_launch& on) const {
  const i64 blocks = divide_up(count, usual_threads * keys_in_flight);
  if (weights == nullptr && window_size <= most_shared_bins && count < i64{1} << 36)
    return on.run_resident(count_in_blocks, blocks, usual_threads, window_size <= 1024 ? 4 * kib : 4 * most_shared_bins,
                           *this);
  on.run(is_float(weight_type) ? add_to_bins<double> : add_to_bins<u64>, blocks, usual_threads, 0, *this);
}

}  // namespace tilewave::detail
