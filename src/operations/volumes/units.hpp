#pragma once

// From lengths with a unit to numbers of samples.

#include "core/lengths.hpp"
#include "operations/volumes/spacing.hpp"

namespace tilewave::detail {

/// {y, x}, or {z, y, x} if three lengths are given, or one for a stack whose planes are not taken apart.
std::vector<double> in_samples(const checker& check, const lengths_with_unit& given, const image_info& image,
                               bool takes_planes_apart = false);

/// The nearest, so that a window keeps its centre.
std::vector<i64> odd_sizes(const std::vector<double>& samples);

// For `described::lengths`.

inline constexpr auto as_sigma = [](const checker& check, const lengths_with_unit& given, const image_info& image,
                                    const auto& /*options*/) { return in_samples(check, given, image); };

inline constexpr auto as_window = [](const checker& check, const lengths_with_unit& given, const image_info& image,
                                     const auto& /*options*/) { return odd_sizes(in_samples(check, given, image)); };

/// For a step of objects, which may be given a spacing of its own.
template <class Options>
std::vector<double> in_samples_for(const checker& check, const lengths_with_unit& given, const image_info& image,
                                   const Options& options) {
  if (!options.spacing.empty()) check.refuse("--spacing has no unit, so the lengths can have none. Leave one out.");
  return in_samples(check, given, image, options.planes);
}

}  // namespace tilewave::detail
