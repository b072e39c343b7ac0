#include <cmath>

#include "core/meaning.hpp"
#include "operations/objects/flooding.hpp"
#include "operations/objects/inputs.hpp"
#include "operations/objects/numbering.hpp"
#include "operations/point/missing_samples.hpp"
#include "operations/volumes/units.hpp"

namespace tilewave::detail {
namespace {

void check_maxima(const checker& check, const maxima_options& options) {
  if (options.size.empty() == !options.prominence)
    check.refuse("give either --size or --prominence. For example: maxima --size 9");
  if (options.prominence && !(*options.prominence >= 0))
    check.refuse("the prominence must be 0 or more, not {}.", *options.prominence);
  if (options.above && std::isnan(*options.above)) check.refuse("--above must be a number, not NaN.");
  if (options.size.size() > 3) check.refuse("--size takes up to three lengths.");
  for (std::size_t i = 0; i < options.size.size(); ++i) {
    if (options.size[i] < 2 && !(i == 0 && options.size.size() == 3 && options.size[0] == 1))
      check.refuse("the window must be at least 2 along y and x, and 1 along z, not {}.", fmt::join(options.size, ","));
  }
}

node_ptr lower_maxima(const lowering& in, const maxima_options& options) {
  if (in.samples()->count() == 0) return all_zeros(dtype::u8, in.result().shape);
  const std::vector<i64>& size = options.size;
  const volume_layout layout(in.info(), options.planes || size.size() == 2 || (size.size() == 3 && size[0] == 1));
  peak_request request{.prominence = options.prominence, .above = options.above};
  if (!size.empty()) request.window = {size[0], size[size.size() == 3 ? 1 : 0], size.back()};
  for (int axis = 1; i64& length : request.window) length = std::min(length, 2 * layout.lengths[axis++] - 1);
  return layout.restored(in.call, peaks_of(in.call, in.check, layout.split(in.call, relief_of(in.image())), request));
}

const auto maxima_description = with_one_input(
    describe(maxima, step_family::objects, "Make a mask with one pixel for each peak")
        .details(
            "A peak has no higher neighbour, and a flat one is marked at its middle. With a size it is also the "
            "largest in "
            "its window. With a prominence, every way to a higher peak falls by more than that, as in ImageJ's Find "
            "Maxima.")
        .example("maxima --size 9")
        .changes_quantity()
        .lengths(
            &maxima_options::size,
            {.name = "size",
             .placeholder = "[Z,]Y,X|N",
             .help = "The window in which a peak is the largest; N is along z too",
             .most = 3},
            [](const checker& check, const lengths_with_unit& given, const image_info& image,
               const maxima_options& options) { return odd_sizes(in_samples(check, given, image, options.planes)); })
        .parameter(&maxima_options::prominence,
                   {"prominence", "P", "How far a peak stands above its way to any higher one"})
        .parameter(&maxima_options::above, {"above", "V", "The value that peaks exceed, if not the minimum"})
        .check(check_maxima),
    object_input::values,
    describe_object_part<maxima_options>("maxima", 3)
        .infer([](const inference& in, const maxima_options&) { return as_mask(without_nodata(in.image())); })
        .lower(lower_maxima));

image_info infer_watershed(const inference& in, const watershed_options&) {
  check_lies_over(in.check, "the image of seeds", in.image(1), in.image());
  if (in.inputs.size() > 2) check_lies_over(in.check, "the mask", in.image(2), in.image());
  return as_labels(in.image(), in.image(1).type);
}

node_ptr lower_watershed(const lowering& in, const watershed_options& options) {
  if (in.samples()->count() == 0) return all_zeros(in.result().type, in.result().shape);
  const volume_layout layout(in.info(), options.planes);
  const auto volumes_of = [&](const image_node& image) {
    return layout.split(in.call, laid_over(in.call, image, in.info()));
  };
  const node_ptr mask = in.inputs.size() > 2 ? volumes_of({foreground_of(in.image(2)), in.info(2)}) : nullptr;
  image_node seeds = in.image(1);
  if (may_be_mask(seeds.info)) {
    const volume_layout own(seeds.info, options.planes);
    seeds.samples = for_rereading(in.call, seeds.samples);
    if (objects_of(in.call, in.check, own.split(in.call, seeds.samples), 1).count == own.lengths[0])
      note_one_label(in.call, in.check, "the image of seeds");
  }
  return layout.restored(in.call, flooded(in.call, in.check, layout.split(in.call, relief_of(in.image())),
                                          volumes_of(seeds), mask, options.connectivity == connectivity::full));
}

const auto flood =
    describe_object_part<watershed_options>("watershed", 2).infer(infer_watershed).lower(lower_watershed);

const auto watershed_description =
    describe(watershed, step_family::objects, "Flood the image from seeds, lowest values first")
        .details(
            "Each pixel takes the label of the seed whose water reaches it first, and a plateau is split halfway. The "
            "result has the seeds' type, and is 0 outside the mask, at nodata, and where no seed can reach.")
        .example("watershed --seeds seeds.npy")
        .changes_quantity()
        .input(&watershed_options::seeds, {.name = "seeds",
                                           .placeholder = "LABELS",
                                           .help = "The labels to start from",
                                           .is_required = true,
                                           .is_leading = true})
        .input(&watershed_options::mask, {"mask", "IMAGE", "Flood only where this is neither zero nor nodata"})
        .parameter(&watershed_options::connectivity, connectivity_parameter())
        .parameter(&watershed_options::planes, planes_parameter())
        .check([](const checker& check, const watershed_options& options) {
          if (!options.seeds || is_number(options.seeds) || is_number(options.mask))
            check.refuse("it needs an image of seeds, and a mask is an image too.");
        })
        .masks(mask_rule::moves)
        .may_expand_to([](std::span<const vertex_ptr> inputs, const watershed_options& options) {
          const checker check("watershed");
          const lazy relief(as_object_input(check, "the input", inputs[0], object_input::values));
          const lazy seeds(
              as_object_input(check, "the image of seeds", with_axes_of(*inputs[0], inputs[1]), object_input::labels));
          if (inputs.size() == 2) return flood(options, relief, seeds);
          return flood(
              options, relief, seeds,
              lazy(as_object_input(check, "the mask", with_axes_of(*inputs[0], inputs[2]), object_input::values)));
        });

}  // namespace
}  // namespace tilewave::detail
