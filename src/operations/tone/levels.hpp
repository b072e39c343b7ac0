#pragma once

#include <tilewave/tone.hpp>

#include "engine/context.hpp"
#include "engine/node.hpp"

namespace tilewave::detail {

/// The level that splits the finite values in two. As in scikit-image, integers have a bin for each value and floats
/// have 256 bins, and the level is a bin's centre. Integers that span over 2^20 values share bins.
scalar found_level(context& call, const node_ptr& values, const std::optional<scalar>& nodata, threshold_method method);

/// For integers of up to 16 bits on a GPU: the terms of a stretch that makes Otsu's mask. They stay there.
std::optional<temporary> otsu_terms_on_gpu(context& call, const node_ptr& values, const std::optional<scalar>& nodata);

}  // namespace tilewave::detail
