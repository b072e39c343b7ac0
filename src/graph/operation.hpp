#pragma once

// An operation as the graph sees it. graph/describe.hpp is how one is written.

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tilewave/description.hpp>
#include <tilewave/step.hpp>

#include "core/check.hpp"
#include "core/lengths.hpp"
#include "graph/vertex.hpp"

namespace tilewave::detail {

/// What a box of a result needs of one input.
struct footprint {
  enum class reach : u8 {
    pixels,  ///< The same pixels.
    window,  ///< Those and a margin around them.
    region,  ///< Some other box, which may be all of it.
    fold     ///< All of it, in passes of the operation's own that end before there is a result.
  };

  reach kind = reach::region;
  shape before{};  ///< A window's margins along each axis.
  shape after{};
  int passes = 1;  ///< Of a fold.

  static footprint same_pixels() { return {.kind = reach::pixels}; }

  /// With margins of zero.
  static footprint window_of(const image_info& input) {
    const shape none = whole(input.shape).origin;
    return {reach::window, none, none};
  }

  static footprint folded(int passes = 1) { return {.kind = reach::fold, .passes = passes}; }

  /// Whether the box lies around the same place, so that one chunk can serve both.
  [[nodiscard]] bool is_local() const { return kind == reach::pixels || kind == reach::window; }
};

/// What an operation has while it works out its result.
struct inference {
  checker check;
  std::span<const vertex_ptr> inputs;
  std::vector<std::string>& notes;  ///< Sentences for the user, without the operation's name.

  [[nodiscard]] const image_info& image(std::size_t port = 0) const { return inputs[port]->image(); }
};

/// A vertex that has become nodes.
struct lowered {
  vertex_ptr source;
  graph_value made;
};

/// What an operation has while it becomes nodes.
struct lowering {
  context& call;
  checker check;
  const vertex& self;
  std::span<const lowered> inputs;

  [[nodiscard]] const image_info& result() const { return self.image(); }
  [[nodiscard]] const image_info& info(std::size_t port = 0) const { return inputs[port].source->image(); }
  [[nodiscard]] const node_ptr& samples(std::size_t port = 0) const { return std::get<node_ptr>(inputs[port].made); }
  [[nodiscard]] image_ref image(std::size_t port = 0) const { return {samples(port), info(port)}; }
  [[nodiscard]] const numbers& measured(std::size_t port) const { return std::get<numbers>(inputs[port].made); }
};

/// The way to one parameter within an operation's options.
struct parameter_access {
  std::function<argument_value(const void*)> get;
  std::function<void(void*, const argument_value&)> set;

  /// For one that takes a unit: what such lengths come to on an image, with these options.
  std::function<argument_value(const checker&, const lengths_with_unit&, const image_info&, const void*)> convert{};
};

/// What becomes of a file's mask on the way into an operation.
enum class mask_rule : u8 {
  becomes_nodata,  ///< If the samples use every value of their type, the rarest moves one level to make room.
  widens,          ///< Likewise in a wider type, which has room. The result must not depend on the input's type.
  stays,           ///< Each pixel depends on itself alone, so the result gets the mask.
  moves            ///< It only moves or picks pixels, and `infer` moves the mask. Colours stay premultiplied too.
};

/// Every `void*` here is the operation's own type of options.
struct operation {
  step_description description;
  std::vector<parameter_access> parameters{};  ///< In the description's order.

  /// For each input after the first: its operand, or null if the options give none.
  std::vector<std::function<const operand*(const void*)>> operands{};

  /// More inputs after those, for an operation whose options use images by their names; and what finds those among the
  /// names that a pipeline knows.
  std::function<const std::vector<named_input>&(const void*)> named_operands{};
  std::function<void(void*, const std::vector<std::string>&)> bind_names{};

  /// Of its inputs, where they are not images.
  std::vector<value_kind> input_kinds{};

  bool flattens = false;  ///< It reads the elements in the caller's order of axes, and gives a bare array.
  bool has_open_length = false;
  bool shares_grid = true;  ///< Its georeferenced operands must lie where its input does.
  mask_rule masks = mask_rule::becomes_nodata;

  /// A copy of options, or the default ones for null.
  std::shared_ptr<void> (*copy_options)(const void*) = nullptr;

  /// The parameter that an output array gives its type to, if it is not set. Empty if there is none.
  std::function<std::optional<dtype>&(void*)> result_type{};

  std::function<void(const checker&, void*)> check{};
  std::function<value_info(inference&, const void*)> infer{};
  std::function<footprint(const vertex&, std::size_t)> needs{};
  std::function<graph_value(const lowering&)> lower{};

  /// In place of the last three, for an operation that is made of others. If it has them too, this may give null.
  std::function<vertex_ptr(std::span<const vertex_ptr>, const void*)> expand{};

  /// Completes the description with its placeholder and its default.
  void add_parameter(parameter_description parameter, parameter_access access);
};

/// A new operation that lasts as long as the process. With `is_step`, it is one of `steps()`.
operation& add_operation(step_description description, bool is_step);

/// Throws `invalid_argument` if there is no such step.
const operation& step_named(std::string_view name);

/// An operation with options that have been checked as far as they can be without an input.
struct bound_step {
  const operation* what = nullptr;
  std::shared_ptr<const void> options;

  /// The arguments that have a unit, by their parameters' places. Until an input is known the options hold stand-ins.
  std::vector<std::pair<std::size_t, std::string>> with_units{};

  bound_step(const operation& kind, std::shared_ptr<const void> checked) : what(&kind), options(std::move(checked)) {}
  explicit bound_step(const step_use& use);
  explicit bound_step(const step_call& call);

  /// The reverse of the last. It leaves out the named arguments that have their default.
  [[nodiscard]] step_call call() const;

  /// The same, with a result of `type` if it leaves that to its output.
  [[nodiscard]] bound_step for_output_of(dtype type) const;

  /// The same, with its lengths in samples of `input`.
  [[nodiscard]] bound_step for_input(const image_info& input) const;

  /// The same, with an operand for each of these names that it uses.
  [[nodiscard]] bound_step knowing(const std::vector<std::string>& names) const;

  template <class Visit>
  void for_each_operand(const Visit& visit) const {
    for (const auto& operand_in : what->operands) {
      if (const operand* const given = operand_in(options.get())) visit(*given);
    }
    if (!what->named_operands) return;
    for (const named_input& each : what->named_operands(options.get())) visit(each.image);
  }

  /// Its use on `input`. `vertex_of` gives each operand that is not a number.
  [[nodiscard]] vertex_ptr apply(vertex_ptr input, const std::function<vertex_ptr(const operand&)>& vertex_of,
                                 context* call = nullptr) const;
};

}  // namespace tilewave::detail
