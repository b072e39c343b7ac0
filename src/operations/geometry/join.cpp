#include "operations/geometry/join.hpp"

#include "core/image.hpp"
#include "engine/regroup.hpp"
#include "engine/spool.hpp"
#include "graph/describe.hpp"
#include "kernels/copy.hpp"

namespace tilewave::detail {
namespace {

shape joined_lengths(const std::vector<node_ptr>& parts, int axis) {
  shape lengths = parts[0]->lengths();
  for (const node_ptr& part : std::span(parts).subspan(1)) lengths[axis] += part->lengths()[axis];
  return lengths;
}

class join_node final : public node {
 public:
  join_node(std::vector<node_ptr> parts, int axis, std::string name)
      : node(parts[0]->type(), joined_lengths(parts, axis)),
        parts_(std::move(parts)),
        axis_(axis),
        name_(std::move(name)) {}

  void compute(lane& on, const box& region, std::byte* into) const override {
    const const_view all(into, type(), region.extent);
    const i64 first = region.origin[axis_];
    i64 end = 0;
    for (const node_ptr& part : parts_) {
      const i64 start = std::exchange(end, end + part->lengths()[axis_]);
      box own = region;
      own.origin[axis_] = std::max(first, start) - start;
      own.extent[axis_] = std::min(first + region.extent[axis_], end) - std::max(first, start);
      if (own.extent[axis_] <= 0) continue;
      const lane::scope buffers(on);
      const const_view target = all.sliced(axis_, std::max(first, start) - first, own.extent[axis_]);
      if (product(region.extent, 0, axis_) == 1) {
        part->compute(on, own, static_cast<std::byte*>(const_cast<void*>(target.data())));
        continue;
      }
      const window found = part->expose(on, own, 0);
      on.launch(copy_kernel::between(const_view(found.data, type(), own.extent, found.strides), target));
    }
  }

  /// A box reads one part at a time, and only its share of them.
  void survey(const shape& extent, demand& need) const override {
    const chunk_effort effort = need.effort;
    const memory_use before = need.memory;
    memory_use most = before;
    i64 surveyed = 0;
    for (const node_ptr& part : parts_) {
      shape own = extent;
      surveyed += own[axis_] = std::min(extent[axis_], part->lengths()[axis_]);
      product(extent, 0, axis_) == 1 ? part->survey(own, need) : part->survey_expose(own, 0, need);
      most.buffers = std::max(most.buffers, std::exchange(need.memory.buffers, before.buffers));
      most.codecs = std::max(most.codecs, std::exchange(need.memory.codecs, before.codecs));
    }
    need.memory.buffers = most.buffers;
    need.memory.codecs = most.codecs;
    need.effort.repeat_since(effort,
                             static_cast<double>(extent[axis_]) / static_cast<double>(std::max<i64>(surveyed, 1)));
  }

  void name_steps(step_names& names) const override {
    for (const node_ptr& part : parts_) part->name_steps(names);
    names.add(name_);
  }

 private:
  std::vector<node_ptr> parts_;
  int axis_;
  std::string name_;
};

struct join_options {
  image_info meaning;
  char axis = 'z';
  std::string name{};
};

const auto join_images =
    describe_part<join_options>("stack")
        .infer([](const inference&, const join_options& options) { return options.meaning; })
        .lower([](const lowering& in, const join_options& options) {
          const int axis = axis_of(in.result(), options.axis);
          std::vector<node_ptr> parts;
          for (std::size_t port = 0; port < in.inputs.size(); ++port) {
            shape lengths = in.result().shape;
            lengths[axis] = length_of(in.info(port), options.axis);
            parts.push_back(regrouped(for_random_access(in.call, in.samples(port), true), lengths));
          }
          return joined(std::move(parts), axis, options.name);
        });

}  // namespace

node_ptr joined(std::vector<node_ptr> parts, int axis, std::string name) {
  return std::make_shared<join_node>(std::move(parts), axis, std::move(name));
}

lazy joined_as(image_info meaning, char axis, const std::vector<lazy>& parts, std::string name) {
  std::vector<vertex_ptr> inputs(parts.size());
  std::ranges::transform(parts, inputs.begin(), &lazy::vertex);
  return lazy(make_vertex(join_images.get(),
                          std::make_shared<join_options>(join_options{std::move(meaning), axis, std::move(name)}),
                          std::move(inputs)));
}

}  // namespace tilewave::detail
