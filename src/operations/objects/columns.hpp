#pragma once

// The columns of `measure`, which `filter-objects` tests too.

#include "operations/objects/figures.hpp"
#include "operations/objects/inputs.hpp"
#include "operations/reduce/statistics.hpp"

namespace tilewave::detail {

struct object_column {
  enum class use : u8 { always, by_default, on_request };

  column_info info;
  std::string group;  ///< Such as "centroid" for `centroid_x`.
  use given = use::by_default;
  std::function<node_ptr(object_figures&)> make{};
  bool needs_intensity = false;
  std::string refusal{};  ///< Why these images cannot have it.
};

/// What follows from the meaning of labels and of an intensity.
class measurement {
 public:
  measurement(const checker& check, const image_info& labels, const image_info* intensity, bool planes,
              const std::vector<double>& spacing);

  image_info frame;  ///< The labels, repeated along the t and z that only the intensity has.
  volume_layout layout;
  pixel_size pixel;

  /// Those with these names or in these groups, in that order.
  [[nodiscard]] std::vector<object_column> columns(const std::vector<std::string>& names,
                                                   bool takes_groups = true) const;

  /// For these columns. The labels and the intensity are the step's first two inputs.
  [[nodiscard]] object_figures figures(const lowering& in, const std::vector<object_column>& wanted) const;

 private:
  void add_positions();
  void add_values(const image_info* intensity);
  void add_outlines();

  checker check_;
  std::vector<object_column> all_;
};

/// Completes the description of a step that becomes `part`, on labels and perhaps an intensity.
template <class Options>
described<Options> with_intensity(described<Options> step, described<Options> part) {
  return step
      .input(&Options::intensity, {"intensity", "IMAGE", "The image whose values are measured within each object"})
      .parameter(&Options::spacing, spacing_parameter())
      .parameter(&Options::planes, planes_parameter())
      .masks(mask_rule::moves)
      .may_expand_to([=](std::span<const vertex_ptr> inputs, const Options& options) {
        const checker check(part.get().description.name);
        check_spacing(check, options.spacing);
        if (is_number(options.intensity)) check.refuse("the intensity must be an image, not a number.");
        const lazy labels(as_object_input(check, "the input", inputs[0], object_input::labels));
        return inputs.size() == 1 ? part(options, labels)
                                  : part(options, labels, lazy(as_measured(with_axes_of(*inputs[0], inputs[1]))));
      });
}

}  // namespace tilewave::detail
