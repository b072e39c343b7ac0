#include <map>
#include <numeric>

#include "library/objects_support.hpp"

namespace tilewave::testing {
namespace {

class measuring_objects : public objects_suite {
 protected:
  using groups = std::map<std::pair<index_type, number>, std::vector<index_type>>;

  static groups groups_of(const stack& labels) {
    groups found;
    for (index_type i = 0; i < labels.count(); ++i) {
      if (labels.values[i] != 0) found[{labels.volume_of(i), labels.values[i]}].push_back(i);
    }
    return found;
  }

  static std::map<std::string, numbers> columns_of(const table& rows) {
    std::map<std::string, numbers> columns;
    for (const table_column& column : rows.columns()) columns[column.name] = values_of(rows.numbers(column.name));
    return columns;
  }
};
TILEWAVE_RUN_EVERYWHERE(measuring_objects);

TEST_P(measuring_objects, finds_where_each_label_lies) {
  repeat(40, [&] {
    const dtype type = one_of(random, integer_types);
    const stack labels = any_labels(any_lengths(20000), type);
    auto found = columns_of(measure(placed(labels, type), {.columns = {"default", "on_border"}}, some_budget()));
    const groups expected = groups_of(labels);
    ASSERT_EQ(found["label"].size(), expected.size());
    for (std::size_t row = 0; const auto& [key, pixels] : expected) {
      ASSERT_EQ(std::pair(static_cast<index_type>(found["t"][row]), found["label"][row]), key);
      ASSERT_EQ(found["pixels"][row], pixels.size());
      ASSERT_EQ(found["on_border"][row],
                std::ranges::any_of(pixels, [&](index_type i) { return labels.is_on_border(i); }));
      for (int axis = 0; axis < 3; ++axis) {
        std::vector<index_type> places;
        for (const index_type i : pixels) places.push_back(labels.place_of(i).at(axis));
        const std::string name(1, "zyx"[axis]);
        ASSERT_EQ(found["start_" + name][row], std::ranges::min(places));
        ASSERT_EQ(found["stop_" + name][row], std::ranges::max(places) + 1);
        ASSERT_EQ(found["centroid_" + name][row],
                  std::accumulate(places.begin(), places.end(), 0.0) / static_cast<double>(places.size()));
      }
      ++row;
    }
  });
}

TEST_P(measuring_objects, gives_what_the_reductions_give_of_each_objects_values) {
  repeat(50, [&] {
    const stack labels = any_labels(any_lengths(4000), dtype::u8);
    const dtype type = one_of(random, all_types);
    stack values(labels.lengths);
    values.values = random_values(random, type, labels.count(), any_flavour(random));
    const std::optional<scalar> nodata =
        random() % 2 == 0 ? std::optional(to_scalar(values.values[0], type)) : std::nullopt;
    measure_options options{placed(values, type, nodata), {"mean", "stddev", "min", "max", "median", "valid"}};
    const bool has_sum = is_float(type) || size_of(type) < 8;
    if (has_sum) options.columns.emplace_back("sum");
    auto found = columns_of(measure(placed(labels, dtype::u8), options, some_budget()));
    for (std::size_t next = 0; const auto& [key, pixels] : groups_of(labels)) {
      const std::size_t row = next++;
      numbers own;
      for (const index_type i : pixels) {
        if (!std::isnan(values.values[i]) && !(nodata && values.values[i] == to_number(*nodata)))
          own.push_back(values.values[i]);
      }
      ASSERT_EQ(found["valid"][row], own.size());
      ASSERT_TRUE(!own.empty() || (std::isnan(found["mean"][row]) && std::isnan(found["median"][row])));
      if (own.empty()) continue;
      std::ranges::sort(own);
      const array all = make_array(type, own);
      const executor cpu = plain_cpu();
      ASSERT_TRUE(same_values({found["mean"][row], found["min"][row], found["max"][row]},
                              {mean(all, {}, cpu), own.front(), own.back()}))
          << to_string(type);
      ASSERT_TRUE(!has_sum || same_values({found["sum"][row]}, {to_number(sum(all, {}, cpu))})) << to_string(type);
      const number spread = stddev(all, {}, cpu);
      ASSERT_TRUE(same_values({found["stddev"][row]}, {spread}, std::isfinite(spread) ? 1e-15 * spread + 1e-323 : 0))
          << to_string(type);
      const number low = own[(own.size() - 1) / 2];
      const number high = own[own.size() / 2];
      const number slack = 3e-16 * (std::abs(low) + std::abs(high)) + 1e-323;
      ASSERT_TRUE(same_values({found["median"][row]}, {(low + high) / 2}, std::isfinite(slack) ? slack : 0))
          << to_string(type);
    }
  });
}

TEST_P(measuring_objects, has_the_same_bits_everywhere) {
  repeat(8, [&] {
    const stack labels = any_labels(any_lengths(10000), dtype::u16);
    const array values = make_array(dtype::f32, labels.lengths, random_values(random, dtype::f32, labels.count()));
    const measure_options options{.intensity = values, .columns = {"all"}, .planes = random() % 2 == 0};
    const image input = placed(labels, dtype::u16);
    const table expected = measure(input, options, plain_cpu());
    for (const table found = measure(input, options, some_budget()); const table_column& column : expected.columns())
      ASSERT_TRUE(bytes_of(found.numbers(column.name)) == bytes_of(expected.numbers(column.name))) << column.name;
  });
}

TEST_P(measuring_objects, filter_objects_keeps_the_labels_that_pass) {
  repeat(25, [&] {
    const dtype type = one_of(random, integer_types);
    const stack labels = any_labels(any_lengths(10000), type);
    stack values(labels.lengths);
    values.values = random_values(random, dtype::u8, labels.count());
    const filter_objects_options options{between(random, 0, 5), between(random, 5, 2000), random() % 3 == 0,
                                         "max > 200 or label == 2", placed(values, dtype::u8)};
    numbers expected(labels.values.size());
    for (const auto& [key, pixels] : groups_of(labels)) {
      if (std::ssize(pixels) < options.min_pixels || std::ssize(pixels) > options.max_pixels) continue;
      if (options.not_on_border && std::ranges::any_of(pixels, [&](index_type i) { return labels.is_on_border(i); }))
        continue;
      if (key.second != 2 && std::ranges::none_of(pixels, [&](index_type i) { return values.values[i] > 200; }))
        continue;
      for (const index_type i : pixels) expected[i] = key.second;
    }
    ASSERT_TRUE(
        same_values(values_of(filter_objects(placed(labels, type), options, some_budget()).samples()), expected));
  });
}

TEST_P(measuring_objects, takes_sparse_labels_in_little_memory) {
  const array labels = make_array(dtype::u64, {5'000'000'000, 0, 7, 7, 0x1p63L + 1});
  auto found = columns_of(measure(labels, {}, device(16 << 10)));
  EXPECT_EQ(found["label"], (numbers{7, 5'000'000'000, 0x1p63L + 1}));
  EXPECT_EQ(found["pixels"], (numbers{2, 1, 1}));
  EXPECT_EQ(values_of(relabel(labels, {}, device(16 << 10)).samples()), (numbers{2, 0, 1, 1, 3}));
}

TEST_P(measuring_objects, gives_a_flat_object_a_minor_axis_of_zero) {
  stack labels({1, 3, 4, 6});
  std::fill_n(labels.values.begin() + 24, 24, 1);
  auto found = columns_of(measure(placed(labels, dtype::u8), {.columns = {"major_axis", "minor_axis"}}, device()));
  EXPECT_TRUE(same_values(found["major_axis"], {7.637626}, 1e-6));
  EXPECT_EQ(found["minor_axis"], numbers{0});
}

TEST_P(measuring_objects, colours_are_the_same_everywhere) {
  repeat(8, [&] {
    const dtype type = one_of(random, integer_types);
    const stack labels = any_labels(any_lengths(10000), type);
    const image input = placed(labels, type, 3);
    const overlay_options how{input, random() % 2 == 0};
    const colorize_options map{one_of<colour_map>(random, {colour_map::labels, colour_map::terrain})};
    ASSERT_TRUE(bytes_of(overlay(input, how, some_budget()).samples()) ==
                bytes_of(overlay(input, how, plain_cpu()).samples()));
    ASSERT_TRUE(bytes_of(colorize(input, map, some_budget()).samples()) ==
                bytes_of(colorize(input, map, plain_cpu()).samples()));
  });
}

TEST(measure_objects, says_what_is_wrong) {
  const array labels = make_array(dtype::u8, {2, 1, 2}, {1, 1, 0, 2});
  EXPECT_TRUE(refuses("needs --intensity", [&] { measure(labels, {.columns = {"mean"}}); }));
  EXPECT_TRUE(refuses("\"pixels\"?", [&] { filter_objects(labels, {.where = "pixel > 2"}); }));
  EXPECT_TRUE(refuses("--planes", [&] { measure(labels, {.columns = {"perimeter"}}); }));
  const array huge = make_array(dtype::u64, {2, 1, 2}, numbers(4, 0x1p63L));
  EXPECT_TRUE(refuses<overflow_error>("Cast the intensity to f64", [&] { measure(labels, {huge}); }));
  const array many(dtype::u32, {5'000'000});
  iota(many, {.start = 1});
  EXPECT_TRUE(refuses<out_of_memory>("5000000 objects need",
                                     [&] { measure(many, {}, executor({.device = "cpu", .memory = 128 << 20})); }));
}

}  // namespace
}  // namespace tilewave::testing
