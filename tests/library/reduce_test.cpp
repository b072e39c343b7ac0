#include <algorithm>
#include <cmath>
#include <span>

#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

class reducing : public everywhere {
 protected:
  reduce_options any_options(dtype type, const numbers& values) {
    reduce_options options{.skip_nan = random() % 2 == 0};
    if (random() % 3 == 0) options.nodata = to_scalar(one_of(random, values), type);
    return options;
  }
};
TILEWAVE_RUN_EVERYWHERE(reducing);

/// Every statistic of one line, the plain way.
struct reference {
  reference(const numbers& line, dtype type, const reduce_options& options) {
    const number nodata = options.nodata ? to_number(*options.nodata) : infinite;
    numbers kept;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const number value = line[i];
      if ((options.nodata && value == nodata) || (std::isnan(value) && (options.skip_nan || std::isnan(nodata))))
        continue;
      const auto beats = [&](number best, bool is_better) {
        return kept.empty() || (!std::isnan(best) && (is_better || std::isnan(value)));
      };
      if (beats(min, value < min)) std::tie(min, argmin) = std::pair(value, i);
      if (beats(max, value > max)) std::tie(max, argmax) = std::pair(value, i);
      if (!is_float(type)) whole_sum += static_cast<wide>(value);
      kept.push_back(value);
    }
    if (kept.empty() && options.nodata) min = max = nodata;
    sum = is_float(type) ? reference_sum(kept) : static_cast<double>(whole_sum);
    const auto count = static_cast<double>(kept.size());
    numbers scaled = kept;
    for (number& value : scaled) value *= 0x1p-64L;
    mean = std::isinf(sum) ? reference_sum(scaled) / count * 0x1p64 : sum / count;
    for (number& value : kept) {
      const double distance = static_cast<double>(value) - mean;
      value = distance * distance;
    }
    const bool overflows = std::isinf(reference_sum(kept));
    for (number& value : kept) value *= overflows ? 0x1p-64L : 1;
    stddev = std::sqrt(reference_sum(kept) / count * (overflows ? 0x1p64 : 1));
  }

  wide whole_sum = 0;
  double sum = 0;
  double mean = 0;
  double stddev = 0;
  number min = not_a_number;
  number max = not_a_number;
  std::int64_t argmin = -1;
  std::int64_t argmax = -1;
};

TEST_P(reducing, whole_arrays_match_the_reference) {
  repeat(110, [&] {
    const dtype type = one_of(random, all_types);
    const shape lengths = any_shape(static_cast<int>(between(random, 1, 3)), 60000);
    const numbers values = random_values(random, type, lengths.count(), any_flavour(random));
    const array plain = make_array(type, lengths, values);
    const array input = scattered(plain);
    const reduce_options options = any_options(type, values);
    const executor on = any_budget();
    const reference expected(values, type, options);
    SCOPED_TRACE(to_string(lengths) + " " + std::string(to_string(type)));

    const scalar total = sum(input, options, on);
    EXPECT_TRUE(is_float(type) ? same_values({to_number(total)}, {expected.sum})
                               : ::testing::AssertionResult(total == expected.whole_sum));
    const auto [low, high] = minmax(input, options, on);
    EXPECT_TRUE(same_values({to_number(low), to_number(high), mean(input, options, on)},
                            {expected.min, expected.max, expected.mean}));
    const double spread = stddev(input, options, on);
    EXPECT_TRUE(same_values({spread}, {expected.stddev}, std::isfinite(spread) ? 1e-12 * spread : 0));
    EXPECT_TRUE(same_values({spread}, {stddev(plain, options, plain_cpu())}));
    if (expected.argmin < 0) return;
    EXPECT_EQ(argmin(input, options, on), expected.argmin);
    EXPECT_EQ(argmax(input, options, on), expected.argmax);
  });
}

TEST_P(reducing, a_whole_arrays_result_in_the_callers_memory_is_that_of_the_cpu) {
  using into = void (*)(const const_view&, std::optional<axis>, const view&, const reduce_options&, const executor&);
  repeat(12, [&] {
    const dtype type = one_of(random, all_types);
    const std::int64_t length = between(random, 1, one_of<std::int64_t>(random, {9000, 70000, 600000}));
    const numbers values =
        random_values(random, type, length, one_of<flavour>(random, {flavour::ordinary, flavour::few}));
    const array plain = make_array(type, values);
    const array input = random() % 4 == 0 ? scattered(plain) : copy(plain, home());
    const reduce_options options{.nodata = to_scalar(length > 100 && random() % 2 == 0 ? values[0] : 77, type)};
    const auto check = [&](into reduce, dtype result) {
      const array actual(result, {}, home());
      const array expected(result, {});
      reduce(input, std::nullopt, actual, options, random() % 4 == 0 ? any_budget() : device());
      reduce(plain, std::nullopt, expected, options, plain_cpu());
      EXPECT_EQ(bytes_of(actual), bytes_of(expected)) << to_string(type) << " " << length;
    };
    check(mean, dtype::f64);
    check(stddev, dtype::f64);
    check(min, type);
    check(max, type);
    check(argmin, dtype::i64);
    check(argmax, dtype::i64);
  });
}

