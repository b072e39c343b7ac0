#include "graph/masked.hpp"

#include <tilewave/arithmetic.hpp>

#include "core/missing.hpp"
#include "core/pixel_mask.hpp"
#include "core/scalar.hpp"
#include "engine/across.hpp"
#include "engine/file.hpp"
#include "engine/rearrange.hpp"
#include "graph/compute.hpp"
#include "graph/describe.hpp"
#include "graph/sources.hpp"

namespace tilewave::detail {
namespace {

using mask_pointer = std::shared_ptr<const pixel_mask>;

image_info image_of(const pixel_mask& mask) { return bare_image(dtype::u8, {mask.height, mask.width}); }

class mask_reader final : public file_reader {
 public:
  explicit mask_reader(mask_pointer mask) : mask_(std::move(mask)) { header_.image = image_of(*mask_); }

  [[nodiscard]] const header& describe() const override { return header_; }
  [[nodiscard]] file_identity identity() const override { return {}; }

  void read(const box& region, std::byte* into) override {
    for_each_run(region, header_.image.shape, [&](i64 first, i64 count) {
      mask_->read(first, {reinterpret_cast<u8*>(std::exchange(into, into + count)), static_cast<std::size_t>(count)});
    });
  }

 private:
  mask_pointer mask_;
  header header_;
};

const auto mask_source = describe_part<mask_pointer>("mask")
                             .infer([](const inference&, const mask_pointer& mask) { return image_of(*mask); })
                             .lower([](const lowering& in, const mask_pointer& mask) {
                               return file_node(in.call, std::make_shared<mask_reader>(mask));
                             });

/// The same samples with another mask, or with none.
const auto remasked = describe_part<mask_pointer>("mask")
                          .masks(mask_rule::moves)
                          .infer([](const inference& in, const mask_pointer& mask) {
                            image_info result = in.image();
                            result.metadata.mask = mask;
                            return result;
                          })
                          .pointwise()
                          .lower([](const lowering& in, const mask_pointer&) { return in.samples(); });

vertex_ptr without_mask(const vertex_ptr& image) { return remasked(nullptr, lazy(image)).vertex(); }

/// Counts each pattern of bits among the valid samples of a band of rows from `top`.
template <class Bits>
void count_valid(const array& band, const image_info& image, const pixel_mask& mask, i64 top, i64* counts) {
  const i64 samples = length_of(image, 's');
  std::vector<u8> valid(static_cast<std::size_t>(band.shape()[axis_of(image, 'y')] * mask.width));
  mask.read(top * mask.width, valid);
  const auto* const first = static_cast<const Bits*>(band.data());
  for (const Bits* pixel = first; pixel != first + band.size();) {
    for (const u8 is_valid : valid) {
      for (i64 sample = 0; is_valid != 0 && sample < samples; ++sample) ++counts[pixel[sample]];
      pixel += samples;
    }
  }
}

/// The ends of the range come first, since computed values seldom land there.
scalar rarest_value(context& call, const vertex_ptr& input, const pixel_mask& mask) {
  const image_info& image = input->image();
  std::vector<i64> counts(std::size_t{1} << 8 * size_of(image.type));
  compute_for(call, input, {}, [&](const lowered& result) {
    const node_ptr samples = std::get<node_ptr>(result.made);
    const int y = axis_of(image, 'y');
    const auto count_rows = [&](const box& part, std::byte* into) {
      const i64 rows = divide_up(mib * part.extent[y], part.count());
      const i64 end = part.origin[y] + part.extent[y];
      for (box band = part; band.origin[y] < end; band.origin[y] += rows) {
        band.extent[y] = std::min(rows, end - band.origin[y]);
        const array values = evaluate(call, *cropped(call, samples, band), location::host());
        if (call.is_dry()) return;
        (size_of(image.type) == 1 ? count_valid<u8> : count_valid<u16>)(values, image, mask, band.origin[y],
                                                                        reinterpret_cast<i64*>(into));
      }
    };
    if (!is_on_workers(call, *samples))
      return count_rows(whole(image.shape), reinterpret_cast<std::byte*>(counts.data()));
    part_rules parts = parts_of("mask", {samples});
    parts.whole_axes = ~0U << static_cast<unsigned>(y + 1);
    const temporary all =
        fold_across(call, parts, 8 * std::ssize(counts), count_rows, [&](std::byte* total, const std::byte* part) {
          for (std::size_t i = 0; i < counts.size(); ++i)
            reinterpret_cast<i64*>(total)[i] += reinterpret_cast<const i64*>(part)[i];
        });
    std::copy_n(reinterpret_cast<const i64*>(all.bytes()), counts.size(), counts.begin());
  });
  const auto count_of = [&](i128 value) { return counts[cast_to_bits(value, image.type)]; };
  i128 rarest = count_of(lowest_of(image.type)) == 0 ? lowest_of(image.type) : highest_of(image.type);
  for (i128 value = lowest_of(image.type); value <= highest_of(image.type) && count_of(rarest) > 0; ++value) {
    if (count_of(value) < count_of(rarest)) rarest = value;
  }
  return rarest;
}

bool has_own_marker(const image_info& image) { return is_float(image.type) || marker_of(image); }

/// Makes `image` nodata where `mask` says. Without a `marker`, that is the image's own or NaN.
vertex_ptr marked(const vertex_ptr& image, const mask_pointer& mask, const std::optional<scalar>& marker) {
  step_call marking{"mask", {{"valid", operand(mask_source(mask))}}};
  if (marker) marking.arguments.push_back({"set-nodata", std::vector{*marker}});
  return bound_step(marking).apply(image, vertex_of);
}

bool may_lack_a_spare_value(const image_info& image) { return !has_own_marker(image) && size_of(image.type) <= 2; }

/// The pixels that any input's mask hides. Null if some mask has another size than the first input's planes.
mask_pointer joint_mask(std::span<const vertex_ptr> inputs) {
  const image_info& first = inputs[0]->image();
  mask_pointer joint;
  for (const vertex_ptr& input : inputs) {
    if (!has_mask(*input)) continue;
    const mask_pointer& mask = input->image().metadata.mask;
    if (!covers_plane(*mask, first)) return nullptr;
    joint = joint ? std::make_shared<const pixel_mask>(joint->joined(*mask)) : mask;
  }
  return joint;
}

vertex_ptr with_mask_after(const bound_step& step, std::vector<vertex_ptr> inputs, const mask_pointer& mask) {
  for (vertex_ptr& input : inputs) {
    if (has_mask(*input)) input = without_mask(input);
  }
  const vertex_ptr result = make_vertex(*step.what, step.options, std::move(inputs));
  if (result->image().type == dtype::boolean) return multiply(lazy(result), mask_source(mask)).vertex();
  return has_own_marker(result->image()) ? marked(result, mask, std::nullopt) : remasked(mask, lazy(result)).vertex();
}

vertex_ptr in_wider_type(const bound_step& step, std::vector<vertex_ptr> inputs, context* call) {
  const vertex_ptr masked = inputs[0];
  inputs[0] = without_mask(masked);
  for (vertex_ptr& input : inputs) {
    if (has_mask(*input)) input = widened_for_mask(input);
  }
  const dtype type = make_vertex(*step.what, step.options, inputs)->image().type;
  inputs[0] = widened_for_mask(masked);
  const vertex_ptr wide = make_vertex(*step.what, step.for_output_of(type).options, std::move(inputs), call);
  return wide->image().type == type ? wide : cast(lazy(wide), type).vertex();
}

}  // namespace

// Integers that have no nodata get one that is unlikely to be met. Of the few values that 8 or 16 bits hold, that is
// the rarest among the valid samples.
vertex_ptr with_nodata_for_mask(const vertex_ptr& masked, context* call) {
  const image_info& image = masked->image();
  const mask_pointer& mask = image.metadata.mask;
  const vertex_ptr samples = without_mask(masked);
  if (has_own_marker(image)) return marked(samples, mask, std::nullopt);
  if (size_of(image.type) > 2 || image.shape.count() == 0)
    return marked(samples, mask, is_signed_integer(image.type) ? lowest_of(image.type) : highest_of(image.type));
  std::optional<context> own;
  return marked(samples, mask, rarest_value(call != nullptr ? *call : own.emplace(default_executor()), samples, *mask));
}

vertex_ptr widened_for_mask(const vertex_ptr& image) {
  const image_info& own = image->image();
  if (!may_lack_a_spare_value(own)) return with_nodata_for_mask(image, nullptr);
  const dtype type = size_of(own.type) == 1 ? dtype::i16 : dtype::i32;
  return marked(cast(lazy(without_mask(image)), type).vertex(), own.metadata.mask, lowest_of(type));
}

vertex_ptr apply_to_masked(const bound_step& step, std::vector<vertex_ptr> inputs, context* call) {
  const image_info& first = inputs[0]->image();
  if (step.what->masks == mask_rule::stays) {
    if (const mask_pointer mask = joint_mask(inputs)) return with_mask_after(step, std::move(inputs), mask);
  }
  // A cast would change any other white, and alpha with it.
  if (step.what->masks == mask_rule::widens && first.metadata.mask && may_lack_a_spare_value(first) &&
      first.white == default_white(first.type) && first.type != dtype::boolean && !first.alpha) {
    return in_wider_type(step, std::move(inputs), call);
  }
  // Only the first input gives the result its type, unless the others are a list of its like.
  const bool are_alike = std::ranges::any_of(step.what->description.parameters, &parameter_description::is_repeated);
  for (std::size_t port = 0; port < inputs.size(); ++port) {
    if (has_mask(*inputs[port]))
      inputs[port] = port > 0 && !are_alike ? widened_for_mask(inputs[port]) : with_nodata_for_mask(inputs[port], call);
  }
  return make_vertex(*step.what, step.options, std::move(inputs), call);
}

}  // namespace tilewave::detail
