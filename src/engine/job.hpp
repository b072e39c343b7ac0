#pragma once

#include <functional>
#include <span>
#include <string>

#include "core/layout.hpp"
#include "engine/demand.hpp"

namespace tilewave::detail {

class lane;

/// One pass over some data. The engine cuts `domain` into chunks and hands them to lanes in C order.
struct job {
  std::string name;
  shape domain;

  /// Bytes of `lane::state`: memory that starts as zeros and lasts through all chunks of a lane.
  i64 state_bytes = 0;

  /// Adds what a chunk of these lengths takes, at most.
  std::function<void(const shape&, demand&)> survey{};

  /// Enqueues one chunk's work. Lanes call it side by side.
  std::function<void(lane&, const box&)> work{};

  /// Called after the last chunk of each lane that had any. Optional.
  std::function<void(lane&)> finish{};

  /// New host memory, all of which the pass will write.
  std::span<std::byte> untouched{};
};

}  // namespace tilewave::detail