TEST_P(reducing, stacks_of_large_planes_give_each_pixels_extremes) {
  if (GetParam() != "real_gpu") GTEST_SKIP() << "only a GPU's kernel depends on the size";
  for (const dtype type : {dtype::u8, dtype::i8, dtype::u16, dtype::i16}) {
    const shape lengths{2, between(random, 2, 11), 16 * between(random, 40000, 41000)};
    std::vector<std::uint64_t> bits(lengths.count() * size_of(type) / 8);
    std::ranges::generate(bits, std::ref(random));
    const const_view stack(bits.data(), type, lengths);
    const auto [lows, highs] = minmax(copy(stack, location::on_gpu()), axis{1}, {}, device());
    EXPECT_TRUE(bytes_of(lows) == bytes_of(min(stack, axis{1}, {}, plain_cpu())));
    EXPECT_TRUE(bytes_of(highs) == bytes_of(max(stack, axis{1}, {}, plain_cpu())));
  }
}

TEST_P(reducing, each_line_of_an_axis_matches_the_reference) {
  repeat(110, [&] {
    const dtype type = one_of(random, all_types);
    const shape lengths = any_shape(static_cast<int>(between(random, 1, 4)), 30000);
    const auto index = static_cast<int>(between(random, 0, lengths.rank() - 1));
    numbers values = random_values(random, type, lengths.count(), any_flavour(random));
    if (size_of(type) == 8 && !is_float(type)) {
      for (number& value : values) value = std::trunc(value / 65536);
    }
    const array input = scattered(make_array(type, lengths, values));
    const reduce_options options = any_options(type, values);
    const executor on = any_budget();
    SCOPED_TRACE(to_string(lengths) + " " + std::string(to_string(type)) + " along " + std::to_string(index));

    std::int64_t inner = 1;
    for (int i = index + 1; i < lengths.rank(); ++i) inner *= lengths[i];
    std::vector<reference> lines;
    for (std::int64_t i = 0; i < lengths.count() / lengths[index]; ++i) {
      numbers line;
      for (std::int64_t k = 0; k < lengths[index]; ++k)
        line.push_back(values[static_cast<std::size_t>((i / inner * lengths[index] + k) * inner + i % inner)]);
      lines.emplace_back(line, type, options);
    }
    const auto column = [&](auto member) {
      numbers all;
      for (const reference& line : lines) all.push_back(static_cast<number>(line.*member));
      return all;
    };

    const axis along{random() % 2 == 0 ? index : index - lengths.rank()};
    EXPECT_TRUE(same_values(values_of(sum(input, along, options, on)),
                            is_float(type) ? column(&reference::sum) : column(&reference::whole_sum)));
    EXPECT_TRUE(same_values(values_of(mean(input, along, options, on)), column(&reference::mean)));
    const auto [lows, highs] = minmax(input, along, options, on);
    EXPECT_TRUE(same_values(values_of(lows), column(&reference::min)));
    const array written = any_output(type, highs.shape());
    max(input, along, written, options, on);
    EXPECT_TRUE(same_values(values_of(written), column(&reference::max)));
    const array spreads = stddev(input, along, options, on);
    EXPECT_EQ(bytes_of(spreads), bytes_of(stddev(make_array(type, lengths, values), along, options, plain_cpu())));
    EXPECT_TRUE(
        same_values(values_of(spreads), column(&reference::stddev), size_of(type) <= 2 && !is_float(type) ? 1e-9 : 0));
    if (std::any_of(lines.begin(), lines.end(), [](const reference& line) { return line.argmin < 0; })) {
      EXPECT_TRUE(refuses("skipped", [&] { argmin(input, along, options, on); }));
      return;
    }
    EXPECT_TRUE(same_values(values_of(argmin(input, along, options, on)), column(&reference::argmin)));
    EXPECT_TRUE(same_values(values_of(argmax(input, along, options, on)), column(&reference::argmax)));
  });
}

