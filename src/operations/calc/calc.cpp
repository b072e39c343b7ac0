#include <tilewave/calc.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include <tilewave/pipeline.hpp>
#include <tilewave/suggestion.hpp>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "graph/axis_order.hpp"
#include "graph/compute.hpp"
#include "graph/describe.hpp"
#include "graph/sources.hpp"
#include "operations/calc/calculation.hpp"
#include "operations/calc/images.hpp"
#include "operations/calc/result.hpp"
#include "operations/geometry/positions.hpp"
#include "operations/point/point_part.hpp"

namespace tilewave {
namespace {

using namespace detail;

struct calc_arguments : calc_options {
  std::string text{};
  std::shared_ptr<const expression> parsed{};
  std::vector<named_input> values{};  ///< Each that is no number is one more input.
};

constexpr step<calc_arguments> calc_step{"calc"};

/// An expression that has become code for its inputs.
struct compiled {
  calc_layout layout;
  calc_code code;
  image_info result;
  bool is_condition = false;
  std::vector<std::string> doubts{};
};

footprint needs(const vertex& self, std::size_t port, const compiled& made) {
  const image_info& input = self.inputs[port]->image();
  const bool is_alike = input.shape == self.image().shape && made.layout.images[port].axes == self.image().axes;
  return is_alike && made.layout.images[port].band_axis == 0 ? footprint::same_pixels() : footprint{};
}

const auto run_code = describe_part<compiled>("calc")
                          .infer([](const inference& in, const compiled& made) {
                            in.notes = made.doubts;
                            // After `select`, the length is known only now.
                            image_info result = made.result;
                            if (in.inputs.size() == 1 && result.axes == "x")
                              result.shape[0] = length_of(in.image(), 'x');
                            if (!knows_lengths(in) && (in.inputs.size() > 1 || result.axes != "x"))
                              in.check.refuse("after \"select\", it takes one image and one expression.");
                            return result;
                          })
                          .needs(needs)
                          .lower([](const lowering& in, const compiled& made) {
                            std::vector<node_ptr> inputs;
                            for (std::size_t port = 0; port < in.inputs.size(); ++port)
                              inputs.push_back(in.samples(port));
                            return calculated(in.call, std::move(inputs), made.layout, made.code, in.result());
                          });

const std::vector<std::string> own_names{"p", "x", "y", "z", "t", "pi", "nan", "nodata"};

bool is_given(const calc_arguments& options, const std::string& name) {
  return std::ranges::count(options.values, name, &named_input::name) > 0;
}

void check_names(const calc_arguments& options, std::vector<std::string> known) {
  for (const std::string& name : own_names) {
    if (std::ranges::count(known, name) == 0) known.push_back(name);
  }
  for (const term& each : options.parsed->terms) {
    if (each.kind != term::form::name || std::ranges::count(known, each.word) > 0) continue;
    const auto with_hyphen =
        std::ranges::find_if(known, [&](const std::string& name) { return name.starts_with(each.word + '-'); });
    const std::string hint = with_hyphen != known.end()
                                 ? fmt::format(" A hyphen subtracts here, so give {} a name without one.", *with_hyphen)
                                 : suggestion(each.word, known);
    options.parsed->refuse(each.at,
                           fmt::format("nothing has the name {}.{}", each.word,
                                       hint.empty() ? fmt::format(" There are {}.", fmt::join(known, ", ")) : hint));
  }
}

void bind_names(calc_arguments& options, const std::vector<std::string>& known) {
  check_names(options, known);
  for (const term& each : options.parsed->terms) {
    if (each.kind != term::form::name || std::ranges::count(known, each.word) == 0 || is_given(options, each.word))
      continue;
    if (options.values.size() == max_calc_images)
      options.parsed->refuse(each.at, fmt::format("an expression may use {} images.", max_calc_images));
    options.values.push_back({each.word, named{each.word}});
  }
}

class compiler {
 public:
  compiler(const calc_arguments& options, const used_images& used)
      : options_(options), parsed_(*options.parsed), used_(used), calc_(code_, reals_for(options, used)) {
    for (const calc_image& image : used.images) layout_.images.push_back(image.layout);
  }

