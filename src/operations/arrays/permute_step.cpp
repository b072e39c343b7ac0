#include <tilewave/pipeline.hpp>

#include "core/image.hpp"
#include "graph/describe.hpp"
#include "operations/arrays/permute.hpp"
#include "operations/ordering/line_steps.hpp"

namespace tilewave {
namespace {

using namespace detail;

constexpr plain_step invert_step{{"invert-permutation"}};

const auto permute_description =
    describe(invert_step, step_family::arrays, "Invert a permutation of 0 to n - 1")
        .details("The result has `out[p[i]] = i`. An index that is out of range or repeated is an error.")
        .flattens()
        .infer([](const inference& in, no_options) {
          const i64 count = in.image().shape.count();
          check_permutation(in.check, in.image().type, knows_lengths(in) ? count : 0);
          return bare_image(in.image().type, {count});
        })
        .lower([](const lowering& in, no_options) { return inverted_permutation(in.call, in.samples()); });

struct gather_arguments {
  operand indices = 0;
  char letter = 0;
};

constexpr step<gather_arguments> gather_step{"gather"};

image_info infer_permute(const inference& in, const gather_arguments& options) {
  const image_info& input = in.image();
  check_indices(in.check, in.image(1).type);
  shape lengths = in.image(1).shape;
  if (options.letter != 0) {
    lengths = input.shape;
    lengths[position_of(in.check, input, options.letter)] = in.image(1).shape.count();
  }
  return rearranged_image(input, input.type, lengths, options.letter, true);
}

node_ptr lower_permute(const lowering& in, const gather_arguments& options) {
  if (options.letter == 0) return gathered(in.call, "gather", in.samples(), in.samples(1));
  return gathered(in.call, "gather", in.samples(), flattened(in.samples(1)), axis_of(in.info(), options.letter));
}

const auto gather_along_axis =
    describe_part<gather_arguments>("gather").with_unplaced_inputs().infer(infer_permute).lower(lower_permute);

const auto gather_description =
    describe(gather_step, step_family::arrays, "Take the elements, or the whole rows, that indices name")
        .details(
            "Without an axis they count through the flattened input, and the result has their shape. One that is out "
            "of range is an error.")
        .example("gather order.npy --axis y")
        .input(&gather_arguments::indices, positional({"indices", "FILE", "Integers, from 0"}))
        .parameter(axis_parameter("Count along this axis"), letter_in<gather_arguments>, set_letter<gather_arguments>)
        .may_expand_to([](std::span<const vertex_ptr> inputs, const gather_arguments& options) {
          return options.letter == 0 ? std::nullopt
                                     : std::optional(gather_along_axis(options, lazy(inputs[0]), lazy(inputs[1])));
        })
        .flattens()
        .with_unplaced_inputs()
        .infer(infer_permute)
        .lower(lower_permute);

}  // namespace

pipeline& pipeline::gather(const operand& indices, char axis) { return append(gather_step.with({indices, axis})); }
pipeline& pipeline::invert_permutation() { return append(invert_step.with({})); }

}  // namespace tilewave
