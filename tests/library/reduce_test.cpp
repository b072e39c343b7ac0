#include <algorithm>
#include <cmath>
#include <span>

#include "support/everywhere.hpp"
#include "support/exact.hpp"

namespace tilewave::testing {
namespace {

class reducing : public everywhere {
 protected:
  reduce_options any_options(dtype type, const numbers& values) {
    reduce_options options{.skip_nan = random() % 2 == 0};
    if (random() % 3 == 0) options.nodata = to_scalar(one_of(random, values), type);
    return options;
  }

  void check_lines(const array& input, int index, const numbers& values, const reduce_options& options,
                   const executor& on);
};
TILEWAVE_RUN_EVERYWHERE(reducing);

/// Within three units in the last place of a double.
::testing::AssertionResult nearly(const numbers& actual, const numbers& expected) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    auto verdict = same_values({actual.at(i)}, {expected[i]}, expected[i] * 0x3p-52L + 0x1p-1074L);
    if (!verdict) return verdict << " at " << i;
  }
  return ::testing::AssertionSuccess();
}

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
    mean = reference_mean(kept);
    stddev = reference_stddev(kept);
  }

  wide whole_sum = 0;
  double sum = 0;
  double mean = 0;
  number stddev = 0;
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
    EXPECT_TRUE(nearly({spread}, {expected.stddev}));
    EXPECT_TRUE(same_values({spread}, {stddev(plain, options, plain_cpu())}));
    if (expected.argmin < 0) return;
    EXPECT_EQ(argmin(input, options, on), expected.argmin);
    EXPECT_EQ(argmax(input, options, on), expected.argmax);
  });
}

