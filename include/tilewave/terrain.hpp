#pragma once

// The lie of the land, from one band of heights, as `gdaldem -compute_edges` gives it. Each plane is taken apart.

#include <vector>

#include <tilewave/step.hpp>

namespace tilewave {

struct slope_options {
  double z_factor = 1;            ///< A unit of height, in the grid's unit. That of a grid in degrees is the metre.
  std::vector<double> spacing{};  ///< A pixel's size, as one length or {y, x}, in place of the image's own.
};

/// In degrees, as f32.
inline constexpr step<slope_options> slope{"slope"};

struct hillshade_options {
  double azimuth = 315;  ///< Where the sun stands, in degrees clockwise from north.
  double altitude = 45;  ///< In degrees above the horizon.
  double z_factor = 1;   ///< As for `slope`.
  std::vector<double> spacing{};
};

/// u8, from 1 to 255, with 0 for nodata.
inline constexpr step<hillshade_options> hillshade{"hillshade"};

}  // namespace tilewave
