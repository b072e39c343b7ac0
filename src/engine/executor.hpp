#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include <tilewave/executor.hpp>

#include "core/types.hpp"
#include "kernels/fault.hpp"

namespace tilewave {

struct __attribute__((visibility("hidden"))) executor::state {
  enum class choice : detail::u8 { automatic, cpu, gpus };

  static state& of(const executor& owner);

  executor_options options;  ///< With the environment's defaults filled in.
  choice device = choice::automatic;
  std::vector<int> gpus;

  /// Pinned memory where work that was only enqueued leaves its first fault.
  detail::fault* deferred_fault();

  std::mutex mutex;
  std::shared_ptr<std::byte> fault_memory;
};

}  // namespace tilewave
