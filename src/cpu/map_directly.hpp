#pragma once

#include "kernels/map.hpp"

namespace tilewave::detail {

/// Runs a chain from memory to memory in one loop, if it is one step that a vector instruction does in the samples' own
/// type. Otherwise it returns false.
template <class V>
bool try_mapping_directly(const map_kernel<V>& kernel);

}  // namespace tilewave::detail
