#include "io/blocks/queue.hpp"

namespace tilewave::detail {

waiting_room::ticket waiting_room::put(byte_vector bytes) {
  const i64 size = std::ssize(bytes);
  std::unique_lock lock(mutex_);
  // Threads that finish a little out of turn should not need a disk, however small the limit.
  if (held_ + size <= std::max(limits_.memory, 4 * mib)) {
    held_ += size;
    lock.unlock();
    bytes.shrink_to_fit();
    return {std::move(bytes)};
  }
  if (!spool_) spool_.emplace();
  spool_->write(spool_end_, size, bytes.data());
  spooled_ += size;
  return {{}, std::exchange(spool_end_, spool_end_ + size), size};
}

byte_vector waiting_room::take(ticket block) {
  const std::scoped_lock lock(mutex_);
  held_ -= std::ssize(block.bytes);
  if (spool_ && block.spooled > 0) {
    block.bytes.resize(to_size(block.spooled));
    spool_->read(block.offset, block.spooled, block.bytes.data());
    spooled_ -= block.spooled;
    if (spooled_ == 0) spool_end_ = 0;
  }
  return std::move(block.bytes);
}

i64 block_queue::deliver(i64 number, byte_vector block) {
  room_->limits().check_cancelled();
  // Holding the lock while appending makes a slow pipe hold back every thread, so that blocks cannot pile up.
  const std::scoped_lock lock(mutex_);
  if (number != next_) {
    waiting_.emplace(number, room_->put(std::move(block)));
    return 0;
  }
  append_(next_, block);
  while (auto ready = waiting_.extract(++next_)) {
    room_->limits().check_cancelled();
    append_(next_, room_->take(std::move(ready.mapped())));
  }
  return next_;
}

}  // namespace tilewave::detail
