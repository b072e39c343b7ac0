#include "io/blocks/block_cache.hpp"

namespace tilewave::detail {

void block_cache::slot::write(i64 offset, byte_span bytes) {
  if (spool_ != nullptr) {
    spool_->write(spool_offset_ + offset, std::ssize(bytes), bytes.data());
  } else {
    std::memcpy(memory_.data() + offset, bytes.data(), bytes.size());
  }
}

void block_cache::slot::read(i64 offset, i64 bytes, std::byte* into) const {
  if (spool_ != nullptr) {
    spool_->read(spool_offset_ + offset, bytes, into);
  } else {
    std::copy_n(memory_.begin() + offset, bytes, into);
  }
}

const std::byte* block_cache::slot::view(i64 offset, i64 bytes, byte_buffer& room) const {
  if (spool_ == nullptr) return memory_.data() + offset;
  read(offset, bytes, room.take(bytes).data());
  return room.take(bytes).data();
}

block_cache::block_cache(i64 slot_bytes, i64 least_slots, i64 memory)
    : slot_bytes_(slot_bytes),
      slots_in_memory_(memory / (slot_bytes + 256)),
      // Boxes come nearly in order, so holding much more than they are working on would gain nothing.
      most_slots_(std::max(least_slots, std::min(slots_in_memory_, 4 * least_slots + 64))) {}

block_cache::slot& block_cache::slot_for(const key& name) {
  const std::scoped_lock lock(mutex_);
  auto found = index_.find(name);
  if (found == index_.end()) {
    if (const i64 count = std::ssize(slots_); count < most_slots_) {
      if (count >= slots_in_memory_ && !spool_) spool_.emplace();
      slot& added = slots_.emplace_front();
      added.spool_ = count < slots_in_memory_ ? nullptr : &*spool_;
      added.spool_offset_ = (count - slots_in_memory_) * slot_bytes_;
    } else {
      index_.erase(slots_.front().assigned_);
    }
    slots_.front().assigned_ = name;
    found = index_.emplace(name, slots_.begin()).first;
  }
  slots_.splice(slots_.end(), slots_, found->second);
  return slots_.back();
}

bool block_cache::visit(const key& name, bool may_wait, const std::function<void(slot&)>& fill,
                        const std::function<void(const slot&)>& use) {
  // The slot may pass to another block before it is locked, which costs only a second decoding.
  slot& place = slot_for(name);
  const auto lock = may_wait ? std::unique_lock(place.mutex_) : std::unique_lock(place.mutex_, std::try_to_lock);
  if (!lock) return false;
  if (place.held_ != name) {
    place.held_.reset();
    if (place.spool_ == nullptr) place.memory_.resize(to_size(slot_bytes_));
    fill(place);
    place.held_ = name;
  }
  use(place);
  return true;
}

}  // namespace tilewave::detail
