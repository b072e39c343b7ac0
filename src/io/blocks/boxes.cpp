#include "io/blocks/boxes.hpp"

#include "io/samples/samples.hpp"

namespace tilewave::detail {
namespace {

/// Takes the trailing axes that are contiguous on both sides out of `extent`, and returns their bytes.
i64 merge_contiguous(shape& extent, const shape& first, const shape& second, i64 width) {
  for (int axis = extent.rank() - 1; axis >= 0; --axis) {
    if (extent[axis] > 1 && (first[axis] != width || second[axis] != width)) break;
    width *= std::exchange(extent[axis], 1);
  }
  return width;
}

}  // namespace

bool next_position(shape& position, const shape& extent) {
  for (int axis = extent.rank() - 1; axis >= 0; --axis) {
    if (++position[axis] < extent[axis]) return true;
    position[axis] = 0;
  }
  return false;
}

shape count_blocks(const shape& lengths, const shape& block) {
  shape counts = lengths;
  for (int axis = 0; axis < lengths.rank(); ++axis) counts[axis] = divide_up(lengths[axis], block[axis]);
  return counts;
}

box box_of_block(const shape& index, const shape& block, const shape& lengths) {
  box part{index, block};
  for (int axis = 0; axis < block.rank(); ++axis) {
    part.origin[axis] *= block[axis];
    part.extent[axis] = std::min(block[axis], lengths[axis] - part.origin[axis]);
  }
  return part;
}

shape origin_within(const box& part, const box& outer) {
  shape origin = part.origin;
  for (int axis = 0; axis < origin.rank(); ++axis) origin[axis] -= outer.origin[axis];
  return origin;
}

i64 span_of(const shape& extent, const shape& strides, i64 width) {
  return offset_of(extent, strides) - offset_of(filled(extent.rank(), 1), strides) + width;
}

void for_each_block(const box& region, const shape& block, const std::function<void(const shape&, const box&)>& visit) {
  if (region.count() == 0) return;
  box touched = region;
  for (int axis = 0; axis < region.rank(); ++axis) {
    touched.origin[axis] /= block[axis];
    touched.extent[axis] = divide_up(region.origin[axis] + region.extent[axis], block[axis]) - touched.origin[axis];
  }
  shape position = filled(region.rank(), 0);
  for (bool is_within = true; is_within; is_within = next_position(position, touched.extent)) {
    shape index = touched.origin;
    box part = region;
    for (int axis = 0; axis < region.rank(); ++axis) {
      index[axis] += position[axis];
      part.origin[axis] = std::max(region.origin[axis], index[axis] * block[axis]);
      part.extent[axis] =
          std::min(region.origin[axis] + region.extent[axis], (index[axis] + 1) * block[axis]) - part.origin[axis];
    }
    visit(index, part);
  }
}

void copy_box(const std::byte* from, const shape& from_strides, std::byte* to, const shape& to_strides,
              const shape& extent, i64 width) {
  if (extent.count() == 0) return;
  shape outer = extent;
  const i64 bytes = merge_contiguous(outer, from_strides, to_strides, width);
  int inner = outer.rank() - 1;
  while (inner >= 0 && outer[inner] == 1) --inner;
  if (inner < 0) return static_cast<void>(std::memcpy(to, from, to_size(bytes)));
  // A pixel's few samples would make short loops.
  if (inner > 0 && outer[inner] <= 4 && outer[inner - 1] > outer[inner]) --inner;
  const i64 count = std::exchange(outer[inner], 1);
  shape position = filled(outer.rank(), 0);
  for (bool is_within = true; is_within; is_within = next_position(position, outer)) {
    copy_spaced(from + offset_of(position, from_strides), from_strides[inner], to + offset_of(position, to_strides),
                to_strides[inner], count, bytes);
  }
}

void fill_box(u64 bits, std::byte* to, const shape& strides, const shape& extent, i64 width) {
  if (extent.count() == 0) return;
  shape outer = extent;
  const i64 count = merge_contiguous(outer, strides, strides, width) / width;
  shape position = filled(outer.rank(), 0);
  for (bool is_within = true; is_within; is_within = next_position(position, outer)) {
    with_width(width, [&]<class K>(K) {
      std::fill_n(reinterpret_cast<K*>(to + offset_of(position, strides)), count, static_cast<K>(bits));
    });
  }
}

}  // namespace tilewave::detail
