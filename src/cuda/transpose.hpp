#pragma once

#include "cuda/launch.hpp"
#include "kernels/copy.hpp"

namespace tilewave::detail {

/// Enqueues the tiled transposition, unless the cells have an unusual size or the matrices are too thin to fill a tile.
bool try_transpose(cuda_launch& on, const transposition& matrix);

}  // namespace tilewave::detail
