#include <tilewave/pipeline.hpp>

#include "core/alpha.hpp"
#include "graph/describe.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/arithmetic/plain_arrays.hpp"

namespace tilewave {
namespace {

using namespace detail;

struct cast_arguments : cast_options {
  dtype type = dtype::u8;
};

constexpr step<cast_arguments> cast_step{"cast"};

image_info infer_cast(const inference& in, const cast_arguments& options) {
  image_info result = cast_info(in.image(), options.type, options.rescale);
  if (cast_spares_alpha(in.image(), result, options.rescale)) check_alpha_is_known(in.check, in.image());
  if (in.image().metadata.classes && options.type == dtype::u8 && size_of(in.image().type) > 2)
    in.notes.emplace_back("any labels above 255 become one. To look at labels, use \"colorize\".");
  return result;
}

const auto cast_description =
    describe(cast_step, step_family::arithmetic, "Change the type, rounding to nearest and saturating")
        .details(
            "Ties go to even, and NaN becomes 0. A cast to bool is true for what is neither zero, NaN nor missing. "
            "Alpha always moves to the result's white.")
        .example("cast u8 --rescale")
        .parameter(&cast_arguments::type, positional({"dtype", "T", "Such as u8, u16, i32 or f32"}))
        .parameter(&cast_arguments::rescale, {"rescale", "", "Map white to white instead of keeping the values"})
        .infer(infer_cast)
        .pointwise()
        .masks(mask_rule::stays)
        .lower([](const lowering& in, const cast_arguments& options) {
          return cast_node(in.image(), in.result(), options.rescale);
        });

}  // namespace

pipeline& pipeline::cast(dtype type, const cast_options& options) { return append(cast_step.with({options, type})); }

array cast(const const_view& input, dtype type, const cast_options& options, const executor& on) {
  return cast(as_plain(input), type, options, on).samples();
}

image cast(const image_view& input, dtype type, const cast_options& options, const executor& on) {
  return cast_step(input, cast_arguments{options, type}, on);
}

void cast(const const_view& input, const view& output, const cast_options& options, const executor& on) {
  cast(as_plain(input), output, options, on);
}

void cast(const image_view& input, const view& output, const cast_options& options, const executor& on) {
  cast_step(input, output, {options, output.type()}, on);
}

lazy cast(const lazy& input, dtype type, const cast_options& options) { return cast_step(input, {options, type}); }

}  // namespace tilewave
