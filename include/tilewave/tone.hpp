#pragma once

// Steps that change each pixel by itself. All leave alpha and missing samples alone, and may work in place if the
// result has the input's type and shape.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tilewave/step.hpp>

namespace tilewave {

struct gray_options {
  std::array<double, 3> weights{0.299, 0.587, 0.114};  ///< Of red, green and blue.
  bool keep_channels = false;                          ///< Write the gray value to all three.
};

/// Mixes red, green and blue along `s`, or else three planes along `c`. Gray input passes through.
inline constexpr step<gray_options> gray{"gray"};

/// `white - p`.
inline constexpr plain_step invert{{"invert"}};

struct gamma_options {
  double exponent = 1;  ///< Below 1 brightens, and above 1 darkens.
};

/// `white * (p / white) ^ exponent`.
inline constexpr step<gamma_options> gamma{"gamma"};

/// How a threshold is found. `huang` and `imagej` are ImageJ's Huang and Default, and the others are scikit-image's.
/// `local` gives each pixel its own: the mean of a window.
enum class threshold_method : std::uint8_t { otsu, triangle, li, yen, isodata, mean, huang, imagej, local };

struct threshold_options {
  /// By default the method finds it, from the finite colour samples that can be seen.
  std::optional<scalar> value{};

  /// The letters, from "tzcs", of the axes whose positions each get a value of their own; or "none". By default they
  /// are `c`, and `s` unless its samples are red, green and blue.
  std::string per{};

  threshold_method method = threshold_method::otsu;
  std::vector<std::int64_t> size{};  ///< For `local`: the window, as a filter has it.
  double offset = 0;                 ///< For `local`: what is taken off the mean.
};

/// u8: 255 above the value, 0 elsewhere, and 127 for nodata. The comparison is exact, whatever the two types.
inline constexpr step<threshold_options> threshold{"threshold"};

struct clahe_options {
  std::array<std::int64_t, 2> tiles{8, 8};  ///< Along x and y.
  double limit = 40;  ///< How many times the mean count a level of a tile's histogram may have. Zero is no limit.
};

/// Equalises the histogram around each pixel, as OpenCV does. It takes u8 and u16, and each plane and sample apart.
inline constexpr step<clahe_options> clahe{"clahe"};

struct composite_options {
  std::vector<std::string> colors{};  ///< One name or "RRGGBB" for each channel. By default the image's own.
  interval percentiles{};             ///< Of each channel. By default its minimum and maximum.
};

/// RGB u8: the sum of the channels, each stretched and in its colour.
inline constexpr step<composite_options> composite{"composite"};

}  // namespace tilewave
