#pragma once

#include <tilewave/geometry.hpp>

#include "core/check.hpp"
#include "core/pixel_map.hpp"

namespace tilewave::detail {

struct volume_warp {
  std::string name;
  voxel_map to_input{};
  plane_size size{};
  tilewave::interpolation interpolation = tilewave::interpolation::automatic;
  warp_border border = warp_border::constant;
  std::optional<scalar> fill{};

  // For a stack whose planes are shifted against each other.
  std::array<double, 2> lean{};            ///< By so many pixels along x and y.
  std::optional<axis_spacings> spacing{};  ///< The result's, which then does not follow from the map.
};

lazy warped_in_depth(const lazy& input, const volume_warp& how);

/// Refuses a map that is singular or not finite.
voxel_map checked_inverse(const checker& check, const voxel_map& map);

/// `warp` with a matrix of twelve numbers.
lazy warped_by_volume_matrix(const lazy& input, const voxel_map& matrix, const warp_options& options);

}  // namespace tilewave::detail
