#include "operations/geometry/line_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/kernel_node.hpp"
#include "formula/resample.hpp"
#include "kernels/weigh_lines.hpp"
#include "operations/arithmetic/combine.hpp"

namespace tilewave::detail {
namespace {

/// Of sin t / t in the square of t, from the highest power down.
constexpr auto sinc_series = [] {
  std::array<double, 14> terms{};
  terms.back() = 1;
  for (std::size_t i = 1; i < terms.size(); ++i)
    terms.at(terms.size() - 1 - i) = -terms.at(terms.size() - i) / static_cast<double>(2 * i * (2 * i + 1));
  return terms;
}();

/// Keys's cubic with a of -1/2, and three lobes of Lanczos's window.
double curve(line_weights kind, double x) {
  if (kind == line_weights::cubic)
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) / -2 : 0;
  if (x >= 3 || x == std::floor(x)) return x == 0 ? 1 : 0;
  // With t = pi x / 3, sin 3t is sin t (3 - 4 sin^2 t), so one series gives both factors.
  const double square = x * x * (std::numbers::pi * std::numbers::pi / 9);
  double sinc = 0;
  for (const double term : sinc_series) sinc = sinc * square + term;
  return sinc * sinc * (1 - 4.0 / 3 * square * sinc * sinc);
}

/// How one axis is resampled.
struct line_rule {
  line_weights kind;
  resize_axis axis;

  [[nodiscard]] double scale() const { return static_cast<double>(axis.from) / static_cast<double>(axis.to); }

  /// How far from its centre a result reads, in the input's pixels.
  [[nodiscard]] double support() const {
    if (kind < line_weights::cubic) return std::max(scale() / 2 + 0.5, 1.0);
    return std::max(scale(), 1.0) * (kind == line_weights::cubic ? 2 : 3);
  }

  /// The most that so many neighbouring results read.
  [[nodiscard]] i64 reach(i64 results) const {
    return std::min(axis.from, static_cast<i64>(static_cast<double>(results - 1) * scale() + 2 * support() + 1.01));
  }

  /// Returns the first position. Neither end has a weight of zero.
  i64 weights_at(i64 position, std::vector<double>& weights) const {
    weights.clear();
    const double centre = (static_cast<double>(position) + 0.5) * scale();
    if (kind == line_weights::core && axis.to > axis.from) {
      weights.push_back(1);
      return (2 * position + 1) * axis.from / (2 * axis.to);
    }
    if (kind < line_weights::cubic) {
      const resize_span span = axis.at(position);
      for (int k = 0; k < span.count; ++k) weights.push_back(span_weights<double>(span, axis.inner_weight())[k]);
      return span.first;
    }
    i64 first = std::max<i64>(std::llround(centre - support()), 0);
    const i64 end = std::min<i64>(std::llround(centre + support()), axis.from);
    const double unit = std::max(scale(), 1.0);
    for (i64 x = first; x < end; ++x) {
      const double weight = curve(kind, std::abs(static_cast<double>(x) + 0.5 - centre) / unit);
      weight == 0 && weights.empty() ? static_cast<void>(++first) : weights.push_back(weight);
    }
    while (weights.back() == 0) weights.pop_back();
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight /= total;
    return first;
  }
};

class weighing_node final : public kernel_node<weigh_lines_kernel> {
 public:
  weighing_node(context& call, node_ptr input, int axis, const line_rule& rule, dtype type, filter_math math)
      : kernel_node(type, inserted(erased(input->lengths(), axis), axis, rule.axis.to)),
        input_(std::move(input)),
        axis_(axis),
        rule_(rule),
        math_(math),
        taps_(call.allocate_zeros(rule.axis.to * i64{sizeof(line_taps)}, location::host())),
        weights_(call.allocate_zeros(rule.axis.to * row_bytes(), location::host())) {
    std::vector<double> weights;
    const i64 bytes = row_bytes();
    for (i64 at = 0; at < rule.axis.to && !call.is_dry(); ++at) {
      const auto first = static_cast<i32>(rule.weights_at(at, weights));
      reinterpret_cast<line_taps*>(taps_.bytes())[at] = {first, static_cast<i32>(weights.size())};
      std::byte* const row = weights_.bytes() + at * bytes;
      if (math == filter_math::double_sum) std::ranges::copy(weights, reinterpret_cast<double*>(row));
      if (math == filter_math::single_sum)
        std::ranges::transform(weights, reinterpret_cast<float*>(row),
                               [](double weight) { return static_cast<float>(weight); });
    }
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
    const std::span taps(reinterpret_cast<const line_taps*>(taps_.bytes()) + first, static_cast<std::size_t>(count));
    const auto end_of = [](const line_taps& each) { return i64{each.first} + each.count; };
    source.origin[axis_] = std::ranges::min(taps, {}, &line_taps::first).first;
    source.extent[axis_] = end_of(std::ranges::max(taps, {}, end_of)) - source.origin[axis_];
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
    const filter_math math = is_short && rule.reach(1) <= 64 ? filter_math::single_sum : filter_math::double_sum;
    input = std::make_shared<weighing_node>(call, std::move(input), axis, rule,
                                            axis == passes.back().first ? type : between, math);
  }
  return input;
}

}  // namespace tilewave::detail
