#include "operations/point/point_part.hpp"

#include "graph/describe.hpp"

namespace tilewave::detail {
namespace {

struct point_options {
  image_info result;
  std::optional<point_step> step{};
};

image_info infer_point_part(const inference& in, const point_options& options) {
  image_info result = options.result;
  result.shape = in.image().shape;
  return result;
}

node_ptr lower_point_part(const lowering& in, const point_options& options) {
  if (!options.step) return in.samples();
  point_step step = *options.step;
  if (in.inputs.size() > 1) step.operand = {in.samples(1), marker_of(in.info(1))};
  return point_node(in.image(), std::move(step), in.result());
}

const auto point_part =
    describe_part<point_options>("point").infer(infer_point_part).pointwise().lower(lower_point_part);

}  // namespace

lazy relabelled(const lazy& input, image_info meaning) { return point_part({std::move(meaning)}, input); }

lazy without_alpha(const lazy& input) {
  if (!info_of(input).alpha) return input;
  image_info meaning = info_of(input);
  meaning.alpha = false;
  return relabelled(input, std::move(meaning));
}

lazy with_point_step(const lazy& input, point_step step, image_info result) {
  return point_part({std::move(result), std::move(step)}, input);
}

lazy with_point_step(const lazy& input, const lazy& other, point_step step, image_info result) {
  return point_part({std::move(result), std::move(step)}, input, other);
}

lazy with_samples_of(std::string name, const lazy& input, const lazy& other, image_info result) {
  const dtype first = info_of(input).type;
  const dtype second = info_of(other).type;
  const bool is_exact = is_long_integer(result.type) && !is_float(first) && !is_float(second);
  const point_step step{
      .name = std::move(name),
      .op = point_op::replace,
      .held = is_exact ? precision::exact
                       : std::max({precision_for(first), precision_for(second), precision_for(result.type)}),
      .rescales_alpha = result.white != info_of(input).white};
  return with_point_step(input, other, step, std::move(result));
}

}  // namespace tilewave::detail
