#pragma once

#include "kernels/filter.hpp"

namespace tilewave::detail {

/// For a long sum that lies along `down` alone. False for any other, or if its tile does not fit shared memory.
bool try_staging(cuda_launch& on, const separable_kernel& kernel);

/// False if its tile does not fit.
bool try_staging(cuda_launch& on, const correlation_kernel& kernel);

}  // namespace tilewave::detail
