#pragma once

// Steps and formulas on nodes, for an operation that knows only while it runs which ones it needs.

#include <tilewave/lazy.hpp>

#include "graph/value.hpp"

namespace tilewave::detail {

/// The node must be one that can be read any number of times, and its axes must be in the usual order.
lazy as_lazy(image_node image);

/// Runs the passes that it needs.
image_node as_node(context& call, const lazy& result);

}  // namespace tilewave::detail
