// Forms of operations that only the package's own Python needs.

#include <array>

#include "call.hpp"
#include "operations/partial.hpp"

namespace tilewave::python {
namespace {

nb::object in_default_mode(call& current) { return current.require("function")(); }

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
  const bool is_later = is_lazy(current.require("image"));
  const lazy input = is_later ? current.lazy_input(current.require("image")).value : lazy(current.image_input("image"));
  const stretch_options options{current.bounds("percentiles"), current.bounds("range"), current.type("dtype"),
                                current.flag("per_channel"), current.text("per")};
  const std::vector<scalar> bounds = current.numbers("measured");
  std::vector<interval> measured;
  for (std::size_t i = 0; i + 1 < bounds.size(); i += 2) measured.emplace_back(bounds[i], bounds[i + 1]);
  const lazy result = detail::stretch_measured(input, measured, options);
  return is_later ? current.wrap(result)
                  : current.wrap(current.run([&](const executor& on) { return result.compute(on); }));
}

nb::object dot_of_lazy(call& current) {
  const lazy first = current.lazy_input(current.require("first")).value;
  const nb::handle other = current.find("second");
  const std::optional<lazy> second = other ? std::optional(current.lazy_input(other).value) : std::nullopt;
  return to_python(current.run([&](const executor& on) { return detail::dot_of(first, second, on); }));
}

nb::object spots_in_file(call& current) {
  const std::filesystem::path path = current.path("spots");
  const auto spots =
      std::make_shared<std::vector<spot>>(current.run([&](const executor&) { return read_spots(path); }));
  return to_numpy({view(spots->data(), dtype::f64, {std::ssize(*spots), 4}), spots});
}

}  // namespace

std::span<const binding> partial_bindings() {
  static constexpr auto all = std::to_array<binding>({{"in_default_mode", in_default_mode},
                                                      {"scan_tile_totals", tile_totals},
                                                      {"scan_after", scanned_after},
                                                      {"mean_of_terms", mean_of_terms},
                                                      {"stretch_measured", stretched_between},
                                                      {"dot_of_lazy", dot_of_lazy},
                                                      {"read_spots", spots_in_file}});
  return all;
}

}  // namespace tilewave::python
