#include <cmath>

#include "core/meaning.hpp"
#include "operations/objects/distances.hpp"
#include "operations/objects/runs.hpp"
#include "operations/point/missing_samples.hpp"
#include "operations/volumes/units.hpp"

namespace tilewave::detail {
namespace {

template <class Options>
pixel_size known_size(const checker& check, const image_info& image, const Options& options) {
  pixel_size pixel = pixel_size_of(check, image, volume_layout(image, options.planes), options.spacing);
  if (pixel.lacks_depth)
    check.refuse("{}. Give --spacing Z,Y,X, or --spacing 1 to count pixels, or --planes.", depth_is_unknown);
  if (pixel.is_sheared)
    check.refuse("the map's grid is sheared. Warp it to an upright one, or give --spacing 1 to count pixels.");
  return pixel;
}

template <class Options>
void check_size(const inference& in, const Options& options) {
  if (const pixel_size pixel = known_size(in.check, in.image(), options); !pixel.note.empty())
    in.notes.push_back(pixel.note);
}

image_info infer_distance(const inference& in, const distance_options& options) {
  check_size(in, options);
  return with_new_values(as_mask(without_nodata(in.image())), dtype::f32);
}

node_ptr lower_distance(const lowering& in, const distance_options& options) {
  if (in.samples()->count() == 0) return all_zeros(dtype::f32, in.result().shape);
  const volume_layout layout(in.info(), options.planes);
  return layout.restored(
      in.call, distances(in.call, in.check, layout.split(in.call, in.samples()),
                         foreground_in(in.info().type, in.info().nodata), known_size(in.check, in.info(), options)));
}

const auto distance_description = with_one_input(
    describe(distance, step_family::objects, "Give the distance to the nearest background pixel")
        .details(
            "The result is f32: the exact Euclidean distance, as `scipy.ndimage.distance_transform_edt` gives it, and "
            "infinite if there is no background. It is in the image's own unit, and in metres on a grid in degrees.")
        .changes_quantity()
        .parameter(&distance_options::spacing, spacing_parameter())
        .check([](const checker& check, const distance_options& options) { check_spacing(check, options.spacing); }),
    object_input::values,
    describe_object_part<distance_options>("distance", 1).infer(infer_distance).lower(lower_distance));

image_info infer_expansion(const inference& in, const expand_labels_options& options) {
  check_size(in, options);
  return in.image();
}

node_ptr lower_expansion(const lowering& in, const expand_labels_options& options) {
  const volume_layout layout(in.info(), options.planes);
  const labelled_objects found = objects_of(in.call, in.check, layout.split(in.call, in.samples()), 1);
  if (found.count == 0) return all_zeros(in.result().type, in.result().shape);
  const node_ptr nearest =
      nearest_objects(in.call, in.check, found, known_size(in.check, in.info(), options), options.distance);
  return layout.restored(in.call, looked_up(in.call, in.check, nearest, found.labels));
}

double in_own_unit(const checker& check, const lengths_with_unit& given, const image_info& image,
                   const expand_labels_options& options) {
  const double columns = in_samples_for(check, given, image, options).back();
  // A label that is just so far away must not be lost to the rounding of two conversions.
  return columns * known_size(check, image, options).steps[2] * (1 + 0x1p-48);
}

const auto expansion_description = with_one_input(
    describe(expand_labels, step_family::objects, "Grow labels into the background, without overlap")
        .details(
            "Background within the distance takes the nearest label, and the lowest of several that are equally near. "
            "The distance is in the image's own unit, and in metres on a grid in degrees.")
        .example("expand-labels 5")
        .lengths(&expand_labels_options::distance, positional({"distance", "DISTANCE", "How far a label may grow"}),
                 in_own_unit)
        .parameter(&expand_labels_options::spacing, spacing_parameter())
        .check([](const checker& check, const expand_labels_options& options) {
          if (!(options.distance >= 0)) check.refuse("the distance must be 0 or more, not {}.", options.distance);
          check_spacing(check, options.spacing);
        }),
    object_input::labels,
    describe_object_part<expand_labels_options>("expand-labels", 2).infer(infer_expansion).lower(lower_expansion));

}  // namespace
}  // namespace tilewave::detail