TEST_P(reducing, a_whole_arrays_result_in_the_callers_memory_is_that_of_the_cpu) {
  using into =
      void (*)(const const_view&, const std::optional<grouping>&, const view&, const reduce_options&, const executor&);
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

void reducing::check_lines(const array& input, int index, const numbers& values, const reduce_options& options,
                           const executor& on) {
  const dtype type = input.type();
  const shape lengths = input.shape();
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
  EXPECT_TRUE(nearly(values_of(spreads), column(&reference::stddev)));
  if (std::any_of(lines.begin(), lines.end(), [](const reference& line) { return line.argmin < 0; })) {
    EXPECT_TRUE(refuses("skipped", [&] { argmin(input, along, options, on); }));
    return;
  }
  EXPECT_TRUE(same_values(values_of(argmin(input, along, options, on)), column(&reference::argmin)));
  EXPECT_TRUE(same_values(values_of(argmax(input, along, options, on)), column(&reference::argmax)));
}

/// Sums of 64-bit integers stay in range.
numbers summable_values(random_source& random, dtype type, std::int64_t count) {
  numbers values = random_values(random, type, count, any_flavour(random));
  if (size_of(type) == 8 && !is_float(type)) {
    for (number& value : values) value = std::trunc(value / 65536);
  }
  return values;
}

TEST_P(reducing, each_line_of_an_axis_matches_the_reference) {
  repeat(110, [&] {
    const dtype type = one_of(random, all_types);
    const shape lengths = any_shape(static_cast<int>(between(random, 1, 4)), 30000);
    const auto index = static_cast<int>(between(random, 0, lengths.rank() - 1));
    const numbers values = summable_values(random, type, lengths.count());
    const array input = scattered(make_array(type, lengths, values));
    const reduce_options options = any_options(type, values);
    check_lines(input, index, values, options, any_budget());
  });
}

TEST_P(reducing, rows_and_columns_that_fill_several_vectors_match_the_reference) {
  repeat(2, [&] {
    for (const dtype type : all_types) {
      const shape lengths{between(random, 8, 20), between(random, 64, 330)};
      const numbers values = summable_values(random, type, lengths.count());
      const array input = copy(make_array(type, lengths, values), home());
      for (const int index : {0, 1}) check_lines(input, index, values, {}, device());
    }
  });
}

TEST_P(reducing, columns_of_floats_keep_bits_that_a_double_would_lose) {
  for (int gap = 20; gap < 36; ++gap) {
    const number small = std::ldexp(1 + 0x1p-23L, -gap);
    numbers values;
    for (const number value : {small, 1.9375L, 1.9375L, 1.9375L, 1.9375L, 1.9375L, 1.9375L, 1.9375L, -13.5625L})
      values.insert(values.end(), 64, value);
    const array input = copy(make_array(dtype::f32, {9, 64}, values), home());
    EXPECT_EQ(values_of(sum(input, axis{0}, {}, device())), numbers(64, small)) << gap;
  }
}

TEST_P(reducing, a_third_scale_in_a_line_breaks_a_tie_and_changes_nothing_else) {
  const numbers values{1, 0x1p-53, 0x1p-200, 0, 1, 0x1p-53, -0x1p-200, 0, 1, 0x1p-60, 0x1p-200, 0};
  const array rows = copy(make_array(dtype::f64, {3, 4}, values), home());
  for (const auto& [lines, along] : {std::pair(rows, 1), std::pair(copy(rows.permuted({1, 0}), home()), 0)}) {
    EXPECT_EQ(values_of(sum(lines, axis{along}, {}, device())), (numbers{1 + 0x1p-52, 1, 1}));
    EXPECT_EQ(values_of(mean(lines, axis{along}, {}, device())), (numbers{0.25 + 0x1p-54, 0.25, 0.25}));
  }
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

TEST_P(reducing, floats_of_every_magnitude_cancel_exactly) {
  const std::size_t half = GetParam() == "real_gpu" ? 5000000 : 50000;
  std::vector<float> values(2 * half + 1, 0x1p-140F);
  for (std::size_t i = 0; i < half; ++i) {
    values[i] = std::bit_cast<float>(static_cast<std::uint32_t>(random() % 0x7F800000));
    values[half + i] = -values[i];
  }
  EXPECT_EQ(sum(copy(values, home()), {}, device()), 0x1p-140);
}

TEST_P(reducing, the_moments_of_known_hard_cases_are_right) {
  const auto check = [&](dtype type, const numbers& values, double middle, double spread) {
    const array whole = copy(make_array(type, values), home());
    const const_view lines(whole.data(), type, {100, whole.size()}, {0, size_of(type)});
    const summary found = pipeline{}.stats(whole, {}, device()).whole;
    EXPECT_EQ((numbers{mean(whole, {}, device()), values_of(mean(lines, axis{1}, {}, device()))[99],
                       found.mean.value_or(-1)}),
              numbers(3, middle));
    EXPECT_EQ((numbers{stddev(whole, {}, device()), values_of(stddev(lines, axis{1}, {}, device()))[99],
                       found.stddev.value_or(-1)}),
              numbers(3, spread));
  };
  check(dtype::f64, numbers(3, 0.1), 0.1, 0);
  check(dtype::f64, {3e200, -3e200}, 0, 3e200);
  check(dtype::f64, {3e-200, -3e-200}, 0, 3e-200);
  check(dtype::f64, {1.7e308, -1.7e308}, 0, 1.7e308);
  check(dtype::f64, {0x1p-1074, 0x3p-1074}, 0x2p-1074, 0x1p-1074);
  check(dtype::f64, {1, 1 + 0x1p-52}, 1, 0x1p-53);
  check(dtype::i64, {lowest(dtype::i64), highest(dtype::i64)}, -0.5, 0x1p63);
  check(dtype::u64, {highest(dtype::u64), highest(dtype::u64) - 2}, 0x1p64, 1);
  numbers times;
  for (int i = 0; i < 10; ++i) times.push_back(1.7e18L + 10 * i);
  check(dtype::i64, times, 1.7e18, std::sqrt(825.0));
}

TEST_P(reducing, moments_are_right_at_any_offset_and_magnitude) {
  repeat(60, [&] {
    const dtype type = one_of<dtype>(random, {dtype::u32, dtype::i64, dtype::u64, dtype::f32, dtype::f64, dtype::f64});
    const std::int64_t length = one_of<std::int64_t>(random, {2, 3, 4, 6, 7, 100});
    const int most = type == dtype::f64 ? 1020 : 125;
    numbers values;
    for (int line = 0; line < 200; ++line) {
      // Small whole numbers of units around a large one give ties, and means that are nearly ties.
      const auto exponent =
          static_cast<int>(line % 4 == 0 ? -most - between(random, 0, 20) : between(random, -most, most));
      const number unit = is_float(type) ? std::ldexp(1.0L, exponent - (type == dtype::f64 ? 52 : 23)) : 1;
      const number offset = is_float(type) ? std::ldexp(1.5L, exponent) : random_values(random, type, 1)[0];
      for (std::int64_t i = 0; i < length; ++i) {
        const bool is_tiny = line % 3 == 0 && random() % 3 == 0;
        values.push_back(
            rounded_to((is_tiny ? 0 : offset) + unit * between(random, -3, 3) * (is_tiny ? 0x1p-30L : 1), type));
      }
    }
    const array input = scattered(make_array(type, {200, length}, values));
    const numbers means = values_of(mean(input, axis{1}, {}, device()));
    const numbers spreads = values_of(stddev(input, axis{1}, {}, device()));
    for (std::int64_t i = 0; i < 200 && !HasFailure(); ++i) {
      const numbers line(values.begin() + i * length, values.begin() + (i + 1) * length);
      EXPECT_TRUE(same_values({means[i]}, {reference_mean(line)})) << to_string(type) << " line " << i;
      EXPECT_TRUE(nearly({spreads[i]}, {reference_stddev(line)})) << to_string(type) << " line " << i;
      if (i >= 12) continue;
      const const_view alone = input.sliced(0, i, 1);
      EXPECT_EQ((numbers{mean(alone, {}, device()), stddev(alone, {}, device())}), (numbers{means[i], spreads[i]}));
    }
  });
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
