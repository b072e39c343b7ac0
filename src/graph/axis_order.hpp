#pragma once

// Callers name axes in any order, and operations see them in the order "tzcyxs". They are turned where a value enters
// or leaves a graph, which for memory is only a matter of strides.

#include <string_view>

#include "graph/vertex.hpp"

namespace tilewave::detail {

inline constexpr std::string_view usual_order = "tzcyxs";

/// The letters of `order` that `axes` has.
std::string axes_in_order(std::string_view axes, std::string_view order);

/// For each letter of `to`, its position in `from`.
shape axis_positions(std::string_view from, std::string_view to);

/// `image`, with its axes in that order.
image_info with_order(image_info image, std::string_view order);

/// What the caller sees of an image's vertex.
image_info as_given(const vertex& image);

/// The samples in the caller's order, for what reads them as a flat array.
vertex_ptr in_given_order(const vertex_ptr& image);

/// The same in any order, which must have all of their axes. No operation but an output may read the result.
vertex_ptr in_order(const vertex_ptr& image, std::string_view order);

/// The caller's axes take the new names, by position. Throws `invalid_argument` for an override that does not fit.
vertex_ptr with_overrides(const vertex_ptr& image, const image_options& overrides);

/// The order in which the axes of values meet their keys: the keys' own first, if it is an image that has those. And
/// the values' shape in that order.
shape order_beside(const image_info& keys, const vertex& values);
shape shape_beside(const image_info& keys, const vertex& values);

}  // namespace tilewave::detail
