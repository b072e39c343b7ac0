#include "operations/objects/inputs.hpp"

#include <tilewave/missing.hpp>

#include "core/meaning.hpp"
#include "core/missing.hpp"
#include "engine/rearrange.hpp"
#include "engine/regroup.hpp"
#include "engine/spool.hpp"
#include "graph/axis_order.hpp"
#include "graph/masked.hpp"
#include "graph/sources.hpp"

namespace tilewave::detail {

vertex_ptr as_object_input(const checker& check, std::string_view what, const vertex_ptr& image, object_input kind) {
  const image_info& info = image->image();
  if (length_of(info, 's') > 1) {
    const std::string axes = as_given(*image).axes;
    std::string advice;
    if (colour_positions(info) && (axes == "yxs" || axes == "zyxs"))
      advice = fmt::format(". If it is a volume, give it the axes {}", axes == "yxs" ? "zyx" : "tzyx");
    if (colour_positions(info) && info.type == dtype::u8)
      advice += ". If a file's palette tells labels apart, keep those: tilewave run FILE labels.tif --classes";
    check.refuse("{} has {} samples a pixel. Take one with \"pick s 0\"{}.", what, length_of(info, 's'), advice);
  }
  if (kind == object_input::labels && is_float(info.type)) {
    check.refuse(
        "{} has {}, and labels are integers. Make them with \"threshold\" and \"label\", or if these "
        "are whole numbers, use \"cast u32\".",
        what, to_string(info.type));
  }
  for (const char axis : {'z', 'y', 'x'}) {
    if (length_of(info, axis) > max_side)
      check.refuse("{} is {} long, and may be {}.", what, length_of(info, axis), max_side);
  }
  if (kind == object_input::labels && (has_mask(*image) || marker_of(info)))
    return fill_nodata(lazy(image), {0}).vertex();
  return has_mask(*image) ? widened_for_mask(image) : image;
}

vertex_ptr with_axes_of(const vertex& first, const vertex_ptr& second) {
  if (!is_bare_array(*second)) return second;
  image_info frame = as_given(first);
  const shape& lengths = second->image().shape;
  if (const int samples = axis_of(frame, 's'); samples >= 0 && lengths != frame.shape) {
    frame.shape = erased(frame.shape, samples);
    std::erase(frame.axes, 's');
  }
  if (lengths.rank() == frame.shape.rank() + 1 && erased(lengths, frame.shape.rank()) == frame.shape)
    return with_overrides(second, {.axes = frame.axes + 's', .alpha = false});
  return lengths.rank() == frame.shape.rank() ? with_overrides(second, {.axes = frame.axes, .alpha = false}) : second;
}

void check_lies_over(const checker& check, std::string_view what, const image_info& image, const image_info& frame) {
  for (const char axis : std::string_view("tzcyx")) {
    const i64 length = length_of(image, axis);
    if (length == length_of(frame, axis) || (length == 1 && axis != 'y' && axis != 'x')) continue;
    check.refuse("{} has the shape {} ({}), and the input {} ({}). They must agree along {}.", what,
                 to_string(image.shape), image.axes, to_string(frame.shape), frame.axes, axis);
  }
}

node_ptr laid_over(context& call, const image_node& image, const image_info& frame) {
  shape lengths;
  for (const char axis : frame.axes) lengths.push_back(length_of(image.info, axis));
  return broadcast(call, regrouped(for_random_access(call, image.samples, true), lengths), frame.shape);
}

bool may_be_mask(const image_info& labels) { return size_of(labels.type) == 1 && !labels.metadata.classes; }

void note_one_label(context& call, const checker& check, std::string_view what) {
  if (call.is_dry()) return;
  call.note(fmt::format("{}: {} has one label, as a mask has. To take its objects apart, put \"label\" first.",
                        check.operation(), what));
}

parameter_description connectivity_parameter() {
  return {.name = "connectivity",
          .help = "Whether a pixel's neighbours are all that touch it, or those that share a face",
          .words = {"full", "face"}};
}

}  // namespace tilewave::detail
