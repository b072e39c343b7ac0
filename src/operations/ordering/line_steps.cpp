#include "operations/ordering/line_steps.hpp"

#include "core/meaning.hpp"

namespace tilewave::detail {

int position_of(const checker& check, const image_info& image, char letter) {
  if (axis_of(image, letter) < 0)
    check.refuse("the input has no {} axis, only \"{}\" ({}).", letter, image.axes, to_string(image.shape));
  return axis_of(image, letter);
}

image_info rearranged_image(const image_info& input, dtype type, const shape& lengths, char letter, bool keeps_values) {
  if (keeps_values && letter != 0) {
    image_info kept = without_axis(as_mixture_along(input, letter), letter);
    kept.axes = input.axes;
    kept.shape = lengths;
    return kept;
  }
  image_info result = bare_image(type, lengths);
  result.alpha = result.alpha_is_assumed = false;
  if (keeps_values) {
    result.white = input.white;
    result.nodata = input.nodata;
    result.metadata.calibration_lost = is_calibrated(input) || input.metadata.calibration_lost;
  }
  if (letter == 0) return result;
  result.axes = input.axes;
  return letter == 'x' || letter == 'y' ? result : with_place_of(std::move(result), input);
}

image_info lines_result(const inference& in, char letter, dtype type, bool keeps_values) {
  const image_info& input = in.image();
  if (letter != 0) position_of(in.check, input, letter);
  if (in.inputs.size() > 1) check_offsets(in.check, in.image(1).type, in.image(1).shape);
  return rearranged_image(input, type, letter != 0 ? input.shape : shape{input.shape.count()}, letter, keeps_values);
}

parameter_description axis_parameter(std::string help) {
  return {
      .name = "axis", .help = std::move(help), .words = {"t", "z", "c", "y", "x", "s"}, .kind = parameter_kind::word};
}

void check_step_options(const checker& check, bool has_nodata, bool has_axis, char letter) {
  if (has_nodata) check.refuse("in a pipeline it skips the image's own nodata. Give the value to the image.");
  if (has_axis || (letter != 0 && std::string_view("tzcyxs").find(letter) == std::string_view::npos))
    check.refuse("in a pipeline the axis is one of the letters t, z, c, y, x and s.");
}

}  // namespace tilewave::detail
