#pragma once

// Lazy images whose samples are on other machines. See engine/cluster.hpp.

#include <tilewave/lazy.hpp>

#include "engine/cluster.hpp"

namespace tilewave::detail {

/// One of the inputs of `workers`, with the shape, the type and the meaning of `like`.
lazy input_of(const std::shared_ptr<cluster>& workers, i64 number, const lazy& like);

/// Runs the passes that the image needs, of which the last is a stage with its samples.
void leave_on_workers(cluster& workers, const lazy& image, const executor& on);

}  // namespace tilewave::detail
