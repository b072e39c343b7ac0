#pragma once

#include "formula/line_rule.hpp"
#include "kernels/filter.hpp"

namespace tilewave::detail {

/// Makes the tables of `weigh_lines_kernel`, for the whole axis.
struct line_tables_kernel {
  static constexpr int most_single_taps = 64;

  line_rule rule;
  filter_math math = filter_math::single_sum;
  line_taps* taps = nullptr;
  std::byte* weights = nullptr;
  i64 most_taps = 0;

  TW_FORMULA void run(i64 at) const {
    if (math == filter_math::double_sum) {
      taps[at] = rule.weights_at(at, reinterpret_cast<double*>(weights) + at * most_taps);
      return;
    }
    double wide[most_single_taps];
    taps[at] = rule.weights_at(at, wide);
    float* const row = reinterpret_cast<float*>(weights) + at * most_taps;
    for (int k = 0; k < taps[at].count; ++k) row[k] = static_cast<float>(wide[k]);
  }

  void on_cpu() const {
    for (i64 at = 0; at < rule.axis.to; ++at) run(at);
  }
  void on_cuda(cuda_launch& on) const;
};

/// Resamples the middle axis of [outer, length, inner], where both sides are contiguous. Each result is a chain of
/// fused multiply-adds from its first tap.
struct weigh_lines_kernel {
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
  sample_form source;
  sample_form result;
  filter_math math = filter_math::single_sum;
  i64 outer = 1;
  i64 inner = 1;
  i64 source_first = 0;
  i64 source_count = 0;
  i64 count = 0;

  const line_taps* taps = nullptr;     ///< For each of `count`.
  const std::byte* weights = nullptr;  ///< `most_taps` for each.
  i64 most_taps = 0;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
