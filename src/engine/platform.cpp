// Which platform the process uses.

#include <atomic>

#include "core/device.hpp"
#include "core/fail.hpp"

namespace tilewave {
namespace detail {
namespace {

std::atomic<platform*> substitute{nullptr};

}  // namespace

platform& current_platform() {
  platform* const chosen = substitute.load(std::memory_order_acquire);
  return chosen != nullptr ? *chosen : native_platform();
}

platform* substitute_platform(platform* other) { return substitute.exchange(other); }

gpu& require_gpu(int number) {
  platform& machine = current_platform();
  const int count = machine.gpu_count();
  if (count == 0)
    fail<device_error>("there is no GPU to run on: {}. Use the device cpu or auto.", machine.why_no_gpu());
  if (number < 0 || number >= count) {
    fail<device_error>("there is no gpu:{}. This machine has {} GPU{}, numbered from 0.", number, count,
                       count == 1 ? "" : "s");
  }
  return machine.gpu_at(number);
}

}  // namespace detail

location locate(const void* pointer) { return detail::current_platform().locate(pointer); }

std::string why_no_gpu() {
  detail::platform& machine = detail::current_platform();
  return machine.gpu_count() == 0 ? machine.why_no_gpu() : "";
}

}  // namespace tilewave
