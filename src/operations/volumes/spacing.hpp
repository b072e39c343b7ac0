#pragma once

// How large an image's pixels are.

#include <array>

#include "graph/operation.hpp"
#include "operations/volumes/layout.hpp"

namespace tilewave::detail {

struct pixel_size {
  std::array<double, 3> steps{1, 1, 1};  ///< Along z, y and x. On a grid in degrees they are those of its middle.
  double measure = 1;                    ///< Its area, or in a deep volume its volume.
  std::string unit{};
  bool lacks_depth = false;  ///< The image has a spacing, but none along z. All of this is then in pixels.
  bool is_sheared = false;   ///< Rows and columns do not meet at a right angle.
  std::string note{};        ///< Why the image's own spacing is not used.

  /// Only for a grid in degrees. The ellipsoid is WGS 84 unless the file states another.
  std::optional<std::array<double, 6>> degrees{};
  i64 width = 0;
  double equator_radius = 6378137;
  double flattening = 1 / 298.257223563;

  /// There, of a pixel in row `y`: the step along x, and the area.
  [[nodiscard]] double step_in_row(i64 y) const;
  [[nodiscard]] double area_in_row(i64 y) const;

  /// The least step along an axis that has several pixels.
  [[nodiscard]] double finest(const shape& volumes) const;
};

/// `given` takes the place of the image's own spacing, and has no unit.
pixel_size pixel_size_of(const checker& check, const image_info& image, const volume_layout& layout,
                         const std::vector<double>& given);

void check_spacing(const checker& check, const std::vector<double>& given);
parameter_description spacing_parameter();

/// For a pixel that `lacks_depth`.
inline constexpr std::string_view depth_is_unknown = "the image has a spacing along y and x, but none along z";

}  // namespace tilewave::detail
