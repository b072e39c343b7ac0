#include "core/device.hpp"

namespace tilewave::detail {

void gpu::returner::operator()(queue* idle) const noexcept {
  std::unique_ptr<queue> owned(idle);
  const std::scoped_lock lock(owner->mutex_);
  // The capacity was reserved when the queue was made.
  owner->idle_.push_back(std::move(owned));
}

gpu::lease gpu::lease_queue(std::optional<void*> stream) {
  std::unique_ptr<queue> found;
  {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) {
      idle_.reserve(idle_.capacity() + 1);
    } else {
      found = std::move(idle_.back());
      idle_.pop_back();
    }
  }
  lease leased((found ? std::move(found) : make_queue()).release(), returner{this});
  leased->use_stream(stream);
  return leased;
}

}  // namespace tilewave::detail
