#pragma once

// Filters of images that have nodata or alpha, written as filters of images that need no such care.

#include <functional>

#include <tilewave/filter.hpp>

#include "operations/point/point_part.hpp"

namespace tilewave::detail {

/// One filter with its options, which do not skip nodata.
using plain_filter = std::function<lazy(const lazy&)>;

/// What a filter's result means, if its samples are computed like those of `computed` and stored like `input`'s.
image_info stored_like(const image_info& input, image_info computed);

/// Alpha is never missing, so where some of its values are nodata it is filtered apart. Empty for any other image.
/// `filter` has all of its options.
std::optional<lazy> with_alpha_apart(const std::string& name, const lazy& input, const plain_filter& filter);

/// For a mean or a Gaussian. Empty if the filter may take `input` as it is.
std::optional<lazy> averaged(const std::string& name, const lazy& input, filter_border border, bool skips_nodata,
                             const plain_filter& filter);

/// Likewise for a convolution, whose sums may be anything, and which leaves alpha alone.
std::optional<lazy> convolved(const std::string& name, const lazy& input, const plain_filter& filter);

/// For a filter that gives another quantity, as f32, and leaves alpha alone. `filter` takes and gives calibrated
/// floats.
lazy of_real_values(const std::string& name, const lazy& input, const plain_filter& filter);

/// The input as floats of `type`, with NaN for nodata.
lazy as_reals(const std::string& name, const lazy& input, dtype type);

/// Every sample counts like any other, and NaN is missing in floats that have no nodata.
lazy with_gaps(const lazy& input);

/// Whether `skip_nodata` has anything to skip: nodata, or else NaN.
bool may_miss_samples(const image_info& image);

/// Keeps the input's missing samples missing in the result of a filter that passes over them.
lazy with_same_gaps(const std::string& name, const lazy& input, const plain_filter& filter);

/// A convolution in which a missing sample counts as the mean of the valid ones, by the weights of `magnitudes`.
lazy convolution_of_valid(const std::string& name, const lazy& input, const plain_filter& filter,
                          const plain_filter& magnitudes);

/// A minimum or a maximum of the valid samples.
lazy extreme_of_valid(const std::string& name, const lazy& input, bool greatest, const plain_filter& filter);

}  // namespace tilewave::detail
