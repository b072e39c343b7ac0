#pragma once

// What the steps of objects take as their inputs.

#include <tilewave/objects.hpp>

#include "graph/describe.hpp"
#include "operations/volumes/layout.hpp"

namespace tilewave::detail {

/// What a step takes an image for.
enum class object_input : u8 {
  labels,  ///< Integers, with 0 in place of nodata.
  values   ///< Any type, with nodata in place of a file's mask.
};

/// Refuses an image that is not of that kind, or has several samples. `what` names it.
vertex_ptr as_object_input(const checker& check, std::string_view what, const vertex_ptr& image, object_input kind);

/// A bare array with the shape of `first` gets its axes, and with one more axis that is `s`.
vertex_ptr with_axes_of(const vertex& first, const vertex_ptr& second);

/// Refuses an image that does not have the lengths of `frame`. It may lack t, z and c, along which it repeats.
void check_lies_over(const checker& check, std::string_view what, const image_info& image, const image_info& frame);
node_ptr laid_over(context& call, const image_node& image, const image_info& frame);

/// A mask in place of labels is one object, which is seldom meant.
bool may_be_mask(const image_info& labels);
void note_one_label(context& call, const checker& check, std::string_view what);

inline bool is_number(const std::optional<operand>& given) {
  return given && std::holds_alternative<scalar>(given->value());
}

parameter_description connectivity_parameter();
inline parameter_description planes_parameter() { return {"planes", "", "Take each z apart"}; }

/// A part that reads its inputs in so many passes of its own.
template <class Options>
described<Options> describe_object_part(const char* name, int passes) {
  return describe_part<Options>(name).needs(
      [passes](const vertex&, std::size_t, const Options&) { return footprint::folded(passes); });
}

/// Completes the description of a step that has one input, and becomes `part` once that is what it needs.
template <class Options>
described<Options> with_one_input(described<Options> step, object_input kind, described<Options> part) {
  return step.parameter(&Options::planes, planes_parameter())
      .masks(mask_rule::moves)
      .expands_to([=](const lazy& input, const Options& options) {
        return part(options,
                    lazy(as_object_input(checker(part.get().description.name), "the input", input.vertex(), kind)));
      });
}

}  // namespace tilewave::detail
