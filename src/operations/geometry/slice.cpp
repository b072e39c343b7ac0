// The slices of lazy images.

#include "operations/geometry/slice.hpp"

#include <algorithm>

#include <tilewave/geometry.hpp>

#include "engine/rearrange.hpp"
#include "graph/describe.hpp"
#include "graph/premultiplied.hpp"
#include "graph/sources.hpp"
#include "operations/calc/formula.hpp"
#include "operations/geometry/pick_node.hpp"
#include "operations/geometry/plane.hpp"

namespace tilewave {
namespace {

using namespace detail;

struct range_options {
  char axis = 'x';
  i64 first = 0;
  i64 count = 0;
  i64 step = 1;

  [[nodiscard]] i128 last() const { return first + i128{count - 1} * step; }
};

bool is_in_plane(char axis) { return axis == 'y' || axis == 'x'; }

node_ptr lower_slice(const lowering& in, const range_options& range) {
  const int axis = axis_of(in.info(), range.axis);
  if (is_in_plane(range.axis) || range.count == 1 || std::abs(range.step) == 1 || in.samples()->memory() != nullptr)
    return strided(in.call, in.samples(), axis, range.first, range.count, range.step, "slice");
  // The planes in between are not read.
  std::vector<i64> indices;
  for (i64 i = 0; i < range.count; ++i) indices.push_back(range.first + i * range.step);
  return picked(in.call, in.samples(), axis, indices);
}

const auto take_range = describe_part<range_options>("slice")
                            .infer([](const inference& in, const range_options& range) {
                              return with_range(in.image(), range.axis, range.first, range.count, range.step, in.notes);
                            })
                            .masks(mask_rule::moves)
                            .lower(lower_slice);

/// Of an axis of length 1 in the plane, without which a mask has no shape.
const auto drop_axis = describe_part<range_options>("slice")
                           .infer([](const inference& in, const range_options& one) {
                             return without_axis(in.image(), one.axis, in.notes);
                           })
                           .lower([](const lowering& in, const range_options& one) {
                             return picked(in.call, in.samples(), axis_of(in.info(), one.axis), {0});
                           });

i64 length_to_slice(const lazy& input, char axis) {
  const checker check("slice");
  if (!input.knows_shape()) check.refuse("the length after \"select\" depends on the data. Compute it first.");
  check_has_axis(check, input.vertex()->image(), axis);
  return length_of(input.vertex()->image(), axis);
}

}  // namespace

lazy lazy::sliced(char axis, i64 first, i64 count, i64 step) const {
  const checker check("slice");
  const i64 length = length_to_slice(*this, axis);
  const range_options range{axis, first, count, count == 1 ? std::clamp(step, -max_side, max_side) : step};
  if (count < 1 || step == 0) check.refuse("along {} it is empty or has a step of 0.", axis);
  if (first < 0 || first >= length || range.last() < 0 || range.last() >= length)
    check.refuse("{} to {} reaches outside {}, whose length is {}.", first, range.last(), axis, length);
  if (count == length && range.step == 1) return *this;
  // Colours that lose their alpha must not stay multiplied by it.
  const bool loses_alpha = axis == 's' && (count == 1 || range.last() != length - 1);
  return counted_as(
      *this, take_range(range, loses_alpha && is_premultiplied(*vertex_) ? lazy(divided_by_alpha(vertex_)) : *this));
}

lazy lazy::at(char axis, i64 index) const {
  const checker check("slice");
  const i64 length = length_to_slice(*this, axis);
  if (index < -length || index >= length)
    check.refuse("there is no index {} along {}, whose length is {}.", index, axis, length);
  if (vertex_->image().shape.rank() == 1) check.refuse("an image needs an axis. Take a slice of length 1.");
  if (!is_in_plane(axis)) return counted_as(*this, pick(*this, axis, {index}));
  return counted_as(*this, drop_axis({axis}, lazy(vertex_).sliced(axis, index < 0 ? index + length : index, 1)));
}

bool detail::are_parts_of_one_image(const vertex& first, const vertex& second) {
  const auto is_slice = [](const vertex& image) {
    const vertex* earlier = &image;
    while (earlier->what->description.name == "pick") earlier = earlier->inputs[0].get();
    return earlier->what->description.name == "slice";
  };
  return (is_slice(first) || is_slice(second)) && &first_source(first) == &first_source(second);
}

}  // namespace tilewave
