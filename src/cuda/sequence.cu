#include "kernels/sequence.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr int vectors_per_thread = 4;

template <class T>
__global__ void __launch_bounds__(usual_threads) write_sequence(const sequence_kernel kernel, i64 head, i64 vectors) {
  constexpr int width = per_vector<T>;
  T* const output = reinterpret_cast<T*>(kernel.output);
  const bool is_constant = !is_real<T> && kernel.step_bits == 0;
  pack<T, width> values;
  for (int k = 0; k < vectors_per_thread; ++k) {
    const i64 vector = (i64{blockIdx.x} * vectors_per_thread + k) * usual_threads + threadIdx.x;
    for (int j = 0; j < width && (k == 0 || !is_constant); ++j)
      values.values[j] = kernel.at<T>(head + vector * width + j);
    if (vector < vectors) store_pack(output + head + vector * width, values);
  }
  if (const i64 i = grid_thread(); i < kernel.count - vectors * width) {
    const i64 at = i < head ? i : i + vectors * width;
    output[at] = kernel.at<T>(at);
  }
}

}  // namespace

void sequence_kernel::on_cuda(cuda_launch& on) const {
  with_storage([&]<class T>(T) {
    const i64 head = std::min(count, static_cast<i64>((0 - reinterpret_cast<std::uintptr_t>(output)) % 16 / sizeof(T)));
    const i64 vectors = (count - head) / per_vector<T>;
    on.run(write_sequence<T>, vectors / (usual_threads * vectors_per_thread) + 1, usual_threads, 0, *this, head,
           vectors);
  });
}

}  // namespace tilewave::detail
