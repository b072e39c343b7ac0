#pragma once

// The rules by which an operation's result gets its meaning from its input's. An operation states what it does to the
// samples by choosing a rule, and only the rules know the fields, so a field that is added here is added everywhere.
//
// Axes are named by their letters, and may be in any order. An axis that a rule names must exist. What a rule has to
// drop, it tells in `notes`, in sentences that lack the operation's name.

#include <span>
#include <string>
#include <vector>

#include "core/image.hpp"
#include "core/pixel_map.hpp"

namespace tilewave::detail {

// Rules for values.

/// The image's nodata as a cast to `type` leaves it. Empty if no sample can have that value.
std::optional<scalar> carried_nodata(const image_info& image, dtype type);

/// The same values in another type, as after a cast, a mean or a maximum.
image_info with_type(image_info image, dtype type);

/// Values that were computed from the image's on the same scale, as by arithmetic. Integers may fill their type, and
/// stay classes.
image_info with_computed_values(image_info image, dtype type);

/// Values on another scale, from black to white, as after a stretch. Missing samples are NaN, or 0 in integers.
image_info with_new_values(image_info image, dtype type);

/// New values that are 0 or 255, and another where they are missing.
image_info as_mask(image_info image);

/// New values that number objects, with 0 for the background. None is missing.
image_info as_labels(image_info image, dtype type);

/// New colours along `s`, as three bytes or with `has_alpha` four. The image has no more than those samples.
image_info as_colours(image_info image, bool has_alpha);

/// Values of the same type that no longer stand for what the image's did, as after `invert` or an edge filter. They
/// have no calibration, classes, palette or display range.
image_info with_other_values(image_info image);

/// Values that lie between the image's, as after smoothing or interpolation. They are no longer classes.
image_info with_blended_values(image_info image);

/// The values that the calibration gives, in the float type `type`. Missing samples are NaN.
image_info with_calibrated_values(image_info image, dtype type);

/// Whether any band's calibration changes its values. One that only names a unit does not.
bool is_calibrated(const image_info& image);

/// Whether its samples would mislead as a bare array, because some are missing or they stand for other values.
bool needs_meaning(const image_info& image);

/// What `value` stands for.
double calibrated(const calibration& how, double value);

/// The positions along `s` of red, green and blue. Empty unless the image has all three.
std::optional<std::array<i64, 3>> colour_positions(const image_info& image);

// Rules for positions.

/// Planes of another size, whose pixels come from where `output_to_input` says.
image_info with_plane(image_info image, i64 width, i64 height, const pixel_map& output_to_input,
                      std::vector<std::string>& notes);

/// Likewise for volumes of these lengths along x, y and z.
image_info with_volume(image_info image, const std::array<i64, 3>& lengths, const voxel_map& output_to_input,
                       std::vector<std::string>& notes);

/// Images one after another along `axis`, which they may lack. They agree in type, in nodata and along every other
/// axis. What does not hold for all of them is dropped.
image_info as_joined(std::span<const image_info> images, char axis);

/// An image that was combined with `other`, whose place on the earth it takes if it has none.
image_info with_place_of(image_info image, const image_info& other);

/// The positions along x, y or z in the opposite order.
image_info with_reversed(image_info image, char axis, std::vector<std::string>& notes);

/// One or more positions along t, z, c or s, each from 0. The axis stays, even with one position.
image_info with_positions(image_info image, char axis, std::span<const i64> indices, std::vector<std::string>& notes);

/// `count` positions along any axis that are `step` apart. A pixel keeps the centre of the one that it shows.
image_info with_range(image_info image, char axis, i64 first, i64 count, i64 step, std::vector<std::string>& notes);

/// All positions along `axis` merged into one, which has no axis. If there is only one, what describes it stays.
image_info without_axis(image_info image, char axis);

/// The same, for an operation that tells what it drops.
image_info without_axis(image_info image, char axis, std::vector<std::string>& notes);

/// Values that were made from positions along `axis`, which is gone, and are none of those any more.
image_info as_mixture_along(image_info image, char axis);

/// `length` new positions along `c` or `s`, which the image lacks. Three or more along `s` are bands, not colours,
/// unless they are three bytes.
image_info with_new_axis(image_info image, char axis, i64 length);

/// Red, green and blue mixed into one sample, or into all three if `keep_channels`. Alpha stays.
image_info with_gray_samples(image_info image, bool keep_channels);

}  // namespace tilewave::detail
