#pragma once

// What the descriptions of the filters share.

#include <tilewave/filter.hpp>

#include "graph/describe.hpp"
#include "operations/arrays/sequence.hpp"
#include "operations/filter/filter_node.hpp"
#include "operations/volumes/units.hpp"

namespace tilewave::detail {

using stage_list = std::vector<filter_stage>;

inline constexpr double max_sigma = 1'000'000;

/// Of the filters that visit a whole window for each sample.
inline constexpr i64 max_taps = i64{1} << 20;

/// One value for y and x, or two, or three. `neutral` leaves an axis alone.
template <class T>
per_axis<T> for_each_axis(const std::vector<T>& given, T neutral) {
  return {given.size() == 3 ? given[0] : neutral, given[given.size() == 3 ? 1 : 0], given.back()};
}

template <class T>
void check_each_axis(const checker& check, std::string_view name, const std::vector<T>& given, T neutral, T most) {
  if (given.empty() || given.size() > 3) {
    check.refuse("give the {} as one value for y and x, as Y,X or as Z,Y,X, such as 3 or 3,5,5.", name);
  }
  for (const T value : given) {
    if (!(value >= neutral && value <= most)) {
      check.refuse("a {} must be from {} to {}, not {}. Use {} to leave an axis alone.", name, neutral, most, value,
                   neutral);
    }
  }
}

inline parameter_description per_axis_parameter(std::string name, std::string placeholder, std::string_view help) {
  return {.name = std::move(name),
          .placeholder = std::move(placeholder),
          .help = fmt::format("{}, in samples, where one value means y and x; or with a unit, as 2um, for all of space",
                              help),
          .most = 3,
          .is_required = true,
          .is_leading = true};
}

inline parameter_description border_parameter() {
  return {.name = "border",
          .help = "Whether the input's mirror image, its edge or zero lies beyond it",
          .words = {"reflect", "edge", "constant"}};
}

inline parameter_description skip_nodata_parameter() {
  return {.name = "skip-nodata", .help = "Use a window's valid samples, so that only missing samples stay missing"};
}

inline void check_size(const checker& check, std::string_view name, const std::vector<i64>& size,
                       std::optional<i64> most_samples) {
  check_each_axis<i64>(check, name, size, 1, 10'000'000);
  const auto [z, y, x] = for_each_axis<i64>(size, 1);
  if (!most_samples || i128{z} * y * x <= *most_samples) return;
  check.refuse("the {} {} is too large. A window may hold {} samples.", name, fmt::join(size, ","), *most_samples);
}

/// Refuses an image that a filter cannot take. `flat_advice` is the way out for one with no z, or empty if the window
/// needs none.
void check_filter_input(const checker& check, const image_info& image, std::string_view flat_advice);

/// Likewise, for a size or a sigma. `neutral` leaves an axis alone.
template <class T>
void check_filter_input(const checker& check, const image_info& image, std::string_view name,
                        const std::vector<T>& given, T neutral) {
  const auto [z, y, x] = for_each_axis(given, neutral);
  check_filter_input(check, image, z > neutral ? fmt::format("Give the {} as {},{}", name, y, x) : "");
}

footprint footprint_of(const stage_list& stages, const image_info& image);

inline footprint footprint_around(const per_axis<i64>& size, const image_info& image) {
  return footprint_of({stage_around(size)}, image);
}

/// The shape of a kernel or a footprint. Refuses one that has not two or three axes, or has too many samples.
per_axis<i64> size_of_window(const checker& check, std::string_view name, const shape& lengths);

/// Starts the description of a filter whose window is a box.
template <class Options>
described<Options> describe_box(const step<Options>& declared, std::string summary, int typical_size) {
  return describe(declared, step_family::filter, std::move(summary))
      .example(fmt::format("{} --size {}", declared.name, typical_size))
      .lengths(&Options::size, per_axis_parameter("size", "[Z,]Y,X|N", "The window"), as_window)
      .parameter(&Options::border, border_parameter());
}

/// Completes a filter's description. `stage_list stages(const image_info&, const Options&)` gets no empty image.
template <class Options, class Stages>
described<Options> runs_as(described<Options> filter, Stages stages) {
  const auto stages_of = [stages](const image_info& image, const Options& options) {
    return image.shape.count() == 0 ? stage_list{} : stages(image, options);
  };
  return filter.parameter(&Options::border, border_parameter())
      .needs([=](const vertex& self, std::size_t, const Options& options) {
        return footprint_of(stages_of(self.image(), options), self.image());
      })
      .lower([=](const lowering& in, const Options& options) {
        if (in.samples()->count() == 0) return all_zeros(in.result().type, in.result().shape);
        filter_recipe recipe{std::string(in.check.operation()), options.border, stages_of(in.info(), options)};
        return filtered(in.call, in.image(), std::move(recipe));
      });
}

}  // namespace tilewave::detail
