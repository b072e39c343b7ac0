#include "operations/filter/filter_step.hpp"

#include "operations/geometry/plane.hpp"

namespace tilewave::detail {

void check_filter_input(const checker& check, const image_info& image, std::string_view flat_advice) {
  const plane_size size = plane_of(check, image);
  if (!flat_advice.empty() && axis_of(image, 'z') < 0) {
    check.refuse("the window has three dimensions, and the input has the axes \"{}\", with no z. {}, or name the axes.",
                 image.axes, flat_advice);
  }
  if (image.shape.count() > 0 && std::max({size.width, size.height, length_of(image, 'z')}) > max_side)
    check.refuse("the input is {}, and a side may have at most {}. Split it.", to_string(image.shape), max_side);
}

footprint footprint_of(const stage_list& stages, const image_info& image) {
  footprint need = footprint::window_of(image);
  for (const filter_stage& stage : stages) {
    for (std::size_t along = 0; const char name : {'z', 'y', 'x'}) {
      const reach& window = stage.window[along++];
      const int axis = axis_of(image, name);
      if (axis < 0) continue;
      need.before[axis] += window.before;
      need.after[axis] += window.size - 1 - window.before;
    }
  }
  return need;
}

per_axis<i64> size_of_window(const checker& check, std::string_view name, const shape& lengths) {
  if (lengths.rank() < 2 || lengths.rank() > 3)
    check.refuse("the {} has the shape {}. It needs the axes yx or zyx, such as 1 x 5 for a row.", name,
                 to_string(lengths));
  if (lengths.count() < 1 || lengths.count() > max_taps)
    check.refuse("the {} has the shape {}. It must have from 1 to {} weights.", name, to_string(lengths), max_taps);
  const shape all = padded(lengths, 3);
  return {all[0], all[1], all[2]};
}

}  // namespace tilewave::detail
