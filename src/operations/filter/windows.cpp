// The means, medians and extremes of a window, which is a box, a disk or a footprint.

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "engine/sink.hpp"
#include "operations/filter/around_missing.hpp"
#include "operations/filter/filter_step.hpp"
#include "operations/filter/footprint.hpp"

namespace tilewave::detail {
namespace {

enum class window_figure : u8 { mean, median, minimum, maximum };

struct window_turn {
  window_figure figure;
  bool is_mirrored = false;
};

// SciPy mirrors the maximum's window, so that the two undo each other.
constexpr window_turn eroding{window_figure::minimum};
constexpr window_turn dilating{window_figure::maximum, true};

/// Filters that take their turns in one node. Only a median skips nodata here.
struct window_work {
  std::string name;
  window_options options;
  std::vector<window_turn> turns;
  bool subtracts = false;
};

void check_window(const checker& check, const window_options& options, bool is_median) {
  if (options.footprint) {
    if (!options.size.empty() || options.shape != window_shape::box)
      check.refuse("a footprint gives the size and the shape. Leave those out.");
    if (std::holds_alternative<scalar>(options.footprint->value()))
      check.refuse("the footprint must be an array or a file, not a number.");
    return;
  }
  if (options.size.empty()) check.refuse("--size is missing. Give one such as --size 3, or a --footprint.");
  const bool is_disk = options.shape == window_shape::disk;
  check_size(check, "size", options.size, is_median || is_disk ? std::optional(max_taps) : std::nullopt);
  if (is_disk && std::ranges::any_of(options.size, [](i64 side) { return side % 2 == 0; }))
    check.refuse("a disk of radius r has the size 2r + 1, which is odd, not {}.", fmt::join(options.size, ","));
}

per_axis<i64> size_in(const checker& check, std::span<const vertex_ptr> inputs, const window_options& options) {
  return inputs.size() > 1 ? size_of_window(check, "footprint", inputs[1]->image().shape)
                           : for_each_axis<i64>(options.size, 1);
}

image_info infer_windows(const inference& in, const window_work& work) {
  const auto [z, y, x] = size_in(in.check, in.inputs, work.options);
  check_filter_input(in.check, in.image(),
                     z == 1                 ? ""
                     : in.inputs.size() > 1 ? "Give a footprint of two"
                                            : fmt::format("Give the size as {},{}", y, x));
  if (work.options.border == filter_border::constant && marker_of(in.image()) == 0) {
    in.notes.push_back(
        fmt::format("the border is {}, because 0 is the nodata value.", to_string(neighbour_of(0, in.image().type))));
  }
  if (work.subtracts) return with_other_values(in.image());
  return work.turns[0].figure == window_figure::mean ? with_blended_values(in.image()) : in.image();
}

stage_list box_stages(const image_info& image, const window_options& options, const window_turn& turn) {
  const per_axis<i64> size = for_each_axis<i64>(options.size, 1);
  if (turn.figure == window_figure::mean) return mean_stages(image, size, options.border);
  if (turn.figure == window_figure::median) return median_stages(image, size, options.skip_nodata);
  return extreme_stages(image, size, turn.figure == window_figure::maximum, turn.is_mirrored);
}

filter_stage shaped_stage(dtype type, const window_samples& window, const window_options& options,
                          const window_turn& turn) {
  if (turn.figure == window_figure::mean) return footprint_stage(type, window, {});
  if (turn.figure == window_figure::median) return footprint_median_stage(type, window, options.skip_nodata);
  return footprint_stage(type, turn.is_mirrored ? window.mirrored() : window,
                         turn.figure == window_figure::maximum ? filter_math::falling_keys : filter_math::rising_keys);
}

/// `window` is empty for a box.
stage_list stages_of(const image_info& image, const window_work& work,
                     const std::optional<window_samples>& window = {}) {
  stage_list stages;
  if (image.shape.count() == 0) return stages;
  for (const window_turn& turn : work.turns) {
    std::ranges::move(window ? stage_list{shaped_stage(image.type, *window, work.options, turn)}
                             : box_stages(image, work.options, turn),
                      std::back_inserter(stages));
  }
  // A window of one sample still has to give the input, to subtract it from itself.
  if (stages.empty() && work.subtracts) stages.push_back(copying_stage(image));
  return stages;
}

footprint needs(const vertex& self, std::size_t port, const window_work& work) {
  if (port == 1) return footprint::folded();
  if (self.inputs.size() == 1 && work.options.shape == window_shape::box)
    return footprint_of(stages_of(self.image(), work), self.image());
  const auto [z, y, x] = size_in(checker(work.name), self.inputs, work.options);
  return footprint_of(stage_list(work.turns.size(), stage_around({z | 1, y | 1, x | 1})), self.image());
}

std::optional<window_samples> window_in(const lowering& in, const window_work& work) {
  const checker check(work.name);
  const per_axis<i64> size = size_in(check, in.self.inputs, work.options);
  if (in.inputs.size() == 1)
    return work.options.shape == window_shape::disk ? std::optional(window_samples::ellipsoid(size)) : std::nullopt;
  const array inside = evaluate(in.call, *foreground_of(in.image(1)), location::host());
  if (in.call.is_dry())
    return window_samples::of(size, std::vector<u8>(static_cast<std::size_t>(inside.size()), 1).data());
  window_samples window = window_samples::of(size, static_cast<const u8*>(inside.data()));
  if (window.count == 0) check.refuse("the footprint is zero throughout, so the window has no sample.");
  return window;
}

node_ptr lower_windows(const lowering& in, const window_work& work) {
  return filtered(in.call, in.image(),
                  {work.name, work.options.border, stages_of(in.info(), work, window_in(in, work)), work.subtracts});
}

/// One use of a step, as other operations.
class window_filter {
 public:
  window_filter(const described<window_work>& part, window_work work, std::span<const vertex_ptr> inputs)
      : part_(part),
        work_(std::move(work)),
        footprint_(inputs.size() > 1 ? std::optional(lazy(inputs[1])) : std::nullopt) {}

