#pragma once

#include "kernels/filter.hpp"

namespace tilewave::detail {

/// For small square windows of sums in f32, without nodata. False for any other.
bool try_streaming(cuda_launch& on, const separable_kernel& kernel);
bool try_streaming(cuda_launch& on, const correlation_kernel& kernel);

}  // namespace tilewave::detail
