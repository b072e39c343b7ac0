#include "kernels/indices.hpp"

#include "cuda/common.cuh"
#include "kernels/custom.hpp"
#include "kernels/percentiles.hpp"

namespace tilewave::detail {
namespace {

constexpr int in_flight = 8;

template <class K>
__global__ void __launch_bounds__(usual_threads) mark_heads(const __grid_constant__ heads_kernel kernel) {
  const K* const keys = reinterpret_cast<const K*>(kernel.keys);
  const i64 first = i64{blockIdx.x} * usual_threads * in_flight + threadIdx.x;
  K loaded[in_flight][2];
  for (int k = 0; k < in_flight; ++k) {
    const i64 i = min(first + k * usual_threads, kernel.count - 1);
    loaded[k][0] = keys[i > 0 || kernel.has_earlier ? i - 1 : 0];
    loaded[k][1] = keys[i];
  }
  for (int k = 0; k < in_flight; ++k) {
    const i64 i = first + k * usual_threads;
    if (i < kernel.count)
      kernel.output[i] = i == 0 && !kernel.has_earlier ? 1 : kernel.differs(loaded[k][0], loaded[k][1]);
  }
}

/// A thread writes vectors, and searches only where it has left a run. The first vector may start before the output.
template <class K>
__global__ void __launch_bounds__(usual_threads)
    expand_counts(const __grid_constant__ expand_counts_kernel kernel, int skipped) {
  K* const output = reinterpret_cast<K*>(kernel.output);
  i64 first = ((grid_thread() / warp_threads * in_flight) * warp_threads + threadIdx.x % warp_threads) * per_vector<K> -
              skipped;
  i64 end = 0;
  u64 value = 0;
  TW_ROLLED
  for (int k = 0; k < in_flight && first < kernel.count; ++k, first += warp_threads * per_vector<K>) {
    if (first >= end) value = kernel.value_at(first, end);
    if (first >= 0 && first + per_vector<K> <= min(end, kernel.count)) {
      const auto word = static_cast<u32>(value) * (~0U / K(~0U));
      *reinterpret_cast<uint4*>(output + first) = {word, word, word, word};
      continue;
    }
    for (i64 i = max(first, i64{0}); i < min(first + per_vector<K>, kernel.count); ++i) {
      if (i >= end) value = kernel.value_at(i, end);
      output[i] = static_cast<K>(value);
    }
  }
}

}  // namespace

void spread_indices_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, rows * columns); }
void custom_segments_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, segments.count + 1); }
void percentile_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, segments.count); }

void heads_kernel::on_cuda(cuda_launch& on) const {
  with_width(order.width, [&]<class K>(K) {
    on.run(mark_heads<K>, divide_up(count, usual_threads * in_flight), usual_threads, 0, *this);
  });
}

void expand_counts_kernel::on_cuda(cuda_launch& on) const {
  const auto skipped = static_cast<int>(reinterpret_cast<std::uintptr_t>(output) % 16 / width);
  on.run(width == 1 ? expand_counts<u8> : expand_counts<u16>,
         divide_up((count + skipped) * width, 16 * usual_threads * in_flight), usual_threads, 0, *this, skipped);
}

}  // namespace tilewave::detail
