#include "io/runs/block_writer.hpp"

namespace tilewave::detail {

void block_writer::write(i64 first, i64 count, const std::byte* samples) {
  const i64 size = grid_.sample_bytes;
  for_each_piece(first, count, grid_.page, [&](i64 page, i64 start, i64 in_page, i64 before) {
    for_each_piece(start, in_page, grid_.block, [&](i64 block, i64 offset, i64 length, i64 done) {
      const i64 index = page * grid_.blocks_in_page() + block;
      const i64 whole = std::min(grid_.block, grid_.page - block * grid_.block);
      const byte_span piece(samples + (before + done) * size, to_size(length * size));
      if (length == whole) {
        queue_.deliver(index, encode(index, piece));
      } else {
        gather(index, whole * size, offset * size, piece);
      }
    });
  });
}

void block_writer::gather(i64 index, i64 block_bytes, i64 offset, byte_span piece) {
  std::unique_lock lock(gather_mutex_);
  partial_block& block = partial_[index];
  block.samples.resize(to_size(block_bytes));
  lock.unlock();
  std::memcpy(block.samples.data() + offset, piece.data(), piece.size());
  lock.lock();
  block.filled += std::ssize(piece);
  if (block.filled < block_bytes) return;
  const auto whole = partial_.extract(index);
  lock.unlock();
  queue_.deliver(index, encode(index, whole.mapped().samples));
}

}  // namespace tilewave::detail
