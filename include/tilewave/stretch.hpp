#pragma once

#include <optional>
#include <string>

#include <tilewave/step.hpp>

namespace tilewave {

struct stretch_options {
  interval percentiles{};                  ///< Take lo and hi from these two percentiles, each from 0 to 100.
  interval range{};                        ///< lo and hi themselves. By default the finite minimum and maximum.
  std::optional<tilewave::dtype> dtype{};  ///< The result's type. By default the input's.
  bool per_channel = false;                ///< Measure each `c` and `s` apart.

  /// The letters, from "tzcs", of the axes whose positions are each measured apart. `per_channel` adds `c` and `s`.
  std::string per{};
};

/// Stretches contrast: `(p - lo) * white / (hi - lo)`, clamped to 0..white of the result.
///
/// Integers round halves up. NaN, nodata, alpha and fully transparent pixels are not measured. A constant image is only
/// rescaled, white to white.
inline constexpr step<stretch_options> stretch{"stretch"};

}  // namespace tilewave
