#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>

#include "io/blocks/boxes.hpp"
#include "io/files/spool.hpp"

namespace tilewave::detail {

/// Keeps the blocks that were decoded last, for boxes that need only a part of each. Those that do not fit the
/// memory limit are kept in a temporary file. Many threads may call at once.
class block_cache {
 public:
  /// A page or a file, and a block of it.
  using key = std::pair<i64, i64>;

  /// The bytes of one block.
  class slot {
   public:
    void write(i64 offset, byte_span bytes);
    void read(i64 offset, i64 bytes, std::byte* into) const;

    /// The same bytes where they lie, or else in `room`.
    const std::byte* view(i64 offset, i64 bytes, byte_buffer& room) const;

   private:
    friend block_cache;

    std::mutex mutex_;
    key assigned_;             ///< Guarded by the cache's mutex.
    std::optional<key> held_;  ///< Guarded by the slot's.
    byte_vector memory_;
    spool_file* spool_ = nullptr;
    i64 spool_offset_ = 0;
  };

  /// Keeps at least `least_slots` blocks of up to `slot_bytes`.
  block_cache(i64 slot_bytes, i64 least_slots, i64 memory);

  /// Calls `fill` unless the block is held, and then `use`. If `may_wait` is false and another thread has the
  /// block, does nothing and returns false.
  bool visit(const key& name, bool may_wait, const std::function<void(slot&)>& fill,
             const std::function<void(const slot&)>& use);

 private:
  slot& slot_for(const key& name);

  i64 slot_bytes_;
  i64 slots_in_memory_;
  i64 most_slots_;
  std::mutex mutex_;
  std::list<slot> slots_;  ///< The one used longest ago comes first.
  std::map<key, std::list<slot>::iterator> index_;
  std::optional<spool_file> spool_;
};

}  // namespace tilewave::detail
