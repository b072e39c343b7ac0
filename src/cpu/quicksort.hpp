#pragma once

#include "core/types.hpp"

namespace tilewave::detail {

/// Highway's vectorised quicksort. It does nothing, and returns false, on a processor without wide vectors.
bool try_quicksort(u32* keys, i64 count);
bool try_quicksort(u64* keys, i64 count);

}  // namespace tilewave::detail
