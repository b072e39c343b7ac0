#pragma once

#include "cuda/filter_tile.cuh"

namespace tilewave::detail {

/// Enqueues a median of bytes, unless its window is too small to repay a histogram or too large for one.
bool try_median_by_counting(cuda_launch& on, const median_kernel& kernel, const key_coding<u8>& coding);

}  // namespace tilewave::detail
