#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include <tilewave/array.hpp>
#include <tilewave/executor.hpp>

#include "core/types.hpp"
#include "kernels/fault.hpp"

namespace tilewave {

struct __attribute__((visibility("hidden"))) executor::state {
  enum class choice : detail::u8 { automatic, cpu, any_gpus, named_gpus };

  static state& of(const executor& owner);

  executor_options options;  ///< With the environment's defaults filled in.
  choice device = choice::automatic;
  std::vector<int> gpus;  ///< Those that were named.

  /// `wait` follows every call, so even one that could only enqueue may as well wait for the GPU.
  bool is_always_waited_for = false;

  /// If set, it makes the new arrays on a GPU, in the order of the stream. A call that returns one then only enqueues.
  std::function<array(dtype, const shape&, int gpu)> array_on_stream;

  [[nodiscard]] detail::i64 host_memory() const;

  /// Notes that the stream has work on this GPU. Only a default stream can have it on several.
  void note_gpu(int number);

  /// The GPUs that a default stream has had work on.
  std::set<int> noted_gpus();

  /// Waits for the stream: a default one on those GPUs or, if there are none, on the current one.
  void finish_stream();

  /// Pinned memory where work that was only enqueued leaves its first fault.
  detail::fault* deferred_fault();

  std::mutex mutex;
  std::shared_ptr<std::byte> fault_memory;
  std::set<int> worked_on;
};

}  // namespace tilewave