  compiled compile() && {
    std::vector<calc_value> values;
    for (std::size_t index = 0; index < parsed_.terms.size(); ++index) values.push_back(value_of(index, values));
    std::vector<calc_value> results;
    for (const int index : parsed_.results) results.push_back(values[static_cast<std::size_t>(index)]);
    result_hints hints{used_.images[0].type};
    for (const calc_image& image : used_.images) {
      if (!hints.first_nodata && image.type == image.read->image().type)
        hints.first_nodata = marker_of(image.read->image());
    }
    const calc_result stored = store_results(calc_, results, options_, hints);
    image_info result = meaning_of(stored);
    return {std::move(layout_), code_.finish(), std::move(result), stored.is_mask, doubts_about(values)};
  }

 private:
  static held reals_for(const calc_arguments& options, const used_images& used) {
    const auto is_wide = [](const calc_image& image) { return precision_for(image.type) != precision::f32; };
    const bool has_wide_input = !used.uses.empty() && std::ranges::any_of(used.images, is_wide);
    return has_wide_input || options.dtype == dtype::f64 ? held::real64 : held::real32;
  }

  [[nodiscard]] std::vector<std::string> doubts_about(const std::vector<calc_value>& values) const {
    const auto is_call = [](const term& each, std::string_view word) {
      return each.kind == term::form::call && each.word == word;
    };
    std::set<int> complements;
    for (int index = 0; const term& each : parsed_.terms) {
      const calc_value* const operand =
          is_call(each, "~") ? &values[static_cast<std::size_t>(each.operands[0])] : nullptr;
      if (operand != nullptr && operand->kind == calc_value::form::integer && operand->range.low == 0 &&
          operand->range.high == 255)
        complements.insert(index);
      for (const int earlier : is_call(each, "&") ? each.operands : std::vector<int>()) complements.erase(earlier);
      ++index;
    }
    std::vector<std::string> doubts = parsed_.doubts;
    if (!complements.empty())
      doubts.emplace_back("~m of a u8 is -m - 1, which is never 0. For the opposite of a mask, write not m.");
    return doubts;
  }

  calc_value value_of_name(const term& name) {
    if (!std::holds_alternative<std::monostate>(name.band)) parsed_.refuse(name.at, "only an image has bands.");
    if (const auto given = std::ranges::find(options_.values, name.word, &named_input::name);
        given != options_.values.end()) {
      const auto& number = std::get<scalar>(given->image.value());
      return calc_.number(number.is_integer() && std::abs(number.as<double>()) >= 0x1p124 ? number.as<double>()
                                                                                          : number);
    }
    if (name.word == "nodata") return calc_.nodata();
    if (name.word.size() > 1) return calc_.number(name.word == "pi" ? std::numbers::pi : std::nan(""));
    const char axis = name.word[0];
    if (axis_of(used_.frame, axis) < 0)
      parsed_.refuse(name.at, fmt::format("there is no such axis, only \"{}\".", used_.frame.axes));
    if (layout_.positions.find(axis) == std::string::npos) layout_.positions += axis;
    return calc_.position(static_cast<int>(layout_.images.size() + layout_.positions.find(axis)),
                          length_of(used_.frame, axis));
  }

  calc_value value_of(std::size_t index, const std::vector<calc_value>& earlier) {
    const term& next = parsed_.terms[index];
    if (next.kind == term::form::number) return calc_.number(next.number);
    if (const auto use = used_.uses.find(index); use != used_.uses.end()) {
      const auto [number, band] = use->second;
      const calc_image& image = used_.images[static_cast<std::size_t>(number)];
      const image_info& read = image.read->image();
      const bool is_alpha =
          image.layout.band_axis == 's' && read.alpha && !read.alpha_is_assumed && band == length_of(read, 's') - 1;
      return calc_.sample(number, band, read.type, image.type,
                          is_alpha && read.type == image.type ? std::nullopt : marker_of(read));
    }
    if (next.kind == term::form::name) return value_of_name(next);
    std::vector<calc_value> operands;
    for (const int operand : next.operands) operands.push_back(earlier[static_cast<std::size_t>(operand)]);
    try {
      return calc_.call(next.word, operands);
    } catch (const needs_integers&) {
      parsed_.refuse(next.at,
                     fmt::format("{} works on the bits of integers, and gets a fraction. {}", next.word,
                                 next.word == "^" ? "For a power, write **."
                                                  : "Put each comparison in brackets, or use and, or and not."));
    }
  }

