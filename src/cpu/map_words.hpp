#pragma once

#include "kernels/map.hpp"

namespace tilewave::detail {

/// Runs a chain in 16-bit lanes, if it is one stretch or threshold of u16 between whole numbers, to u8 or u16.
/// Otherwise it returns false.
bool try_mapping_words(const map_kernel<float>& kernel);

}  // namespace tilewave::detail
