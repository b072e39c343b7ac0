#include "operations/geometry/pad.hpp"

#include "core/scalar.hpp"
#include "engine/spool.hpp"
#include "graph/describe.hpp"
#include "operations/geometry/plane.hpp"
#include "operations/geometry/resample_node.hpp"

namespace tilewave::detail {
namespace {

class pad_node final : public resample_node {
 public:
  pad_node(const image_node& input, const std::array<i64, 4>& margins, pad_rule rule, u64 fill)
      : resample_node(input, input.info.type, margins[0] + length_of(input.info, 'x') + margins[2],
                      margins[1] + length_of(input.info, 'y') + margins[3], "pad"),
        across_{margins[0], length_of(input.info, 'x')},
        down_{margins[1], length_of(input.info, 'y')},
        rule_(rule),
        fill_(fill) {}

 private:
  /// The first position of the input that some positions show, and how many it takes to hold all of those.
  [[nodiscard]] std::pair<i64, i64> source_of(needs need, const pad_axis& axis, i64 first, i64 count) const {
    if (need.is_survey()) return {0, std::min(count, axis.length)};
    i64 low = axis.length;
    i64 end = 0;
    for (i64 at = first; at < first + count; ++at) {
      const i64 found = axis.source_of(at, rule_);
      if (found < 0) continue;
      low = std::min(low, found);
      end = std::max(end, found + 1);
      // Within the input only the two ends matter.
      if (found == at - axis.before) at = std::max(at, std::min(first + count, axis.before + axis.length) - 2);
    }
    return {end > 0 ? low : 0, std::max<i64>(end - low, 0)};
  }

  [[nodiscard]] resample_supplies state_needs(needs need, const box& region) const override {
    const rectangle part = rectangle_of(region);
    const auto [x, width] = source_of(need, across_, part.x, part.width);
    const auto [y, height] = source_of(need, down_, part.y, part.height);
    return read(need, region, {x, y, width, height});
  }

  void run(lane& on, const box& region, const resample_supplies& given, target_rows into) const override {
    const pad_kernel border{frame_for(region, into.data, rectangle_of(region), given), across_, down_, rule_, fill_};
    if (const rectangle middle = border.part(1, 1); middle.width > 0 && middle.height > 0)
      on.launch(inner_copy(frame_for(region, into.data, middle, given)));
    if (border.pixels_in_a_plane() > 0) on.launch(border);
  }

  [[nodiscard]] copy_kernel inner_copy(const resample_frame& frame) const {
    const i64 width = size_of(type());
    const std::byte* const from = frame.from + (frame.target.y - down_.before - frame.source.y) * frame.from_row +
                                  (frame.target.x - across_.before - frame.source.x) * frame.samples * width;
    const auto [first, second, third] = frame.stack;
    const shape extent{first, second, third, frame.target.height, frame.target.width * frame.samples};
    return copy_kernel::between(
        const_view(from, type(), extent,
                   {frame.from_stack[0], frame.from_stack[1], frame.from_stack[2], frame.from_row, width}),
        const_view(frame.to, type(), extent,
                   {second * third * frame.to_plane, third * frame.to_plane, frame.to_plane, frame.to_row, width}));
  }

  pad_axis across_;
  pad_axis down_;
  pad_rule rule_;
  u64 fill_;
};

void check_pad_options(const checker& check, const pad_options& options) {
  if (std::ranges::min(options.margins) < 0 || std::ranges::max(options.margins) > max_side)
    check.refuse("each margin must be from 0 to {}, not {}. To take pixels away, use crop.", max_side,
                 fmt::join(options.margins, ","));
  if (options.fill && options.border != pad_border::constant)
    check.refuse("only the constant border has a fill. Leave one of them out.");
}

image_info infer_pad(const inference& in, const pad_options& options) {
  fill_for(in.check, options.fill, in.image());
  const plane_size old = plane_of(in.check, in.image());
  const auto [left, top, right, bottom] = options.margins;
  return with_geometry(in, checked_size(in.check, {left + old.width + right, top + old.height + bottom}),
                       shift_by(static_cast<double>(-left), static_cast<double>(-top)));
}

const auto pad_description =
    describe(pad, step_family::geometry, "Add pixels around each plane")
        .details("The old pixels keep their place on a map.")
        .example("pad 10,20,10,20")
        .parameter(&pad_options::margins,
                   positional({"margins", "LEFT,TOP,RIGHT,BOTTOM", "The pixels to add on each side"}))
        .parameter(&pad_options::border, {.name = "border",
                                          .help = "Whether they are the fill, the nearest edge or the mirror image",
                                          .words = {"constant", "edge", "reflect"}})
        .parameter(&pad_options::fill, fill_parameter())
        .check(check_pad_options)
        .infer(infer_pad)
        .lower([](const lowering& in, const pad_options& options) {
          return with_margins(in.call, in.image(), options.margins, static_cast<pad_rule>(options.border),
                              cast_to_bits(fill_for(in.check, options.fill, in.info()), in.info().type));
        });

}  // namespace

node_ptr with_margins(context& call, image_node input, const std::array<i64, 4>& margins, pad_rule rule, u64 fill) {
  if (std::ranges::max(margins) == 0) return input.samples;
  input.samples = for_random_access(call, input.samples, true);
  return std::make_shared<pad_node>(input, margins, rule, fill);
}

}  // namespace tilewave::detail
