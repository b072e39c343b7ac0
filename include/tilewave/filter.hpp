#pragma once

// Neighbourhood filters, as their twins in `scipy.ndimage` run on f64 and rounded once. The result has the input's
// type. Time points, channels and samples never mix. A result is missing wherever its window touches nodata. With
// `skip_nodata` it is made from the window's valid samples, and is missing only where the input is.
//
// A size or a sigma is one value for y and x, {y, x}, or {z, y, x}. The form that takes an `output` writes the result
// there; it must have the input's type and shape, and must not overlap the input.

#include <cstdint>
#include <optional>
#include <vector>

#include <tilewave/operand.hpp>
#include <tilewave/step.hpp>

namespace tilewave {

/// What lies beyond the input of a filter: its mirror image (c b a | a b c), the sample at the edge, or zero.
enum class filter_border : std::uint8_t { reflect, edge, constant };

struct gaussian_options {
  std::vector<double> sigma{};  ///< In samples. Zero leaves that axis alone.
  filter_border border = filter_border::reflect;
  bool skip_nodata = false;
};

/// Blurs with a Gaussian that is cut at four sigma.
inline constexpr step<gaussian_options> gaussian{"gaussian"};

/// The input less its Gaussian, as f32.
inline constexpr step<gaussian_options> high_pass{"high-pass"};

struct derivative_options {
  std::vector<double> sigma{};  ///< In samples. Zero leaves that axis out.
  filter_border border = filter_border::reflect;
};

/// The sum of a Gaussian's second derivatives, as f32. Alpha stays as it is.
inline constexpr step<derivative_options> laplacian{"laplacian"};

/// The magnitude of a Gaussian's first derivatives, as f32. Alpha stays as it is.
inline constexpr step<derivative_options> gradient{"gradient"};

/// A disk of the size 2r + 1 is the samples within r of its centre. Three sizes make a ball, or an ellipsoid.
enum class window_shape : std::uint8_t { box, disk };

/// It needs a size or a footprint.
struct window_options {
  std::vector<std::int64_t> size{};  ///< Odd or, for a box, even. It may exceed the image.
  filter_border border = filter_border::reflect;
  bool skip_nodata = false;
  window_shape shape = window_shape::box;
  std::optional<operand> footprint{};  ///< The window is where this is not zero. It has the axes yx or zyx.
};

inline constexpr step<window_options> mean_filter{"mean-filter"};

/// Of an even number of samples, it takes the greater of the middle two.
inline constexpr step<window_options> median_filter{"median-filter"};

inline constexpr step<window_options> minimum_filter{"minimum-filter"};

inline constexpr step<window_options> maximum_filter{"maximum-filter"};

/// A minimum and then a maximum, which removes bright things that are smaller than the window.
inline constexpr step<window_options> opening{"opening"};

/// A maximum and then a minimum, which removes dark things that are smaller than the window.
inline constexpr step<window_options> closing{"closing"};

/// The input less its opening: the small bright things without their background. Alpha stays as it is.
inline constexpr step<window_options> tophat{"tophat"};

struct box_options {
  std::vector<std::int64_t> size{};
  filter_border border = filter_border::reflect;
};

/// The mean squared deviation from a window's mean, and its root, as f32. Alpha stays as it is.
inline constexpr step<box_options> variance_filter{"variance-filter"};
inline constexpr step<box_options> stddev_filter{"stddev-filter"};

/// The entropy of a window in bits, as f32: over u8's own levels, or else 256 from the image's minimum to its maximum.
inline constexpr step<box_options> entropy_filter{"entropy-filter"};

struct wiener_options {
  std::vector<std::int64_t> size{};
  std::optional<double> noise{};  ///< Its variance. By default the mean of all windows' variances.
  filter_border border = filter_border::reflect;
};

/// Moves each sample towards its window's mean, the more the less that window varies.
inline constexpr step<wiener_options> wiener{"wiener"};

struct nl_means_options {
  double strength = 0;                 ///< In the image's values, and near the noise's deviation. It must be given.
  std::vector<std::int64_t> patch{};   ///< The window that is compared. By default 7, or {3, 5, 5} in three dimensions.
  std::vector<std::int64_t> search{};  ///< The window that is averaged. By default 23, or {7, 11, 11}.
  filter_border border = filter_border::reflect;
};

/// Non-local means: averages the pixels whose surroundings look alike. Red, green and blue are compared together.
inline constexpr step<nl_means_options> nl_means{"nl-means"};

struct convolve_options {
  filter_border border = filter_border::reflect;

  /// A missing sample counts as the mean of the window's valid ones, weighted by the kernel's magnitudes.
  bool skip_nodata = false;
};

/// `kernel` has the axes yx or zyx and any type. It is copied, so it need not outlive the call. Alpha stays as it is.
TILEWAVE_API image convolve(const image_view& input, const const_view& kernel, const convolve_options& options = {},
                            const executor& on = default_executor());
TILEWAVE_API void convolve(const image_view& input, const view& output, const const_view& kernel,
                           const convolve_options& options = {}, const executor& on = default_executor());

/// It borrows the kernel, as an `operand` does.
TILEWAVE_API lazy convolve(const lazy& input, const operand& kernel, const convolve_options& options = {});

}  // namespace tilewave
