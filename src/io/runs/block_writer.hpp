#pragma once

#include <map>
#include <mutex>

#include "io/blocks/queue.hpp"
#include "io/runs/runs.hpp"

namespace tilewave::detail {

/// How samples are cut into blocks. No block crosses the end of a page.
struct block_grid {
  i64 sample_bytes = 1;
  i64 block = 1;  ///< Samples in a whole block.
  i64 page = 1;   ///< Samples in a page.
  i64 pages = 1;

  [[nodiscard]] i64 blocks_in_page() const { return divide_up(page, block); }
  [[nodiscard]] i64 blocks() const { return blocks_in_page() * pages; }
};

/// Assembles runs into fixed blocks, encodes each on the thread that completes it, and appends them in order. Blocks
/// that wait for their turn go to a temporary file when they pass the memory limit.
class block_writer : public run_writer {
 public:
  void write(i64 first, i64 count, const std::byte* samples) final;

 protected:
  block_writer(output_file& file, const block_grid& grid)
      : file_(&file),
        grid_(grid),
        room_(file.limits()),
        queue_(room_, [this](i64 index, byte_span encoded) { append_block(index, encoded); }) {}

  /// Called from many threads at once.
  [[nodiscard]] virtual byte_vector encode(i64 index, byte_span samples) const = 0;

  /// Called with each encoded block in turn, by one thread at a time.
  virtual void append_block(i64 /*index*/, byte_span encoded) { file_->append(encoded); }

  [[nodiscard]] output_file& file() const { return *file_; }
  [[nodiscard]] const block_grid& grid() const { return grid_; }

 private:
  struct partial_block {
    byte_vector samples;
    i64 filled = 0;
  };

  void gather(i64 index, i64 block_bytes, i64 offset, byte_span piece);

  output_file* file_;
  block_grid grid_;

  std::mutex gather_mutex_;
  std::map<i64, partial_block> partial_;

  waiting_room room_;
  block_queue queue_;
};

}  // namespace tilewave::detail
