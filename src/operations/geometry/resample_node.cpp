#include "operations/geometry/resample_node.hpp"

#include "core/missing.hpp"
#include "core/scalar.hpp"

namespace tilewave::detail {

std::optional<u64> nodata_bits(const image_info& image) {
  const std::optional<scalar> marker = marker_of(image);
  return marker ? std::optional(cast_to_bits(*marker, image.type)) : std::nullopt;
}

void set_stack(resample_frame& frame, const shape& extent, const shape& strides, int y_axis) {
  for (int axis = 0; axis < y_axis; ++axis) {
    frame.stack[3 - y_axis + axis] = extent[axis];
    frame.from_stack[3 - y_axis + axis] = strides[axis];
  }
}

resample_node::resample_node(const image_node& input, dtype type, i64 width, i64 height, std::string name)
    : kernel_node(type, shape_with_plane(input.info, width, height)),
      input_(input.samples),
      y_axis_(axis_of(input.info, 'y')),
      alpha_(input.info.alpha),
      nodata_(nodata_bits(input.info)),
      name_(std::move(name)) {
  if (alpha_) make_only_whole_pixels();
  if (const std::optional<scalar> marker = marker_of(input.info); marker && !is_float(type)) {
    neighbour_ = cast_to_bits(neighbour_of(*marker, type), type);
    moved_note_ = moved_note(name_, *marker, type);
  }
}

rectangle resample_node::rectangle_of(const box& region) const {
  return {region.origin[y_axis_ + 1], region.origin[y_axis_], region.extent[y_axis_ + 1], region.extent[y_axis_]};
}

resample_supplies resample_node::read(needs need, box region, const rectangle& source, bool varies) const {
  region.origin[y_axis_] = source.y;
  region.extent[y_axis_] = source.height;
  region.origin[y_axis_ + 1] = source.x;
  region.extent[y_axis_ + 1] = source.width;
  const int row_axes = rank() - y_axis_ - 1;
  return {source, varies ? need.read_varying(*input_, region, row_axes) : need.read(*input_, region, row_axes)};
}

resample_frame resample_node::frame_for(const box& region, std::byte* into, const rectangle& part,
                                        const resample_supplies& given) const {
  const rectangle all = rectangle_of(region);
  const i64 samples = product(region.extent, y_axis_ + 2, rank());
  const i64 pixel_bytes = samples * size_of(type());
  resample_frame frame{.type = input_->type(),
                       .samples = samples,
                       .alpha = alpha_,
                       .has_nodata = nodata_.has_value(),
                       .nodata = nodata_.value_or(0),
                       .source = given.source,
                       .to = into + ((part.y - all.y) * all.width + part.x - all.x) * pixel_bytes,
                       .target = part,
                       .to_row = all.width * pixel_bytes,
                       .to_plane = all.height * all.width * pixel_bytes};
  const window& found = given.pixels;
  frame.from = found.data;
  frame.from_row = given.source.height > 1 ? found.strides[y_axis_] : 0;
  set_stack(frame, region.extent, found.strides, y_axis_);
  return frame;
}

}  // namespace tilewave::detail
