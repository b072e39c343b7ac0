#include "engine/regroup.hpp"

#include <algorithm>

namespace tilewave::detail {
namespace {

/// The axes before the last `shared`, or `filler` if there are none.
shape leading(const shape& all, int shared, i64 filler) {
  shape first = all.rank() == shared ? shape{filler} : shape{};
  for (int axis = 0; axis < all.rank() - shared; ++axis) first.push_back(all[axis]);
  return first;
}

class regroup_node final : public node {
 public:
  regroup_node(node_ptr input, const shape& lengths, int shared)
      : node(input->type(), lengths), input_(std::move(input)), shared_(shared) {}

  void compute(lane& on, const box& region, std::byte* into) const override {
    const box own{leading(region.origin, shared_, 0), leading(region.extent, shared_, 1)};
    for_each_run(own, leading(lengths(), shared_, 1), [&](i64 first, i64 count) {
      for_each_box(first, count, leading(input_->lengths(), shared_, 1), [&](const box& part) {
        const lane::scope buffers(on);
        const box source{joined(part.origin, region.origin), joined(part.extent, region.extent)};
        input_->compute(on, source, std::exchange(into, into + bytes_in(source.extent)));
      });
    });
  }

  void survey(const shape& extent, demand& need) const override {
    const i64 count = leading(extent, shared_, 1).count();
    shape part = leading(input_->lengths(), shared_, 1);
    for (int axis = 0; axis < part.rank(); ++axis)
      part[axis] = std::clamp<i64>(count / product(part, axis + 1, part.rank()), 1, part[axis]);
    const chunk_effort effort = need.effort;
    input_->survey(joined(part, extent), need);
    need.effort.repeat_since(effort, static_cast<double>(count) / static_cast<double>(part.count()));
  }

  void name_steps(step_names& names) const override { input_->name_steps(names); }

 private:
  [[nodiscard]] shape joined(const shape& first, const shape& own) const {
    shape all = input_->rank() == shared_ ? shape{} : first;
    for (int axis = rank() - shared_; axis < rank(); ++axis) all.push_back(own[axis]);
    return all;
  }

  node_ptr input_;
  int shared_;
};

}  // namespace

node_ptr regrouped(const node_ptr& input, const shape& lengths) {
  node_ptr plain = reshaped(input, lengths);
  int shared = 0;
  while (shared < std::min(input->rank(), lengths.rank()) &&
         input->lengths()[input->rank() - 1 - shared] == lengths[lengths.rank() - 1 - shared])
    ++shared;
  if (plain == input || plain->memory() != nullptr || shared == 0 || input->count() == 0) return plain;
  return std::make_shared<regroup_node>(input, lengths, shared);
}

}  // namespace tilewave::detail
