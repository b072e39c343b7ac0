#include <tilewave/pipeline.hpp>

#include <algorithm>

#include "core/image.hpp"
#include "engine/rearrange.hpp"
#include "graph/axis_order.hpp"
#include "graph/describe.hpp"
#include "operations/arrays/select.hpp"
#include "operations/arrays/selection.hpp"
#include "operations/point/missing_samples.hpp"

namespace tilewave {
namespace {

using namespace detail;

/// Its `mask_image` takes the place of `mask`.
struct select_arguments : select_options {
  std::optional<operand> mask_image{};
};

constexpr step<select_arguments> select_step{"select"};

node_ptr lower_select(const lowering& in, const select_arguments& given) {
  select_options options = given;
  options.nodata = in.info().nodata;
  if (in.inputs.size() == 1) return selected(in.call, in.samples(), nullptr, options);
  const node_ptr mask = marker_of(in.info(1)) ? foreground_of(in.image(1)) : in.samples(1);
  return selected(in.call, in.samples(), permuted(in.call, mask, order_beside(in.info(), *in.inputs[1].source)),
                  options);
}

image_info infer_select(const inference& in, const select_arguments& options) {
  const image_info& input = in.image();
  compile_selection(input.type, options);
  if (in.inputs.size() > 1 && knows_lengths(in)) check_mask_shape(shape_beside(input, *in.inputs[1]), input.shape);
  return bare_image(options.indices ? dtype::i64 : input.type, {input.shape.count()});
}

parameter_description bound(std::string name, std::string help, inexact_number inexact) {
  return {.name = std::move(name), .placeholder = "V", .help = std::move(help), .inexact = inexact};
}

const auto select_description =
    describe(select_step, step_family::arrays, "Keep the values that meet every condition, in order")
        .details(
            "A bound is compared exactly, whatever the type of the samples. NaN meets only `ne`, and nodata is never "
            "selected.")
        .example("select --gt 100 --divisible-by 3")
        .parameter(&select_arguments::gt, bound("gt", "Greater than V", inexact_number::down))
        .parameter(&select_arguments::ge, bound("ge", "At least V", inexact_number::up))
        .parameter(&select_arguments::lt, bound("lt", "Less than V", inexact_number::up))
        .parameter(&select_arguments::le, bound("le", "At most V", inexact_number::down))
        .parameter(&select_arguments::eq, bound("eq", "Equal to V", inexact_number::equal_to_none))
        .parameter(&select_arguments::ne, bound("ne", "Not equal to V", inexact_number::equal_to_none))
        .parameter(&select_arguments::divisible_by, {"divisible-by", "N", "A multiple of N"})
        .parameter(&select_arguments::finite, {"finite", "", "Neither infinite nor NaN"})
        .input(&select_arguments::mask_image,
               {"mask", "FILE", "Where this image of the same shape is neither zero nor nodata"})
        .parameter(&select_arguments::indices, {"indices", "", "Give flat indices in place of values"})
        .check([](const checker& check, const select_arguments& options) {
          if (options.nodata)
            check.refuse("in a pipeline it skips the image's own nodata. Give the value to the image.");
          check_selection(options);
        })
        .flattens()
        .masks(mask_rule::widens)
        .with_open_length()
        .infer(infer_select)
        .needs([](const vertex&, std::size_t, const select_arguments&) { return footprint::folded(); })
        .lower(lower_select);

}  // namespace

pipeline& pipeline::select(const select_options& options) {
  select_arguments arguments{options};
  if (const std::optional<const_view> mask = std::exchange(arguments.mask, std::nullopt)) arguments.mask_image = *mask;
  return append(select_step.with(arguments));
}

pipeline& pipeline::select(const select_options& options, const operand& mask) {
  if (options.mask) checker("select").refuse("it is given two masks. Give one.");
  return append(select_step.with({options, mask}));
}

}  // namespace tilewave