  /// Several expressions go along the axis that their bands came from, or else along s.
  void add_band_axis(image_info& result) {
    const bool has_samples = length_of(result, 's') > 1;
    if (has_samples && length_of(result, 'c') > 1)
      checker("calc").refuse(
          "the images have both channels and bands, so several expressions have no axis to go along.");
    const bool took_channels = std::ranges::count(used_.images, 'c', &calc_image::picked_along) > 0;
    const char axis = has_samples || (took_channels && length_of(result, 'c') == 1) ? 'c' : 's';
    if (axis_of(result, axis) >= 0) result = without_axis(std::move(result), axis);
    result = with_new_axis(std::move(result), axis, std::ssize(parsed_.results));
    layout_.band_axis = axis;
  }

  image_info meaning_of(const calc_result& stored) {
    image_info result = used_.frame;
    result.nodata.reset();
    result = stored.is_mask ? as_mask(std::move(result)) : with_computed_values(std::move(result), stored.type);
    result.nodata = stored.nodata;
    result.metadata.is_mask = stored.nodata && (stored.is_mask || result.metadata.is_mask);
    const calc_image& leader = used_.images[used_.leader];
    if (leader.picked_along != 0) result = as_mixture_along(std::move(result), leader.picked_along);
    // Bands that were picked beforehand give their names to no mixture of them either.
    for (const char axis : {'c', 's'}) {
      const auto has_other_name = [&](const calc_image& other) {
        const std::vector<std::string> names = names_along(other.read->image(), axis);
        return !names.empty() && names != names_along(result, axis);
      };
      if (length_of(result, axis) == 1 && std::ranges::any_of(used_.images, has_other_name))
        result = as_mixture_along(std::move(result), axis);
    }
    if (parsed_.results.size() > 1) add_band_axis(result);
    return result;
  }

