#include "operations/objects/voxel_node.hpp"

#include <tilewave/calc.hpp>

#include "core/image.hpp"
#include "graph/inner.hpp"

namespace tilewave::detail {

surroundings read_around(needs need, const node& input, const box& region, i64 margin, bool in_depth) {
  box wider = region;
  for (int axis = in_depth ? 1 : 2; axis < 4; ++axis) {
    wider.origin[axis] -= margin;
    wider.extent[axis] += 2 * margin;
  }
  wider = need.within(wider, input.lengths());
  const window found = need.read(input, wider, 1);
  if (need.is_survey()) return {};
  shape strides = found.strides;
  shape low = wider.origin;
  shape high = wider.extent;
  for (int axis = 0; axis < 4; ++axis) {
    strides[axis] /= size_of(input.type());
    low[axis] -= region.origin[axis];
    high[axis] += low[axis];
  }
  return {found.data - offset_of(low, found.strides), as_voxel(strides), as_voxel(low), as_voxel(high)};
}

image_node with_plain_axes(const node_ptr& elements, const std::optional<scalar>& nodata) {
  return {elements,
          {.type = elements->type(),
           .shape = elements->lengths(),
           .axes = elements->rank() == 1 ? "x" : "tzyx",
           .white = default_white(elements->type()),
           .nodata = nodata}};
}

node_ptr evaluated(context& call, std::string_view expression, dtype type, const std::vector<formula_value>& values) {
  std::vector<named_input> inputs;
  for (const auto& [name, value] : values) {
    const node_ptr* const elements = std::get_if<node_ptr>(&value);
    inputs.push_back(
        {name, elements != nullptr ? operand(as_lazy(with_plain_axes(*elements))) : operand(std::get<scalar>(value))});
  }
  return as_node(call, lazy_calc(expression, inputs, {.dtype = type})).samples;
}

}  // namespace tilewave::detail
