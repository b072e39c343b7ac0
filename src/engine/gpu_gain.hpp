#pragma once

// What the device `auto` goes by for data on the host. Times are in nanoseconds, and docs/performance.md has the
// measurements.

#include "engine/demand.hpp"

namespace tilewave::detail {

inline constexpr double cores_in_a_gpu = 500;
inline constexpr i64 most_lanes_on_a_gpu = 16;
inline constexpr double cuda_start_time = 6e8;

/// How much sooner than `threads` cores a GPU that has been started would finish a pass, given its demand as one chunk.
/// It is negative if the cores are quicker.
double gpu_gain(const demand& whole, int threads);

/// The gains that this process has gone without, because no single call would have repaid the start of CUDA. Once they
/// would have together, it is started. So any run of calls loses that start's time at most.
double forgone_gains();

/// Adds that of a pass that has just ended.
void forgo_gain(double gain);

}  // namespace tilewave::detail
