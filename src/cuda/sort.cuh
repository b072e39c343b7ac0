#pragma once

#include "cuda/long_segments.cuh"
#include "kernels/sort.hpp"

namespace tilewave::detail {

/// Sorts the segments that the list leaves out.
void sort_short_segments(cuda_launch& on, const sort_kernel& kernel, const long_segments& list);

/// Sorts one long segment of u32 or i32 by CUB, which is quicker than our passes if three or four bytes differ. Floats
/// stay ours, because CUB has NaN in another order.
bool try_sort_by_cub(cuda_launch& on, const sort_kernel& kernel);

}  // namespace tilewave::detail
