#pragma once

// All that the engine knows of a GPU. CUDA implements it, and so does the simulated device of the tests.

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <tilewave/executor.hpp>
#include <tilewave/view.hpp>

#include "core/types.hpp"

namespace tilewave::detail {

class cuda_launch;
class platform;

/// A kernel's arguments, with their type erased.
struct kernel_call {
  const void* arguments = nullptr;
  std::size_t size = 0;
  void (*on_cpu)(const void*) = nullptr;
  void (*on_cuda)(const void*, cuda_launch&) = nullptr;
};

/// A kernel is a plain struct of arguments from src/kernels, with one member function for each back end.
template <class Kernel>
kernel_call erase(const Kernel& kernel) {
  static_assert(std::is_trivially_copyable_v<Kernel>);
  kernel_call call{&kernel, sizeof kernel, [](const void* self) { static_cast<const Kernel*>(self)->on_cpu(); }};
#if TILEWAVE_HAS_CUDA
  call.on_cuda = [](const void* self, cuda_launch& on) { static_cast<const Kernel*>(self)->on_cuda(on); };
#endif
  return call;
}

/// Work for one GPU that runs in order, some time before `finish` returns. One thread uses a queue at a time.
class queue {
 public:
  queue() = default;
  queue(const queue&) = delete;
  queue& operator=(const queue&) = delete;
  virtual ~queue() = default;

  /// Memory, aligned to 256 bytes, that this queue's later work may use. Throws `out_of_memory`.
  virtual std::byte* allocate(i64 bytes) = 0;

  /// Frees memory once the work queued so far is done.
  virtual void release(std::byte* memory) noexcept = 0;

  /// Either side may be on the host, where it must stay valid and untouched until `finish`.
  virtual void copy(std::byte* to, const std::byte* from, i64 bytes) = 0;
  virtual void zero(std::byte* memory, i64 bytes) = 0;
  virtual void launch(const kernel_call& call) = 0;

  /// Waits for all queued work. Throws `device_error` if any failed.
  virtual void finish() = 0;

  /// Sends later work to the caller's stream or, given none, to the queue's own.
  virtual void use_stream(std::optional<void*> stream) = 0;

  /// Pinned host memory that stays with the queue, because pinning is slow.
  std::shared_ptr<std::byte> staging;
  i64 staging_bytes = 0;
};

class gpu {
 public:
  /// Gives a leased queue back.
  struct returner {
    gpu* owner = nullptr;
    void operator()(queue* idle) const noexcept;
  };
  using lease = std::unique_ptr<queue, returner>;

  gpu() = default;
  gpu(const gpu&) = delete;
  gpu& operator=(const gpu&) = delete;
  virtual ~gpu() = default;

  virtual device_info describe() = 0;
  virtual i64 free_memory() = 0;

  /// Memory for an array, ready for any stream. Throws `out_of_memory`.
  virtual std::shared_ptr<std::byte> allocate(i64 bytes) = 0;

  /// An idle queue, made if there is none.
  lease lease_queue(std::optional<void*> stream = {});

 protected:
  virtual std::unique_ptr<queue> make_queue() = 0;
  void drop_idle_queues() { idle_.clear(); }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<queue>> idle_;
};

/// The GPUs of a machine.
class platform {
 public:
  platform() = default;
  platform(const platform&) = delete;
  platform& operator=(const platform&) = delete;
  virtual ~platform() = default;

  /// These two start the driver, which takes a good part of a second.
  virtual int gpu_count() = 0;
  virtual std::string why_no_gpu() = 0;

  /// These two never start it.
  virtual bool is_started() = 0;
  virtual location locate(const void* pointer) = 0;

  virtual gpu& gpu_at(int number) = 0;

  /// Host memory that every GPU can copy from and write to directly.
  virtual std::shared_ptr<std::byte> allocate_pinned(i64 bytes) = 0;

  /// Waits for a caller's stream.
  virtual void finish_stream(void* stream) = 0;
};

/// CUDA, or in a build without it a platform that has no GPU. Defined in src/cuda.
platform& native_platform();

/// The native platform, unless a test has put another in its place.
platform& current_platform();

/// Returns the previous substitute. Null restores the native platform.
platform* substitute_platform(platform* substitute);

/// GPU `number` of the current platform. Throws `device_error`, with the reason, if it is not there.
gpu& require_gpu(int number);

}  // namespace tilewave::detail
