#pragma once

// What a plain array's names and attributes say of its samples, and what no convention of Zarr has room for.

#include <tilewave/image.hpp>

#include "io/zarr/array.hpp"

namespace tilewave::detail {

/// Our letter for a name such as "time" or "lat". Zero if it is not known.
char axis_called(std::string_view name);

/// Gives each zero among the letters a free one. If all are zero, they are those of a bare array of these lengths.
std::string with_all_axes(std::string letters, const shape& lengths);

/// With the axes that its names give, and the nodata and the scale that xarray's attributes do.
image_info image_of_array(const zarr_node& node, const zarr_array& array, std::vector<std::string>& notes);

/// Adds what the attribute "tilewave" holds, or a note if that does not fit the image.
void read_own_attribute(const document& attributes, image_info& image, std::vector<std::string>& notes);

/// Adds that attribute if the image needs it, and a note on what is lost even so.
void write_own_attribute(image_info image, document& attributes, std::vector<std::string>& notes);

}  // namespace tilewave::detail
