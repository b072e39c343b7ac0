#include <tilewave/pipeline.hpp>

#include "core/image.hpp"
#include "graph/describe.hpp"
#include "operations/arrays/scan.hpp"
#include "operations/ordering/line_steps.hpp"
#include "operations/point/missing_samples.hpp"

namespace tilewave {
namespace {

using namespace detail;

using scan_arguments = with_lines<scan_options>;

constexpr step<scan_arguments> scan_step{"scan"};
constexpr plain_step offsets_step{{"offsets"}};

image_info infer_scan(const inference& in, const scan_arguments& options) {
  return lines_result(in, options.letter, scanned_type(in.image().type, options), false);
}

node_ptr lower(const lowering& in, const scan_arguments& given) {
  scan_options options = given;
  options.nodata = in.info().nodata;
  options.axis = given.position_in(in.info());
  if (!options.axis && in.inputs.size() == 1) return scanned(in.call, in.samples(), options);
  return scanned_lines(in.call, in.samples(), offsets_in(in), options);
}

const auto scan_description = with_line_parameters(
    describe(scan_step, step_family::arrays, "Running sums, minima or maxima")
        .details("By default integer sums have 64 bits, where overflow is an error, and floats keep their type. Nodata "
                 "leaves the running result as it is. A line or a segment has the bits that it has alone.")
        .example("scan --exclusive")
        .parameter(&scan_options::op, {.name = "op", .help = "What to accumulate", .words = {"sum", "min", "max"}})
        .parameter(&scan_options::exclusive, {"exclusive", "", "Leave each element out of its own result"})
        .parameter(&scan_options::dtype, {"dtype", "T", "The type of a sum, in which integers wrap"}),
    infer_scan, lower);

const auto offsets_description =
    describe(offsets_step, step_family::arrays, "Turn n counts into n + 1 offsets")
        .details("They are i64, and start at 0. A negative count is an error, and a missing one counts as 0.")
        .flattens()
        .masks(mask_rule::widens)
        .infer([](const inference& in, no_options) {
          in.check.integer("the counts", in.image().type);
          return bare_image(dtype::i64, {in.image().shape.count() + 1});
        })
        .lower([](const lowering& in, no_options) {
          return offsets_of(in.call, with_missing_as("offsets", plain_image(in.samples(), in.info().nodata), 0).samples,
                            dtype::i64);
        });

}  // namespace

pipeline& pipeline::scan(const scan_options& options, const line_choice& lines) {
  return append(scan_step.with({options, lines}));
}
pipeline& pipeline::offsets() { return append(offsets_step.with({})); }

}  // namespace tilewave
