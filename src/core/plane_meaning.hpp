#pragma once

// The part of the rules of `meaning.hpp` that follows ImageJ's labels and origins through a step.

#include <span>

#include "core/image.hpp"
#include "core/pixel_map.hpp"

namespace tilewave::detail {

/// The planes along t, z and c together.
i64 count_planes(const image_info& image);

/// Keeps what describes these positions along t, z or c. The image still has its old shape.
void pick_planes(image_info& image, char axis, std::span<const i64> indices);

/// Drops what tells the positions along `axis` apart.
void merge_planes(metadata& known, char axis);

/// Position z of the output shows position `start + z * step` of the input.
void move_slices(metadata& known, double start, double step);

/// Moves the origin along x and y, or drops it unless the map only shifts and scales.
void move_origin(metadata& known, const pixel_map& output_to_input);

}  // namespace tilewave::detail
