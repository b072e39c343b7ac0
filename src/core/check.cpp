#include "core/check.hpp"

#include "core/layout.hpp"

namespace tilewave::detail {

void checker::integer(std::string_view name, dtype type) const {
  if (is_float(type)) refuse("{} must hold integers, not {}. Cast it first.", name, to_string(type));
}

void checker::has_type(std::string_view name, const const_view& given, dtype expected) const {
  if (given.type() != expected) refuse("{} must be {}, not {}.", name, to_string(expected), to_string(given.type()));
}

void checker::has_shape(std::string_view name, const const_view& given, const shape& expected) const {
  if (given.shape() != expected) {
    refuse("{} must have the shape {}, not {}.", name, to_string(expected), to_string(given.shape()));
  }
}

void checker::output(const const_view& given, dtype type, const shape& lengths) const {
  has_type("the output", given, type);
  has_shape("the output", given, lengths);
  if (may_overlap_itself(given)) refuse("the output's strides make its elements overlap. Give each its own memory.");
}

void checker::flat_output(const const_view& given, dtype type, i64 count) const {
  output(given, type, given.size() == count ? given.shape() : shape{count});
}

void checker::disjoint(std::string_view name, const const_view& input, const const_view& output) const {
  if (may_overlap(input, output)) refuse("the output overlaps {}. Write to a separate array.", name);
}

void checker::same_or_disjoint(std::string_view name, const const_view& input, const const_view& output) const {
  bool same_order = input.shape() == output.shape();
  for (int axis = 0; same_order && axis < input.rank(); ++axis) {
    same_order = input.shape()[axis] == 1 || input.strides()[axis] == output.strides()[axis];
  }
  same_order |= input.is_contiguous() && output.is_contiguous() && input.size() == output.size();
  if (input.data() == output.data() && size_of(input.type()) == size_of(output.type()) && same_order) return;
  if (may_overlap(input, output)) {
    refuse("the output overlaps {} without being the same array. Work in place, or write to a separate array.", name);
  }
}

int checker::axis(int given, int rank) const {
  if (given < -rank || given >= rank) refuse("there is no axis {} in an array of {} axes.", given, rank);
  return given < 0 ? given + rank : given;
}

}  // namespace tilewave::detail
