#pragma once

#include "kernels/resample.hpp"

namespace tilewave::detail {

/// Enqueues the resize, unless its type, its pixels or its nodata need the general kernel.
bool try_resize_in_tiles(cuda_launch& on, const resize_kernel& kernel);

/// For integers of up to 16 bits at exactly half the size, in aligned rows. False for anything else.
bool try_halving(cuda_launch& on, const resize_kernel& kernel);

/// For strong shrinks without alpha or nodata. False for anything else.
bool try_resize_by_lines(cuda_launch& on, const resize_kernel& kernel);

}  // namespace tilewave::detail
