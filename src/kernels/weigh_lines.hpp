#pragma once

#include "kernels/filter.hpp"

namespace tilewave::detail {

/// The positions of the input that one of the result takes.
struct line_taps {
  i32 first;
  i32 count;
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
