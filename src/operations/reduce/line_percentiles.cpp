// Percentiles along a short axis, which need no sort.

#include "engine/kernel_node.hpp"
#include "kernels/percentiles.hpp"
#include "operations/reduce/percentile.hpp"
#include "operations/reduce/tally.hpp"
#include "operations/reduce/whole_lines.hpp"

namespace tilewave::detail {
namespace {

class line_percentiles_node final : public kernel_node<reduction_input> {
 public:
  line_percentiles_node(context& call, const node_ptr& input, int axis, const segment_percentiles& how, double percent)
      : kernel_node(dtype::f64, erased(input->lengths(), axis)),
        lines_(call, input, axis),
        name_(how.name),
        filter_(make_filter(input->type(), how.options.skip_nan ? skip::nan : skip::nothing, how.options.nodata)),
        percent_(percent),
        missing_(how.missing) {}

  void name_steps(step_names& names) const override {
    lines_.input().name_steps(names);
    names.add(name_);
  }

 private:
  [[nodiscard]] reduction_input state_needs(needs need, const box& region) const override {
    return lines_.read(need, region, filter_);
  }

  void run(lane& on, const box& /*region*/, const reduction_input& given, target_rows into) const override {
    on.launch(line_percentiles_kernel{given, percent_, missing_, reinterpret_cast<double*>(into.data)});
  }

  void advise_planner(const shape& extent, demand& need) const override {
    const i64 line_bytes = lines_.length() * size_of(lines_.input().type());
    need.effort.arithmetic += static_cast<double>(extent.count()) * (6 + 0.3 * static_cast<double>(line_bytes));
    lines_.advise_planner(need);
  }

  whole_lines lines_;
  const char* name_;
  value_filter filter_;
  double percent_;
  double missing_;
};

}  // namespace

bool has_short_lines(const node& input, int axis) {
  // With 64 bits to find, a core sorts all but the shortest lines sooner.
  return input.count() > 0 &&
         input.lengths()[axis] <= line_percentiles_kernel::longest / (size_of(input.type()) < 8 ? 1 : 16);
}

node_ptr percentile_of_short_lines(context& call, const node_ptr& input, int axis, const segment_percentiles& how,
                                   double percent) {
  return std::make_shared<line_percentiles_node>(call, input, axis, how, percent);
}

}  // namespace tilewave::detail
