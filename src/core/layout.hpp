#pragma once

// Arithmetic on shapes, strides and boxes.

#include <functional>
#include <optional>

#include <tilewave/view.hpp>

#include "core/types.hpp"

namespace tilewave::detail {

/// A rectangular part of an array.
struct box {
  shape origin;
  shape extent;

  [[nodiscard]] i64 count() const { return extent.count(); }
  [[nodiscard]] int rank() const { return extent.rank(); }
};

/// `rank` copies of `value`.
shape filled(int rank, i64 value);

inline box whole(const shape& lengths) { return {filled(lengths.rank(), 0), lengths}; }

/// What two boxes have in common, which may be empty; and the least box that holds both.
box overlap(box region, const box& other);
box hull(box region, const box& other);

/// `region`, counted from the origin of `frame`; and the reverse.
box seen_from(const box& frame, box region);
box placed_in(const box& frame, box region);

/// The product of the lengths of axes [first, last).
i64 product(const shape& lengths, int first, int last);

/// `values` without `axis`; and with `value` put in before `axis`.
shape erased(const shape& values, int axis);
shape inserted(const shape& values, int axis, i64 value);

/// `lengths` with axes of 1 in front, up to `rank`.
shape padded(shape lengths, int rank);

/// The strides of C order with no gaps.
shape dense_strides(const shape& lengths, i64 element_size);

/// The sum of `position[i] * strides[i]`.
i64 offset_of(const shape& position, const shape& strides);

inline i64 flat_index(const shape& position, const shape& lengths) {
  return offset_of(position, dense_strides(lengths, 1));
}

/// Throws `invalid_argument` for a negative length or more than 16 TiB, without overflowing on the way.
void check_size(const shape& lengths, dtype type);

/// Whether a box of `extent` is one run of an array of `lengths` in C order.
bool is_one_run(const shape& extent, const shape& lengths);

/// Calls `visit(first, count)` for each run of flat indices that `region` covers, in order.
void for_each_run(const box& region, const shape& lengths, const std::function<void(i64, i64)>& visit);

/// Calls `visit` with the few boxes that cover flat indices [first, first + count), in order.
void for_each_box(i64 first, i64 count, const shape& lengths, const std::function<void(const box&)>& visit);

/// How many leading axes count the rows, where a row is the fewest trailing axes that hold `least` elements.
int axes_before_rows(const shape& lengths, i64 least);

/// For a box whose first `outer_axes` axes count rows: the bytes from the end of each row to the start of the next,
/// if that is the same throughout. It may be negative. The rows themselves are taken to be contiguous.
std::optional<i64> gap_between_rows(const shape& extent, const shape& strides, i64 element_size, int outer_axes);

/// The part of `elements` in `region`.
const_view part_of(const const_view& elements, const box& region);

/// Whether `elements` is contiguous, aligned to its type and in native byte order, as kernels need it.
bool is_plain(const const_view& elements);

/// Whether two views may share a byte. Interleaved views of one buffer that are provably apart do not.
bool may_overlap(const const_view& a, const const_view& b);

/// Whether two positions of `elements` may share a byte, as with a stride of zero.
bool may_overlap_itself(const const_view& elements);

}  // namespace tilewave::detail
