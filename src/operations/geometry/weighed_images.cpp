// Resizing by tables of weights, for images that have alpha or nodata.

#include "core/meaning.hpp"
#include "engine/rearrange.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/geometry/join.hpp"
#include "operations/geometry/line_weights.hpp"
#include "operations/point/missing_samples.hpp"
#include "operations/volumes/voxel_node.hpp"

namespace tilewave::detail {
namespace {

node_ptr samples_from(context& call, const node_ptr& pixels, i64 first, i64 count) {
  box part = whole(pixels->lengths());
  part.origin[part.rank() - 1] = first;
  part.extent[part.rank() - 1] = count;
  return cropped(call, pixels, part);
}

/// `colours` are floats with NaN for nodata, and `alpha` has their shape or is 1.
node_ptr mixed_colours(context& call, const node_ptr& colours, const formula_value& alpha, bool has_nodata,
                       const shape& lengths, line_weights kind) {
  const dtype type = colours->type();
  const auto weighed = [&](std::string_view expression, line_weights how) {
    return weighed_to(call, evaluated(call, expression, type, {{"p", colours}, alpha}), lengths, how, type);
  };
  // What is wholly transparent is black.
  const auto mean = [&](const std::string& counts, line_weights how) {
    return evaluated(
        call, "where(w > 0, p / w, 0)", type,
        {{"p", weighed("where(" + counts + ", p * a, 0)", how)}, {"w", weighed("where(" + counts + ", a, 0)", how)}});
  };
  node_ptr everywhere = mean("a > 0", kind);
  if (!has_nodata) return everywhere;
  const node_ptr valid = evaluated(
      call, "where(core > 0, p, nan)", type,
      {{"p", mean("a > 0 and p == p", line_weights::linear)}, {"core", weighed("p == p", line_weights::core)}});
  // Negative weights cannot be shared out among the valid samples, so near a gap the linear result stands in.
  return kind == line_weights::linear ? valid
                                      : evaluated(call, "where(p == p and valid == valid, p, valid)", type,
                                                  {{"p", everywhere}, {"valid", valid}});
}

}  // namespace

node_ptr resized_by_weights(context& call, image_node input, const image_info& result, line_weights kind) {
  input.samples = for_random_access(call, input.samples, true);
  const bool has_nodata = marker_of(input.info).has_value();
  if (!has_nodata && !result.alpha) return weighed_to(call, input.samples, result.shape, kind, result.type);

  input.samples = for_rereading(call, input.samples, 3);
  const dtype type = real_type_for(result.type);
  const node_ptr reals =
      point_node(input, keeping_step("resize", type), with_nan_for_missing(with_type(input.info, type)));
  node_ptr mixed;
  if (result.alpha) {
    const int last = result.shape.rank() - 1;
    const i64 count = result.shape[last] - 1;
    const auto with_samples = [&](i64 samples) { return inserted(erased(result.shape, last), last, samples); };
    const node_ptr colours = samples_from(call, reals, 0, count);
    const node_ptr alpha = samples_from(call, reals, count, 1);
    mixed = joined({mixed_colours(call, colours, {"a", broadcast(call, alpha, colours->lengths())}, has_nodata,
                                  with_samples(count), kind),
                    weighed_to(call, alpha, with_samples(1), kind, type)},
                   last);
  } else {
    mixed = mixed_colours(call, reals, {"a", 1}, has_nodata, result.shape, kind);
  }
  return point_node({mixed, with_nan_for_missing(with_type(result, type))},
                    {.name = "resize", .held = precision_for(type)}, result);
}

}  // namespace tilewave::detail
