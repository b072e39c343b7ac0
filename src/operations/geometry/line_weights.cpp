#include "operations/geometry/line_weights.hpp"

#include <algorithm>

#include "engine/kernel_node.hpp"
#include "engine/sink.hpp"
#include "kernels/weigh_lines.hpp"
#include "operations/arithmetic/combine.hpp"

namespace tilewave::detail {
namespace {

class weighing_node final : public kernel_node<weigh_lines_kernel> {
 public:
  weighing_node(context& call, node_ptr input, int axis, const line_rule& rule, dtype type, filter_math math)
      : kernel_node(type, inserted(erased(input->lengths(), axis), axis, rule.axis.to)),
        input_(std::move(input)),
        axis_(axis),
        rule_(rule),
        math_(math) {
    const location where = home_of(*input_);
    taps_ = call.allocate_zeros(rule.axis.to * i64{sizeof(line_taps)}, where);
    weights_ = call.allocate_zeros(rule.axis.to * row_bytes(), where);
    call.launch_at(where, line_tables_kernel{rule, math, reinterpret_cast<line_taps*>(taps_.bytes()), weights_.bytes(),
                                             rule.reach(1)});
  }

  void name_steps(step_names& names) const override {
    input_->name_steps(names);
    if (!names.text.ends_with("resize")) names.add("resize");
  }

 private:
  [[nodiscard]] i64 row_bytes() const { return rule_.reach(1) * (math_ == filter_math::single_sum ? 4 : 8); }

  [[nodiscard]] weigh_lines_kernel state_needs(needs need, const box& region) const override {
    const i64 first = region.origin[axis_];
    const i64 count = region.extent[axis_];
    box source = region;
    if (need.is_survey()) {
      source.extent[axis_] = rule_.reach(count);
      static_cast<void>(need.read(*input_, source));
      return {};
    }
    source.origin[axis_] = rule_.taps_around(first).first;
    const line_taps last = rule_.taps_around(first + count - 1);
    source.extent[axis_] = i64{last.first} + last.count - source.origin[axis_];
    return {.from = need.read(*input_, source),
            .source = {input_->type()},
            .result = {type()},
            .math = math_,
            .outer = product(region.extent, 0, axis_),
            .inner = product(region.extent, axis_ + 1, rank()),
            .source_first = source.origin[axis_],
            .source_count = source.extent[axis_],
            .count = count,
            .taps = need.object_table<line_taps>(taps_) + first,
            .weights = need.object_table<std::byte>(weights_) + first * row_bytes(),
            .most_taps = rule_.reach(1)};
  }

  void run(lane& on, const box&, const weigh_lines_kernel& given, target_rows into) const override {
    weigh_lines_kernel kernel = given;
    kernel.to = into.data;
    on.launch(kernel);
  }

  void advise_planner(const shape& extent, demand& need) const override {
    need.effort.arithmetic +=
        static_cast<double>(extent.count()) * (0.4 + 0.2 * rule_.scale() + 0.05 * static_cast<double>(rule_.reach(1)));
    need.access.least_chunk = std::max(need.access.least_chunk, 2 * mib);
    // A box that ends at the input's edge has fewer positions, and is not contiguous where a larger one would be.
    shape source = extent;
    source[axis_] = rule_.reach(extent[axis_]);
    if (input_->memory() != nullptr && extent[axis_] < lengths()[axis_] && product(extent, 0, axis_) > 1 &&
        source[axis_] == rule_.axis.from)
      need.memory.add_buffer(input_->bytes_in(source));
  }

  node_ptr input_;
  int axis_;
  line_rule rule_;
  filter_math math_;
  temporary taps_;
  temporary weights_;
};

}  // namespace

node_ptr weighed_to(context& call, node_ptr input, const shape& lengths, line_weights kind, dtype type) {
  std::vector<std::pair<int, line_rule>> passes;
  for (int axis = 0; axis < lengths.rank(); ++axis) {
    if (lengths[axis] != input->lengths()[axis])
      passes.emplace_back(axis, line_rule{kind, {input->lengths()[axis], lengths[axis]}});
  }
  // Axes shrink from the outside in, and then grow from the inside out, so the dearest pass has the fewest rows.
  std::ranges::sort(passes, {}, [](const auto& pass) {
    return pass.second.scale() > 1 ? pass.first - max_rank : max_rank - pass.first;
  });
  const dtype between = real_type_for(input->type());
  const bool is_short = !is_float(input->type()) && between == dtype::f32;
  for (const auto& [axis, rule] : passes) {
    const filter_math math = is_short && rule.reach(1) <= line_tables_kernel::most_single_taps
                                 ? filter_math::single_sum
                                 : filter_math::double_sum;
    input = std::make_shared<weighing_node>(call, std::move(input), axis, rule,
                                            axis == passes.back().first ? type : between, math);
  }
  return input;
}

}  // namespace tilewave::detail
