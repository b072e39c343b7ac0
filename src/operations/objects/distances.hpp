#pragma once

#include "kernels/pack_bits.hpp"
#include "operations/objects/inputs.hpp"
#include "operations/objects/numbering.hpp"
#include "operations/volumes/spacing.hpp"

namespace tilewave::detail {

/// f32 volumes of the distance to the nearest background, which can be read any number of times.
node_ptr distances(context& call, const checker& check, const node_ptr& volumes, const foreground_test& test,
                   const pixel_size& pixel);

/// The nearest object within `limit`, and the first of several.
node_ptr nearest_objects(context& call, const checker& check, const labelled_objects& found, const pixel_size& pixel,
                         double limit);

}  // namespace tilewave::detail
