// What tilewave.dask needs to work on one block of an array.

#include <algorithm>

#include <array>

#include "graph/margins.hpp"
#include "operations/partial.hpp"
#include "signatures.hpp"

namespace tilewave::python {
namespace {

nb::object in_default_mode(call& current) { return current.require("function")(); }

nb::object margins(call& current) {
  const image_view input = current.image_input("image");
  const step_call step = read_step(function_signature(current.text("caller")), current, current);
  const std::optional<shape> found = detail::margins_of(step, input);
  if (!found) return nb::none();
  nb::list widths;
  for (const std::int64_t width : *found) widths.append(width);
  return widths;
}

/// The step's keywords, with the lengths that have a unit in samples of the image.
nb::object in_samples(call& current) {
  const image_view input = current.image_input("image");
  current.trace_operands();
  const step_call step = read_step(function_signature(current.text("caller")), current, current);
  return to_python(detail::without_units(step, input.info()))[1];
}

nb::object tile_totals(call& current) {
  const const_view values = current.input("values");
  const scan_options options = read_scan_options(current);
  return to_numpy(current.run([&](const executor& on) { return detail::scan_tile_totals(values, options, on); }));
}

nb::object scanned_after(call& current) {
  const const_view values = current.input("values");
  const scan_options options = read_scan_options(current);
  const double carry = current.real("carry").value_or(0);
  return current.wrap(current.run([&](const executor& on) { return detail::scan_after(carry, values, options, on); }));
}

nb::object mean_of_terms(call& current) {
  const const_view terms = current.input("terms");
  const std::int64_t count = current.integer("count").value_or(0);
  return current.wrap(current.run([&](const executor& on) { return detail::mean_of_terms(terms, count, on); }));
}

nb::object stretched_between(call& current) {
  const image_view input = current.image_input("image");
  const stretch_options options{current.bounds("percentiles"), current.bounds("range"), current.type("dtype"),
                                current.flag("per_channel"), current.text("per")};
  const std::vector<scalar> bounds = current.numbers("measured");
  std::vector<interval> measured;
  for (std::size_t i = 0; i + 1 < bounds.size(); i += 2) measured.emplace_back(bounds[i], bounds[i + 1]);
  return current.wrap(
      current.run([&](const executor& on) { return detail::stretch_measured(input, measured, options, on); }));
}

nb::object found_level(call& current) {
  const const_view counts = current.input("counts");
  const std::span bins(static_cast<const std::uint64_t*>(counts.data()), static_cast<std::size_t>(counts.size()));
  const std::vector<std::string>& methods = find_step("threshold")->parameters[0].words;
  const auto method =
      static_cast<threshold_method>(std::ranges::find(methods, current.text("method")) - methods.begin());
  return to_python(detail::level_of_counts(bins, *current.type("dtype"), current.bounds("range"), method));
}

nb::object spots_in_file(call& current) {
  const std::filesystem::path path = current.path("spots");
  const auto spots =
      std::make_shared<std::vector<spot>>(current.run([&](const executor&) { return read_spots(path); }));
  return to_numpy({view(spots->data(), dtype::f64, {std::ssize(*spots), 4}), spots});
}

}  // namespace

std::span<const binding> dask_bindings() {
  static constexpr auto all = std::to_array<binding>({{"in_default_mode", in_default_mode},
                                                      {"margins", margins},
                                                      {"in_samples", in_samples},
                                                      {"scan_tile_totals", tile_totals},
                                                      {"scan_after", scanned_after},
                                                      {"mean_of_terms", mean_of_terms},
                                                      {"stretch_measured", stretched_between},
                                                      {"found_level", found_level},
                                                      {"read_spots", spots_in_file}});
  return all;
}

}  // namespace tilewave::python
