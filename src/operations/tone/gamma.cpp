#include <tilewave/tone.hpp>

#include <cmath>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "core/missing.hpp"
#include "graph/describe.hpp"
#include "operations/point/point_step.hpp"

namespace tilewave::detail {
namespace {

const auto gamma_description =
    describe(tilewave::gamma, step_family::tone, "Brighten or darken the middle tones")
        .details("The result is `white * (p / white) ** G`, in the input's type.")
        .example("gamma 0.5")
        .parameter(&gamma_options::exponent, positional({"exponent", "G", "Below 1 brightens, and above 1 darkens"}))
        .check([](const checker& check, const gamma_options& options) {
          if (!(options.exponent > 0) || std::isinf(options.exponent))
            check.refuse("the exponent must be a finite number above zero, not {}.", options.exponent);
        })
        .infer([](const inference& in, const gamma_options& options) {
          if (options.exponent == 1) return in.image();
          check_alpha_is_known(in.check, in.image());
          return with_nan_for_missing(with_other_values(in.image()));
        })
        .pointwise()
        .masks(mask_rule::stays)
        .lower([](const lowering& in, const gamma_options& options) {
          const point_step step{.name = "gamma", .op = point_op::power, .value = options.exponent};
          return point_node(in.image(), step, in.result());
        });

}  // namespace
}  // namespace tilewave::detail
