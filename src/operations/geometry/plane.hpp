#pragma once

// Checks and bookkeeping that the geometric steps share.

#include <cmath>

#include <tilewave/geometry.hpp>

#include "core/meaning.hpp"
#include "graph/operation.hpp"

namespace tilewave::detail {

/// The size of the image's planes. Refuses an image without the axes y and x.
plane_size plane_of(const checker& check, const image_info& image);

constexpr bool is_set(plane_size size) { return size.width != 0 || size.height != 0 || size.depth != 0; }

/// Refuses a side outside 1 to 2^31 - 1.
plane_size checked_size(const checker& check, double width, double height, std::optional<double> depth = {});
plane_size checked_size(const checker& check, plane_size size);

/// A parameter of the form WxH or WxHxD, and its argument as a size and back.
parameter_description size_parameter(parameter_description parameter);
plane_size size_in(const checker& check, const argument_value& given);
argument_value as_argument(plane_size size);

/// Rounding must not make 11 pixels of 0.1 * 100.
inline double pixels_to_hold(double length) { return std::max(std::ceil(length - 1e-6), 1.0); }

void check_scale(const checker& check, double scale);

/// What the input becomes with planes of `size`. Refuses a result that is too large, or that has pixels where the input
/// has none. Whatever metadata cannot follow is noted.
image_info with_geometry(const inference& in, plane_size size, const pixel_map& output_to_input);

/// Likewise for volumes.
image_info with_geometry(const inference& in, plane_size size, const voxel_map& output_to_input);

/// How a warp reads between pixels.
parameter_description interpolation_parameter();
void check_warp_interpolation(const checker& check, interpolation asked);
bool takes_nearest(interpolation asked, const image_info& image);

/// What an image means once its pixels are blended. Refuses one that may or may not have alpha.
image_info blended(const checker& check, image_info image);

/// The value beyond a constant border. Refuses one that the image's type lacks.
scalar fill_for(const checker& check, const std::optional<scalar>& given, const image_info& image);
parameter_description fill_parameter();

/// Refuses an image that lacks the axis.
void check_has_axis(const checker& check, const image_info& image, char name);

}  // namespace tilewave::detail
