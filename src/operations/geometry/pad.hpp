#pragma once

#include "graph/value.hpp"
#include "kernels/pad.hpp"

namespace tilewave::detail {

/// `margins` are left, top, right and bottom, and `fill` is the bits of a sample.
node_ptr with_margins(context& call, image_node input, const std::array<i64, 4>& margins, pad_rule rule, u64 fill = 0);

}  // namespace tilewave::detail
