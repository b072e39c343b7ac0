#pragma once

#include "kernels/filter.hpp"

namespace tilewave::detail {

/// The entropy of a window of bytes, as f32. The sum of c log2 c over its histogram is kept in fixed point, so it does
/// not depend on the way that the window has come.
struct entropy_kernel : filter_frame {
  static constexpr i64 most_taps = 65535;

  const u32* steps = nullptr;  ///< What the sum gains when a count rises from c to c + 1.
  u32 greatest = 0;            ///< The sum of a window with one level.
  float unit = 1;              ///< The bits of entropy that 1 less is worth.

  [[nodiscard]] TW_FORMULA float entropy_of(u32 sum) const { return static_cast<float>(greatest - sum) * unit; }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
