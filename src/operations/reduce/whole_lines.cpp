#include "operations/reduce/whole_lines.hpp"

#include <algorithm>

#include "engine/spool.hpp"

namespace tilewave::detail {

whole_lines::whole_lines(context& call, const node_ptr& input, int axis) : axis_(axis) {
  const shape& lengths = input->lengths();
  // A compressed file serves pieces of every plane only if a block of each fits the budget.
  const i64 block_bytes = input->survey_whole().access.block.bytes;
  // Chunks that are columns, or parts of planes that are one strip each, would each decode every strip.
  const i64 row_bytes = product(lengths, axis + 1, lengths.rank()) * size_of(input->type());
  const bool cuts_columns = row_bytes > 64 && row_bytes <= block_bytes;
  input_ = for_random_access(call, input, lengths[axis] * block_bytes <= call.host_budget() / 4 && !cuts_columns);
}

reduction_input whole_lines::read(needs need, const box& results, const value_filter& filter) const {
  const box source{inserted(results.origin, axis_, 0), inserted(results.extent, axis_, length())};
  const window found = need.read(*input_, source, dense_axes(source.extent));
  reduction_input lines{.type = input_->type(),
                        .data = found.data,
                        .outer = product(source.extent, 0, axis_),
                        .length = length(),
                        .inner = product(source.extent, axis_ + 1, source.rank()),
                        .filter = filter};
  if (need.is_survey() || length() == 0) return lines;
  if (!is_last_axis()) lines.length_stride = found.strides[axis_] / size_of(lines.type);
  for (int axis = 0; axis < axis_; ++axis) {
    if (source.extent[axis] > 1) lines.outer_stride = found.strides[axis] / size_of(lines.type);
  }
  return lines;
}

void whole_lines::advise_planner(demand& need) const {
  // A chunk takes a piece of every plane, and each piece should be worth a seek.
  if (axis_ + 1 < input_->rank()) need.access.least_chunk = std::max(need.access.least_chunk, length() * 32 * kib);
}

/// A kernel has one stride for all outer axes, and one between the values of a line unless they are adjacent.
int whole_lines::dense_axes(const shape& source) const {
  if (std::count_if(source.begin(), source.begin() + axis_, [](i64 extent) { return extent > 1; }) > 1) return max_rank;
  return source.rank() - axis_ - (is_last_axis() ? 0 : 1);
}

}  // namespace tilewave::detail
