#include "kernels/permute.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr int per_thread = 4;

template <class T, bool HasRows>
__global__ void __launch_bounds__(usual_threads) permute(const __grid_constant__ permute_kernel kernel) {
  const i64 first = i64{blockIdx.x} * usual_threads * per_thread + threadIdx.x;
  u64 indices[per_thread];
  for (int k = 0; k < per_thread; ++k) {
    const i64 i = min(first + k * usual_threads, kernel.count - 1);
    indices[k] = HasRows ? kernel.target_of(i) : kernel.index_at(i);
  }
#pragma unroll
  for (int k = 0; k < per_thread; ++k) {
    if (first + k * usual_threads < kernel.count) kernel.move<T>(first + k * usual_threads, indices[k]);
  }
}

}  // namespace

void permute_kernel::on_cuda(cuda_launch& on) const {
  with_width(width, [&]<class T>(T) {
    on.run(row == 1 ? permute<T, false> : permute<T, true>, divide_up(count, usual_threads * per_thread), usual_threads,
           0, *this);
  });
}

}  // namespace tilewave::detail
