#pragma once

#include <array>
#include <string>
#include <vector>

#include <tilewave/metadata.hpp>

namespace tilewave::detail {

/// {a, b, c, d, e, f}: position (x, y) of the output shows position (ax + by + c, dx + ey + f) of the input. Positions
/// count from the image's top left corner, so a pixel's centre is at +0.5. A crop at (X, Y) is {1, 0, X, 0, 1, Y}, and
/// a flip along x is {-1, 0, width, 0, 1, 0}.
using pixel_map = std::array<double, 6>;

/// Makes the spacings along x and y and the georeferencing true of the output. The map must not be singular.
/// Returns a note for each thing that had to be dropped.
std::vector<std::string> update_geometry(metadata& known, const pixel_map& output_to_input);

}  // namespace tilewave::detail
