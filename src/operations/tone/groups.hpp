#pragma once

// The parts of an image that `--per` measures apart. An empty `per` stands for `c`, and for `s` unless its samples are
// red, green and blue.

#include "graph/describe.hpp"

namespace tilewave::detail {

/// It also lowers the letters.
void check_per(const checker& check, std::string& per);
void check_has_axes(const checker& check, const image_info& image, std::string_view per);

/// The image's shape, with 1 along each axis whose positions are all in one group.
shape shape_of_groups(const image_info& image, std::string_view per);

/// Takes a group's visible colour samples, their nodata, and the flat positions that it has in that shape.
using group_visitor =
    std::function<void(const node_ptr&, const std::optional<scalar>&, const std::vector<std::size_t>&)>;
void for_each_group(context& call, const image_node& image, std::string_view per, const group_visitor& visit);

}  // namespace tilewave::detail
