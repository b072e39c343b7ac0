#pragma once

// What becomes of spacings and of a place on the earth when a plane's pixels move. `with_plane` applies both.

#include <array>

#include <tilewave/metadata.hpp>

namespace tilewave::detail {

/// {a, b, c, d, e, f}: position (x, y) of the output shows position (ax + by + c, dx + ey + f) of the input. Positions
/// count from the image's top left corner, so a pixel's centre is at +0.5. A crop at (X, Y) is {1, 0, X, 0, 1, Y}, and
/// a flip along x is {-1, 0, width, 0, 1, 0}. It must not be singular.
using pixel_map = std::array<double, 6>;

/// Likewise in a volume: three rows of four, for x, y and z.
using voxel_map = std::array<double, 12>;

constexpr pixel_map shift_by(double x, double y) { return {1, 0, x, 0, 1, y}; }

/// Returns false if it had to drop the spacings along x and y, because the output's pixels are not rectangles.
bool update_spacing(axis_spacings& spacing, const pixel_map& map);

/// Likewise for all three.
bool update_spacing(axis_spacings& spacing, const voxel_map& map);

/// A pixel scale without a tie point is dropped, and so are RPCs unless the map keeps or swaps rows and columns.
void update_place(georeference& place, pixel_map map);

}  // namespace tilewave::detail
