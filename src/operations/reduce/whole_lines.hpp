#pragma once

#include "engine/context.hpp"
#include "engine/needs.hpp"
#include "kernels/reduce.hpp"

namespace tilewave::detail {

/// The input of a node that computes each result from its whole line along one axis.
class whole_lines {
 public:
  whole_lines(context& call, const node_ptr& input, int axis);

  [[nodiscard]] const node& input() const { return *input_; }
  [[nodiscard]] i64 length() const { return input_->lengths()[axis_]; }

  /// The lines of a box of results.
  [[nodiscard]] reduction_input read(needs need, const box& results, const value_filter& filter) const;

  void advise_planner(demand& need) const;

 private:
  [[nodiscard]] bool is_last_axis() const { return product(input_->lengths(), axis_ + 1, input_->rank()) == 1; }
  [[nodiscard]] int dense_axes(const shape& source) const;

  node_ptr input_;
  int axis_;
};

}  // namespace tilewave::detail
