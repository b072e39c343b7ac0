#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tilewave {

/// Where an image lies on the earth: the values of its GeoTIFF tags, each empty if the tag is absent.
struct georeference {
  std::vector<double> pixel_scale{};     ///< ModelPixelScaleTag
  std::vector<double> tie_points{};      ///< ModelTiepointTag
  std::vector<double> transformation{};  ///< ModelTransformationTag
  std::vector<std::uint16_t> keys{};     ///< GeoKeyDirectoryTag
  std::vector<double> key_numbers{};     ///< GeoDoubleParamsTag
  std::string key_text{};                ///< GeoAsciiParamsTag

  friend bool operator==(const georeference&, const georeference&) = default;
};

/// What a file says about its samples, carried from input to output where the format has room for it.
struct metadata {
  /// The distance between neighbouring samples along each axis, in `unit`.
  std::optional<double> spacing_x{};
  std::optional<double> spacing_y{};
  std::optional<double> spacing_z{};

  /// "nm", "um", "mm", "cm", "m", "inch" or a file's own word. Empty if only the ratio of the spacings is known.
  std::string unit{};

  std::optional<double> spacing_t{};  ///< The seconds between frames.
  std::vector<std::uint8_t> icc_profile{};
  std::optional<georeference> geotiff{};

  friend bool operator==(const metadata&, const metadata&) = default;
};

}  // namespace tilewave
