// The operations on bare arrays.

#include <algorithm>
#include <array>
#include <cmath>

#include <tilewave/histogram.hpp>
#include <tilewave/permute.hpp>
#include <tilewave/reduce.hpp>
#include <tilewave/search.hpp>
#include <tilewave/sequence.hpp>
#include <tilewave/transpose.hpp>

#include "call.hpp"

namespace tilewave::python {
namespace {

/// A function's overloads as one object.
#define TW_OVERLOADS(name) [](const auto&... given) { return tilewave::name(given...); }

nb::object as_element(const scalar& value, dtype type) {
  return type == dtype::boolean && value.is_integer() ? nb::bool_(value != 0) : to_python(value);
}

/// "axis" or "segments". With "keepdims" and neither, it is all of the `rank` axes.
std::optional<grouping> read_grouping(call& current, int rank) {
  const nb::handle given = current.find("axis");
  const std::optional<scalar> empty = current.number("empty");
  if (const std::optional<const_view> offsets = current.optional_input("segments")) {
    if (given) current.refuse(PyExc_ValueError, "segments", "count through the flattened input, so they take no axis.");
    return segments{*offsets, empty};
  }
  if (empty) current.refuse(PyExc_ValueError, "empty", "is the result for an empty segment, and needs segments.");
  if (given && !PyTuple_Check(given.ptr()) && !PyList_Check(given.ptr())) return axis(*read_axis(current));
  if (!given && !current.flag("keepdims")) return std::nullopt;
  std::vector<std::int64_t> indices = current.integers("axis");
  if (std::ssize(indices) > rank) current.expect(PyExc_ValueError, "axis", "different axes of the array", given);
  for (int index = 0; !given && index < rank; ++index) indices.push_back(index);
  shape along;
  for (const std::int64_t index : indices) along.push_back(index);
  return axes(along);
}

/// The lazy image "values", if that is one.
const lazy* lazy_values(call& current) {
  const nb::handle values = current.require("values");
  return is_lazy(values) ? &current.lazy_input(values).value : nullptr;
}

template <bool IsExtreme, class Reduce>
nb::object lazy_reduction(call& current, const lazy& values, Reduce reduce) {
  const std::optional<grouping> along = read_grouping(current, values.info().shape.rank());
  const reduce_options options = read_reduce_options(current);
  if (along) {
    current.check_all_used();
    return current.wrap(reduce(values, *along, options));
  }
  const scalar result = current.run([&](const executor& on) { return scalar(reduce(values, options, on)); });
  return IsExtreme ? as_element(result, values.info().type) : to_python(result);
}

template <bool IsExtreme = false, class Reduce>
nb::object reduction(call& current, Reduce reduce) {
  if (const lazy* const values = lazy_values(current)) return lazy_reduction<IsExtreme>(current, *values, reduce);
  const const_view values = current.input("values");
  const std::optional<grouping> along = read_grouping(current, values.rank());
  const reduce_options options = read_reduce_options(current);
  if (const std::optional<view> out = current.output())
    return current.write([&](const executor& on) { reduce(values, along, *out, options, on); });
  if (along) return current.wrap(current.run([&](const executor& on) { return reduce(values, *along, options, on); }));
  const scalar result = current.run([&](const executor& on) { return scalar(reduce(values, options, on)); });
  return IsExtreme ? as_element(result, values.type()) : to_python(result);
}

nb::object both_extremes(call& current) {
  const reduce_options options = read_reduce_options(current);
  if (const lazy* const image = lazy_values(current)) {
    const auto [low, high] = current.run([&](const executor& on) { return minmax(*image, options, on); });
    return nb::make_tuple(as_element(low, image->info().type), as_element(high, image->info().type));
  }
  const const_view values = current.input("values");
  const std::optional<grouping> along = read_grouping(current, values.rank());
  if (const auto out = current.two_outputs())
    return current.write([&](const executor& on) { minmax(values, along, out->first, out->second, options, on); });
  if (along) {
    const auto [low, high] = current.run([&](const executor& on) { return minmax(values, *along, options, on); });
    return nb::make_tuple(current.wrap(low), current.wrap(high));
  }
  const auto [low, high] = current.run([&](const executor& on) { return minmax(values, options, on); });
  return nb::make_tuple(as_element(low, values.type()), as_element(high, values.type()));
}

/// The edges of the bins, in f64 or in the input's float type.
array bin_edges(const interval& range, std::int64_t bins, dtype type, const executor& on) {
  const auto low = range.low().as<double>();
  const auto high = range.high().as<double>();
  const double scale = std::isfinite(high - low) ? 1 : 2;
  const double step = (high / scale - low / scale) / static_cast<double>(bins);
  const array edges(dtype::f64, {bins + 1});
  auto* const values = static_cast<double*>(edges.data());
  for (std::int64_t i = 0; i < bins; ++i)
    values[i] = std::min((static_cast<double>(i) * step + low / scale) * scale, high);
  values[bins] = high;
  return is_float(type) && type != dtype::f64 ? cast(const_view(edges), type, {}, on) : edges;
}

/// Counts are i64 here, as NumPy's are, and u64 in the library.
view retyped(const view& counts, dtype from, dtype to) {
  const view result(counts.data(), counts.type() == from ? to : counts.type(), counts.shape(), counts.strides());
  return counts.is_byte_swapped() ? result.byte_swapped() : result;
}

nb::object count_in_bins(call& current) {
  const lazy* const image = lazy_values(current);
  const const_view values = image != nullptr ? const_view(nullptr, image->info().type, {0}) : current.input("values");
  const histogram_options options{current.integer("bins").value_or(10), current.bounds("range"),
                                  current.number("nodata")};
  const std::optional<view> out = current.output();
  const auto [counts, edges] = current.run([&](const executor& on) {
    const histogram_result found = image != nullptr ? histogram(*image, options, on) : histogram(values, options, on);
    if (out) copy(found.counts, retyped(*out, dtype::i64, dtype::u64), on);
    static const executor host({.device = "cpu", .threads = 1});
    const array on_host = bin_edges(found.range, options.bins, values.type(), host);
    on.wait();
    return std::pair(array(retyped(found.counts, dtype::u64, dtype::i64), found.counts.owner()), on_host);
  });
  return nb::make_tuple(out ? nb::borrow(current.find("out")) : current.wrap(counts), to_numpy(edges));
}

view with_leading_axis(const view& elements) {
  shape lengths{1};
  shape strides{0};
  for (int index = 0; index < elements.rank(); ++index) {
    lengths.push_back(elements.shape()[index]);
    strides.push_back(elements.strides()[index]);
  }
  const view result(elements.data(), elements.type(), lengths, strides);
  return elements.is_byte_swapped() ? result.byte_swapped() : result;
}

nb::object percentiles(call& current) {
  const lazy* const image = lazy_values(current);
  const const_view values = image != nullptr ? const_view() : current.input("values");
  const nb::handle given = current.require("q");
  const std::vector<double> wanted = current.reals("q");
  const reduce_options options = read_reduce_options(current);
  if (const std::optional<grouping> along = read_grouping(current, values.rank())) {
    if (!is_number(given))
      return current.produce([&](const executor& on, const auto&... out) {
        return percentile(values, wanted, *along, out..., options, on);
      });
    if (const std::optional<view> out = current.output())
      return current.write(
          [&](const executor& on) { percentile(values, wanted, *along, with_leading_axis(*out), options, on); });
    const array found =
        current.run([&](const executor& on) { return percentile(values, wanted, *along, options, on); });
    shape lengths;
    for (int index = 1; index < found.rank(); ++index) lengths.push_back(found.shape()[index]);
    return current.wrap(array(found.reshaped(lengths), found.owner()));
  }
  const auto find = [&](const executor& on) {
    return image != nullptr ? percentile(*image, wanted, options, on) : percentile(values, wanted, options, on);
  };
  if (const std::optional<view> out = current.output()) {
    if (out->type() != dtype::f64 || out->size() != std::ssize(wanted))
      current.refuse(PyExc_ValueError, "out", "must hold a float64 for each percentile.");
    return current.write([&](const executor& on) {
      const std::vector<double> found = find(on);
      copy(const_view(found.data(), out->shape()), *out, on);
    });
  }
  nb::list found;
  for (const double value : current.run(find)) found.append(value);
  return is_number(given) ? nb::object(found[0]) : found;
}

nb::object running(call& current) {
  const const_view values = current.input("values");
  scan_options options = read_scan_options(current);
  options.axis = read_axis(current);
  options.segments = current.optional_input("segments");
  return current.produce([&](const executor& on, const auto&... out) { return scan(values, out..., options, on); });
}

select_options read_select_options(call& current) {
  using enum inexact_number;
  return {.gt = current.compared("gt", down),
          .ge = current.compared("ge", up),
          .lt = current.compared("lt", up),
          .le = current.compared("le", down),
          .eq = current.compared("eq", equal_to_none),
          .ne = current.compared("ne", equal_to_none),
          .divisible_by = current.number("divisible_by"),
          .finite = current.flag("finite"),
          .mask = current.optional_input("mask"),
          .indices = current.flag("indices"),
          .nodata = current.number("nodata")};
}

nb::object selected(call& current) {
  const const_view values = current.input("values");
  const select_options options = read_select_options(current);
  const std::optional<view> out = current.output();
  if (!out) return current.wrap(current.run([&](const executor& on) { return select(values, options, on); }));
  if (out->rank() != 1) current.refuse(PyExc_ValueError, "out", "must have one axis.");
  return nb::int_(current.run([&](const executor& on) { return select(values, *out, options, on); }));
}

nb::object filled(call& current) {
  const view out = current.output(current.require("out"));
  current.require("value");
  const scalar value = *current.number("value");
  return current.write([&](const executor& on) { fill(out, value, on); });
}

nb::object counted(call& current) {
  const view out = current.output(current.require("out"));
  const iota_options options{current.number("start").value_or(0), current.number("step").value_or(1)};
  return current.write([&](const executor& on) { iota(out, options, on); });
}

template <class Operation>
nb::object of_one(call& current, const char* name, Operation operation) {
  const const_view values = current.input(name);
  return current.produce([&](const executor& on, const auto&... out) { return operation(values, out..., on); });
}

template <class Operation>
nb::object with_indices(call& current, Operation operation) {
  const const_view values = current.input("values");
  const const_view indices = current.input("indices");
  return current.produce(
      [&](const executor& on, const auto&... out) { return operation(values, indices, out..., on); });
}

nb::object gathered(call& current) {
  const std::optional<int> along = read_axis(current);
  if (!along) return with_indices(current, TW_OVERLOADS(gather));
  return with_indices(current, [&](const const_view& values, const const_view& indices, const auto&... rest) {
    return gather(values, indices, axis(*along), rest...);
  });
}

struct tree {
  search_tree keys;
  result_kind kind;
};

const tree& tree_of(call& current) {
  current.insist_on_waiting();
  return nb::cast<const tree&>(current.require("tree"));
}

nb::object built_tree(call& current) {
  current.insist_on_waiting();
  const const_view keys = current.input("keys");
  return nb::cast(tree{current.run([&](const executor& on) { return search_tree(keys, on); }), current.kind()});
}

nb::object lower_bounds(call& current) {
  const search_tree& keys = tree_of(current).keys;
  return of_one(current, "queries", [&](const auto&... given) { return keys.lower_bound(given...); });
}

nb::object containment(call& current) {
  const search_tree& keys = tree_of(current).keys;
  return of_one(current, "queries", [&](const auto&... given) { return keys.contains(given...); });
}

nb::object range_sums(call& current) {
  const search_tree& keys = tree_of(current).keys;
  const const_view lows = current.input("lows");
  const const_view highs = current.input("highs");
  return current.produce(
      [&](const executor& on, const auto&... out) { return keys.range_sum(lows, highs, out..., on); });
}

nb::object keys_in_order(call& current) {
  const tree& built = tree_of(current);
  if (const std::optional<view> out = current.output()) {
    return current.write([&](const executor& on) {
      const array keys = built.keys.keys(on);
      copy(keys, *out, on);
      on.wait();
    });
  }
  current.set_kind(built.kind);
  return current.wrap(current.run([&](const executor& on) { return built.keys.keys(on); }));
}

nb::object sum_of_keys(call& current) {
  const search_tree& keys = tree_of(current).keys;
  return to_python(current.run([&](const executor& on) { return keys.sum(on); }));
}

}  // namespace

reduce_options read_reduce_options(arguments& given) {
  return {given.flag("skip_nan"), given.number("nodata"), given.flag("keepdims")};
}

std::optional<int> read_axis(arguments& given) {
  const std::optional<std::int64_t> index = given.integer("axis");
  if (index && !std::in_range<int>(*index))
    given.expect(PyExc_ValueError, "axis", "an axis of the array", given.find("axis"));
  return index ? std::optional(static_cast<int>(*index)) : std::nullopt;
}

scan_options read_scan_options(arguments& given) {
  static const auto ops = std::to_array<std::string>({"sum", "min", "max"});
  return {static_cast<scan_op>(given.choice("op", ops)), given.flag("exclusive"), given.type("dtype"),
          given.number("nodata")};
}

std::span<const binding> array_bindings() {
  static constexpr auto all = std::to_array<binding>(
      {{"sum", [](call& current) { return reduction(current, TW_OVERLOADS(sum)); }},
       {"mean", [](call& current) { return reduction(current, TW_OVERLOADS(mean)); }},
       {"stddev", [](call& current) { return reduction(current, TW_OVERLOADS(stddev)); }},
       {"min", [](call& current) { return reduction<true>(current, TW_OVERLOADS(min)); }},
       {"max", [](call& current) { return reduction<true>(current, TW_OVERLOADS(max)); }},
       {"argmin", [](call& current) { return reduction(current, TW_OVERLOADS(argmin)); }},
       {"argmax", [](call& current) { return reduction(current, TW_OVERLOADS(argmax)); }},
       {"minmax", both_extremes},
       {"histogram", count_in_bins},
       {"percentile", percentiles},
       {"scan", running},
       {"select", selected},
       {"fill", filled},
       {"iota", counted},
       {"offsets", [](call& current) { return of_one(current, "counts", TW_OVERLOADS(offsets)); }},
       {"interleave", [](call& current) { return of_one(current, "planes", TW_OVERLOADS(interleave)); }},
       {"deinterleave", [](call& current) { return of_one(current, "packed", TW_OVERLOADS(deinterleave)); }},
       {"invert_permutation",
        [](call& current) { return of_one(current, "permutation", TW_OVERLOADS(invert_permutation)); }},
       {"gather", gathered},
       {"scatter", [](call& current) { return with_indices(current, TW_OVERLOADS(scatter)); }},
       {"search_tree", built_tree},
       {"lower_bound", lower_bounds},
       {"contains", containment},
       {"range_sum", range_sums},
       {"keys", keys_in_order},
       {"sum_of_keys", sum_of_keys}});
  return all;
}

void bind_search_tree(nb::module_& module) {
  nb::class_<tree>(module, "Tree")
      .def_prop_ro("size", [](const tree& built) { return built.keys.size(); })
      .def_prop_ro("type", [](const tree& built) { return to_python(to_string(built.keys.type())); });
}

}  // namespace tilewave::python
