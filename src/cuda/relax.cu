#include "cuda/common.cuh"
#include "kernels/relaxed_tile.hpp"

namespace tilewave::detail {
namespace {

/// It has a thread for each line through a tile.
template <int Threads>
struct one_block {
  template <class Work>
  __device__ __forceinline__ void each(int count, const Work& work) const {
    if (threadIdx.x < count) work(threadIdx.x);
  }

  template <int Z, int Y, int X, class Work>
  __device__ __forceinline__ u32 in_box(const Work& work) const {
    u32 bits = 0;
#pragma unroll 8
    for (int i = threadIdx.x; i < Z * Y * X; i += Threads) bits |= work(i / (Y * X), i / X % Y, i % X);
    return bits;
  }

  template <int, int B, class Work>
  __device__ __forceinline__ u32 in_slice(int rows, int length, const Work& work) const {
    return threadIdx.x / B < rows && threadIdx.x % B < length ? work(threadIdx.x / B, threadIdx.x % B) : 0;
  }

  __device__ __forceinline__ void meet() const { __syncthreads(); }

  __device__ __forceinline__ u32 joined(u32 bits) const {
    if (__syncthreads_or(bits > 1) == 0) return __syncthreads_or(bits) != 0 ? 1 : 0;
    u32 all = 0;
    for (u32 bit = 1; bit < 128; bit *= 2) all |= __syncthreads_or(bits & bit) != 0 ? bit : 0;
    return all;
  }
};

template <bool IsDeep>
constexpr int threads = IsDeep ? 64 : 32;

template <class Rule, bool IsDeep>
__global__ void __launch_bounds__(threads<IsDeep>) run_round(const __grid_constant__ relax_kernel kernel, u32 round) {
  __shared__ relaxed_tile<Rule, IsDeep> tile;
  tile.run_round(kernel, one_block<threads<IsDeep>>{}, round, blockIdx.x, gridDim.x);
}

}  // namespace

void relax_kernel::on_cuda(cuda_launch& on) const {
  with_rule([&]<class Rule>(Rule) {
    for (u32 round = first_round; round < first_round + rounds; ++round) {
      on.run_resident(is_deep() ? run_round<Rule, true> : run_round<Rule, false>, tiles_in(extent, is_deep()).count(),
                      is_deep() ? threads<true> : threads<false>, 0, *this, round);
    }
  });
}

}  // namespace tilewave::detail
