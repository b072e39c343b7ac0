#include <tilewave/pipeline.hpp>

#include <limits>

#include <fmt/ranges.h>

#include "core/text.hpp"
#include "engine/regroup.hpp"
#include "graph/describe.hpp"
#include "graph/premultiplied.hpp"
#include "operations/geometry/pick_node.hpp"
#include "operations/geometry/plane.hpp"
#include "operations/geometry/positions.hpp"

namespace tilewave {
namespace {

using namespace detail;

struct pick_options {
  char axis = 's';
  std::vector<i64> indices{};
  std::string names{};  ///< In place of the indices: those, slices and names, with commas between them.
};

constexpr step<pick_options> pick_step{"pick"};

void check_pick_options(const checker& check, const pick_options& options) {
  if (std::string_view("tzcs").find(options.axis) == std::string_view::npos)
    check.refuse("the axis must be t, z, c or s, not \"{}\".", options.axis);
  if (options.indices.empty() && options.names.empty()) check.refuse("give at least one index.");
  if (options.names.empty() || options.axis == 'c' || options.axis == 's') return;
  for (const std::string_view piece : split(options.names, ',')) {
    if (!whole_number_in(piece) && !slice_in(check, piece, 0))
      check.refuse("only c and s have names, so along {} it needs whole numbers or slices such as 0:10:2, not \"{}\".",
                   options.axis, piece);
  }
}

struct picked_positions {
  std::vector<i64> indices{};
  bool has_slice = false;

  [[nodiscard]] bool drops_axis() const { return indices.size() == 1 && !has_slice; }
};

i64 index_from_start(const checker& check, const image_info& input, char axis, i64 index) {
  const i64 length = length_of(input, axis);
  // Channels are often named for their wavelengths.
  if (index >= length) {
    const std::vector<std::string> names = names_along(input, axis);
    const std::string name = std::to_string(index);
    if (std::ranges::count(names, name) > 0) return position_of(check, names, name, axis);
  }
  if (index < -length || index >= length)
    check.refuse("there is no index {} along {}, whose length is {}. Indices start at 0.", index, axis, length);
  return index < 0 ? index + length : index;
}

picked_positions positions_for(const checker& check, const image_info& input, const pick_options& options) {
  if (options.axis == 'c' && axis_of(input, 'c') < 0) {
    check.refuse("the input has no axis c. Its axes are \"{}\". {}", input.axes,
                 axis_of(input, 's') >= 0 ? "For a pixel's samples, such as red, pick along s."
                                          : "It has one channel, so leave this step out.");
  }
  check_has_axis(check, input, options.axis);
  picked_positions found;
  for (const i64 index : options.indices) found.indices.push_back(index_from_start(check, input, options.axis, index));
  if (options.names.empty()) return found;
  const std::vector<std::string> names = names_along(input, options.axis);
  const i64 length = length_of(input, options.axis);
  // A name may itself hold commas.
  if (std::ranges::count(names, options.names) > 0) return {{position_of(check, names, options.names, options.axis)}};
  for (const std::string_view piece : split(options.names, ',')) {
    const std::string word(trimmed(piece));
    const bool is_name = std::ranges::count(names, word) > 0;
    if (const std::optional<std::vector<i64>> some = is_name ? std::nullopt : slice_in(check, word, length)) {
      found.indices.insert(found.indices.end(), some->begin(), some->end());
      found.has_slice = true;
    } else {
      const std::optional<i64> index = is_name ? std::nullopt : whole_number_in(word);
      found.indices.push_back(index ? index_from_start(check, input, options.axis, *index)
                                    : position_of(check, names, word, options.axis));
    }
  }
  if (found.indices.empty())
    check.refuse("{} takes nothing along {}, whose length is {}.", options.names, options.axis, length);
  return found;
}

image_info infer_pick(const inference& in, const pick_options& options) {
  const picked_positions found = positions_for(in.check, in.image(), options);
  const image_info result = with_positions(in.image(), options.axis, found.indices, in.notes);
  return found.drops_axis() ? without_axis(result, options.axis) : result;
}

/// Colours that lose their alpha must not stay multiplied by it.
std::optional<lazy> with_straight_colours(std::span<const vertex_ptr> inputs, const pick_options& options) {
  if (options.axis != 's' || !is_premultiplied(*inputs[0])) return std::nullopt;
  const image_info& input = inputs[0]->image();
  if (positions_for(checker("pick"), input, options).indices.back() == length_of(input, 's') - 1) return std::nullopt;
  return pick_step(lazy(divided_by_alpha(inputs[0])), options);
}

/// Samples come from their own pixel, but cannot be moved within it in place: that is a window with no margins.
footprint needs(const vertex& self, std::size_t, const pick_options& options) {
  return options.axis == 's' ? footprint::window_of(self.inputs[0]->image()) : footprint{};
}

argument_value get_positions(const pick_options& options) {
  if (!options.names.empty()) return options.names;
  return member_traits<std::vector<i64>>::get(options.indices, {});
}

void set_positions(pick_options& options, const argument_value& given) {
  if (const auto* names = std::get_if<std::string>(&given)) {
    options.names = *names;
  } else {
    options.indices = member_traits<std::vector<i64>>::set(given, {});
  }
}

const auto pick_description =
    describe(pick_step, step_family::geometry, "Take some channels, bands or planes")
        .details("They come in the order given. The result has alpha if the input's alpha comes last among several.")
        .example("pick s 2,1,0")
        .parameter(&pick_options::axis, positional({.name = "axis", .help = "The axis", .words = {"t", "z", "c", "s"}}))
        .parameter(positional({.name = "indices",
                               .placeholder = "INDEX[,INDEX...]",
                               .help = "From 0, or from -1 at the end; slices as START:STOP[:STEP]; or names of "
                                       "channels or bands. A single one that is no slice drops the axis",
                               .most = std::numeric_limits<int>::max(),
                               .kind = parameter_kind::integers,
                               .takes_names = true}),
                   get_positions, set_positions)
        .keeps_plane()
        .check(check_pick_options)
        .may_expand_to(with_straight_colours)
        .infer(infer_pick)
        .masks(mask_rule::moves)
        .needs(needs)
        .lower([](const lowering& in, const pick_options& options) {
          const node_ptr some = picked(in.call, in.samples(), axis_of(in.info(), options.axis),
                                       positions_for(in.check, in.info(), options).indices);
          return regrouped(some, in.result().shape);
        });

}  // namespace

pipeline& pipeline::pick(char axis, const std::vector<i64>& indices) { return append(pick_step.with({axis, indices})); }

pipeline& pipeline::pick_named(char axis, std::string_view names) {
  return append(pick_step.with({.axis = axis, .names = std::string(names)}));
}

image pick_named(const image_view& input, char axis, std::string_view names, const executor& on) {
  return pick_step(input, pick_options{.axis = axis, .names = std::string(names)}, on);
}

image pick(const image_view& input, char axis, const std::vector<i64>& indices, const executor& on) {
  return pick_step(input, pick_options{axis, indices}, on);
}

lazy pick(const lazy& input, char axis, const std::vector<i64>& indices) { return pick_step(input, {axis, indices}); }

lazy pick_named(const lazy& input, char axis, std::string_view names) {
  return pick_step(input, {.axis = axis, .names = std::string(names)});
}

void pick(const image_view& input, const view& output, char axis, const std::vector<i64>& indices, const executor& on) {
  pick_step(input, output, {axis, indices}, on);
}

}  // namespace tilewave
