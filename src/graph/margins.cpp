#include "graph/margins.hpp"

#include <algorithm>

#include "graph/operation.hpp"
#include "graph/sources.hpp"

namespace tilewave::detail {
namespace {

/// What a pixel of the result needs of the source, on the ways that have been followed.
class window_finder {
 public:
  window_finder(const vertex& source, const image_info& given)
      : source_(source), axes_(given.axes), widest_(footprint::window_of(given)) {}

  [[nodiscard]] std::optional<shape> margins_for(const vertex& result) && {
    if (!follow(result, footprint(widest_))) return std::nullopt;
    shape margins = widest_.before;
    widen(margins, widest_.after);
    return margins;
  }

 private:
  static void widen(shape& margins, const shape& other) {
    for (int axis = 0; axis < margins.rank(); ++axis) margins[axis] = std::max(margins[axis], other[axis]);
  }

  [[nodiscard]] bool reads_source(const vertex& value) const {
    return &value == &source_ ||
           std::ranges::any_of(value.inputs, [this](const vertex_ptr& input) { return reads_source(*input); });
  }

  /// `so_far`, which has the caller's order of axes, and then `need`, which has that of `input`.
  [[nodiscard]] footprint with_window(footprint so_far, const footprint& need, const image_info& input) const {
    for (int axis = 0; axis < need.before.rank(); ++axis) {
      const std::size_t place = axes_.find(input.axes[static_cast<std::size_t>(axis)]);
      if (place == std::string::npos) continue;
      so_far.before[static_cast<int>(place)] += need.before[axis];
      so_far.after[static_cast<int>(place)] += need.after[axis];
    }
    return so_far;
  }

  bool follow(const vertex& value, const footprint& so_far) {
    if (&value == &source_) {
      widen(widest_.before, so_far.before);
      widen(widest_.after, so_far.after);
      return true;
    }
    for (std::size_t port = 0; port < value.inputs.size(); ++port) {
      const vertex& input = *value.inputs[port];
      const footprint need = input.kind() != value_kind::image ? footprint::folded()
                             : value.what->needs               ? value.what->needs(value, port)
                                                               : footprint{};
      // All of something else, such as a kernel, is the same for every part of the image.
      if (need.kind == footprint::reach::fold && !reads_source(input)) continue;
      if (!need.is_local() || !follow(input, with_window(so_far, need, input.image()))) return false;
    }
    return !value.inputs.empty();
  }

  const vertex& source_;
  std::string axes_;
  footprint widest_;
};

}  // namespace

std::optional<shape> margins_of(const step_call& step, const image_view& input) {
  const vertex_ptr source = memory_vertex(input);
  return window_finder(*source, input.info()).margins_for(*bound_step(step).apply(source, vertex_of));
}

step_call without_units(const step_call& step, const image_info& input) {
  return bound_step(step).for_input(input).call();
}

}  // namespace tilewave::detail
