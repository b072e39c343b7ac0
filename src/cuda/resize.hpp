#pragma once

#include "kernels/resample.hpp"

namespace tilewave::detail {

/// Enqueues the resize, unless its type, its pixels or its nodata need the general kernel.
bool try_resize_in_tiles(cuda_launch& on, const resize_kernel& kernel);

}  // namespace tilewave::detail
