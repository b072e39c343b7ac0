#include "operations/geometry/pick_node.hpp"

#include <algorithm>

#include "engine/rearrange.hpp"
#include "engine/spool.hpp"
#include "kernels/copy.hpp"

namespace tilewave::detail {
namespace {

/// Its input without an axis of length 1. Unlike a reshape, it passes each box on whole.
class squeeze_node final : public node {
 public:
  squeeze_node(node_ptr input, int axis)
      : node(input->type(), erased(input->lengths(), axis)),
        input_(std::move(input)),
        axis_(axis),
        as_view_(input_->memory() != nullptr ? reshaped(input_, lengths()) : nullptr) {}

  void compute(lane& on, const box& region, std::byte* into) const override {
    input_->compute(on, {inserted(region.origin, axis_, 0), inserted(region.extent, axis_, 1)}, into);
  }

  void survey(const shape& extent, demand& need) const override {
    const int granule_axis = need.access.granule.axis;
    input_->survey(inserted(extent, axis_, 1), need);
    if (need.access.granule.axis != granule_axis && need.access.granule.axis > axis_) --need.access.granule.axis;
  }

  void name_steps(step_names& names) const override { input_->name_steps(names); }
  [[nodiscard]] const stored* memory() const override { return as_view_ ? as_view_->memory() : nullptr; }

 private:
  node_ptr input_;
  int axis_;
  node_ptr as_view_;
};

/// Copies each run of consecutive indices to its place.
class pick_node final : public node {
 public:
  pick_node(node_ptr input, int axis, std::vector<i64> indices)
      : node(input->type(), with_length(input->lengths(), axis, std::ssize(indices))),
        input_(std::move(input)),
        axis_(axis),
        indices_(std::move(indices)),
        lowest_(std::ranges::min(indices_)),
        spread_(std::ranges::max(indices_) - lowest_ + 1) {}

  void compute(lane& on, const box& region, std::byte* into) const override {
    const const_view result(into, type(), region.extent);
    const i64* const wanted = indices_.data() + region.origin[axis_];
    const const_view pixels = is_interleaved() ? exposed(on, slab(region, lowest_, spread_)) : result;
    // One pass turns RGB into BGR.
    if (is_interleaved() && falls_by_one(wanted, region.extent[axis_])) {
      const const_view first = part_of(pixels, slab(whole(region.extent), wanted[0] - lowest_, 1));
      const shape backwards = with_length(pixels.strides(), axis_, -pixels.strides()[axis_]);
      return on.launch(copy_kernel::between(const_view(first.data(), type(), region.extent, backwards), result));
    }
    for (i64 first = 0, count = 1; first < region.extent[axis_]; first += std::exchange(count, 1)) {
      while (first + count < region.extent[axis_] && wanted[first + count] == wanted[first] + count) ++count;
      const lane::scope buffers(on);
      const const_view run = is_interleaved()
                                 ? part_of(pixels, slab(whole(region.extent), wanted[first] - lowest_, count))
                                 : exposed(on, slab(region, wanted[first], count));
      on.launch(copy_kernel::between(run, part_of(result, slab(whole(region.extent), first, count))));
    }
  }

  void survey(const shape& extent, demand& need) const override {
    const i64 length = is_interleaved() ? spread_ : std::min(extent[axis_], spread_);
    input_->survey_expose(with_length(extent, axis_, length), 0, need);
  }

  void name_steps(step_names& names) const override {
    input_->name_steps(names);
    names.add("pick");
  }

 private:
  static shape with_length(shape lengths, int axis, i64 length) {
    lengths[axis] = length;
    return lengths;
  }

  static bool falls_by_one(const i64* indices, i64 count) {
    return count > 1 &&
           std::adjacent_find(indices, indices + count, [](i64 a, i64 b) { return b != a - 1; }) == indices + count;
  }

  /// The samples of a pixel lie together, so they are fetched once and not once a run.
  [[nodiscard]] bool is_interleaved() const { return axis_ + 1 == rank(); }

  [[nodiscard]] box slab(const box& region, i64 first, i64 count) const {
    return {with_length(region.origin, axis_, first), with_length(region.extent, axis_, count)};
  }

  const_view exposed(lane& on, const box& region) const {
    const window found = input_->expose(on, region, 0);
    return {found.data, type(), region.extent, found.strides};
  }

  node_ptr input_;
  int axis_;
  std::vector<i64> indices_;
  i64 lowest_;
  i64 spread_;
};

}  // namespace

node_ptr picked(context& call, const node_ptr& input, int axis, const std::vector<i64>& indices) {
  if (std::ranges::adjacent_find(indices, [](i64 a, i64 b) { return b != a + 1; }) != indices.end()) {
    return std::make_shared<pick_node>(for_random_access(call, input, true), axis, indices);
  }
  box run = whole(input->lengths());
  run.origin[axis] = indices[0];
  run.extent[axis] = std::ssize(indices);
  const node_ptr part = cropped(call, input, run, "pick");
  return indices.size() > 1 ? part : std::make_shared<squeeze_node>(part, axis);
}

}  // namespace tilewave::detail
