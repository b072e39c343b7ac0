#include "core/layout.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "core/fail.hpp"

namespace tilewave::detail {
namespace {

/// The lowest address that a view touches and the one past its highest, leaving out axes whose stride is a multiple of
/// `period` if that is not zero.
std::pair<i64, i64> span_of(const const_view& elements, i64 period) {
  auto low = static_cast<i64>(reinterpret_cast<std::uintptr_t>(elements.data()));
  i64 high = low + size_of(elements.type());
  for (int axis = 0; axis < elements.rank(); ++axis) {
    const i64 stride = elements.strides()[axis];
    if (period != 0 && stride % period == 0) continue;
    (stride < 0 ? low : high) += stride * (elements.shape()[axis] - 1);
  }
  return {low, high};
}

}  // namespace

shape filled(int rank, i64 value) {
  shape values;
  for (int axis = 0; axis < rank; ++axis) values.push_back(value);
  return values;
}

box overlap(box region, const box& other) {
  for (int axis = 0; axis < region.rank(); ++axis) {
    const i64 end = std::min(region.origin[axis] + region.extent[axis], other.origin[axis] + other.extent[axis]);
    region.origin[axis] = std::max(region.origin[axis], other.origin[axis]);
    region.extent[axis] = std::max<i64>(end - region.origin[axis], 0);
  }
  return region;
}

box hull(box region, const box& other) {
  for (int axis = 0; axis < region.rank(); ++axis) {
    const i64 end = std::max(region.origin[axis] + region.extent[axis], other.origin[axis] + other.extent[axis]);
    region.origin[axis] = std::min(region.origin[axis], other.origin[axis]);
    region.extent[axis] = end - region.origin[axis];
  }
  return region;
}

box seen_from(const box& frame, box region) {
  for (int axis = 0; axis < region.rank(); ++axis) region.origin[axis] -= frame.origin[axis];
  return region;
}

box placed_in(const box& frame, box region) {
  for (int axis = 0; axis < region.rank(); ++axis) region.origin[axis] += frame.origin[axis];
  return region;
}

i64 product(const shape& lengths, int first, int last) {
  u64 result = 1;
  for (int axis = first; axis < last; ++axis) result *= static_cast<u64>(lengths[axis]);
  return static_cast<i64>(result);
}

shape erased(const shape& values, int axis) {
  shape result;
  for (int i = 0; i < values.rank(); ++i) {
    if (i != axis) result.push_back(values[i]);
  }
  return result;
}

shape inserted(const shape& values, int axis, i64 value) {
  shape result;
  for (int i = 0; i <= values.rank(); ++i) result.push_back(i < axis ? values[i] : i == axis ? value : values[i - 1]);
  return result;
}

shape padded(shape lengths, int rank) {
  while (lengths.rank() < rank) lengths = inserted(lengths, 0, 1);
  return lengths;
}

shape dense_strides(const shape& lengths, i64 element_size) {
  shape strides = lengths;
  auto stride = static_cast<u64>(element_size);
  for (int axis = lengths.rank() - 1; axis >= 0; --axis) {
    strides[axis] = static_cast<i64>(stride);
    stride *= static_cast<u64>(lengths[axis]);
  }
  return strides;
}

i64 offset_of(const shape& position, const shape& strides) {
  i64 offset = 0;
  for (int axis = 0; axis < position.rank(); ++axis) offset += position[axis] * strides[axis];
  return offset;
}

void check_size(const shape& lengths, dtype type) {
  i64 bytes = size_of(type);
  for (const i64 length : lengths) {
    if (length < 0) fail("the shape {} has a negative length.", to_string(lengths));
    if (__builtin_mul_overflow(bytes, std::max<i64>(length, 1), &bytes) || bytes > max_array_bytes) {
      fail("an array of {} {} is past the limit of 16 TiB.", to_string(lengths), to_string(type));
    }
  }
}

bool is_one_run(const shape& extent, const shape& lengths) {
  int axis = 0;
  while (axis < extent.rank() && extent[axis] == 1) ++axis;
  for (++axis; axis < extent.rank(); ++axis) {
    if (extent[axis] != lengths[axis]) return false;
  }
  return true;
}

void for_each_run(const box& region, const shape& lengths, const std::function<void(i64, i64)>& visit) {
  if (region.count() == 0) return;
  int cut = std::max(region.rank() - 1, 0);
  while (cut > 0 && region.extent[cut] == lengths[cut]) --cut;
  const i64 run = product(region.extent, cut, region.rank());
  const shape strides = dense_strides(lengths, 1);
  const i64 start = offset_of(region.origin, strides);
  for (i64 i = 0, runs = product(region.extent, 0, cut); i < runs; ++i) {
    i64 first = start;
    i64 rest = i;
    for (int axis = cut - 1; axis >= 0; --axis) {
      first += rest % region.extent[axis] * strides[axis];
      rest /= region.extent[axis];
    }
    visit(first, run);
  }
}

void for_each_box(i64 first, i64 count, const shape& lengths, const std::function<void(const box&)>& visit) {
  const shape strides = dense_strides(lengths, 1);
  while (count > 0) {
    box part = whole(lengths);
    for (int axis = 0; axis < lengths.rank(); ++axis) {
      part.origin[axis] = first / strides[axis] % lengths[axis];
      if (first % strides[axis] == 0 && count >= strides[axis]) {
        part.extent[axis] = std::min(count / strides[axis], lengths[axis] - part.origin[axis]);
        break;
      }
      part.extent[axis] = 1;
    }
    visit(part);
    first += part.count();
    count -= part.count();
  }
}

int axes_before_rows(const shape& lengths, i64 least) {
  int axes = lengths.rank();
  for (i64 row = 1; axes > 0 && row < least;) row *= lengths[--axes];
  return axes;
}

std::optional<i64> gap_between_rows(const shape& extent, const shape& strides, i64 element_size, int outer_axes) {
  const i64 row_bytes = product(extent, outer_axes, extent.rank()) * element_size;
  i64 pitch = row_bytes;
  i64 rows = 1;
  for (int axis = outer_axes - 1; axis >= 0; --axis) {
    if (extent[axis] <= 1) continue;
    if (rows == 1) pitch = strides[axis];
    if (strides[axis] != pitch * rows) return std::nullopt;
    rows *= extent[axis];
  }
  return pitch - row_bytes;
}

const_view part_of(const const_view& elements, const box& region) {
  const auto* first = static_cast<const std::byte*>(elements.data()) + offset_of(region.origin, elements.strides());
  const const_view part(first, elements.type(), region.extent, elements.strides());
  return elements.is_byte_swapped() ? part.byte_swapped() : part;
}

bool is_plain(const const_view& elements) {
  const auto address = reinterpret_cast<std::uintptr_t>(elements.data());
  return elements.is_contiguous() && !elements.is_byte_swapped() &&
         address % static_cast<std::uintptr_t>(size_of(elements.type())) == 0;
}

bool may_overlap(const const_view& a, const const_view& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  const auto [a_low, a_high] = span_of(a, 0);
  const auto [b_low, b_high] = span_of(b, 0);
  if (a_high <= b_low || b_high <= a_low) return false;
  // Two channels or two halves of one image repeat with a common stride, and are apart within one period of it.
  return std::none_of(a.strides().begin(), a.strides().end(), [&](i64 stride) {
    const i64 period = std::abs(stride);
    if (period == 0) return false;
    const auto [a_first, a_last] = span_of(a, period);
    const auto [b_first, b_last] = span_of(b, period);
    const i64 gap = ((b_first - a_first) % period + period) % period;
    return a_last - a_first <= gap && gap + (b_last - b_first) <= period;
  });
}

bool may_overlap_itself(const const_view& elements) {
  if (elements.size() == 0) return false;
  std::array<std::pair<i64, i64>, max_rank> axes{};
  for (int axis = 0; axis < elements.rank(); ++axis) {
    axes.at(static_cast<std::size_t>(axis)) = {std::abs(elements.strides()[axis]), elements.shape()[axis]};
  }
  std::sort(axes.begin(), axes.end());
  i64 covered = size_of(elements.type());
  for (const auto& [stride, length] : axes) {
    if (length <= 1) continue;
    if (stride < covered) return true;
    covered += stride * (length - 1);
  }
  return false;
}

}  // namespace tilewave::detail
