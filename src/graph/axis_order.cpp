#include "graph/axis_order.hpp"

#include "core/image.hpp"
#include "engine/rearrange.hpp"
#include "graph/describe.hpp"
#include "graph/sources.hpp"

namespace tilewave::detail {
namespace {

const auto turn =
    describe_part<std::string>("axes")
        .infer([](const inference& in, const std::string& order) { return with_order(in.image(), order); })
        .lower([](const lowering& in, const std::string&) {
          return permuted(in.call, in.samples(), axis_positions(in.info().axes, in.result().axes));
        });

const auto override_meaning = describe_part<image_options>("lazy")
                                  .infer([](const inference& in, const image_options& overrides) {
                                    return with_order(overridden(as_given(*in.inputs[0]), overrides), usual_order);
                                  })
                                  .masks(mask_rule::moves)
                                  .needs([](const vertex& self, std::size_t, const image_options& overrides) {
                                    const bool keeps_axes =
                                        overrides.axes.empty() || overrides.axes == as_given(*self.inputs[0]).axes;
                                    return keeps_axes ? footprint::same_pixels() : footprint{};
                                  })
                                  .lower([](const lowering& in, const image_options& overrides) {
                                    if (overrides.axes.empty()) return in.samples();
                                    const std::string given = as_given(*in.inputs[0].source).axes;
                                    std::string renamed = in.info().axes;
                                    for (char& name : renamed) name = overrides.axes[given.find(name)];
                                    return permuted(in.call, in.samples(), axis_positions(renamed, in.result().axes));
                                  });

}  // namespace

std::string axes_in_order(std::string_view axes, std::string_view order) {
  std::string sorted;
  for (const char name : order) {
    if (axes.find(name) != std::string_view::npos) sorted += name;
  }
  return sorted;
}

shape axis_positions(std::string_view from, std::string_view to) {
  shape positions;
  for (const char name : to) positions.push_back(static_cast<i64>(from.find(name)));
  return positions;
}

image_info with_order(image_info image, std::string_view order) {
  const std::string axes = axes_in_order(image.axes, order);
  shape lengths;
  for (const i64 position : axis_positions(image.axes, axes))
    lengths.push_back(image.shape[static_cast<int>(position)]);
  image.shape = lengths;
  image.axes = axes;
  return image;
}

image_info as_given(const vertex& image) {
  return image.given_order.empty() ? image.image() : with_order(image.image(), image.given_order);
}

vertex_ptr in_given_order(const vertex_ptr& image) {
  return image->given_order.empty() ? image : in_order(image, image->given_order);
}

vertex_ptr in_order(const vertex_ptr& image, std::string_view order) {
  const std::string axes = axes_in_order(image->image().axes, order);
  return axes == image->image().axes ? image : turn(axes, lazy(image)).vertex();
}

vertex_ptr with_overrides(const vertex_ptr& image, const image_options& overrides) {
  vertex_ptr same_order = override_meaning(overrides, lazy(image)).vertex();
  if (overrides.axes.empty()) return same_order;
  const auto made = std::make_shared<vertex>(*same_order);
  made->given_order = overrides.axes;
  return made;
}

shape order_beside(const image_info& keys, const vertex& values) {
  const std::string& own = values.image().axes;
  std::string order = keys.axes;
  std::ranges::copy_if(own, std::back_inserter(order), [&](char axis) { return axis_of(keys, axis) < 0; });
  const bool has_the_keys_axes =
      !is_bare_array(values) && order.size() == own.size() && std::ranges::all_of(keys.axes, [&](char axis) {
        return length_of(keys, axis) == length_of(values.image(), axis);
      });
  return axis_positions(own, has_the_keys_axes ? order : own);
}

shape shape_beside(const image_info& keys, const vertex& values) {
  shape lengths;
  for (const i64 axis : order_beside(keys, values)) lengths.push_back(values.image().shape[static_cast<int>(axis)]);
  return lengths;
}

}  // namespace tilewave::detail
