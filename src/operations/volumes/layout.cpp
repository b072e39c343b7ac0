#include "operations/volumes/layout.hpp"

#include "core/image.hpp"
#include "engine/rearrange.hpp"
#include "engine/regroup.hpp"
#include "engine/spool.hpp"
#include "graph/axis_order.hpp"

namespace tilewave::detail {
namespace {

/// `lengths`, and then those of `others` from `first` on.
shape followed_by(shape lengths, const shape& others, int first) {
  for (int axis = first; axis < others.rank(); ++axis) lengths.push_back(others[axis]);
  return lengths;
}

shape with_last_axis(shape order, int rank) {
  if (order.rank() < rank) order.push_back(order.rank());
  return order;
}

}  // namespace

volume_layout::volume_layout(const image_info& image, bool takes_planes_apart)
    : apart(axes_in_order(image.axes, takes_planes_apart ? "tcz" : "tc")),
      together(axes_in_order(image.axes, takes_planes_apart ? "yx" : "zyx")),
      order_(axis_positions(image.axes, axes_in_order(image.axes, "tcszyx"))) {
  for (const char axis : apart) apart_lengths.push_back(length_of(image, axis));
  for (const i64 axis : order_) turned_.push_back(image.shape[static_cast<int>(axis)]);
  lengths = {apart_lengths.count(), takes_planes_apart ? 1 : length_of(image, 'z'), length_of(image, 'y'),
             length_of(image, 'x')};
}

node_ptr volume_layout::split(context& call, const node_ptr& image) const {
  const node_ptr turned = permuted(call, for_random_access(call, image, true), with_last_axis(order_, image->rank()));
  return regrouped(turned, followed_by(lengths, image->lengths(), order_.rank()));
}

node_ptr volume_layout::restored(context& call, const node_ptr& volumes) const {
  shape back = order_;
  for (int axis = 0; axis < order_.rank(); ++axis) back[static_cast<int>(order_[axis])] = axis;
  const node_ptr turned = regrouped(volumes, followed_by(turned_, volumes->lengths(), 4));
  return permuted(call, turned, with_last_axis(back, turned->rank()));
}

}  // namespace tilewave::detail
