#include "embedding/forms.hpp"

#include <algorithm>
#include <numeric>

namespace tilewave::testing {
namespace {

constexpr std::int64_t count = 100000;
constexpr std::int64_t tight = 128 << 10;
constexpr std::nullopt_t whole = std::nullopt;

using in = const form_inputs&;
using out = const view&;
using on = const executor&;

search_tree tree_at(location where) {
  const array keys(dtype::i32, {5000}, where);
  iota(keys, {.step = 3});
  search_tree tree(keys);
  static_cast<void>(tree.range_sum(keys, keys));
  return tree;
}

view reversed(const view& line) { return line.sliced(0, line.size() - 1, line.size(), -1); }

view row(const view& table, std::int64_t index) { return table.sliced(0, index, 1).reshaped({table.shape()[1]}); }

/// The rows take the keys, what goes with them, and their count.
template <class Group>
void group_into(out table, on stream, const Group& group) {
  fill(table, 0, stream);
  group(row(table, 0), row(table, 1), row(table, 2).sliced(0, 0, 1));
}

light_options grid_of_spots(int side) {
  light_options options{.ambient = 0.2};
  for (int i = 0; i < side * side; ++i)
    options.spots.push_back({(i % side + 0.5) / side, (i / side + 0.5) / side, 1.0 / side, 0.3});
  return options;
}

/// The first element takes the count, and the rest fewer indices than there are.
void select_indices(const const_view& input, out output, bool backwards, on stream) {
  const view rest = output.sliced(0, 1, output.size() - 1);
  select(input, backwards ? reversed(rest) : rest, output.sliced(0, 0, 1), {.divisible_by = 3, .indices = true},
         stream);
}

}  // namespace

form_inputs::form_inputs(location where, std::uint64_t seed)
    : integers(dtype::i32, {count}, where),
      reals(dtype::f32, {count}, where),
      order(dtype::i32, {count}, where),
      colour(dtype::u8, {60, 80, 3}, where),
      levels(dtype::u16, {8, 100, 100}, where),
      nothing(dtype::i32, {0}, where),
      wide(dtype::i64, {count}, where),
      cuts(copy(std::vector<std::int64_t>{0, 7, 7, 900, 60000, count}, where)),
      tree(tree_at(where)) {
  refill(seed);
}

void form_inputs::refill(std::uint64_t seed) const {
  random_source random(seed);
  std::vector<std::int32_t> values(count);
  std::iota(values.begin(), values.end(), 0);
  std::shuffle(values.begin(), values.end(), random);
  copy(values, order);
  for (std::int32_t& value : values) value = static_cast<std::int32_t>(random() % 20000);
  copy(values, integers);
  copy(std::vector<std::int64_t>(values.begin(), values.end()), wide);
  for (const array& each : {reals, colour, levels})
    copy(make_array(each.type(), each.shape(), random_values(random, each.type(), each.size())), each);
}

std::vector<std::uint8_t> form::expected(const form_inputs& on_host) const {
  const array output(type, lengths);
  run(on_host, output, executor({.device = "cpu"}));
  return bytes_of(output);
}

std::vector<form> enqueueing_forms() {
  using enum dtype;
  const shape colour{60, 80, 3};
  const shape levels{8, 100, 100};
  const auto step = [](const pipeline& chain, array form_inputs::* source) {
    return [=](in a, out b, on c) { chain(a.*source, b, c); };
  };
  return {
      {"sum", i64, {}, [](in a, out b, on c) { sum(a.integers, whole, b, {}, c); }},
      {"short sum", i64, {}, [](in a, out b, on c) { sum(a.integers.sliced(0, 1, 999), whole, b, {}, c); }},
      {"sum of nothing", i64, {}, [](in a, out b, on c) { sum(a.nothing, whole, b, {}, c); }},
      {"sum of empty lines", i64, {5}, [](in a, out b, on c) { sum(a.nothing.reshaped({5, 0}), axis{1}, b, {}, c); }},
      {"stddev", f64, {}, [](in a, out b, on c) { stddev(a.reals, whole, b, {}, c); }},
      {"argmax", i64, {}, [](in a, out b, on c) { argmax(a.reals, whole, b, {.skip_nan = true}, c); }},
      {"mean along an axis", f64, {100, 100}, [](in a, out b, on c) { mean(a.levels, axis{0}, b, {}, c); }},
      {"histogram", u64, {100}, [](in a, out b, on c) { histogram(a.reals, b, {100, {-2, 2}}, c); }},
      {"long histogram", u64, {9000}, [](in a, out b, on c) { histogram(a.levels, b, {9000, {0, 65536}}, c); }},
      {"histogram of nothing", u64, {4}, [](in a, out b, on c) { histogram(a.nothing, b, {4, {0, 4}}, c); }},
      {"scan", f32, {count}, [](in a, out b, on c) { scan(a.reals, b, {}, c); }},
      {"scan in chunks", f32, {count}, [](in a, out b, on c) { scan(reversed(a.reals), b, {}, c); }, tight},
      {"offsets", i64, {count + 1}, [](in a, out b, on c) { offsets(a.integers, b, c); }},
      {"offsets of nothing", i64, {1}, [](in a, out b, on c) { offsets(a.nothing, b, c); }},
      {"select", i64, {30000}, [](in a, out b, on c) { select_indices(a.integers, b, false, c); }},
      {"select in chunks", i64, {30000}, [](in a, out b, on c) { select_indices(a.integers, b, true, c); }, tight},
      {"select from nothing", i64, {1}, [](in a, out b, on c) { select(a.nothing, array(i32, {0}), b, {}, c); }},
      {"fill", u16, {77}, [](in, out b, on c) { fill(b, 5, c); }},
      {"iota", f64, {77}, [](in, out b, on c) { iota(b, {}, c); }},
      {"copy", f32, {count}, [](in a, out b, on c) { copy(reversed(a.reals), b, c); }},
      {"add", f32, {count}, [](in a, out b, on c) { add(a.reals, a.integers, b, c); }},
      {"invert_permutation", i32, {count}, [](in a, out b, on c) { invert_permutation(a.order, b, c); }},
      {"gather", f32, {count}, [](in a, out b, on c) { gather(a.reals, a.integers, b, c); }},
      {"scatter", f32, {count}, [](in a, out b, on c) { scatter(a.reals, a.order, b, c); }},
      {"sort", f32, {count}, [](in a, out b, on c) { sort(a.reals, b, {}, c); }},
      {"sort of bytes", u8, {14400}, [](in a, out b, on c) { sort(a.colour, b, {}, c); }},
      {"argsort by segments", i64, {count}, [](in a, out b, on c) { argsort(a.reals, b, {.segments = a.cuts}, c); }},
      {"sort along an axis", u16, levels, [](in a, out b, on c) { sort(a.levels, b, {.axis = 1}, c); }},
      {"sort_by_key",
       i32,
       {2, count},
       [](in a, out b, on c) { sort_by_key(a.integers, a.order, row(b, 0), row(b, 1), {}, c); }},
      {"top_k", i64, {2, 50}, [](in a, out b, on c) { top_k(a.wide, 50, row(b, 0), row(b, 1), {}, c); }},
      {"unique",
       i64,
       {3, 500},
       [](in a, out b, on c) { group_into(b, c, [&](auto... to) { unique(a.wide, to..., {}, {}, c); }); }},
      {"reduce_by_key",
       i64,
       {3, 500},
       [](in a, out b, on c) { group_into(b, c, [&](auto... to) { reduce_by_key(a.wide, a.order, to..., {}, c); }); }},
      {"bincount", i64, {20000}, [](in a, out b, on c) { bincount(a.integers, b, {}, c); }},
      {"bincount of weights", f64, {20000}, [](in a, out b, on c) { bincount(a.integers, b, {a.reals}, c); }},
      {"sum by segments", f64, {5}, [](in a, out b, on c) { sum(a.reals, segments{a.cuts}, b, {}, c); }},
      {"scan by segments", f32, {count}, [](in a, out b, on c) { scan(a.reals, b, {.segments = a.cuts}, c); }},
      {"scan down columns", u64, levels, [](in a, out b, on c) { scan(a.levels, b, {.axis = 0}, c); }},
      {"median along an axis", f64, {100, 100}, [](in a, out b, on c) { median(a.levels, axis{0}, b, {}, c); }},
      {"dot", f64, {}, [](in a, out b, on c) { dot(a.reals, a.integers, b, c); }},
      {"gather rows",
       i32,
       {6, 1},
       [](in a, out b, on c) { gather(a.order.reshaped({count, 1}), a.order.sliced(0, 0, 6), axis{0}, b, c); }},
      {"lower_bound", i64, {count}, [](in a, out b, on c) { a.tree.lower_bound(a.integers, b, c); }},
      {"range_sum", i64, {count}, [](in a, out b, on c) { a.tree.range_sum(a.integers, a.order, b, c); }},
      {"deinterleave", u8, {3, 60, 80}, [](in a, out b, on c) { deinterleave(a.colour, b, c); }},
      {"stretch", u8, colour, step(pipeline{}.stretch({.per_channel = true}), &form_inputs::colour)},
      {"stretch a range", u16, levels, step(pipeline{}.stretch({.range = {9, 40000}}), &form_inputs::levels)},
      {"percentiles", u16, levels, step(pipeline{}.stretch({.percentiles = {1, 99}}), &form_inputs::levels)},
      {"percentiles of each channel", u8, colour,
       step(pipeline{}.stretch({.percentiles = {5, 90}, .per_channel = true}), &form_inputs::colour)},
      {"percentiles of floats", f32, {count}, step(pipeline{}.stretch({.percentiles = {1, 99}}), &form_inputs::reals)},
      {"otsu", u8, levels, step(pipeline{}.threshold(), &form_inputs::levels)},
      {"a few lights", u8, colour, step(pipeline{}.light(grid_of_spots(2)), &form_inputs::colour)},
      {"many lights", u8, colour, step(pipeline{}.light(grid_of_spots(50)), &form_inputs::colour)},
      {"steep resize", u16, {8, 1, 1}, step(pipeline{}.resize({.scale = 0.01}), &form_inputs::levels)},
      {"warp", u8, colour, step(pipeline{}.warp({.rotate = 17}), &form_inputs::colour)},
      {"chain", u8, {80, 60}, step(pipeline{}.gray().transpose().stretch().invert(), &form_inputs::colour)},
      {"project", u16, {100, 100}, step(pipeline{}.pick('z', {5, 1, 2}).project().flip('x'), &form_inputs::levels)}};
}

std::vector<form> waiting_forms() {
  using enum dtype;
  return {{"triangle",
           u8,
           {8, 100, 100},
           [](in a, out b, on c) { threshold(a.levels, b, {.method = threshold_method::triangle}, c); }},
          {"histogram with no range", u64, {10}, [](in a, out b, on c) { histogram(a.reals, b, {}, c); }},
          {"a value", i64, {}, [](in a, out b, on c) { fill(b, sum(a.integers, {}, c), c); }},
          {"a new array", f32, {count}, [](in a, out b, on c) { copy(scan(a.reals, {}, c), b, c); }},
          {"host data", i32, {9}, [](in, out b, on c) { copy(std::vector(9, 7), b, c); }}};
}

}  // namespace tilewave::testing
