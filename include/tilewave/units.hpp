#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <tilewave/export.hpp>
#include <tilewave/image.hpp>

namespace tilewave {

/// What the spacing along `t` is a number of: "s", or the metadata's own word for a time of unknown length.
TILEWAVE_API std::string_view unit_of_time_spacing(const metadata& known);

/// Lengths such as "0.5um" or "2um,0.5um,0.5um" in samples, by the image's spacing: {y, x}, or {z, y, x} for a stack.
/// One length covers every space axis. Throws `invalid_argument` if the image has no spacing in a known unit.
TILEWAVE_API std::vector<double> sigma_of(std::string_view lengths, const image_info& image);

/// Likewise, each as the nearest odd number.
TILEWAVE_API std::vector<std::int64_t> window_of(std::string_view lengths, const image_info& image);

}  // namespace tilewave
