#pragma once

#include "kernels/reduce.hpp"
#include "kernels/segments.hpp"

namespace tilewave::detail {

/// Writes a result for each segment. Positions count as the offsets do.
struct reduce_segments_kernel {
  reduce_kernel each;  ///< Without tallies. Of its input, only the type, the data and the filter count.
  segmentation segments;
  bool has_empty = false;  ///< An empty segment gives `empty_bits`.
  u64 empty_bits = 0;

  /// The kernel of one segment, whose result is that of line `segment`.
  template <class T>
  [[nodiscard]] TW_FORMULA reduce_kernel of_segment(i64 start, i64 length) const {
    return {.input = {.type = each.input.type,
                      .data = each.input.data + start * sizeof(T),
                      .length = length,
                      .filter = each.input.filter},
            .what = each.what,
            .centres = each.centres,
            .results = each.results};
  }

  template <class Accumulator>
  TW_FORMULA void deliver(Accumulator total, i64 segment, i64 start, i64 length) const {
    using T = typename Accumulator::value_type;
    const result_writer& results = each.results;
    if (length == 0 && has_empty && results.what != statistic::centre) {
      constexpr bool has_own_type = std::is_same_v<Accumulator, extremes_accumulator<T>>;
      return results.put(segment, static_cast<std::conditional_t<has_own_type, bits_of<T>, u64>>(empty_bits), false);
    }
    if (length == 0 && results.what >= statistic::min)
      return raise_fault(results.fault_code, fault::empty_segment, results.first_index + segment);
    if constexpr (std::is_same_v<Accumulator, position_accumulator<T>>) {
      if (total.index != total.none) total.index += segments.first_element + start;
    }
    of_segment<T>(start, length).deliver(total, segment, 0);
  }

  /// For a float sum, all of which is in `sum`.
  TW_FORMULA void deliver_wide(wide_sum& sum, i64 segment, i64 count) const {
    if (each.what == gathering::deviations)
      return each.results.deviations(segment, sum.rounded(), each.centres[segment], count);
    each.results.reals(segment, sum, count);
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
