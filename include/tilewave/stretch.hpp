#pragma once

#include <optional>

#include <tilewave/executor.hpp>
#include <tilewave/export.hpp>
#include <tilewave/image.hpp>

namespace tilewave {

struct stretch_options {
  interval percentiles{};                  ///< Take lo and hi from these two percentiles, each from 0 to 100.
  interval range{};                        ///< lo and hi themselves. By default the finite minimum and maximum.
  std::optional<tilewave::dtype> dtype{};  ///< The result's type. By default the input's.
  bool per_channel = false;                ///< Measure each `c` and `s` apart.
};

/// Stretches contrast: `(p - lo) * white / (hi - lo)`, clamped to 0..white of the result.
///
/// Integers round halves up. NaN, nodata and alpha are not measured. A constant image is only rescaled, white to white.
TILEWAVE_API image stretch(const image_view& input, const stretch_options& options = {},
                           const executor& on = default_executor());

/// Writes into `output`, whose type is the default for `options.dtype`. It may be the input itself.
TILEWAVE_API void stretch(const image_view& input, const view& output, const stretch_options& options = {},
                          const executor& on = default_executor());

}  // namespace tilewave
