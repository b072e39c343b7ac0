// Pipelines, and the steps' functions, which are pipelines of one step.
//
// Python keeps a pipeline as "steps": a tuple of pairs of a method's name and its keywords. Building it anew for each
// run orders its arrays on that run's stream.

#include <algorithm>
#include <array>

#include <tilewave/recipe.hpp>

#include "core/meaning.hpp"
#include "signatures.hpp"
#include "values.hpp"

namespace tilewave::python {
namespace {

constexpr const char* with_method = "with_";

std::vector<named_input> read_images(call& current, std::string_view operation, nb::handle dictionary) {
  arguments given(operation, dictionary);
  std::vector<named_input> images;
  for (const std::string_view name : given.names())
    images.push_back({std::string(name), current.image_operand(given, name)});
  return images;
}

pipeline read_pipeline(call& current) {
  pipeline chain;
  for (const nb::handle step : nb::cast<nb::tuple>(current.require("steps"))) {
    const auto parts = nb::cast<nb::tuple>(step);
    const std::string_view name = nb::cast<nb::str>(parts[0]).c_str();
    if (name == with_method) {
      for (const named_input& input : read_images(current, name, parts[1])) chain.with(input.name, input.image);
    } else {
      arguments given(name, parts[1]);
      const step_call next = read_step(method_signature(name), current, given);
      given.check_all_used();
      chain.then(next);
    }
  }
  return chain;
}

nb::object steps_of(const pipeline& chain) {
  nb::dict images;
  for (const named_input& input : chain.inputs()) images[input.name.c_str()] = operand_to_python(input.image);
  nb::list all;
  if (!images.empty()) all.append(nb::make_tuple(with_method, images));
  for (const step_call& step : chain.calls()) all.append(to_python(step));
  return nb::tuple(all);
}

/// The same steps, with their arguments as the library has understood them.
nb::object checked(call& current) {
  current.trace_operands();
  return steps_of(read_pipeline(current));
}

nb::object parsed(call& current) {
  current.trace_operands();
  const std::string text = current.file_text("recipe");
  return steps_of(parse_recipe(text, read_images(current, "parse", current.require("arrays"))));
}

nb::object printed(call& current) { return from_file_text(to_string(read_pipeline(current))); }

nb::object applied(call& current) {
  if (const nb::handle image = current.require("image"); is_lazy(image)) {
    const lazy& input = current.lazy_input(image).value;
    const pipeline chain = read_pipeline(current);
    if (!chain.gives_table()) {
      current.check_all_used();
      return current.wrap(chain(input));
    }
    const write_options saving = read_write_options(current);
    return current.wrap(current.run([&](const executor& on) { return chain.tabulate(input, on, saving); }));
  }
  const image_view input = current.image_input("image");
  return current.apply(read_pipeline(current), input, read_write_options(current));
}

nb::object gives_table(call& current) { return nb::bool_(read_pipeline(current).gives_table()); }

nb::object file_to_file(call& current) {
  const std::filesystem::path input = current.path("input");
  const std::filesystem::path output = current.path("output");
  const pipeline chain = read_pipeline(current);
  const run_options options{read_file_options(current), read_write_options(current)};
  return current.write([&](const executor& on) { chain.run(input, output, options, on); });
}

template <class T>
nb::object or_none(const std::optional<T>& value) {
  return value ? to_python(scalar(*value)) : nb::none();
}

nb::object summarised(call& current) {
  const bool is_file = is_path(current.require("source"));
  const std::filesystem::path path = is_file ? current.path("source") : "";
  const lazy* const later =
      is_lazy(current.require("source")) ? &current.lazy_input(current.require("source")).value : nullptr;
  const std::optional<image_view> input =
      is_file || later != nullptr ? std::nullopt : std::optional(current.image_input("source"));
  const pipeline chain = read_pipeline(current);
  const stats_options options{.percentiles = current.reals("percentiles"),
                              .bins = current.integer("bins").value_or(0),
                              .bin_range = current.bounds("bin_range"),
                              .input = is_file ? read_file_options(current) : image_options{},
                              .output = read_write_options(current)};
  const summary found = current.run([&](const executor& on) {
    if (later != nullptr) return chain.stats(*later, options, on).whole;
    return (input ? chain.stats(*input, options, on) : chain.stats(path, options, on)).whole;
  });
  nb::dict figures;
  figures["count"] = found.count;
  figures["skipped"] = found.skipped;
  figures["min"] = or_none(found.min);
  figures["max"] = or_none(found.max);
  figures["argmin"] = or_none(found.argmin);
  figures["argmax"] = or_none(found.argmax);
  figures["sum"] = or_none(found.sum);
  figures["mean"] = or_none(found.mean);
  figures["stddev"] = or_none(found.stddev);
  nb::list percentiles;
  for (const std::optional<double>& value : found.percentiles) percentiles.append(or_none(value));
  if (!options.percentiles.empty()) figures["percentiles"] = percentiles;
  nb::list counts;
  for (const std::uint64_t count : found.histogram) counts.append(count);
  if (options.bins != 0) figures["histogram"] = counts;
  return figures;
}

void check_first_operand(call& current) {
  const nb::handle first = current.require("first");
  if ((PyLong_Check(first.ptr()) || PyFloat_CheckExact(first.ptr())) && !is_number(current.require("second"))) {
    current.refuse(PyExc_TypeError, "first",
                   "gives the result its type, so it cannot be a Python number. Give one such as numpy.float32(1).");
  }
}

/// A mask has no colours, so a bare one whose last axis has 3 or 4 positions is a volume, as in scikit-image.
image_view input_for(call& current, const signature& form) {
  image_view input = current.image_input(form.input);
  const image_info& guessed = input.info();
  const step_description& step = *form.step;
  const bool takes_volumes = step.family == step_family::objects && step.name != "overlay" && step.name != "colorize";
  if (!takes_volumes || !current.has_bare_input() || current.find("axes") || !guessed.axes.ends_with("yxs") ||
      guessed.shape.rank() > 4)
    return input;
  if (guessed.type == dtype::u8) {
    kinds_function("warn")(
        "the array is taken for a volume. If its last axis holds colours, pick one; if not, give it axes=.");
  }
  return {input.samples(), {.axes = guessed.shape.rank() == 3 ? "zyx" : "tzyx", .nodata = guessed.nodata}};
}

/// Raises what the step `caller` would, without reading a sample.
nb::object check_operand(call& current) {
  const lazy input(current.image_input("image"));
  static_cast<void>(pipeline().then(read_step(function_signature(current.text("caller")), current, current))(input));
  return nb::none();
}

/// What the step `caller` takes its input for.
nb::object meaning_of_input(call& current) {
  return describe(input_for(current, function_signature(current.text("caller"))).info());
}

nb::object combine_arrays(call& current, const arithmetic_step& combine) {
  const const_view first = current.input("first");
  const operand second = current.operand_input(current, "second");
  if (const auto* const name = std::get_if<named>(&second.value())) {
    current.refuse(PyExc_ValueError, "second",
                   "is the name @" + name->name + ", which only a Pipeline knows. For a file, put ./ before it.");
  }
  const arithmetic_options options{current.type("dtype")};
  if (const auto* other = std::get_if<image_view>(&second.value()); other && detail::needs_meaning(other->info())) {
    pipeline chain;
    step_call step{std::string(combine.name), {{"operand", second}}};
    if (options.dtype) step.arguments.push_back({"dtype", *options.dtype});
    return current.apply(chain.then(step), detail::as_first_operand(first, other->info().shape, other->info().axes));
  }
  const std::optional<view> out = current.output();
  if (!out) return current.wrap(current.run([&](const executor& on) { return combine(first, second, options, on); }));
  if (options.dtype.value_or(out->type()) != out->type())
    current.refuse(PyExc_ValueError, "dtype", "is not the type of out. Leave it out.");
  return current.write([&](const executor& on) { combine(first, second, *out, on); });
}

nb::object calculated(call& current) {
  arguments given("calc", current.require("named"));
  std::vector<named_input> values;
  for (const std::string_view name : given.names())
    values.push_back({std::string(name), current.operand_input(given, name)});
  const std::string text = current.text("expression");
  const calc_options options{current.type("dtype"), current.number("set_nodata")};
  if (current.flag("is_lazy")) return current.wrap(lazy_calc(text, values, options));
  if (const std::optional<view> out = current.output())
    return current.write([&](const executor& on) { calc_into(text, values, *out, options, on); });
  const image result = current.run([&](const executor& on) { return calc(text, values, options, on); });
  const bool has_meaning =
      result.info().nodata || std::ranges::any_of(values, [](const named_input& each) {
        const operand::choice& value = each.image.value();
        return !std::holds_alternative<scalar>(value) && !std::holds_alternative<const_view>(value);
      });
  return has_meaning && !current.kind().wrap.is_valid() ? current.wrap(result) : current.wrap(result.samples());
}

}  // namespace

nb::object apply_step(call& current, const signature& form) {
  const bool is_bare = form.step->has_array_form && !current.is_image(form.input);
  if (form.input == "first") {
    check_first_operand(current);
    if (is_bare) return combine_arrays(current, {form.step->name});
  }
  const image_view input = input_for(current, form);
  pipeline chain;
  chain.then(read_step(form, current, current));
  return is_bare ? current.apply(chain, {input.samples(), {.alpha = false}}) : current.apply(chain, input);
}

std::span<const binding> pipeline_bindings() {
  static constexpr auto all = std::to_array<binding>({{"calc", calculated},
                                                      {"check", checked},
                                                      {"check_operand", check_operand},
                                                      {"meaning_of_input", meaning_of_input},
                                                      {"parse", parsed},
                                                      {"recipe", printed},
                                                      {"apply", applied},
                                                      {"gives_table", gives_table},
                                                      {"run", file_to_file},
                                                      {"stats", summarised}});
  return all;
}

}  // namespace tilewave::python
