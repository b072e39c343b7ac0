#pragma once

// The attributes of OME-Zarr. Version 0.4 goes with Zarr 2, and 0.5 with Zarr 3.

#include <tilewave/image.hpp>

#include "io/zarr/array.hpp"

namespace tilewave::detail {

/// A translation is to the first pixel's centre. It travels as ImageJ's origin, which has that centre here.
constexpr double centre_of_pixel(char axis) { return axis == 'z' ? 0 : 0.5; }

/// The images of a group. Null unless it is a list with some.
const document& multiscales_of(const zarr_node& group);

/// A member of the group's OME attributes.
const document& ome_member(const zarr_node& group, std::string_view name);

/// The keys of an image's arrays, from the finest. Throws `file_fault`, also for one that leads out of the group.
std::vector<std::string> level_keys(const zarr_node& group, const document& multiscale);

/// Throws `file_fault` for wrong axes or scales. A slip in how it is to be shown is a note.
image_info image_of_level(const zarr_node& group, const document& multiscale, std::size_t level,
                          const zarr_array& array, std::vector<std::string>& notes);

/// The group's attributes. The image's axes are in OME's order, with `s` in the place of `c`.
document ome_attributes(image_info image, std::size_t levels, int zarr_version, std::vector<std::string>& notes);

}  // namespace tilewave::detail
