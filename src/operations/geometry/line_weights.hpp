#pragma once

// Resizing one axis at a time, by a table of weights.

#include "formula/line_rule.hpp"
#include "graph/value.hpp"

namespace tilewave::detail {

/// Every sample counts alike, and the result is rounded once. The input can be read in any order.
node_ptr weighed_to(context& call, node_ptr input, const shape& lengths, line_weights kind, dtype type);

/// Likewise for an image, whose colours are weighted by alpha, and of which only valid samples are mixed.
node_ptr resized_by_weights(context& call, image_node input, const image_info& result, line_weights kind);

}  // namespace tilewave::detail
