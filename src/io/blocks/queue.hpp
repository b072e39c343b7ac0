#pragma once

// Encoded blocks are finished in any order, and a file's bytes must not depend on that.

#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "io/bytes.hpp"
#include "io/files/spool.hpp"
#include "io/reader.hpp"

namespace tilewave::detail {

/// Keeps blocks in memory up to the limit, and the rest in a temporary file. Many threads may call at once.
class waiting_room {
 public:
  struct ticket {
    byte_vector bytes;  ///< Empty if it is in the file.
    i64 offset = 0;
    i64 spooled = 0;
  };

  explicit waiting_room(io_limits limits) : limits_(std::move(limits)) {}

  [[nodiscard]] const io_limits& limits() const { return limits_; }

  [[nodiscard]] ticket put(byte_vector bytes);
  [[nodiscard]] byte_vector take(ticket block);

 private:
  io_limits limits_;
  std::mutex mutex_;
  i64 held_ = 0;
  i64 spooled_ = 0;
  i64 spool_end_ = 0;
  std::optional<spool_file> spool_;
};

/// Passes blocks on in the order of their numbers, from 0. Many threads may call at once.
class block_queue {
 public:
  /// `append` is called by one thread at a time.
  block_queue(waiting_room& room, std::function<void(i64, byte_span)> append)
      : room_(&room), append_(std::move(append)) {}

  /// Returns how many have been passed on, or 0 if this one has to wait.
  i64 deliver(i64 number, byte_vector block);

 private:
  waiting_room* room_;
  std::function<void(i64, byte_span)> append_;
  std::mutex mutex_;
  i64 next_ = 0;
  std::map<i64, waiting_room::ticket> waiting_;
};

}  // namespace tilewave::detail
