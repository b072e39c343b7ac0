#pragma once

// Horn's gradient of heights, and the slope and the shade that follow from it.

#include <algorithm>
#include <cmath>

#include "formula/elementary.hpp"
#include "formula/voxels.hpp"

namespace tilewave::detail {

template <class T>
struct horn_gradient {
  struct rises {
    T east;
    T north;
  };

  surroundings heights;  ///< With NaN for nodata.
  rises for_column;      ///< What a weighted difference between columns adds.
  rises for_row;
  const double* east_factors;  ///< For each row of the image. Optional.
  i64 first_y;

  /// NaN where the height is missing.
  TW_FORMULA rises at(const voxel& where) const {
    const T* const centre = heights.place_of<T>(where);
    const i64 left = where.x > heights.low.x ? -1 : 0;
    const i64 right = where.x + 1 < heights.high.x ? 1 : 0;
    const i64 up = where.y > heights.low.y ? -heights.strides.y : 0;
    const i64 down = where.y + 1 < heights.high.y ? heights.strides.y : 0;
    const i64 columns[3]{left, 0, right};
    const i64 rows[3]{up, 0, down};
    T near[3][3];
    for (int i = 0; i < 9; ++i) near[i / 3][i % 3] = centre[rows[i / 3] + columns[i % 3]];
    // The land goes straight on past an edge. At a corner, as in GDAL, it does so only along y.
    for (int i = 0; i < 3; ++i) {
      if (up == 0) near[0][i] = 2 * near[1][i] - near[2][i];
      if (down == 0) near[2][i] = 2 * near[1][i] - near[0][i];
      if (up == 0 || down == 0) continue;
      if (left == 0) near[i][0] = 2 * near[i][1] - near[i][2];
      if (right == 0) near[i][2] = 2 * near[i][1] - near[i][0];
    }
    const auto over = [&](int row, int column) {
      return (is_nan(near[row][column]) ? *centre : near[row][column]) - *centre;
    };
    const T across = (over(0, 2) + 2 * over(1, 2) + over(2, 2)) - (over(0, 0) + 2 * over(1, 0) + over(2, 0));
    const T along = (over(2, 0) + 2 * over(2, 1) + over(2, 2)) - (over(0, 0) + 2 * over(0, 1) + over(0, 2));
    const T east = across * for_column.east + along * for_row.east;
    return {east_factors == nullptr ? east : east * static_cast<T>(east_factors[first_y + where.y]),
            across * for_column.north + along * for_row.north};
  }
};

template <class T>
struct slope_in_degrees {
  horn_gradient<T> gradient;

  TW_FORMULA float operator()(const voxel& at, i64 /*index*/) const {
    const auto [east, north] = gradient.at(at);
    const auto steepness = static_cast<float>(std::sqrt(east * east + north * north));
    return is_nan(steepness) ? canonical_nan<float>() : angle_of(steepness, 1.0F) * 57.29578F;
  }
};

template <class T>
struct shade_of_hill {
  horn_gradient<T> gradient;
  T sun_east;  ///< The way to the sun, of length 1.
  T sun_north;
  T sun_up;

  TW_FORMULA u8 operator()(const voxel& at, i64 /*index*/) const {
    const auto [east, north] = gradient.at(at);
    const T light = (sun_up - east * sun_east - north * sun_north) / std::sqrt(1 + east * east + north * north);
    if (is_nan(light)) return 0;
    return static_cast<u8>(std::clamp<T>(light, 0, 1) * 254 + static_cast<T>(1.5));
  }
};

}  // namespace tilewave::detail
