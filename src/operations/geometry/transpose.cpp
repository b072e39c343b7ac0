#include <tilewave/transpose.hpp>

#include <tilewave/pipeline.hpp>

#include "core/meaning.hpp"
#include "engine/rearrange.hpp"
#include "engine/sink.hpp"
#include "graph/describe.hpp"

namespace tilewave {
namespace {

using namespace detail;

/// The order of `rank` axes after the one at `from` has moved to `to`.
shape with_axis_moved(int rank, int from, int to) {
  shape order;
  for (int axis = 0; axis < rank; ++axis) order.push_back(axis);
  return inserted(erased(order, from), to, from);
}

constexpr plain_step transpose_step{{"transpose"}};

image_info infer_transpose(const inference& in, no_options) {
  const image_info& input = in.image();
  if (axis_of(input, 'y') < 0 || axis_of(input, 'x') < 0)
    in.check.refuse("it needs a y and an x axis, and the input has \"{}\".", input.axes);
  return with_plane(input, length_of(input, 'y'), length_of(input, 'x'), {0, 1, 0, 1, 0, 0}, in.notes);
}

const auto transpose_description =
    describe(transpose_step, step_family::geometry, "Swap rows and columns")
        .details("It swaps `y` and `x` in every plane.")
        .infer(infer_transpose)
        .masks(mask_rule::moves)
        .lower([](const lowering& in, no_options) {
          const int y = axis_of(in.info(), 'y');
          return permuted(in.call, in.samples(), with_axis_moved(in.samples()->rank(), y, y + 1), "transpose");
        });

node_ptr repacked(context& call, const const_view& input, bool packs) {
  const char* const name = packs ? "interleave" : "deinterleave";
  const int rank = input.rank();
  if (rank < 2)
    checker(name).refuse("it needs at least two axes, and the input has the shape {}.", to_string(input.shape()));
  const int planes = std::max(rank - 3, 0);
  return permuted(call, memory_node(input),
                  packs ? with_axis_moved(rank, planes, rank - 1) : with_axis_moved(rank, rank - 1, planes), name);
}

array repack(const const_view& input, bool packs, const executor& on) {
  context call(on);
  const node_ptr result = repacked(call, input, packs);
  return evaluate(call, *result, home_of(*result));
}

void repack(const const_view& input, const view& output, bool packs, const executor& on) {
  const checker check(packs ? "interleave" : "deinterleave");
  context call(on);
  const node_ptr result = repacked(call, input, packs);
  check.output(output, result->type(), result->lengths());
  check.disjoint("the input", input, output);
  call.allow_enqueueing();
  store(call, *result, output);
  call.finish();
}

}  // namespace

pipeline& pipeline::transpose() { return append(transpose_step.with({})); }

array transpose(const const_view& input, const executor& on) { return transpose(image_view(input), on).samples(); }
image transpose(const image_view& input, const executor& on) { return transpose_step(input, on); }
void transpose(const image_view& input, const view& output, const executor& on) { transpose_step(input, output, on); }
lazy transpose(const lazy& input) { return transpose_step(input); }

array interleave(const const_view& planes, const executor& on) { return repack(planes, true, on); }
void interleave(const const_view& planes, const view& packed, const executor& on) { repack(planes, packed, true, on); }
array deinterleave(const const_view& packed, const executor& on) { return repack(packed, false, on); }
void deinterleave(const const_view& packed, const view& planes, const executor& on) {
  repack(packed, planes, false, on);
}

}  // namespace tilewave
