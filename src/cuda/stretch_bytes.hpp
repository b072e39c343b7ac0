#pragma once

#include "kernels/map.hpp"

namespace tilewave::detail {

/// Enqueues a chain that is one stretch of aligned, dense bytes to bytes. False for any other.
bool try_stretching_bytes(cuda_launch& on, const map_kernel<float>& kernel);

}  // namespace tilewave::detail
