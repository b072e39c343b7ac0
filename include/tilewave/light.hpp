#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include <tilewave/executor.hpp>
#include <tilewave/export.hpp>
#include <tilewave/image.hpp>

namespace tilewave {

/// At distance d, a spot gives `brightness * clamp(5 - 5 * d / radius, 0, 1)`.
struct spot {
  double x = 0;
  double y = 0;
  double radius = 0;
  double brightness = 0;
};

enum class spot_units : std::uint8_t {
  fraction,  ///< Pixel (x, y) lies at (x / width, y / height).
  pixels
};

struct light_options {
  double ambient = 0;
  std::vector<spot> spots{};  ///< Up to 2^20. The cost follows the spots that touch a pixel.
  spot_units units = spot_units::fraction;
};

/// `min(white, p * (ambient + the sum of the spots))`, in every plane. Alpha and nodata stay as they are.
TILEWAVE_API image light(const image_view& input, const light_options& options,
                         const executor& on = default_executor());
TILEWAVE_API void light(const image_view& input, const view& output, const light_options& options,
                        const executor& on = default_executor());

/// Reads a table of x, y, radius and brightness as a spreadsheet or a person saves it. Throws `file_error`, with the
/// line and the cause, for one that is malformed or ambiguous.
TILEWAVE_API std::vector<spot> read_spots(const std::filesystem::path& path);

}  // namespace tilewave