  const calc_arguments& options_;
  const expression& parsed_;
  const used_images& used_;
  code_writer code_;
  calculator calc_;
  calc_layout layout_;
};

calculation expand_calc(std::span<const vertex_ptr> inputs, const calc_arguments& options) {
  std::map<std::string, vertex_ptr> images;
  if (!is_given(options, "p")) images["p"] = inputs[0];
  for (std::size_t port = 1; const named_input& value : options.values) {
    if (!std::holds_alternative<scalar>(value.image.value())) images[value.name] = inputs[port++];
  }
  used_images used = find_images(*options.parsed, images, inputs[0]);
  const vertex_ptr leader = used.images[used.leader].read;
  // As in arithmetic, alpha stays as it is, and a bare array has none.
  const bool keeps_alpha = used.frame.alpha && !is_bare_array(*leader) && options.parsed->results.size() == 1 &&
                           used.frame.shape == leader->image().shape;
  if (keeps_alpha) check_alpha_is_known(checker("calc"), used.frame);
  used.frame.alpha = used.frame.alpha_is_assumed = false;

  std::vector<vertex_ptr> read;
  for (const calc_image& image : used.images) read.push_back(image.read);
  const auto made = std::make_shared<const compiled>(compiler(options, used).compile());
  const lazy computed(make_vertex(run_code.get(), made, std::move(read)));
  if (!keeps_alpha || info_of(computed).type == dtype::boolean) return {computed.vertex(), made->is_condition};
  image_info result = info_of(computed);
  result.alpha = true;
  const lazy opacity = relabelled(lazy(leader), without_nodata(leader->image()));
  return {with_samples_of("calc", opacity, computed, std::move(result)).vertex(), made->is_condition};
}

const auto calc_description =
    describe(calc_step, step_family::arithmetic, "Evaluate a formula of images, bands and positions")
        .details(
            "`p` is the current image, `p[2]` or `p[\"nir\"]` one of its channels or bands, and any other image is "
            "used by its name. `x`, `y`, `z` and `t` count positions. The operators are Python's, and the functions "
            "are `where min max abs clip floor ceil round sqrt exp log log10 sin cos atan2 hypot isnan isnodata`. "
            "Integers never wrap, and several expressions with commas between them give several channels.")
        .example("calc \"(p - 20) / (p + 20)\"")
        .parameter(&calc_arguments::text, positional({"expression", "EXPRESSION", "The formula"}))
        .parameter(&calc_arguments::dtype, {"dtype", "T", "The result's type, to which only the result is cast"})
        .parameter(&calc_arguments::set_nodata, {"set-nodata", "V", "The result's nodata"})
        .typed_by_output(&calc_arguments::dtype)
        .named_inputs(&calc_arguments::values, bind_names)
        .with_unplaced_inputs()
        .masks(mask_rule::moves)
        .check([](const checker&, calc_arguments& options) {
          options.parsed = std::make_shared<const expression>(parse_expression(options.text));
        })
        .may_expand_to([](std::span<const vertex_ptr> inputs, const calc_arguments& options) {
          return lazy(expand_calc(inputs, options).result);
        });

/// The step on values that the caller has named. Its input is the first image.
std::pair<bound_step, vertex_ptr> bound_to(const std::function<vertex_ptr(const operand&)>& vertex_for,
                                           std::string_view text, const std::vector<named_input>& values,
                                           const calc_options& options) {
  const checker check("calc");
  const auto first = std::ranges::find_if(
      values, [](const named_input& each) { return !std::holds_alternative<scalar>(each.image.value()); });
  if (first == values.end()) check.refuse("it needs at least one image or array.");
  std::vector<std::string> names;
  for (const named_input& value : values) {
    if (std::ranges::count(names, value.name) > 0) check.refuse("the name {} is given twice.", value.name);
    names.push_back(value.name);
  }
  calc_arguments arguments{options, std::string(text), nullptr, values};
  const vertex_ptr input = vertex_for(first->image);
  arguments.values[static_cast<std::size_t>(first - values.begin())].image = lazy(input);
  bound_step step(calc_step.with(arguments));
  check_names(*static_cast<const calc_arguments*>(step.options.get()), std::move(names));
  return {std::move(step), input};
}

}  // namespace

calculation detail::calculate(expression parsed, std::vector<named_input> values) {
  const default_float_mode mode;
  std::vector<vertex_ptr> inputs;
  for (const named_input& value : values) {
    if (const auto* image = std::get_if<lazy>(&value.image.value())) inputs.push_back(image->vertex());
  }
  inputs.insert(inputs.begin(), vertex_ptr(inputs.at(0)));
  return expand_calc(inputs, {{}, "", std::make_shared<const expression>(std::move(parsed)), std::move(values)});
}

lazy lazy_calc(std::string_view expression, const std::vector<named_input>& values, const calc_options& options) {
  const auto [step, input] = bound_to(vertex_of, expression, values, options);
  return lazy(step.apply(input, vertex_of));
}

pipeline& pipeline::calc(std::string_view expression, const calc_options& options) {
  return append(calc_step.with({options, std::string(expression)}));
}

image calc(std::string_view expression, const std::vector<named_input>& values, const calc_options& options,
           const executor& on) {
  context call(on);
  const auto [step, input] = bound_to(vertex_in(call), expression, values, options);
  return detail::compute(call, step.apply(input, vertex_in(call), &call), first_source(*input));
}

void calc_into(std::string_view expression, const std::vector<named_input>& values, const view& output,
               const calc_options& options, const executor& on) {
  context call(on);
  const auto [step, input] = bound_to(vertex_in(call), expression, values, options);
  compute_into(call, checker("calc"), step.for_output_of(output.type()).apply(input, vertex_in(call), &call), output);
}

}  // namespace tilewave
