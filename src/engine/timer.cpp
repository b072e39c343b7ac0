#include <tilewave/timer.hpp>

#include <chrono>

#include "core/device.hpp"
#include "engine/executor.hpp"

namespace tilewave {

struct timer::state {
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::function<double()> on_stream;
};

timer::timer(const executor& on) : state_(std::make_shared<state>()) {
  if (const std::optional<void*> stream = executor::state::of(on).options.stream)
    state_->on_stream = detail::current_platform().start_timer(*stream);
}

double timer::seconds() const {
  if (state_->on_stream) return state_->on_stream();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - state_->start).count();
}

}  // namespace tilewave