TEST_P(reducing, sums_are_exact_where_others_round_or_wrap) {
  const auto total = [&](dtype type, const numbers& values) {
    return sum(copy(make_array(type, values), home()), {}, device());
  };
  EXPECT_EQ(total(dtype::i32, numbers(8, 1 << 30)), 8589934592);
  EXPECT_EQ(total(dtype::f64, {1e100, 1, -1e100}), 1);
  EXPECT_EQ(total(dtype::f64, {1e308, 1e308, -1e308}), 1e308);
  EXPECT_EQ(total(dtype::f64, {1, 0x1p-53, 0x1p-200}), 1 + 0x1p-52);
  EXPECT_EQ(total(dtype::f64, {1, 0x1p-53}), 1);
  EXPECT_EQ(total(dtype::f64, {0x1p-1074, 0x1p-1074, -0x1p-1022}), 0x1p-1073 - 0x1p-1022);
  EXPECT_EQ(total(dtype::f64, {-1e308, -1e308}), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(total(dtype::f32, {infinite, 1, -infinite}).as<double>()));
  EXPECT_EQ(to_string(total(dtype::u64, numbers(3, highest(dtype::u64)))), "55340232221128654845");
  EXPECT_EQ(total(dtype::boolean, {1, 0, 1}), 2);
  EXPECT_EQ(mean(make_array(dtype::f64, {1e308, 1e308}), {}, device()), 1e308);
}

TEST_P(reducing, a_sum_that_cannot_fit_its_result_is_an_error) {
  const std::vector<std::int64_t> large(2, std::numeric_limits<std::int64_t>::max());
  EXPECT_TRUE(refuses<overflow_error>("does not fit i64", [&] { sum(large, {}, device()); }));
  numbers values(40000, 1);
  values[30000] = values[30001] = values[39998] = values[39999] = highest(dtype::i64);
  const array pairs = copy(make_array(dtype::i64, {20000, 2}, values), home());
  for (const std::int64_t memory : {0, 32 << 10}) {
    EXPECT_TRUE(refuses<overflow_error>("sum at index 15000", [&] { sum(pairs, axis{1}, {}, device(memory)); }));
  }
}

TEST_P(reducing, nan_wins_unless_it_is_skipped) {
  const array some = copy(make_array(dtype::f32, {not_a_number, 2, 1}), home());
  const array only = copy(make_array(dtype::f32, numbers(3, not_a_number)), home());
  EXPECT_TRUE(std::isnan(min(some, {}, device()).as<double>()));
  EXPECT_EQ(min(some, {.skip_nan = true}, device()), 1);
  EXPECT_EQ(argmin(some, {.skip_nan = true}, device()), 2);
  EXPECT_TRUE(std::isnan(min(only, {}, device()).as<double>()));
  EXPECT_TRUE(std::isnan(min(only, {.skip_nan = true}, device()).as<double>()));
  EXPECT_TRUE(refuses("skipped", [&] { argmin(only, {.skip_nan = true}, device()); }));
}

TEST_P(reducing, zeros_tie_for_position_but_not_for_value) {
  const array zeros = copy(make_array(dtype::f64, {0, -0.0L, 0}), home());
  EXPECT_TRUE(std::signbit(min(zeros, {}, device()).as<double>()));
  EXPECT_FALSE(std::signbit(max(zeros, {}, device()).as<double>()));
  EXPECT_EQ(argmin(zeros, {}, device()), 0);
}

TEST_P(reducing, empty_arrays_have_a_sum_but_no_extreme) {
  const array none(dtype::f32, {0, 3}, home());
  EXPECT_EQ(sum(none, {}, device()), 0);
  EXPECT_TRUE(std::isnan(mean(none, {}, device())));
  EXPECT_TRUE(std::isnan(stddev(none, {}, device())));
  EXPECT_TRUE(same_values(values_of(sum(none, axis{0}, {}, device())), {0, 0, 0}));
  EXPECT_EQ(max(none, axis{1}, {}, device()).shape(), shape{0});
  EXPECT_TRUE(refuses("min: the array is empty", [&] { min(none, {}, device()); }));
  EXPECT_TRUE(refuses("argmax: the axis is empty", [&] { argmax(none, axis{0}, {}, device()); }));
  EXPECT_TRUE(refuses("no axis 2", [&] { sum(none, axis{2}, {}, device()); }));
}

TEST_P(reducing, big_endian_values_are_read_as_such) {
  const std::vector<std::uint8_t> bytes{0, 1, 1, 0, 0, 2};
  EXPECT_EQ(sum(const_view(bytes.data(), dtype::u16, {3}).byte_swapped(), {}, device()), 259);
}

TEST(reducing_ranges, gives_the_element_type) {
  const std::vector<std::uint16_t> pixels{7, 65535, 3};
  const std::uint64_t total = sum(pixels);
  const auto [low, high] = minmax(std::span{pixels});
  static_assert(std::is_same_v<decltype(low), const std::uint16_t>);
  EXPECT_EQ(total, 65545U);
  EXPECT_EQ(low, 3);
  EXPECT_EQ(high, 65535);
}

}  // namespace
}  // namespace tilewave::testing
