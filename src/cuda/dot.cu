#include "kernels/dot.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr int sum_words = sizeof(product_sum) / sizeof(u64);

/// Adds `Count` products at once, or one by one to `overflow` if they do not fit.
template <class T, int Count>
__device__ __forceinline__ void add_products(pack<T, Count> a, pack<T, Count> b, short_product_sum& total,
                                             product_sum& overflow) {
  short_product_sum attempt = total;
  bool fits = true;
  if constexpr (!is_real<T> && sizeof(T) <= 2) {
    std::conditional_t<sizeof(T) == 1, i32, i64> sum = 0;
    for (int i = 0; i < Count; ++i) sum += static_cast<decltype(sum)>(a.values[i]) * b.values[i];
    fits = attempt.try_add<true>(static_cast<double>(sum), 1);
  } else {
    for (int i = 0; i < Count; ++i)
      fits &= attempt.try_add<has_short_products<T>>(to_double(a.values[i]), to_double(b.values[i]));
  }
  if (fits) {
    total = attempt;
    return;
  }
  TW_ROLLED
  for (int turn = 0; turn < Count; ++turn) {
    overflow.add_product(to_double(a.values[0]), to_double(b.values[0]));
    for (int i = 1; i < Count; ++i) {
      a.values[i - 1] = a.values[i];
      b.values[i - 1] = b.values[i];
    }
  }
}

/// `T` is void for any types. The threads take `Count` neighbours at a time.
template <class T, int Count>
__global__ void __launch_bounds__(usual_threads, 3) add_all(const __grid_constant__ dot_kernel kernel) {
  __shared__ u64 words[sum_words];
  auto& block_sum = *reinterpret_cast<product_sum*>(words);
  if (threadIdx.x < sum_words) words[threadIdx.x] = 0;
  __syncthreads();
  short_product_sum total;
  i64 done = 0;
  if constexpr (!std::is_void_v<T>) {
    constexpr int in_flight = 4;
    const auto* const a = reinterpret_cast<const T*>(kernel.factors[0]);
    const auto* const b = reinterpret_cast<const T*>(kernel.factors[1]);
    constexpr i64 tile = usual_threads * in_flight * Count;
    done = kernel.count / tile * tile;
    for (i64 first = blockIdx.x * tile + threadIdx.x * Count; first < done; first += gridDim.x * tile) {
      pack<T, Count> loaded[in_flight][2];
      TW_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        loaded[k][0] = load_pack<T, Count>(a + first + k * usual_threads * Count);
        loaded[k][1] = load_pack<T, Count>(b + first + k * usual_threads * Count);
      }
      TW_UNROLL
      for (const auto& pair : loaded) add_products(pair[0], pair[1], total, block_sum);
    }
  }
  for (i64 i = done + grid_thread(); i < kernel.count; i += grid_threads()) kernel.add_in_parts(i, total, block_sum);

  // Shared memory has no addition of 64 bits, so threads that meet there would take many turns.
  TW_ROLLED
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    const short_product_sum other = shuffle_down(total, distance);
    if (threadIdx.x % warp_threads >= distance) continue;
    short_product_sum attempt = total;
    const bool fits = attempt.try_add<false>(other.high, 1) && attempt.try_add<false>(other.middle, 1) &&
                      attempt.try_add<false>(other.low, 1);
    fits ? void(total = attempt) : other.flush(block_sum);
  }
  if (threadIdx.x % warp_threads == 0) total.flush(block_sum);
  __syncthreads();
  if (threadIdx.x < sum_words && words[threadIdx.x] != 0)
    shared_add(reinterpret_cast<u64*>(kernel.sum)[threadIdx.x], words[threadIdx.x]);
}

/// One thread rounds the sum, from a copy that it need not wait for digit by digit.
__global__ void __launch_bounds__(usual_threads) finish(finish_dot_kernel kernel) {
  __shared__ u64 words[sum_words];
  if (threadIdx.x < sum_words) words[threadIdx.x] = reinterpret_cast<const u64*>(kernel.sum)[threadIdx.x];
  __syncthreads();
  kernel.sum = reinterpret_cast<const product_sum*>(words);
  if (threadIdx.x == 0) kernel.run(0);
}

}  // namespace

void dot_kernel::on_cuda(cuda_launch& on) const {
  static_assert(sum_words <= usual_threads);
  const i64 blocks = divide_up(count, 4 * usual_threads);
  if (has_long_integers()) return on.run_resident(add_all<void, 1>, blocks, usual_threads, 0, *this);
  with_type(types[0], [&]<class T>(T) {
    if constexpr (sizeof(T) < 8 || is_real<T>) {
      const bool in_vectors = is_aligned(factors[0], 16) && is_aligned(factors[1], 16);
      auto* const function = in_vectors ? add_all<T, per_vector<T>> : add_all<T, 1>;
      // Several waves of blocks even out the speeds of warps, where there is enough to repay their merging.
      const i64 resident = on.resident_blocks(function, usual_threads);
      const i64 waves = std::clamp<i64>(blocks / (64 * resident), 1, 4);
      on.run(function, std::min(blocks, waves * resident), usual_threads, 0, *this);
    }
  });
}

void finish_dot_kernel::on_cuda(cuda_launch& on) const { on.run(finish, 1, usual_threads, 0, *this); }

}  // namespace tilewave::detail
