#pragma once

#include <memory>

#include <tilewave/executor.hpp>
#include <tilewave/export.hpp>

namespace tilewave {

/// Measures the work of an executor: with events on its stream if it has one, and by the clock if not.
class TILEWAVE_API timer {
 public:
  /// Starts once the work that is already enqueued has finished, and does not wait for that.
  explicit timer(const executor& on = default_executor());

  /// Waits for the work that has been enqueued so far, and gives the time since the start.
  [[nodiscard]] double seconds() const;

 private:
  struct state;
  std::shared_ptr<state> state_;
};

}  // namespace tilewave
