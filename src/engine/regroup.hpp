#pragma once

#include "engine/node.hpp"

namespace tilewave::detail {

/// `reshaped`, for shapes that end in the same lengths. Boxes keep their extent along those, so tiles stay tiles. The
/// input must allow any order.
node_ptr regrouped(const node_ptr& input, const shape& lengths);

}  // namespace tilewave::detail
