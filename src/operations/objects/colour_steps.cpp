#include "formula/colours.hpp"

#include <cmath>

#include <tilewave/arithmetic.hpp>
#include <tilewave/missing.hpp>

#include "core/meaning.hpp"
#include "engine/regroup.hpp"
#include "graph/masked.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/geometry/pick_node.hpp"
#include "operations/objects/colour_maps.hpp"
#include "operations/objects/inputs.hpp"
#include "operations/objects/numbering.hpp"
#include "operations/point/missing_samples.hpp"
#include "operations/reduce/histogram.hpp"

namespace tilewave::detail {
namespace {

/// The result's pixels, without their samples.
image_info pixels_of(const image_info& colours) { return without_axis(colours, 's'); }

shape with_samples(shape lengths, i64 samples) {
  lengths.push_back(samples);
  return lengths;
}

/// A label has the same colour in every type.
node_ptr as_words(const node_ptr& labels) {
  return is_signed_integer(labels->type()) || size_of(labels->type()) == 8
             ? cast_samples(labels, labels->type() == dtype::u64 ? dtype::u64 : dtype::i64)
             : cast_samples(labels, dtype::u32);
}

image_info infer_overlay(const inference& in, const overlay_options&) {
  const image_info& picture = in.image();
  if (length_of(picture, 's') - (picture.alpha ? 1 : 0) > 1 && !colour_positions(picture))
    in.check.refuse("the input has {} bands, and must be gray or RGB. Take one or three with \"pick s\".",
                    length_of(picture, 's'));
  check_lies_over(in.check, "the image of labels", in.image(1), picture);
  return as_colours(picture, false);
}

node_ptr lower_overlay(const lowering& in, const overlay_options& options) {
  if (in.result().shape.count() == 0) return all_zeros(dtype::u8, in.result().shape);
  const image_info frame = pixels_of(in.result());
  const volume_layout layout(frame, true);
  const std::optional<std::array<i64, 3>> colours = colour_positions(in.info());
  const i64 samples = colours ? 3 : 1;
  node_ptr picture = for_random_access(in.call, in.samples(), true);
  if (length_of(in.info(), 's') > 1)
    picture = picked(in.call, picture, picture->rank() - 1,
                     colours ? std::vector(colours->begin(), colours->end()) : std::vector<i64>{0});
  picture = layout.split(in.call, regrouped(picture, colours ? with_samples(frame.shape, 3) : frame.shape));
  const node_ptr labels = as_words(layout.split(in.call, laid_over(in.call, in.image(1), frame)));
  const auto opacity = static_cast<u32>(std::lround(256 * options.opacity.value_or(options.outline ? 1 : 0.4)));
  const auto painted = [&]<class K>(K) {
    return each_voxel(
        {"overlay", 1.5}, dtype::u8, picture,
        [=, outline = options.outline](needs need, const box& region) {
          const box pixels = colours ? box{with_samples(region.origin, 0), with_samples(region.extent, 3)} : region;
          return label_colours<K>{read_around(need, *labels, region, outline ? 1 : 0),
                                  read_as<u8>(need, *picture, pixels), static_cast<int>(samples), outline, opacity};
        },
        with_samples(layout.lengths, 3));
  };
  return layout.restored(in.call, labels->type() == dtype::u32 ? painted(u32{}) : painted(u64{}));
}

const auto lay_over = describe_part<overlay_options>("overlay").infer(infer_overlay).lower(lower_overlay);

const auto overlay_description =
    describe(overlay, step_family::objects, "Show labels in colour on the image")
        .details(
            "The result is RGB u8, in which the image goes from black to its white, so a dim one wants `stretch` "
            "first. A "
            "label has the same colour in every frame and run. An outline is the pixels of an object that have another "
            "label or the background beside them in their plane.")
        .example("overlay labels.npy --outline")
        .changes_quantity()
        .input(&overlay_options::labels, positional({"labels", "LABELS", "The labels to show"}))
        .parameter(&overlay_options::outline, {"outline", "", "Show only the outlines"})
        .parameter(&overlay_options::opacity, {"opacity", "A", "From 0 to 1, if not 0.4, or 1 for outlines"})
        .check([](const checker& check, const overlay_options& options) {
          if (!options.labels || is_number(options.labels)) check.refuse("it needs an image of labels.");
          if (options.opacity && !(*options.opacity >= 0 && *options.opacity <= 1))
            check.refuse("the opacity must be from 0 to 1, not {}.", *options.opacity);
        })
        .masks(mask_rule::moves)
        .may_expand_to([](std::span<const vertex_ptr> inputs, const overlay_options& options) {
          lazy picture(inputs[0]);
          if (has_mask(*inputs[0]) || marker_of(inputs[0]->image())) picture = fill_nodata(picture, {0});
          const vertex_ptr labels = as_object_input(checker("overlay"), "the image of labels",
                                                    with_axes_of(*inputs[0], inputs[1]), object_input::labels);
          return lay_over(options, cast(picture, dtype::u8, {.rescale = true}), lazy(labels));
        });

const std::vector<std::string> map_names{"labels", "viridis", "magma",    "inferno",
                                         "plasma", "terrain", "coolwarm", "gray"};

colour_map map_for(const image_info& image, const colorize_options& options) {
  return options.map.value_or(image.metadata.classes && !options.range && !is_float(image.type) ? colour_map::labels
                                                                                                : colour_map::viridis);
}

/// The file's own colour for each value, unless others are asked for.
const display* palette_for(const image_info& image, const colorize_options& options) {
  const std::vector<display>& own = image.metadata.displays;
  return own.size() == 1 && own[0].is_palette && image.type == dtype::u8 && !options.map && !options.range ? own.data()
                                                                                                           : nullptr;
}

image_info infer_colours(const inference& in, const colorize_options& options) {
  if (map_for(in.image(), options) == colour_map::labels && is_float(in.image().type))
    in.check.refuse("the map of labels needs integers, and the input has {}. Use \"cast u32\", or another map.",
                    to_string(in.image().type));
  return as_colours(in.image(), marker_of(in.image()).has_value());
}

node_ptr lower_colours(const lowering& in, const colorize_options& options) {
  if (in.result().shape.count() == 0) return all_zeros(dtype::u8, in.result().shape);
  const volume_layout layout(pixels_of(in.result()), true);
  const colour_map map = map_for(in.info(), options);
  const display* const palette = palette_for(in.info(), options);
  const bool is_of_labels = map == colour_map::labels && palette == nullptr;
  const node_ptr values = layout.split(
      in.call, laid_over(in.call, {for_rereading(in.call, in.samples()), in.info()}, pixels_of(in.result())));
  const std::optional<scalar> marker = marker_of(in.info());
  const bool has_number = marker && !std::isnan(marker->as<double>());
  const node_ptr is_valid = has_number || is_float(values->type())
                                ? evaluated(in.call, has_number ? "p == p and p != marker" : "p == p", dtype::u8,
                                            {{"p", values}, {"marker", marker.value_or(0)}})
                                : nullptr;
  const bool has_levels = !is_of_labels && palette == nullptr;
  const interval range = options.range || !has_levels ? options.range : finite_range(in.call, values, in.info().nodata);
  // Bytes look their colours up directly.
  const bool are_bytes = values->type() == dtype::u8;
  const node_ptr source = is_of_labels ? cast_samples(values, values->type() == dtype::u64 ? dtype::u64 : dtype::i64)
                          : are_bytes  ? values
                                       : levels_within(in.call, values, range);
  const temporary table = in.call.allocate_zeros(768, location::host());
  auto* const entries = reinterpret_cast<u8*>(table.bytes());
  if (palette != nullptr) {
    for (std::size_t at = 0; at < std::min<std::size_t>(3 * palette->colours.size(), 768); ++at)
      entries[at] = static_cast<u8>(palette->colours[at / 3].at(at % 3) >> 8);
  } else if (has_levels) {
    const auto& colours = colours_of(map);
    for (std::size_t at = 0; at < 256; ++at)
      std::copy_n(&colours.at(3 * (are_bytes ? level_within(static_cast<double>(at), range) : at)), 3,
                  entries + 3 * at);
  }
  const auto painted = [&]<int Samples>(colour<Samples>) {
    return each_voxel(
        {"colorize", 1}, dtype::u8, source,
        [=](needs need, const box& region) {
          const std::byte* const own = need.read(*source, region);
          return mapped_colours<Samples>{is_valid ? read_as<u8>(need, *is_valid, region) : nullptr,
                                         is_of_labels ? reinterpret_cast<const u64*>(own) : nullptr,
                                         reinterpret_cast<const u8*>(own),
                                         reinterpret_cast<const colour<3>*>(need.table(table))};
        },
        with_samples(layout.lengths, Samples));
  };
  return layout.restored(in.call, marker ? painted(colour<4>{}) : painted(colour<3>{}));
}

const auto give_colours = describe_part<colorize_options>("colorize").infer(infer_colours).lower(lower_colours);

const auto colorize_description =
    describe(colorize, step_family::objects, "Give each value the colour of a map")
        .details(
            "The result is RGB u8, or RGBA if the image has nodata, which is transparent. By default u8 with a palette "
            "gets its own colours, labels and classes those of `overlay` on black, and other images viridis from their "
            "minimum to their maximum.")
        .example("colorize --map magma")
        .changes_quantity()
        .parameter(
            {.name = "map",
             .help = "The colours",
             .words = map_names,
             .is_leading = true,
             .kind = parameter_kind::word},
            [](const colorize_options& options) {
              return options.map ? argument_value(map_names.at(static_cast<std::size_t>(*options.map)))
                                 : argument_value();
            },
            [](colorize_options& options, const argument_value& given) {
              options.map = static_cast<colour_map>(std::ranges::find(map_names, std::get<std::string>(given)) -
                                                    map_names.begin());
            })
        .parameter(&colorize_options::range, {"range", "LO,HI", "The values of the first and the last colour"})
        .check([](const checker& check, const colorize_options& options) {
          if (!options.range) return;
          const auto low = options.range.low().as<double>();
          const auto high = options.range.high().as<double>();
          if (low == high || !std::isfinite(low) || !std::isfinite(high))
            check.refuse("the range must be two different finite numbers, not {},{}.", low, high);
          if (options.map == colour_map::labels) check.refuse("the map of labels has no range.");
        })
        .masks(mask_rule::moves)
        .expands_to([](const lazy& input, const colorize_options& options) {
          return give_colours(
              options, lazy(as_object_input(checker("colorize"), "the input", input.vertex(), object_input::values)));
        });

}  // namespace
}  // namespace tilewave::detail
