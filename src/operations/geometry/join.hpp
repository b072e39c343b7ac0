#pragma once

#include <tilewave/lazy.hpp>

#include "graph/value.hpp"

namespace tilewave::detail {

/// `parts` one after another along `axis`. They have one type, agree along the other axes, and can be read in any
/// order.
node_ptr joined(std::vector<node_ptr> parts, int axis, std::string name = "");

/// Likewise for images, which may lack axes of length 1. The result means `meaning`.
lazy joined_as(image_info meaning, char axis, const std::vector<lazy>& parts, std::string name = "");

}  // namespace tilewave::detail
