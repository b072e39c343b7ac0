#include <tilewave/pipeline.hpp>

#include "core/alpha.hpp"
#include "graph/describe.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/arithmetic/plain_arrays.hpp"

namespace tilewave {
namespace {

using namespace detail;

constexpr step<arithmetic_options> negate_step{"negate"};

dtype signed_type(dtype input) {
  switch (input) {
    case dtype::boolean: return dtype::i8;
    case dtype::u8: return dtype::i16;
    case dtype::u16: return dtype::i32;
    case dtype::u32:
    case dtype::u64: return dtype::i64;
    default: return input;
  }
}

image_info infer_negate(const inference& in, const arithmetic_options& options) {
  const dtype type = options.dtype.value_or(signed_type(in.image().type));
  check_result_type(in.check, in.image().type, type);
  check_alpha_is_known(in.check, in.image());
  return combined_info(point_op::multiply, in.image(), nullptr, type);
}

const auto negate_description =
    describe(negate_step, step_family::arithmetic, "Change the sign, which gives a signed type")
        .details("By default an unsigned type becomes the next wider signed one, up to i64.")
        .with_array_form()
        .parameter(&arithmetic_options::dtype, {"dtype", "T", "The result's type, such as i32 or f32"})
        .typed_by_output(&arithmetic_options::dtype)
        .infer(infer_negate)
        .pointwise()
        .masks(mask_rule::stays)
        .lower([](const lowering& in, const arithmetic_options&) {
          return combine_with_number("negate", point_op::multiply, in.image(), -1, in.result());
        });

}  // namespace

pipeline& pipeline::negate(const arithmetic_options& options) { return append(negate_step.with(options)); }

array negate(const const_view& input, const executor& on) { return negate(as_plain(input), on).samples(); }
image negate(const image_view& input, const executor& on) { return negate_step(input, {}, on); }
void negate(const const_view& input, const view& output, const executor& on) { negate(as_plain(input), output, on); }
void negate(const image_view& input, const view& output, const executor& on) { negate_step(input, output, {}, on); }

array negate(const const_view& input, const arithmetic_options& options, const executor& on) {
  return negate(as_plain(input), options, on).samples();
}

image negate(const image_view& input, const arithmetic_options& options, const executor& on) {
  return negate_step(input, options, on);
}

lazy negate(const lazy& input, const arithmetic_options& options) { return negate_step(input, options); }

}  // namespace tilewave
