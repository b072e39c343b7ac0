// The device interface on the CUDA runtime.

#include <mutex>
#include <vector>

#include "core/device.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "cuda/launch.hpp"
#include "cuda/runtime.hpp"

namespace tilewave::detail {
namespace {

std::byte* allocate_from(cudaMemPool_t pool, i64 bytes, cudaStream_t stream, int number) {
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, static_cast<std::size_t>(bytes), pool, stream);
  if (status != cudaSuccess) throw_cuda_error(status, fmt::format("allocating {} on gpu:{}", size_text(bytes), number));
  return static_cast<std::byte*>(memory);
}

class cuda_queue final : public queue {
 public:
  // The stream is a blocking one, so it sees what the caller did on the legacy default stream.
  cuda_queue(int number, cudaMemPool_t pool, cuda_limits& limits) : number_(number), pool_(pool), limits_(limits) {
    const device_guard guard(number_);
    check_cuda(cudaStreamCreate(&own_stream_), "creating a stream");
  }

  ~cuda_queue() override { static_cast<void>(cudaStreamDestroy(own_stream_)); }

  std::byte* allocate(i64 bytes) override {
    const device_guard guard(number_);
    return allocate_from(pool_, bytes, stream_, number_);
  }

  void release(std::byte* memory) noexcept override {
    const device_guard guard(number_);
    static_cast<void>(cudaFreeAsync(memory, stream_));
  }

  void copy(std::byte* to, const std::byte* from, i64 bytes) override {
    const device_guard guard(number_);
    check_cuda(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, stream_), "copying");
  }

  void zero(std::byte* memory, i64 bytes) override {
    const device_guard guard(number_);
    check_cuda(cudaMemsetAsync(memory, 0, static_cast<std::size_t>(bytes), stream_), "clearing memory");
  }

  void launch(const kernel_call& call) override {
    const device_guard guard(number_);
    cuda_launch on(*this, stream_, limits_);
    call.on_cuda(call.arguments, on);
  }

  void finish() override {
    const device_guard guard(number_);
    check_cuda(cudaStreamSynchronize(stream_), "running");
  }

  void use_stream(std::optional<void*> stream) override {
    stream_ = stream ? static_cast<cudaStream_t>(*stream) : own_stream_;
  }

 private:
  int number_;
  cudaMemPool_t pool_;
  cuda_limits& limits_;
  cudaStream_t own_stream_ = nullptr;
  cudaStream_t stream_ = nullptr;
};

class cuda_gpu final : public gpu {
 public:
  explicit cuda_gpu(int number) : number_(number), limits_(number) {
    const device_guard guard(number_);
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "starting");
    // A pool of our own leaves the settings of the caller's alone. It keeps some memory, which is slow to map again.
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, number};
    check_cuda(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
    u64 kept = total / 32;
    check_cuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept), "creating a memory pool");
  }

  device_info describe() override {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, number_), "reading its properties");
    return {fmt::format("gpu:{}", number_),
            properties.name,
            fmt::format("sm_{}{}", properties.major, properties.minor),
            properties.multiProcessorCount,
            static_cast<i64>(properties.totalGlobalMem),
            free_memory()};
  }

  i64 free_memory() override {
    const device_guard guard(number_);
    std::size_t free = 0;
    std::size_t total = 0;
    u64 pooled = 0;
    u64 used = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "measuring free memory");
    check_cuda(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &pooled), "measuring free memory");
    check_cuda(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrUsedMemCurrent, &used), "measuring free memory");
    return static_cast<i64>(free + pooled - used);
  }

  std::shared_ptr<std::byte> allocate(i64 bytes) override {
    const lease device = lease_queue();
    // Freeing on the legacy default stream comes after all work on blocking streams, and waits for none of it.
    std::shared_ptr<std::byte> memory(device->allocate(bytes), [number = number_](std::byte* owned) {
      const device_guard guard(number);
      static_cast<void>(cudaFreeAsync(owned, cudaStreamLegacy));
    });
    device->finish();
    return memory;
  }

 private:
  std::unique_ptr<queue> make_queue() override { return std::make_unique<cuda_queue>(number_, pool_, limits_); }

  int number_;
  cuda_limits limits_;
  cudaMemPool_t pool_ = nullptr;
};

class cuda_platform final : public platform {
 public:
  int gpu_count() override {
    std::call_once(counted_, [this] {
      int count = 0;
      const cudaError_t status = cudaGetDeviceCount(&count);
      static_cast<void>(cudaGetLastError());
      if (status == cudaSuccess) gpus_.resize(static_cast<std::size_t>(count));
      reason_ = status == cudaErrorInsufficientDriver
                    ? fmt::format("the NVIDIA driver is missing or older than CUDA {}", CUDART_VERSION / 1000)
                : status == cudaSuccess ? "CUDA finds no device"
                                        : cudaGetErrorString(status);
    });
    return static_cast<int>(gpus_.size());
  }

  std::string why_no_gpu() override { return gpu_count() == 0 ? reason_ : ""; }
  bool is_started() override { return is_driver_started(); }
  location locate(const void* pointer) override { return locate_with_driver(pointer); }

  gpu& gpu_at(int number) override {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<cuda_gpu>& slot = gpus_.at(static_cast<std::size_t>(number));
    if (!slot) slot = std::make_unique<cuda_gpu>(number);
    return *slot;
  }

  std::shared_ptr<std::byte> allocate_pinned(i64 bytes) override {
    // Pinning needs some context. Use one that exists rather than start another on GPU 0.
    const device_guard guard(some_started_gpu());
    void* memory = nullptr;
    const cudaError_t status =
        cudaHostAlloc(&memory, static_cast<std::size_t>(bytes), cudaHostAllocPortable | cudaHostAllocMapped);
    if (status != cudaSuccess) throw_cuda_error(status, fmt::format("pinning {} of host memory", size_text(bytes)));
    return {static_cast<std::byte*>(memory), [](std::byte* owned) { static_cast<void>(cudaFreeHost(owned)); }};
  }

  void finish_stream(void* stream) override {
    check_cuda(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "running the caller's stream");
  }

 private:
  int some_started_gpu() {
    const std::scoped_lock lock(mutex_);
    const auto found = std::find_if(gpus_.begin(), gpus_.end(), [](const auto& slot) { return slot != nullptr; });
    return found == gpus_.end() ? 0 : static_cast<int>(found - gpus_.begin());
  }

  std::once_flag counted_;
  std::string reason_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<cuda_gpu>> gpus_;
};

}  // namespace

platform& native_platform() {
  // Never destroyed: by the time static destructors run, the CUDA runtime may be gone.
  static platform* const instance = new cuda_platform;
  return *instance;
}

}  // namespace tilewave::detail
