#include <tilewave/pipeline.hpp>

#include "engine/rearrange.hpp"
#include "graph/describe.hpp"
#include "operations/geometry/plane.hpp"

namespace tilewave {
namespace {

using namespace detail;

struct flip_options {
  char axis = 'x';
};

constexpr step<flip_options> flip_step{"flip"};

const auto flip_description =
    describe(flip_step, step_family::geometry, "Mirror along an axis")
        .example("flip x")
        .parameter(&flip_options::axis,
                   positional({.name = "axis",
                               .help = "x swaps left and right, y top and bottom, z the order of the planes",
                               .words = {"x", "y", "z"}}))
        .check([](const checker& check, const flip_options& options) {
          if (std::string_view("xyz").find(options.axis) == std::string_view::npos)
            check.refuse("the axis must be x, y or z, not \"{}\".", options.axis);
        })
        .infer([](const inference& in, const flip_options& options) {
          check_has_axis(in.check, in.image(), options.axis);
          return with_reversed(in.image(), options.axis, in.notes);
        })
        .masks(mask_rule::moves)
        .lower([](const lowering& in, const flip_options& options) {
          return flipped(in.call, in.samples(), 1U << static_cast<unsigned>(axis_of(in.info(), options.axis)), "flip");
        });

}  // namespace

pipeline& pipeline::flip(char axis) { return append(flip_step.with({axis})); }

image flip(const image_view& input, char axis, const executor& on) { return flip_step(input, flip_options{axis}, on); }

lazy flip(const lazy& input, char axis) { return flip_step(input, {axis}); }

void flip(const image_view& input, const view& output, char axis, const executor& on) {
  flip_step(input, output, {axis}, on);
}

}  // namespace tilewave
