#include <cmath>

#include <tilewave/filter.hpp>

#include "core/meaning.hpp"
#include "engine/across.hpp"
#include "engine/rearrange.hpp"
#include "graph/inner.hpp"
#include "operations/objects/components.hpp"
#include "operations/objects/distances.hpp"
#include "operations/objects/figures.hpp"
#include "operations/objects/flooding.hpp"
#include "operations/reduce/reduce.hpp"
#include "operations/volumes/units.hpp"

namespace tilewave::detail {
namespace {

// The defaults, in radii of the objects.
constexpr double usual_sigma = 0.12;
constexpr double usual_window = 1.1;
constexpr double pinhole_side = 1.0 / 3;  ///< Less than that of a square as large as the gap between three disks.

class splitter {
 public:
  splitter(const lowering& in, const split_objects_options& options, const volume_layout& layout)
      : call_(in.call),
        check_(in.check),
        options_(options),
        lengths_(layout.lengths),
        test_(foreground_in(in.info().type, in.info().nodata)) {
    const pixel_size own = pixel_size_of(check_, in.info(), layout, options.spacing);
    for (std::size_t axis = 0; axis < 3; ++axis) pixel_.steps.at(axis) = own.steps.at(axis) / own.finest(lengths_);
  }

  [[nodiscard]] node_ptr labels_of_all(const node_ptr& masks) const {
    if (masks->lengths()[0] == 1) return labels_of(masks);
    if (is_on_workers(call_, *masks)) {
      part_rules parts = parts_of(std::string(check_.operation()), {masks});
      parts.whole_axes = 0b1110;
      return call_.workers()->stage(
          call_, {parts, dtype::u32, [&](const box& part) { return labels_of_all(cropped(call_, masks, part)); }});
    }
    const spool room = make_spool(call_, dtype::u32, masks->lengths(), masks->survey_whole());
    box one = whole(masks->lengths());
    for (one.extent[0] = 1; one.origin[0] < masks->lengths()[0]; ++one.origin[0])
      store_at(call_, *labels_of(cropped(call_, masks, one)), *room.output, one.origin);
    return room.contents;
  }

 private:
  /// Of one volume.
  [[nodiscard]] node_ptr labels_of(const node_ptr& given) const {
    const node_ptr mask = for_rereading(call_, given);
    const double radius = radius_of(distances(call_, check_, mask, test_, pixel_));
    // With no object it is NaN, and with no background infinite.
    if (!std::isfinite(radius))
      return find_components(call_, check_, mask, test_, joined_by::foreground, true).objects();
    const components gaps = find_components(call_, check_, mask, test_, joined_by::background, false);
    const node_ptr solid = without_pinholes(gaps, radius);
    const node_ptr depths = distances(call_, check_, solid, foreground_in(dtype::u8), pixel_);

    gaussian_options smoothing;
    peak_request request{.above = 0};
    const double window = options_.size ? static_cast<double>(*options_.size) : usual_window * radius;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const i64 length = lengths_[static_cast<int>(axis) + 1];
      const double step = pixel_.steps.at(axis);
      smoothing.sigma.push_back(
          length > 1 ? std::min(options_.sigma.value_or(usual_sigma * radius) / step, static_cast<double>(length)) : 0);
      request.window.at(axis) =
          std::min(2 * static_cast<i64>(std::clamp(window / step / 2, 1.0, 1e9)) + 1, 2 * length - 1);
    }
    // The pinholes may have been all of the background.
    const node_ptr finite = evaluated(call_, "min(p, 1e18)", dtype::f32, {{"p", depths}});
    const node_ptr smooth =
        spooled(call_, as_node(call_, gaussian(as_lazy(with_plain_axes(finite)), smoothing)).samples);
    const node_ptr seeds = objects_in(peaks_of(call_, check_, smooth, request), joined_by::foreground);
    const node_ptr basins =
        flooded(call_, check_, evaluated(call_, "-p", dtype::f32, {{"p", smooth}}), seeds, solid, true);
    // An object that has no seed stays whole.
    return objects_in(
        evaluated(call_, "where(gap == 0, p + 1, 0)", dtype::u32, {{"p", basins}, {"gap", gaps.objects()}}),
        joined_by::equal_values);
  }

