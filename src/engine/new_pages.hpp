#pragma once

#include <atomic>
#include <span>
#include <thread>

#include "core/host.hpp"

namespace tilewave::detail {

/// Shares out the first touch of each huge page of unset memory. Threads that meet at a new page would each have one
/// cleared, and all but one be thrown away.
class new_pages {
 public:
  explicit new_pages(std::span<std::byte> memory) : first_(memory.data()), count_(std::ssize(memory) / huge_page) {}

  /// True once every page has been touched, and the memory may be written.
  bool touch_next() {
    if (done_ == count_) return true;
    if (const i64 page = next_++; page < count_) {
      first_[page * huge_page] = std::byte{0};
      ++done_;
    } else {
      std::this_thread::yield();
    }
    return false;
  }

 private:
  std::byte* first_;
  i64 count_;
  std::atomic<i64> next_{0};
  std::atomic<i64> done_{0};
};

}  // namespace tilewave::detail
