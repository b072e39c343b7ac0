#include "cuda/launch.hpp"

#include "core/fail.hpp"

namespace tilewave::detail {

cuda_limits::cuda_limits(int number) {
  check_cuda(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, number), "reading its limits");
  check_cuda(cudaDeviceGetAttribute(&shared_memory, cudaDevAttrMaxSharedMemoryPerBlockOptin, number),
             "reading its limits");
}

int cuda_limits::resident_blocks(const void* kernel, int threads, int shared_bytes) {
  const std::scoped_lock lock(mutex_);
  int& blocks = known_[{kernel, threads, shared_bytes}];
  if (blocks != 0) return blocks;
  if (shared_bytes > 32 * kib) {
    cudaFuncAttributes needs{};
    check_cuda(cudaFuncGetAttributes(&needs, kernel), "loading a kernel");
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    shared_memory - static_cast<int>(needs.sharedSizeBytes)),
               "giving a kernel shared memory");
  }
  int each = 0;
  check_cuda(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, static_cast<std::size_t>(shared_bytes)),
      "sizing a launch");
  if (each == 0)
    fail<device_error>("a kernel of {} threads and {} shared bytes does not fit this GPU.", threads, shared_bytes);
  blocks = each * multiprocessors;
  return blocks;
}

}  // namespace tilewave::detail
