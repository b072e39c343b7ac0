#pragma once

// What the steps share that work on the flattened input, along a named axis, or by segments.

#include <tilewave/pipeline.hpp>

#include "core/image.hpp"
#include "graph/describe.hpp"
#include "operations/ordering/lines.hpp"

namespace tilewave::detail {

/// Refuses an axis that the image lacks.
int position_of(const checker& check, const image_info& image, char letter);

/// Samples of `input` that have changed places, or with `keeps_values` false others that were found from them. With an
/// axis the result has the input's axes, and keeps its place on the earth unless that is x or y.
image_info rearranged_image(const image_info& input, dtype type, const shape& lengths, char letter, bool keeps_values);

/// The result of a step with one value for each of its input's.
image_info lines_result(const inference& in, char letter, dtype type, bool keeps_values);

/// The step's second input, if it has one.
inline node_ptr offsets_in(const lowering& in) { return in.inputs.size() > 1 ? in.samples(1) : nullptr; }

parameter_description axis_parameter(std::string help);

template <class Arguments>
argument_value letter_in(const Arguments& arguments) {
  return arguments.letter == 0 ? argument_value() : argument_value(std::string{arguments.letter});
}

template <class Arguments>
void set_letter(Arguments& arguments, const argument_value& given) {
  arguments.letter = std::get<std::string>(given)[0];
}

/// Refuses what a pipeline says otherwise.
void check_step_options(const checker& check, bool has_nodata, bool has_axis, char letter);

/// Its `letter` and `offsets` take the place of the options' axis and segments.
template <class Options>
struct with_lines : Options {
  char letter = 0;
  std::optional<operand> offsets{};

  with_lines() = default;
  with_lines(const Options& options, const line_choice& lines)
      : Options(options), letter(lines.axis), offsets(lines.segments) {
    if (const std::optional<const_view> given = std::exchange(this->segments, std::nullopt); given && !offsets)
      offsets = *given;
  }

  [[nodiscard]] std::optional<int> position_in(const image_info& image) const {
    return letter == 0 ? std::nullopt : std::optional(axis_of(image, letter));
  }
};

/// Completes the description of a step that flattens its input, unless it is given an axis.
template <class Options, class Infer, class Lower>
described<with_lines<Options>> with_line_parameters(described<with_lines<Options>> step, Infer infer, Lower lower) {
  using arguments = with_lines<Options>;
  const auto along_axis = describe_part<arguments>(step.get().description.name).infer(infer).lower(lower);
  return step
      .parameter(axis_parameter("Work on each line along this axis, and not on the flattened input"),
                 letter_in<arguments>, set_letter<arguments>)
      .input(
          &arguments::offsets,
          {"segments", "FILE", "Work on each segment between these offsets, which go from 0 to the number of elements"})
      .check([](const checker& check, const arguments& options) {
        check_step_options(check, options.nodata.has_value(), options.axis.has_value(), options.letter);
        flat_lines::check_choice(check, options.letter != 0, options.offsets.has_value());
      })
      .may_expand_to([along_axis](std::span<const vertex_ptr> inputs, const arguments& options) {
        return options.letter == 0 ? std::nullopt : std::optional(along_axis(options, lazy(inputs[0])));
      })
      .flattens()
      .with_unplaced_inputs()
      .masks(mask_rule::widens)
      .infer(infer)
      .lower(lower);
}

}  // namespace tilewave::detail
