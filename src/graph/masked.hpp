#pragma once

// A file's mask marks missing pixels beside the samples. Operations know only nodata, so they never see it.

#include "graph/operation.hpp"

namespace tilewave::detail {

inline bool has_mask(const vertex& value) { return value.kind() == value_kind::image && value.image().metadata.mask; }

/// The step's result, by its `mask_rule`. A pass that this takes runs at once, in `call` if there is one.
vertex_ptr apply_to_masked(const bound_step& step, std::vector<vertex_ptr> inputs, context* call);

/// The same samples with nodata in place of the mask, as an operation gets them.
vertex_ptr with_nodata_for_mask(const vertex_ptr& masked, context* call);

/// The same values with nodata in place of the mask, in a wider type if theirs may have no value to spare.
vertex_ptr widened_for_mask(const vertex_ptr& image);

}  // namespace tilewave::detail
