#pragma once

#include "kernels/filter.hpp"

namespace tilewave::detail {

/// For boxes of any type. False if the box is too large for a tile, or so small that searching it is quicker.
bool try_median_by_ranks(cuda_launch& on, const median_kernel& kernel);

}  // namespace tilewave::detail
