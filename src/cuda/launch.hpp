#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "core/device.hpp"
#include "cuda/runtime.hpp"

namespace tilewave::detail {

/// The limits of one GPU that launch shapes depend on.
class cuda_limits {
 public:
  explicit cuda_limits(int number);

  int multiprocessors = 0;
  int shared_memory = 0;  ///< The most that one block may ask for.

  /// How many blocks of `kernel` run at once on the whole GPU. The first call also lets it have that shared memory.
  int resident_blocks(const void* kernel, int threads, int shared_bytes);

 private:
  std::mutex mutex_;
  std::map<std::tuple<const void*, int, int>, int> known_;
};

/// What a kernel's `on_cuda` gets: a stream on the current GPU, its limits, and scratch memory.
class cuda_launch {
 public:
  cuda_launch(queue& owner, cudaStream_t stream, cuda_limits& limits)
      : owner_(owner), stream_(stream), limits_(limits) {}

  [[nodiscard]] const cuda_limits& limits() const { return limits_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  template <class... Parameters>
  i64 resident_blocks(void (*kernel)(Parameters...), int threads, int shared_bytes = 0) {
    return limits_.resident_blocks(reinterpret_cast<const void*>(kernel), threads, shared_bytes);
  }

  /// Enqueues `blocks` blocks, which must be under 2^31.
  template <class... Parameters>
  void run(void (*kernel)(Parameters...), i64 blocks, int threads, int shared_bytes,
           std::type_identity_t<Parameters>... arguments) {
    if (shared_bytes > 32 * kib) resident_blocks(kernel, threads, shared_bytes);
    void* pointers[] = {&arguments...};  // NOLINT(bugprone-multi-level-implicit-pointer-conversion)
    check_cuda(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), dim3(static_cast<unsigned>(blocks)),
                                dim3(static_cast<unsigned>(threads)), pointers, static_cast<std::size_t>(shared_bytes),
                                stream_),
               "launching a kernel");
  }

  /// Enqueues as many of `blocks` blocks as run at once, for a kernel that loops over the rest.
  template <class... Parameters>
  void run_resident(void (*kernel)(Parameters...), i64 blocks, int threads, int shared_bytes,
                    std::type_identity_t<Parameters>... arguments) {
    run(kernel, std::min(blocks, resident_blocks(kernel, threads, shared_bytes)), threads, shared_bytes, arguments...);
  }

  void zero(void* memory, i64 bytes) { owner_.zero(static_cast<std::byte*>(memory), bytes); }

  /// Memory that is freed after the kernels that were enqueued while the result lived.
  std::shared_ptr<std::byte> scratch(i64 bytes, bool zeroed = true) { return owner_.allocate(bytes, zeroed); }

 private:
  queue& owner_;
  cudaStream_t stream_;
  cuda_limits& limits_;
};

}  // namespace tilewave::detail
