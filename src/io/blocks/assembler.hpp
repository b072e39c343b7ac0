#pragma once

#include <map>
#include <mutex>

#include "io/blocks/boxes.hpp"
#include "io/blocks/halving.hpp"
#include "io/files/spool.hpp"
#include "io/writer.hpp"

namespace tilewave::detail {

/// One resolution of an image, and how it is cut.
struct block_level {
  shape lengths;
  shape block;

  [[nodiscard]] shape counts() const { return count_blocks(lengths, block); }
};

/// The image, and its halves until a plane fits one block. A block must be even along `y` and `x`, or span them.
std::vector<block_level> pyramid_of(const image_info& image, const shape& block);

/// Puts boxes together into blocks, and makes each level from the blocks of the one before. Blocks that are not yet
/// whole go to a temporary file when they pass the memory limit.
class block_assembler : public writer {
 public:
  void write(const box& region, const std::byte* samples) final { add(0, region, samples); }

  /// Bytes that `write` needs for each thread, with an encoder's result.
  static i64 thread_memory(const shape& block, dtype type) { return 4 * block.count() * size_of(type); }

 protected:
  /// `fill` has the bits of what pads a block at an edge.
  block_assembler(const image_info& image, std::vector<block_level> levels, u64 fill, io_limits limits);

  /// Called once for each block, from many threads at once. It may change the samples.
  virtual void take(std::size_t level, const shape& index, std::span<std::byte> samples) = 0;

  [[nodiscard]] const std::vector<block_level>& levels() const { return levels_; }

 private:
  struct partial_block {
    byte_buffer memory;
    std::optional<i64> spool_offset;
    i64 missing = 0;
  };

  void add(std::size_t level, const box& region, const std::byte* samples);

  /// Returns the block if `part` was the last that it lacked.
  std::optional<byte_buffer> gather(std::size_t level, const shape& index, const box& part, const std::byte* samples,
                                    const shape& strides);
  void complete(std::size_t level, const shape& index, std::span<std::byte> samples);

  std::vector<block_level> levels_;
  std::optional<halving> halves_;
  i64 width_;
  u64 fill_;
  io_limits limits_;

  std::mutex mutex_;
  std::map<std::pair<std::size_t, i64>, partial_block> partial_;
  i64 held_ = 0;
  std::optional<spool_file> spool_;
  std::vector<i64> free_offsets_;
  i64 spool_end_ = 0;
};

}  // namespace tilewave::detail
