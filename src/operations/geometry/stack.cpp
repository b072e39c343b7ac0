#include <tilewave/pipeline.hpp>

#include <cmath>

#include "core/alpha.hpp"
#include "graph/axis_order.hpp"
#include "graph/describe.hpp"
#include "graph/same_grid.hpp"
#include "graph/sources.hpp"
#include "io/picture/units.hpp"
#include "operations/arithmetic/second_image.hpp"
#include "operations/geometry/join.hpp"
#include "operations/geometry/plane.hpp"
#include "operations/geometry/positions.hpp"
#include "operations/point/point_part.hpp"

namespace tilewave {
namespace {

using namespace detail;

struct stack_options {
  char axis = 'z';
  std::vector<named_input> images{};
};

constexpr step<stack_options> stack_step{"stack"};

stack_options options_of(char axis, const std::vector<operand>& images) {
  stack_options options{axis};
  for (const operand& each : images) options.images.push_back({"", each});
  return options;
}

/// A bare array means what the first image does.
lazy like_first(const vertex& first, const vertex_ptr& other) {
  if (!is_bare_array(*other)) return lazy(other);
  const image_info own = as_given(first);
  const bool has_its_axes = other->image().shape.rank() == own.shape.rank();
  const std::string axes = has_its_axes ? own.axes : other->image().axes;
  const bool has_its_type = other->image().type == own.type;
  return lazy(with_overrides(other, {.axes = axes,
                                     .alpha = own.alpha && axes.find('s') != std::string::npos,
                                     .white = has_its_type ? std::optional(own.white) : std::nullopt,
                                     .nodata = has_its_type ? own.nodata : std::nullopt}));
}

void check_same_spacing(const checker& check, const metadata& first, const metadata& other, std::size_t number) {
  for (const char axis : {'z', 'y', 'x'}) {
    const std::optional<double> own = first.spacing.along(axis);
    const std::optional<double> its = converted_length(other.spacing.along(axis), other.unit, first.unit);
    if (own && its && std::abs(*own - *its) > 1e-3 * *own)
      check.refuse("along {0}, image {1} has a spacing of {2:g} {4}, and the input {3:g} {4}. Resize it to fit.", axis,
                   number, *its, *own, first.unit);
  }
}

/// `number` counts the images from 1, with the input.
void check_fits(const checker& check, const image_info& first, const image_info& other, char axis, std::size_t number) {
  if (other.type != first.type)
    check.refuse("image {} has {}, and the input {}. Cast them to one type first.", number, to_string(other.type),
                 to_string(first.type));
  for (const char name : usual_order) {
    if (name == axis || length_of(other, name) == length_of(first, name)) continue;
    check.refuse("image {} has the shape {} ({}), and the input {} ({}). They must agree along {}.", number,
                 to_string(other.shape), other.axes, to_string(first.shape), first.axes, name);
  }
  if (axis == 's' && (first.alpha || other.alpha)) {
    check_alpha_is_known(check, first);
    check.refuse("alpha must be a pixel's last sample, and image {} has one. Leave it out with \"pick s\".",
                 first.alpha ? 1 : number);
  }
  if (other.alpha != first.alpha || (first.alpha && other.white != first.white))
    check.refuse("image {} and the input do not have the same kind of alpha. Leave it out with \"pick s\".", number);
  if (axis != 's') check_same_colour_order(check, first, other);
  for (const char named : {'c', 's'}) {
    const std::vector<std::string> own = names_along(first, named);
    const std::vector<std::string> its = names_along(other, named);
    if (named != axis && own != its && std::ranges::is_permutation(own, its))
      check.refuse("image {} has {} in another order than the input. Sort it with \"pick {} {}\".", number,
                   fmt::join(its, ","), named, fmt::join(own, ","));
  }
  if (!first.metadata.geotiff) check_same_spacing(check, first.metadata, other.metadata, number);
}

/// Maps share their grid. Side by side, each lies where the one before it ends.
void check_places(const checker& check, const std::vector<lazy>& parts, char axis) {
  const auto placed =
      std::ranges::find_if(parts, [](const lazy& part) { return info_of(part).metadata.geotiff.has_value(); });
  double start = 0;
  for (const lazy& part : std::ranges::subrange(placed, parts.end())) {
    const image_info& own = info_of(part);
    std::vector<std::string> unheard;
    check_same_grid(check,
                    with_plane(info_of(*placed), length_of(own, 'x'), length_of(own, 'y'),
                               shift_by(axis == 'x' ? start : 0, axis == 'y' ? start : 0), unheard),
                    own);
    start += static_cast<double>(length_of(own, axis));
  }
}

/// Only bands have calibrations of their own, so other parts that differ in theirs are calibrated.
void give_one_calibration(const checker& check, std::vector<lazy>& parts, char axis) {
  const auto any = [&](const auto& test) {
    return std::ranges::any_of(parts, [&](const lazy& part) { return test(info_of(part)); });
  };
  const std::vector<calibration> first = info_of(parts[0]).metadata.calibrations;
  if (axis == 's' || !any(is_calibrated) ||
      !any([&](const image_info& each) { return each.metadata.calibrations != first; }))
    return;
  if (any([](const image_info& each) { return each.metadata.calibration_lost; })) refuse_lost_calibration(check);
  for (lazy& part : parts) part = calibrate(part);
}

/// Integers take the first nodata that any has, and floats NaN unless all have the same.
void give_one_nodata(std::vector<lazy>& parts) {
  const auto marker_in = [](const lazy& part) { return marker_of(info_of(part)); };
  const auto marked = std::ranges::find_if(parts, [&](const lazy& part) { return marker_in(part).has_value(); });
  if (marked == parts.end() || std::ranges::count(parts, marker_in(*marked), marker_in) == std::ssize(parts)) return;
  const dtype type = info_of(*marked).type;
  const std::optional<scalar> marker = is_float(type) ? std::nan("") : marker_in(*marked);
  for (lazy& part : parts) {
    if (marker_in(part) == marker) continue;
    image_info meaning = info_of(part);
    meaning.nodata = marker;
    part = with_point_step(part, keeping_step("stack", type), std::move(meaning));
  }
}

lazy expand_stack(std::span<const vertex_ptr> inputs, const stack_options& options) {
  const checker check("stack");
  std::vector<lazy> parts{lazy(inputs[0])};
  for (const vertex_ptr& other : inputs.subspan(1)) {
    parts.push_back(like_first(*inputs[0], other));
    check_fits(check, inputs[0]->image(), info_of(parts.back()), options.axis, parts.size());
  }
  check_places(check, parts, options.axis);
  if (!std::ranges::all_of(parts, &lazy::knows_shape))
    check.refuse("the length after \"select\" depends on the data. Compute it first.");
  give_one_calibration(check, parts, options.axis);
  give_one_nodata(parts);
  std::vector<image_info> meanings(parts.size());
  std::ranges::transform(parts, meanings.begin(), [](const lazy& part) { return info_of(part); });
  return joined_as(as_joined(meanings, options.axis), options.axis, parts, "stack");
}

const auto stack_description =
    describe(stack_step, step_family::geometry, "Join the image and others along an axis, new or not")
        .details(
            "They must agree in type, along every other axis, and in their grid or spacing. What is missing in any of "
            "them stays missing.")
        .example("stack t later.tif")
        .parameter(&stack_options::axis,
                   positional({.name = "axis", .help = "The axis", .words = {"t", "z", "c", "y", "x", "s"}}))
        .repeated_input(&stack_options::images, positional({"images", "IMAGE", "Those that follow the current one"}))
        .keeps_plane()
        .with_unplaced_inputs()
        .check([](const checker& check, const stack_options& options) {
          if (usual_order.find(options.axis) == std::string_view::npos)
            check.refuse("the axis must be one of t, z, c, y, x and s.");
          const auto is_number = [](const named_input& each) {
            return std::holds_alternative<scalar>(each.image.value());
          };
          if (options.images.empty() || std::ranges::any_of(options.images, is_number))
            check.refuse("it needs one or more other images.");
        })
        .may_expand_to(expand_stack);

}  // namespace

pipeline& pipeline::stack(char axis, const std::vector<operand>& images) {
  return append(stack_step.with(options_of(axis, images)));
}

image stack(const image_view& input, char axis, const std::vector<operand>& images, const executor& on) {
  return stack_step(input, options_of(axis, images), on);
}

lazy stack(const lazy& input, char axis, const std::vector<operand>& images) {
  return stack_step(input, options_of(axis, images));
}

}  // namespace tilewave