  lazy operator()(const lazy& input) const {
    if (work_.subtracts) return above_opening(input);
    if (std::optional<lazy> apart = with_alpha_apart(work_.name, input, *this)) return *apart;
    const window_options& options = work_.options;
    if (work_.turns[0].figure == window_figure::mean) {
      const std::optional<lazy> careful =
          averaged(work_.name, input, options.border, options.skip_nodata, plain(work_.turns));
      if (careful) return *careful;
    }
    if (!options.skip_nodata || !may_miss_samples(info_of(input))) return plain(work_.turns)(input);
    if (work_.turns[0].figure == window_figure::median)
      return with_same_gaps(work_.name, input, plain(work_.turns, true));
    lazy result = input;
    for (const window_turn& turn : work_.turns)
      result = extreme_of_valid(work_.name, result, turn.figure == window_figure::maximum, plain({turn}));
    return result;
  }

 private:
  [[nodiscard]] plain_filter plain(const std::vector<window_turn>& turns, bool skips_missing = false) const {
    window_work work = work_;
    work.turns = turns;
    work.options.skip_nodata = skips_missing;
    work.options.footprint.reset();
    return
        [this, work](const lazy& image) { return footprint_ ? part_(work, image, *footprint_) : part_(work, image); };
  }

  /// A point step leaves alpha alone, and keeps the differences off nodata.
  [[nodiscard]] lazy above_opening(const lazy& input) const {
    const image_info& image = info_of(input);
    if (!image.alpha && !marker_of(image) && !work_.options.skip_nodata) return plain(work_.turns)(input);
    check_alpha_is_known(checker(work_.name), image);
    window_filter opener = *this;
    opener.work_.subtracts = false;
    const lazy opened = opener(input);
    const point_step difference{.name = work_.name, .op = point_op::subtract, .held = exact_precision_for(image.type)};
    image_info result = with_nan_for_missing(with_other_values(image));
    if (!marker_of(result)) result.nodata = info_of(opened).nodata;
    return with_point_step(input, opened, difference, std::move(result));
  }

  described<window_work> part_;
  window_work work_;
  std::optional<lazy> footprint_;
};

described<window_options> window(const step<window_options>& declared, std::string summary, int typical_size,
                                 const std::vector<window_turn>& turns, bool subtracts = false) {
  const auto part =
      describe_part<window_work>(std::string(declared.name)).infer(infer_windows).needs(needs).lower(lower_windows);
  parameter_description size = per_axis_parameter("size", "[Z,]Y,X|N", "The window");
  size.is_required = false;
  return describe(declared, step_family::filter, std::move(summary))
      .example(fmt::format("{} --size {}", declared.name, typical_size))
      .lengths(&window_options::size, size, as_window)
      .parameter(&window_options::shape,
                 {.name = "shape", .help = "All of that box, or the disk or ball within it", .words = {"box", "disk"}})
      .input(&window_options::footprint, {"footprint", "FILE", "In place of a size: the window is where this is not 0"})
      .parameter(&window_options::border, border_parameter())
      .parameter(&window_options::skip_nodata, skip_nodata_parameter())
      .with_unplaced_inputs()
      .check([is_median = turns[0].figure == window_figure::median](
                 const checker& check, const window_options& options) { check_window(check, options, is_median); })
      .may_expand_to([=](std::span<const vertex_ptr> inputs, const window_options& options) {
        return window_filter(part, {std::string(declared.name), options, turns, subtracts}, inputs)(lazy(inputs[0]));
      });
}

const std::array windows_descriptions{
    window(mean_filter, "Take the mean of a window", 5, {{window_figure::mean}}),
    window(median_filter, "Take the median of a window, to remove specks", 3, {{window_figure::median}})
        .details("Of an even number of samples, it takes the greater of the middle two."),
    window(minimum_filter, "Take the minimum of a window", 3, {{window_figure::minimum}}).alias("erode"),
    window(maximum_filter, "Take the maximum of a window", 3, {{window_figure::maximum}}).alias("dilate"),
    window(opening, "Remove bright things that are smaller than a window", 5, {eroding, dilating})
        .details("It takes a minimum and then a maximum."),
    window(closing, "Remove dark things that are smaller than a window", 5, {dilating, eroding})
        .details("It takes a maximum and then a minimum."),
    window(tophat, "Remove the background of small bright things", 31, {eroding, dilating}, true)
        .details("The result is the input less its opening. Alpha stays as it is.")};

}  // namespace
}  // namespace tilewave::detail
