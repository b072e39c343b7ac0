#pragma once

#include "kernels/filter.hpp"

namespace tilewave::detail {

/// Enqueues both slides of a square window as one kernel, if it fits. A mean has a side from 17, and an extreme
/// from 11.
bool try_sliding_square(cuda_launch& on, filter_frame frame, filter_math math);

}  // namespace tilewave::detail
