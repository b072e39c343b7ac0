// Copies that are too small, or too rare, to be worth tuning.

#include <cstring>

#include "cuda/common.cuh"
#include "cuda/queue.hpp"
#include "kernels/append.hpp"

namespace tilewave::detail {
namespace {

template <int Bytes>
struct alignas(8) parcel {
  std::byte bytes[Bytes];
};

__device__ void copy_bytes(std::byte* to, const std::byte* from, int bytes) {
  const int words = is_aligned(to, 8) && is_aligned(from, 8) ? bytes / 8 : 0;
  for (int i = threadIdx.x; i < words; i += usual_threads)
    reinterpret_cast<u64*>(to)[i] = reinterpret_cast<const u64*>(from)[i];
  for (int i = 8 * words + threadIdx.x; i < bytes; i += usual_threads) to[i] = from[i];
}

constexpr int block_bytes = 8 * usual_threads;

__global__ void copy_small(std::byte* to, const std::byte* from, int bytes) {
  const int first = blockIdx.x * block_bytes;
  copy_bytes(to + first, from + first, min(bytes - first, block_bytes));
}

template <int Bytes>
__global__ void unpack(std::byte* to, const __grid_constant__ parcel<Bytes> from, int bytes) {
  copy_bytes(to, from.bytes, bytes);
}

template <int Bytes>
void send(cuda_launch& on, std::byte* to, const std::byte* from, i64 bytes) {
  parcel<Bytes> packed{};
  std::memcpy(packed.bytes, from, static_cast<std::size_t>(bytes));
  on.run(unpack<Bytes>, 1, usual_threads, 0, to, packed, static_cast<int>(bytes));
}

}  // namespace

void copy_by_kernel(cuda_launch& on, std::byte* to, const std::byte* from, i64 bytes) {
  on.run(copy_small, divide_up(std::max<i64>(bytes, 1), block_bytes), usual_threads, 0, to, from,
         static_cast<int>(bytes));
}

void upload_by_kernel(cuda_launch& on, std::byte* to, const std::byte* from, i64 bytes) {
  // A launch takes longer the larger its arguments are.
  bytes <= 512 ? send<512>(on, to, from, bytes) : send<most_bytes_by_kernel>(on, to, from, bytes);
}

cudaError_t load_a_kernel() {
  cudaFuncAttributes needs{};
  return cudaFuncGetAttributes(&needs, copy_small);
}

void append_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, tasks()); }

}  // namespace tilewave::detail
