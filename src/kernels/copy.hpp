#pragma once

#include <optional>

#include <tilewave/view.hpp>

#include "kernels/kernel.hpp"

namespace tilewave::detail {

/// Copies between any two layouts of one shape. Neither pointer needs to be aligned.
struct copy_kernel {
  /// Merges axes that are adjacent on both sides, and drops those of length 1.
  static copy_kernel between(const const_view& from, const const_view& to);

  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  int rank = 0;  ///< At least 1.
  i64 extent[max_rank]{};
  i64 to_stride[max_rank]{};
  i64 from_stride[max_rank]{};
  i64 width = 1;  ///< Bytes in an element.
  bool swap_bytes = false;
  bool bypass_cache = false;  ///< The result is large and will not be read soon.

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;

  /// Takes `axis` out, leaving its first position.
  void drop(int axis) {
    --rank;
    for (int i = axis; i < rank; ++i) {
      extent[i] = extent[i + 1];
      to_stride[i] = to_stride[i + 1];
      from_stride[i] = from_stride[i + 1];
    }
  }

  /// Takes out the last axis if both sides hold it contiguously. Returns the bytes that then move as one cell.
  i64 drop_cell() {
    if (swap_bytes || rank == 0 || to_stride[rank - 1] != width || from_stride[rank - 1] != width) return width;
    return width * extent[--rank];
  }

  [[nodiscard]] TW_FORMULA i64 positions() const {
    i64 count = 1;
    for (int axis = 0; axis < rank; ++axis) count *= extent[axis];
    return count;
  }

  /// Moves the two pointers to the `number`th position in C order.
  TW_FORMULA void seek(i64 number, std::byte*& target, const std::byte*& source) const {
    target = to;
    source = from;
    for (int axis = rank - 1; axis >= 0; --axis) {
      const i64 position = axis == 0 ? number : number % extent[axis];
      target += position * to_stride[axis];
      source += position * from_stride[axis];
      if (axis != 0) number /= extent[axis];
    }
  }
};

/// A copy seen as a stack of matrices whose rows become columns. A row of either side is contiguous cells.
struct transposition {
  /// Empty if `copy` has another form.
  static std::optional<transposition> of(copy_kernel copy);

  copy_kernel stack;  ///< Leads to the corner of each matrix.
  i64 cell = 0;       ///< Bytes.
  i64 rows = 0;       ///< Of the source.
  i64 columns = 0;
  i64 from_pitch = 0;
  i64 to_pitch = 0;
};

inline std::optional<transposition> transposition::of(copy_kernel copy) {
  if (copy.swap_bytes) return std::nullopt;
  const i64 cell = copy.drop_cell();
  int down = -1;
  int across = -1;
  for (int axis = 0; axis < copy.rank; ++axis) {
    if (copy.to_stride[axis] == cell) down = axis;
    if (copy.from_stride[axis] == cell || copy.from_stride[axis] == -cell) across = axis;
  }
  if (down < 0 || across < 0 || down == across) return std::nullopt;
  // Reading a row backwards is the same as writing the columns from the last.
  if (copy.from_stride[across] < 0) {
    copy.from += copy.from_stride[across] * (copy.extent[across] - 1);
    copy.to += copy.to_stride[across] * (copy.extent[across] - 1);
    copy.to_stride[across] = -copy.to_stride[across];
  }
  transposition found{
      copy, cell, copy.extent[down], copy.extent[across], copy.from_stride[down], copy.to_stride[across]};
  found.stack.drop(down > across ? down : across);
  found.stack.drop(down > across ? across : down);
  return found;
}

inline copy_kernel copy_kernel::between(const const_view& from, const const_view& to) {
  copy_kernel copy{.to = static_cast<std::byte*>(const_cast<void*>(to.data())),
                   .from = static_cast<const std::byte*>(from.data()),
                   .width = size_of(from.type()),
                   .swap_bytes = from.is_byte_swapped() != to.is_byte_swapped()};
  for (int axis = 0; axis < from.rank(); ++axis) {
    const i64 length = from.shape()[axis];
    if (length == 1) continue;
    const int last = copy.rank - 1;
    const bool adjacent = last >= 0 && copy.to_stride[last] == to.strides()[axis] * length &&
                          copy.from_stride[last] == from.strides()[axis] * length;
    const int slot = adjacent ? last : copy.rank++;
    copy.extent[slot] = adjacent ? copy.extent[slot] * length : length;
    copy.to_stride[slot] = to.strides()[axis];
    copy.from_stride[slot] = from.strides()[axis];
  }
  if (copy.rank == 0) {
    copy.rank = 1;
    copy.extent[0] = 1;
    copy.to_stride[0] = copy.from_stride[0] = copy.width;
  }
  return copy;
}

}  // namespace tilewave::detail
