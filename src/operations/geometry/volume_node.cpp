#include "operations/geometry/volume_node.hpp"

#include "core/image.hpp"
#include "operations/geometry/resample_node.hpp"

namespace tilewave::detail {
namespace {

sample_form form_of(const image_info& image) {
  return {image.type, nodata_bits(image).has_value(), nodata_bits(image).value_or(0)};
}

}  // namespace

volume_node::volume_node(const image_node& input, const image_info& result, std::string name)
    : kernel_node(result.type, result.shape),
      input_(input.samples),
      axes_(result.axes),
      source_(form_of(input.info)),
      result_(form_of(result)),
      name_(std::move(name)) {
  if (result.alpha) make_only_whole_pixels();
}

voxel_box volume_node::voxels_of(const box& region) const {
  voxel_box voxels;
  for (int along = 0; const char name : {'z', 'y', 'x'}) {
    const auto axis = static_cast<int>(axes_.find(name));
    voxels[along++] = axis < 0 ? voxel_range{0, 1} : voxel_range{region.origin[axis], region.extent[axis]};
  }
  return voxels;
}

filter_frame volume_node::read(needs need, const box& region, const voxel_box& source, bool varies) const {
  box wanted = region;
  for (int along = 0; const char name : {'z', 'y', 'x'}) {
    const auto [first, count] = source[along++];
    const auto axis = static_cast<int>(axes_.find(name));
    if (axis < 0) continue;
    const i64 last = input_->lengths()[axis] - 1;
    wanted.origin[axis] = need.is_survey() ? 0 : std::clamp<i64>(first, 0, last);
    wanted.extent[axis] =
        std::clamp<i64>((need.is_survey() ? 0 : first) + count - 1, 0, last) - wanted.origin[axis] + 1;
  }
  const auto x = static_cast<int>(axes_.find('x'));
  const window found = varies ? need.read_varying(*input_, wanted, rank() - x) : need.read(*input_, wanted, rank() - x);
  if (need.is_survey()) return {};

  const shape strides = dense_strides(region.extent, size_of(type()));
  filter_frame frame{
      .from = found.data, .source = source_, .result = result_, .samples = product(region.extent, x + 1, rank())};
  for (int axis = 0; const char name : axes_) {
    const filter_axis side{input_->lengths()[axis],
                           0,
                           1,
                           wanted.origin[axis],
                           wanted.extent[axis],
                           name == 'x' ? strides[axis] : found.strides[axis],
                           region.origin[axis],
                           region.extent[axis],
                           strides[axis]};
    if (name == 't' || name == 'c') {
      const int which = name == 't' ? 0 : 1;
      frame.stack[which] = side.count;
      frame.from_stack[which] = side.from_stride;
      frame.to_stack[which] = side.to_stride;
    } else if (name != 's') {
      (name == 'z' ? frame.deep : name == 'y' ? frame.down : frame.across) = side;
    }
    ++axis;
  }
  return frame;
}

}  // namespace tilewave::detail
