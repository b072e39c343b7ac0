#include "core/meaning.hpp"
#include "engine/rearrange.hpp"
#include "operations/arrays/scan.hpp"
#include "operations/objects/components.hpp"
#include "operations/objects/inputs.hpp"
#include "operations/objects/numbering.hpp"
#include "operations/ordering/ordering.hpp"
#include "operations/point/missing_samples.hpp"

namespace tilewave::detail {
namespace {

node_ptr lower_label(const lowering& in, const label_options& options) {
  if (in.samples()->count() == 0) return all_zeros(in.result().type, in.result().shape);
  const volume_layout layout(in.info(), options.planes);
  const components found = find_components(in.call, in.check, layout.split(in.call, in.samples()),
                                           foreground_in(in.info().type, in.info().nodata), joined_by::equal_values,
                                           options.connectivity == connectivity::full);
  return layout.restored(
      in.call, counted_in_volumes(
                   in.call, in.check, found.objects(), found.count, [&] { return found.before_volumes(in.call); },
                   in.result().type, "Give a wider dtype."));
}

const auto label_description = with_one_input(
    describe(label, step_family::objects, "Number the objects of a mask")
        .changes_quantity()
        .details(
            "Neighbours of equal value are one object, and zero and nodata are background. Numbers run from 1 in the "
            "order of each object's first pixel, as in `skimage.measure.label`, and start again in each `t` and `c`.")
        .parameter(&label_options::connectivity, connectivity_parameter())
        .parameter(&label_options::dtype, {"dtype", "T", "The result's type of integer, if not u32"})
        .typed_by_output(&label_options::dtype)
        .check([](const checker& check, const label_options& options) {
          if (options.dtype && (is_float(*options.dtype) || options.dtype == dtype::boolean))
            check.refuse("labels are integers, such as u16 or u32, and cannot be {}.", to_string(*options.dtype));
        }),
    object_input::values,
    describe_object_part<label_options>("label", 1)
        .infer([](const inference& in, const label_options& options) {
          return as_labels(in.image(), options.dtype.value_or(dtype::u32));
        })
        .lower(lower_label));

node_ptr lower_relabel(const lowering& in, const planes_options& options) {
  const volume_layout layout(in.info(), options.planes);
  const labelled_objects found = objects_of(in.call, in.check, layout.split(in.call, in.samples()), 1);
  if (found.count == 0) return all_zeros(in.result().type, in.result().shape);
  const auto before = [&] {
    return spooled(
        in.call,
        offsets_of(in.call, counted_in_bins(in.call, "relabel", found.volumes, 0, layout.lengths[0]), dtype::i64));
  };
  return layout.restored(in.call, counted_in_volumes(in.call, in.check, found.objects, found.count, before,
                                                     in.result().type, "Cast to a wider type first."));
}

const auto relabel_description = with_one_input(
    describe(relabel, step_family::objects, "Number the labels that occur from 1, in order of value")
        .details("The result has the input's type. Numbers start again in each `t` and `c`."),
    object_input::labels,
    describe_object_part<planes_options>("relabel", 2)
        .infer([](const inference& in, const planes_options&) { return as_labels(in.image(), in.image().type); })
        .lower(lower_relabel));

node_ptr lower_fill_holes(const lowering& in, const planes_options& options) {
  if (in.samples()->count() == 0) return all_zeros(dtype::u8, in.result().shape);
  const volume_layout layout(in.info(), options.planes);
  const components gaps =
      find_components(in.call, in.check, layout.split(in.call, in.samples()),
                      foreground_in(in.info().type, in.info().nodata), joined_by::background, false);
  std::vector<node_ptr> faces;
  for (const char name : layout.together) {
    const auto axis = static_cast<int>(std::string_view("zyx").find(name)) + 1;
    if (name == 'z' && !layout.is_deep()) continue;
    box face = whole(layout.lengths);
    face.extent[axis] = 1;
    faces.push_back(cropped(in.call, gaps.objects(), face));
    face.origin[axis] = layout.lengths[axis] - 1;
    faces.push_back(cropped(in.call, gaps.objects(), face));
  }
  if (faces.empty()) faces.push_back(gaps.objects());
  check_room(in.call, in.check, gaps.count, 1);
  const temporary is_outside = marked_labels(in.call, in.check, faces, gaps.count).marks;
  const node_ptr is_hole = evaluated(in.call, "255 - 255 * p", dtype::u8, {{"p", memory_node(is_outside)}});
  return layout.restored(in.call, gaps.painted(in.call, in.check, is_hole, 255));
}

const auto fill_holes_description = with_one_input(
    describe(fill_holes, step_family::objects, "Fill the holes of a mask")
        .changes_quantity()
        .details(
            "The result is a mask of the foreground, and of all background that has no way to the border through the "
            "faces of pixels, as `scipy.ndimage.binary_fill_holes` gives it."),
    object_input::values,
    describe_object_part<planes_options>("fill-holes", 1)
        .infer([](const inference& in, const planes_options&) { return as_mask(without_nodata(in.image())); })
        .lower(lower_fill_holes));

}  // namespace
}  // namespace tilewave::detail
