#include <tilewave/tone.hpp>

#include "core/alpha.hpp"
#include "graph/describe.hpp"
#include "operations/arithmetic/combine.hpp"

namespace tilewave::detail {
namespace {

const auto invert_description =
    describe(invert, step_family::tone, "Swap black and white")
        .details("The result is `white - p`.")
        .infer([](const inference& in, no_options) {
          check_alpha_is_known(in.check, in.image());
          return combined_info(point_op::subtract_from, in.image(), nullptr, in.image().type);
        })
        .pointwise()
        .masks(mask_rule::stays)
        .lower([](const lowering& in, no_options) {
          return combine_with_number("invert", point_op::subtract_from, in.image(), in.info().white, in.result());
        });

}  // namespace
}  // namespace tilewave::detail