  [[nodiscard]] node_ptr objects_in(const node_ptr& mask, joined_by rule) const {
    return find_components(call_, check_, mask, foreground_in(mask->type()), rule, true).objects();
  }

  /// A small hole is noise, and would make a ring of peaks out of one.
  [[nodiscard]] node_ptr without_pinholes(const components& gaps, double radius) const {
    const double side = pinhole_side * radius;
    const double most =
        side * side * (lengths_[1] > 1 ? side / pixel_.steps[0] : 1) / pixel_.steps[1] / pixel_.steps[2];
    object_figures holes(call_, check_, {gaps.objects(), gaps.count}, {}, pixel_);
    const node_ptr is_small =
        evaluated(call_, "p <= most", dtype::u8, {{"p", holes.of_shape(shape_figure::kind::pixels)}, {"most", most}});
    return gaps.painted(call_, check_, is_small, 1);
  }

  /// That of disks or balls with the same mean depth. Pixels measure from their centres, which adds about a half.
  [[nodiscard]] double radius_of(const node_ptr& depths) const {
    const reduction mean{statistic::mean, make_filter(dtype::f32, skip::nothing, 0), {}, "mean"};
    const auto depth = reduced_whole(call_, depths, mean).first.as<double>();
    call_.depend_on_values();
    return call_.is_dry() ? 10 : (lengths_[1] > 1 ? 4 : 3) * (depth - 0.5);
  }

  context& call_;
  checker check_;
  const split_objects_options& options_;
  shape lengths_;
  foreground_test test_;
  pixel_size pixel_;
};

image_info infer_split_objects(const inference& in, const split_objects_options& options) {
  if (pixel_size_of(in.check, in.image(), volume_layout(in.image(), options.planes), options.spacing).lacks_depth)
    in.notes.push_back(fmt::format("{}, so its voxels count as cubes. Give --spacing Z,Y,X.", depth_is_unknown));
  return as_labels(in.image(), dtype::u32);
}

node_ptr lower_split_objects(const lowering& in, const split_objects_options& options) {
  if (in.samples()->count() == 0) return all_zeros(dtype::u32, in.result().shape);
  const volume_layout layout(in.info(), options.planes);
  const splitter worker(in, options, layout);
  const node_ptr masks = layout.split(in.call, in.samples());
  return layout.restored(in.call, worker.labels_of_all(masks));
}

double along_finest_axis(const checker& check, const lengths_with_unit& given, const image_info& image,
                         const split_objects_options& options) {
  return std::ranges::max(in_samples_for(check, given, image, options));
}

const auto split_objects_description = with_one_input(
    describe(split_objects, step_family::objects, "Label a mask, and part the round objects that touch")
        .details(
            "It smooths the distance to the background, takes the peaks of that as seeds, and floods the mask from "
            "them. "
            "Every pixel of the mask gets a label, as u32 in the order of `label`. Both lengths count pixels along the "
            "finest axis, and by default follow from the size of the objects in each `t` and `c`.")
        .changes_quantity()
        .lengths(&split_objects_options::sigma,
                 {"sigma", "S", "How much to smooth the distances; more gives fewer parts"}, along_finest_axis)
        .lengths(&split_objects_options::size,
                 {"size", "N", "The window that holds one centre at most; larger gives fewer parts"},
                 [](const auto&... all) { return odd_sizes({along_finest_axis(all...)})[0]; })
        .parameter(&split_objects_options::spacing, spacing_parameter())
        .check([](const checker& check, const split_objects_options& options) {
          if (options.sigma && !(*options.sigma >= 0))
            check.refuse("the sigma must be 0 or more, not {}.", *options.sigma);
          if (options.size && *options.size < 2) check.refuse("the size must be at least 2, not {}.", *options.size);
          check_spacing(check, options.spacing);
        }),
    object_input::values,
    describe_object_part<split_objects_options>("split-objects", 2)
        .infer(infer_split_objects)
        .lower(lower_split_objects));

}  // namespace
}  // namespace tilewave::detail
