// Lazy images: where they come from, their operators and slices, and the calls that compute them.

#include <array>

#include "call.hpp"
#include "core/missing.hpp"
#include "operations/calc/formula.hpp"

namespace tilewave::python {
namespace {

const lazy& lazy_argument(call& current) { return current.lazy_input(current.require("image")).value; }

nb::object opened(call& current) {
  const std::filesystem::path path = current.path("path");
  const image_options options = read_file_options(current);
  current.check_all_used();
  return current.wrap(open(path, options));
}

nb::object deferred(call& current) {
  const auto make = [&] {
    if (is_lazy(current.require("image"))) return lazy_argument(current).described(read_image_options(current));
    if (current.is_image("image")) return lazy(current.image_input("image"));
    return lazy::of_bare_array(current.input("image"));
  };
  const lazy made = make();
  current.check_all_used();
  return current.wrap(made);
}

/// The shape, the type, the description, and whether it is a condition.
nb::object facts(call& current) {
  const lazy& image = lazy_argument(current);
  const image_info info = image.info();
  nb::list lengths;
  for (const std::int64_t length : info.shape) lengths.append(image.knows_shape() ? nb::cast(length) : nb::none());
  return nb::make_tuple(nb::tuple(lengths), to_python(to_string(info.type)), describe(info),
                        detail::is_condition(image));
}

nb::object combined(call& current) {
  arguments given("calc", current.require("operands"));
  std::vector<operand> operands;
  for (const std::string_view name : given.names()) operands.push_back(current.operand_input(given, name));
  return current.wrap(detail::combined(current.text("pattern"), operands));
}

nb::object sliced(call& current) {
  const lazy& image = lazy_argument(current);
  const char axis = current.text("axis")[0];
  const std::vector<std::int64_t> range = current.integers("range");
  return current.wrap(range.size() == 1 ? image.at(axis, range[0]) : image.sliced(axis, range[0], range[1], range[2]));
}

nb::object computed(call& current) {
  const bool is_for_numpy = current.flag("on_host");
  const bool is_bare = current.flag("is_bare");
  std::vector<lazy> results;
  std::vector<result_kind> kinds;
  for (const nb::handle each : current.require("images")) {
    const lazy_image& held = current.lazy_input(each);
    kinds.push_back(is_for_numpy ? result_kind{} : held.kind);
    results.push_back(is_bare || kinds.back().wrap.is_valid() ? for_bare_array(held.value) : held.value);
  }
  nb::list made;
  for (auto kind = kinds.begin();
       const image& result : current.run([&](const executor& on) { return compute(results, on); })) {
    current.set_kind(*kind);
    made.append(kind++->wrap.is_valid() ? current.wrap(result.samples()) : current.wrap(result));
  }
  return made;
}

/// Returns the description of what "out" now holds.
nb::object computed_into(call& current) {
  const lazy& given = lazy_argument(current);
  const lazy image = current.flag("is_bare") ? for_bare_array(given) : given;
  const view out = current.output(current.require("out"));
  return describe(current.run([&](const executor& on) { return image.compute_into(out, on); }));
}

}  // namespace

lazy for_bare_array(const lazy& image) {
  return detail::has_mask_nodata(image.info()) ? fill_nodata(image, {0}) : image;
}

std::span<const binding> lazy_bindings() {
  static constexpr auto all = std::to_array<binding>({{"open", opened},
                                                      {"lazy", deferred},
                                                      {"lazy_facts", facts},
                                                      {"combined", combined},
                                                      {"sliced", sliced},
                                                      {"compute", computed},
                                                      {"compute_into", computed_into}});
  return all;
}

}  // namespace tilewave::python
