#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tilewave {

/// What a file says about its samples, carried from input to output where the format has room for it.
struct metadata {
  /// The distance between neighbouring samples along each axis, in `unit`.
  std::optional<double> spacing_x{};
  std::optional<double> spacing_y{};
  std::optional<double> spacing_z{};
  std::string unit{};

  std::vector<std::uint8_t> icc_profile{};
};

}  // namespace tilewave
