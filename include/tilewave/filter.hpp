#pragma once

// Neighbourhood filters, as their twins in `scipy.ndimage` run on f64 and rounded once. The result has the input's
// type. Time points, channels and samples never mix. A result is missing wherever its window touches nodata. With
// `skip_nodata` it is made from the window's valid samples, and is missing only where the input is.
//
// A size or a sigma is one value for y and x, {y, x}, or {z, y, x}. The form that takes an `output` writes the result
// there; it must have the input's type and shape, and must not overlap the input.

#include <cstdint>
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

struct window_options {
  std::vector<std::int64_t> size{};  ///< Odd or even, and it may exceed the image.
  filter_border border = filter_border::reflect;
  bool skip_nodata = false;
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
