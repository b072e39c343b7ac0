#pragma once

// Boxes of an array that is cut into blocks along every axis.

#include <memory>

#include "core/layout.hpp"
#include "io/bytes.hpp"

namespace tilewave::detail {

/// Moves to the next position within `extent` in C order. False after the last.
bool next_position(shape& position, const shape& extent);

/// How many blocks lie along each axis.
shape count_blocks(const shape& lengths, const shape& block);

/// The part of an array of `lengths` that one block holds.
box box_of_block(const shape& index, const shape& block, const shape& lengths);

/// Where `part` starts, counted from the corner of `outer`.
shape origin_within(const box& part, const box& outer);

/// The bytes from the start of a box's first element to the end of its last.
i64 span_of(const shape& extent, const shape& strides, i64 width);

/// Calls `visit(index, part)` for each block that `region` touches, in C order, with what the two have in common.
void for_each_block(const box& region, const shape& block, const std::function<void(const shape&, const box&)>& visit);

/// Strides are in bytes.
void copy_box(const std::byte* from, const shape& from_strides, std::byte* to, const shape& to_strides,
              const shape& extent, i64 width);

/// `bits` are those of one element.
void fill_box(u64 bits, std::byte* to, const shape& strides, const shape& extent, i64 width);

/// Bytes whose number can change, and which start unset.
class byte_buffer {
 public:
  /// Whatever it held may be lost.
  std::span<std::byte> take(i64 bytes) {
    if (bytes > room_) bytes_ = std::make_unique_for_overwrite<std::byte[]>(to_size(room_ = bytes));
    return {bytes_.get(), to_size(bytes)};
  }

 private:
  std::unique_ptr<std::byte[]> bytes_;
  i64 room_ = -1;
};

}  // namespace tilewave::detail
