#include "io/blocks/assembler.hpp"

#include "core/image.hpp"

namespace tilewave::detail {

std::vector<block_level> pyramid_of(const image_info& image, const shape& block) {
  const int y = axis_of(image, 'y');
  std::vector<block_level> levels{{image.shape, block}};
  while (product(levels.back().counts(), y, y + 2) > 1)
    levels.push_back({halving(image).of(levels.back().lengths), block});
  return levels;
}

block_assembler::block_assembler(const image_info& image, std::vector<block_level> levels, u64 fill, io_limits limits)
    : levels_(std::move(levels)), width_(size_of(image.type)), fill_(fill), limits_(std::move(limits)) {
  if (levels_.size() > 1) halves_.emplace(image);
}

void block_assembler::add(std::size_t level, const box& region, const std::byte* samples) {
  const block_level& grid = levels_[level];
  const i64 bytes = grid.block.count() * width_;
  const shape strides = dense_strides(region.extent, width_);
  byte_buffer own;
  for_each_block(region, grid.block, [&](const shape& index, const box& part) {
    limits_.check_cancelled();
    const std::byte* const first = samples + offset_of(origin_within(part, region), strides);
    if (part.extent == box_of_block(index, grid.block, grid.lengths).extent) {
      copy_box(first, strides, own.take(bytes).data(), dense_strides(grid.block, width_), part.extent, width_);
      complete(level, index, own.take(bytes));
    } else if (std::optional<byte_buffer> gathered = gather(level, index, part, first, strides)) {
      complete(level, index, gathered->take(bytes));
    }
  });
}

std::optional<byte_buffer> block_assembler::gather(std::size_t level, const shape& index, const box& part,
                                                   const std::byte* samples, const shape& strides) {
  const block_level& grid = levels_[level];
  const box all = box_of_block(index, grid.block, grid.lengths);
  const i64 bytes = grid.block.count() * width_;
  std::unique_lock lock(mutex_);
  const auto [place, is_new] = partial_.try_emplace({level, flat_index(index, grid.counts())});
  partial_block& block = place->second;
  if (is_new && held_ + bytes <= std::max(limits_.memory, 4 * mib)) {
    held_ += std::ssize(block.memory.take(bytes));
  } else if (is_new) {
    if (!spool_) spool_.emplace();
    if (free_offsets_.empty())
      free_offsets_.push_back(std::exchange(spool_end_, spool_end_ + levels_[0].block.count() * width_));
    block.spool_offset = free_offsets_.back();
    free_offsets_.pop_back();
  }
  if (is_new) block.missing = all.count();
  spool_file* const spool = block.spool_offset && spool_ ? &*spool_ : nullptr;
  const i64 offset = block.spool_offset.value_or(0);
  lock.unlock();

  const box within{origin_within(part, all), part.extent};
  const shape block_strides = dense_strides(grid.block, width_);
  if (spool == nullptr) {
    copy_box(samples, strides, block.memory.take(bytes).data() + offset_of(within.origin, block_strides), block_strides,
             part.extent, width_);
  } else {
    byte_buffer packed;
    std::byte* next = packed.take(part.count() * width_).data();
    copy_box(samples, strides, next, dense_strides(part.extent, width_), part.extent, width_);
    for_each_run(within, grid.block, [&](i64 first, i64 count) {
      spool->write(offset + first * width_, count * width_, std::exchange(next, next + count * width_));
    });
  }

  lock.lock();
  block.missing -= part.count();
  if (block.missing > 0) return std::nullopt;
  byte_buffer whole_block = std::move(partial_.extract(place).mapped().memory);
  if (spool == nullptr) {
    held_ -= bytes;
    return whole_block;
  }
  spool->read(offset, span_of(all.extent, block_strides, width_), whole_block.take(bytes).data());
  free_offsets_.push_back(offset);
  return whole_block;
}

void block_assembler::complete(std::size_t level, const shape& index, std::span<std::byte> samples) {
  const block_level& grid = levels_[level];
  const box all = box_of_block(index, grid.block, grid.lengths);
  const shape strides = dense_strides(grid.block, width_);
  for (int axis = 0; axis < all.rank(); ++axis) {
    shape padding = grid.block;
    padding[axis] -= all.extent[axis];
    fill_box(fill_, samples.data() + all.extent[axis] * strides[axis], strides, padding, width_);
  }
  if (!halves_ || level + 1 == levels_.size()) return take(level, index, samples);
  const box half{halves_->of(all.origin), halves_->of(all.extent)};
  byte_buffer memory;
  std::byte* const smaller = memory.take(half.count() * width_).data();
  halves_->apply(samples.data(), strides, all.extent, smaller);
  take(level, index, samples);
  add(level + 1, half, smaller);
}

}  // namespace tilewave::detail
