#pragma once

// Memory that passes from call to call without anyone waiting for a stream.

#include <list>
#include <mutex>
#include <optional>

#include "core/types.hpp"
#include "cuda/runtime.hpp"

namespace tilewave::detail {

/// Host memory that every GPU can read and write. A GPU must be current.
std::byte* pin(i64 bytes);

struct block {
  std::byte* memory = nullptr;
  i64 bytes = 0;
  i64 used = 0;

  /// While `is_pending`, work on the stream with the id `stream` may use the memory until `last_use`.
  bool is_pending = false;
  u64 stream = 0;
  cudaEvent_t last_use = nullptr;
};

/// Blocks of one GPU, which must be current. They are never freed. A block moves in and out as a list of one, so that
/// giving it back cannot fail.
class block_pool {
 public:
  using held = std::list<block>;

  /// A block of this size that no queued work uses, or only work on `stream`. It has no memory yet if it is new.
  /// If new blocks have reached `most` bytes, this waits for an old one instead.
  held take(i64 bytes, std::optional<u64> stream, i64 most);

  /// Takes back a block that nothing uses any more. It makes no CUDA call.
  void give_back(held& idle) noexcept;

  /// Takes back a block that the work so far on `stream` may use.
  void give_back_after(held& busy, cudaStream_t stream, u64 stream_id) noexcept;

 private:
  std::mutex mutex_;
  held spare_;  ///< The oldest first.
  i64 total_bytes_ = 0;
};

}  // namespace tilewave::detail
