#include <algorithm>
#include <cmath>
#include <sstream>

#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

class calculating : public everywhere {
 protected:
  array placed(dtype type, const shape& lengths, const numbers& values) {
    return copy(make_array(type, lengths, values), home());
  }
};
TILEWAVE_RUN_EVERYWHERE(calculating);

/// Exact between integers, unless their product or quotient is to be a float, and in f64 otherwise.
number reference(int op, number a, number b, bool both_integers, dtype type) {
  if (!both_integers || (is_float(type) && (op >= 2 || std::abs(a) + std::abs(b) <= 0x1p53L))) {
    const auto x = static_cast<double>(a);
    const auto y = static_cast<double>(b);
    return rounded_to(op == 0 ? x + y : op == 1 ? x - y : op == 2 ? x * y : x / y, type);
  }
  if (op < 2) {
    const wide exact =
        op == 0 ? static_cast<wide>(a) + static_cast<wide>(b) : static_cast<wide>(a) - static_cast<wide>(b);
    if (type == dtype::f64) return static_cast<double>(exact);
    return type == dtype::f32 ? static_cast<float>(exact) : rounded_to(static_cast<number>(exact), type);
  }
  if (op == 2 || b == 0) return rounded_to(op == 2 ? a * b : a / std::abs(b), type);
  const auto top = static_cast<wide>(std::abs(a));
  const auto bottom = static_cast<wide>(std::abs(b));
  const wide twice_rest = 2 * (top % bottom);
  const wide quotient = top / bottom + (twice_rest > bottom || (twice_rest == bottom && top / bottom % 2 == 1) ? 1 : 0);
  return rounded_to(static_cast<number>((a < 0) != (b < 0) ? -quotient : quotient), type);
}

void apply(int op, const const_view& a, const operand& b, const view& output, const executor& on) {
  if (op == 0) return add(a, b, output, on);
  if (op == 1) return subtract(a, b, output, on);
  return op == 2 ? multiply(a, b, output, on) : divide(a, b, output, on);
}

TEST_P(calculating, arrays_of_any_two_types_broadcast_into_any_third) {
  repeat(400, [&] {
    const dtype first = one_of(random, all_types);
    const dtype second = random() % 2 == 0 ? first : one_of(random, all_types);
    const dtype type = random() % 3 == 0 ? first : one_of(random, all_types);
    const shape lengths = any_shape(2, 9000);
    const shape other = one_of<shape>(random, {lengths, lengths, {lengths[1]}, {lengths[0], 1}});
    const numbers a = random_values(random, first, lengths.count(), any_flavour(random));
    const numbers b = random_values(random, second, other.count(), any_flavour(random));
    const auto op = static_cast<int>(random() % 4);
    numbers expected;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const std::size_t j = other == lengths    ? i
                            : other.rank() == 1 ? i % b.size()
                                                : i / static_cast<std::size_t>(lengths[1]);
      expected.push_back(reference(op, a[i], b[j], !is_float(first) && !is_float(second), type));
    }
    const array input = scattered(make_array(first, lengths, a));
    const array output = type == first && random() % 3 == 0 ? input : any_output(type, lengths);
    apply(op, input, scattered(make_array(second, other, b)), output, any_budget());
    EXPECT_TRUE(same_values(values_of(output), expected))
        << to_string(first) << " op " << op << " " << to_string(second) << " to " << to_string(type);
    EXPECT_EQ(bytes_of(output), bytes_of(make_array(type, lengths, values_of(output))))
        << "a NaN is not the canonical one";
  });
}

TEST_P(calculating, numbers_are_not_converted_first) {
  repeat(300, [&] {
    const dtype type = one_of(random, all_types);
    const dtype result = random() % 3 == 0 ? type : one_of(random, all_types);
    const numbers values = random_values(random, type, awkward_length(random, 5000), any_flavour(random));
    const auto given = one_of<scalar>(random, {0, 2, -3, 300, 70000, 0.1, -0.5, 1e30, (std::int64_t{1} << 60) + 1});
    const auto op = static_cast<int>(random() % 4);
    numbers expected;
    for (const number value : values)
      expected.push_back(
          reference(op, value, to_number(given), !is_float(type) && (given.is_integer() || given == 1e30), result));
    const array output = any_output(result, {std::ssize(values)});
    apply(op, scattered(make_array(type, values)), given, output, any_budget());
    EXPECT_TRUE(same_values(values_of(output), expected))
        << to_string(type) << " op " << op << " " << to_string(given) << " to " << to_string(result);
  });
}

TEST_P(calculating, steps_within_one_type_round_once_and_saturate) {
  for (const dtype type : {dtype::u8, dtype::u16, dtype::i16, dtype::f16, dtype::f32, dtype::f64}) {
    for (int op = 0; op < 4; ++op) {
      const std::int64_t count = between(random, 1000, 1100);
      const numbers a = random_values(random, type, count, op % 2 == 0 ? flavour::special : flavour::spread);
      const numbers b = random_values(random, type, count, op < 2 ? flavour::special : flavour::spread);
      numbers with_array;
      numbers with_number;
      for (std::size_t i = 0; i < a.size(); ++i) {
        with_array.push_back(reference(op, a[i], b[i], !is_float(type), type));
        with_number.push_back(reference(op, a[i], 100, !is_float(type), type));
      }
      SCOPED_TRACE(std::string(to_string(type)) + " op " + std::to_string(op));
      const array room(type, {count + 64}, home());
      const view output = room.sliced(0, between(random, 0, 63), count);
      apply(op, placed(type, {count}, a), placed(type, {count}, b), output, device());
      EXPECT_TRUE(same_values(values_of(output), with_array));
      apply(op, placed(type, {count}, a), 100, output, device());
      EXPECT_TRUE(same_values(values_of(output), with_number));
    }
  }
}

TEST_P(calculating, arrays_larger_than_the_caches_are_added_to_their_ends) {
  if (has_gpu()) GTEST_SKIP() << "only a CPU writes around its caches";
  std::vector<float> values((3 << 20) + 7);
  for (float& value : values) value = static_cast<float>(random() % 1000);
  const std::vector<float> reversed(values.rbegin(), values.rend());
  std::vector<float> expected(values.size());
  std::ranges::transform(values, reversed, expected.begin(), std::plus{});
  std::vector<float> sums(values.size());
  add(values, const_view(reversed), sums, device());
  EXPECT_TRUE(sums == expected);
}

TEST_P(calculating, integers_divided_by_an_array_give_floats) {
  const array top = placed(dtype::u16, {2}, {1000, 1400});
  const array bottom = placed(dtype::u16, {2}, {2000, 2100});
  EXPECT_TRUE(same_values(values_of(divide(top, bottom, device())), {0.5, 2.0F / 3}));
  EXPECT_TRUE(same_values(values_of(divide(top, bottom, {.dtype = dtype::f64}, device())), {0.5, 2.0 / 3}));
  EXPECT_TRUE(same_values(values_of(divide(top, bottom, {.dtype = dtype::u16}, device())), {0, 1}));
  EXPECT_TRUE(same_values(values_of(divide(top, 3, device())), {333, 467}));
  for (const dtype type : all_types) {
    const array values = placed(type, {2}, {1, 0});
    const array quotients = divide(values, bottom, device());
    EXPECT_EQ(quotients.type(), is_float(type) ? type : size_of(type) <= 2 ? dtype::f32 : dtype::f64);
    EXPECT_EQ(divide(values, 0.5, device()).type(), type);
    EXPECT_TRUE(
        same_values(values_of(divide(values, placed(dtype::u8, {1}, {0}), device())), {infinite, not_a_number}));
  }
}

TEST_P(calculating, negating_gives_a_signed_type) {
  using enum dtype;
  for (const auto& [from, to] : {std::pair(boolean, i8),
                                 {u8, i16},
                                 {u16, i32},
                                 {u32, i64},
                                 {u64, i64},
                                 {i8, i8},
                                 {i16, i16},
                                 {i32, i32},
                                 {i64, i64},
                                 {f16, f16},
                                 {f32, f32},
                                 {f64, f64}}) {
    const numbers values = random_values(random, from, 3000, flavour::special);
    numbers expected;
    for (const number value : values) expected.push_back(rounded_to(-value, to));
    const array result = negate(scattered(make_array(from, values)), any_budget());
    EXPECT_EQ(result.type(), to);
    EXPECT_TRUE(same_values(values_of(result), expected)) << to_string(from);
  }
  EXPECT_TRUE(same_values(values_of(negate(placed(u16, {2}, {1000, 1400}), device())), {-1000, -1400}));
  EXPECT_TRUE(same_values(values_of(negate(placed(u8, {2}, {5, 200}), {.dtype = i8}, device())), {-5, -128}));
}

TEST_P(calculating, options_or_the_output_name_the_type) {
  const array small = placed(dtype::u8, {2}, {200, 3});
  EXPECT_TRUE(same_values(values_of(add(small, small, {.dtype = dtype::u16}, device())), {400, 6}));
  EXPECT_TRUE(same_values(values_of(subtract(small, 9, {.dtype = dtype::i16}, device())), {191, -6}));
  EXPECT_TRUE(same_values(values_of(multiply(small, 0.5, {.dtype = dtype::f16}, device())), {100, 1.5}));
  const array output(dtype::i32, {2}, home());
  // Only the last step takes the output's type, so the sum saturates.
  EXPECT_EQ(pipeline{}.add(100).multiply(-2)(small, output, device()).type, dtype::i32);
  EXPECT_TRUE(same_values(values_of(output), {-510, -206}));
  EXPECT_TRUE(refuses("the output must be u8", [&] { pipeline{}.add(1).invert()(small, output, device()); }));
  EXPECT_TRUE(refuses("add: the result cannot be bool", [&] { add(small, 1, {.dtype = dtype::boolean}, device()); }));
  const array mask = placed(dtype::boolean, {2}, {1, 0});
  EXPECT_TRUE(same_values(values_of(add(mask, mask, {.dtype = dtype::boolean}, device())), {1, 0}));
}

TEST_P(calculating, a_new_type_keeps_white_alpha_and_nodata_as_a_cast_does) {
  const image input(placed(dtype::u16, {1, 2, 2}, {300, 1023, 7, 500}),
                    {.axes = "yxs", .alpha = true, .white = 1023, .nodata = 7});
  const image ratio = divide(input, placed(dtype::u16, {1}, {600}), device());
  EXPECT_TRUE(same_values(values_of(ratio.samples()), {0.5, 1023, not_a_number, 500}));
  EXPECT_EQ(ratio.info().white, 1023);
  EXPECT_TRUE(std::isnan(to_number(ratio.info().nodata.value_or(0))));
  const image negative = negate(input, device());
  EXPECT_TRUE(same_values(values_of(negative.samples()), {-300, 2147483647, 7, 1049601000}));
  EXPECT_EQ(negative.info().white, 2147483647);
  const image far(placed(dtype::i64, {2}, {1, -0x1p62L}), {.nodata = -0x1p62});
  EXPECT_TRUE(same_values(values_of(add(far, 1, {.dtype = dtype::f16}, device()).samples()), {2, not_a_number}));
}

TEST_P(calculating, casts_round_to_even_and_saturate) {
  std::vector<dtype> types = all_types;
  types.push_back(dtype::boolean);
  for (const dtype from : types) {
    numbers values = random_values(random, from, 700, flavour::special);
    for (const number value : random_values(random, from, 300, flavour::spread)) values.push_back(value);
    for (const number tie : {0.5L, 1.5L, 2.5L, -0.5L, 2049.0L, 65520.0L, 0x1p62L + 0x1p38L + 1})
      values.push_back(rounded_to(tie, from));
    const array input = placed(from, {std::ssize(values)}, values);
    for (const dtype to : types) {
      numbers expected;
      for (const number value : values) expected.push_back(rounded_to(value, to));
      EXPECT_TRUE(same_values(values_of(cast(input, to, {}, device())), expected))
          << to_string(from) << " to " << to_string(to);
    }
  }
}

TEST_P(calculating, rescaling_maps_white_to_white) {
  const image ten_bits(placed(dtype::u16, {3}, {0, 512, 1023}), {.white = 1023});
  const auto rescaled = [&](dtype type) {
    return values_of(cast(ten_bits, type, {.rescale = true}, device()).samples());
  };
  EXPECT_TRUE(same_values(rescaled(dtype::u8), {0, 128, 255}));
  EXPECT_TRUE(same_values(rescaled(dtype::u16), {0, 512, 1023}));
  EXPECT_TRUE(same_values(rescaled(dtype::f64), {0, 512.0 / 1023, 1}));
  EXPECT_EQ(rescaled(dtype::f32).back(), 1);
  EXPECT_EQ(rescaled(dtype::u64).back(), highest(dtype::u64));
  EXPECT_EQ(cast(ten_bits, dtype::f32, {}, device()).info().white, 1023);
  EXPECT_EQ(cast(ten_bits, dtype::i32, {}, device()).info().white, 2147483647);
  EXPECT_EQ(add(ten_bits, 1, device()).info().white, 65535);
}

TEST_P(calculating, a_bare_cast_takes_its_type_from_the_output_and_knows_no_alpha) {
  const array output(dtype::u16, {1, 1, 4}, home());
  cast(placed(dtype::u8, {1, 1, 4}, {0, 1, 2, 255}), output, {.rescale = true}, device());
  EXPECT_TRUE(same_values(values_of(output), {0, 257, 514, 65535}));
}

TEST_P(calculating, a_step_given_by_name_takes_an_array) {
  const array row = placed(dtype::u8, {3}, {1, 2, 3});
  const image product = pipeline{}.then({"multiply", {{"operand", operand(row)}}}).add(10)(row, device());
  EXPECT_TRUE(same_values(values_of(product.samples()), {11, 14, 19}));
  EXPECT_TRUE(refuses("there is no option", [&] { pipeline{}.then({"invert", {{"operand", operand(row)}}}); }));
  EXPECT_TRUE(refuses("there is no step", [&] { pipeline{}.then({"plus", {{"operand", operand(row)}}}); }));
}

TEST(scalars, print_every_digit) {
  std::ostringstream text;
  text << scalar(~std::uint64_t{0}) << ' ' << scalar(-3) << ' ' << scalar(0.1 + 0.2);
  EXPECT_EQ(text.str(), "18446744073709551615 -3 0.30000000000000004");
}

TEST_P(calculating, both_sides_may_be_broadcast_and_a_mismatch_is_refused) {
  const array column = placed(dtype::i32, {2, 1}, {10, 20});
  const array row = placed(dtype::u8, {3}, {1, 2, 3});
  EXPECT_TRUE(same_values(values_of(add(column, row, device())), {11, 12, 13, 21, 22, 23}));
  EXPECT_TRUE(same_values(values_of(negate(placed(dtype::i8, {2}, {-128, 5}), device())), {127, -5}));
  EXPECT_TRUE(same_values(values_of(add(placed(dtype::u8, {1, 1, 4}, {1, 2, 3, 4}), 1, device())), {2, 3, 4, 5}));
  EXPECT_TRUE(refuses("add: the shape 2 does not fit 3", [&] { add(row, row.sliced(0, 0, 2), device()); }));
  EXPECT_TRUE(refuses("overlaps an operand", [&] { add(row, row.sliced(0, 2, 3, -1), row, device()); }));
  EXPECT_TRUE(refuses("the output must be i16",
                      [&] { pipeline{}.add(1, {dtype::i16})(row, array(dtype::i32, {3}), device()); }));
}

TEST_P(calculating, an_operand_whose_nodata_is_nan_marks_the_result) {
  const image holes(copy(make_array(dtype::f32, {1, not_a_number, 1}), home()), {.nodata = std::nan("")});
  for (const dtype type : {dtype::u16, dtype::f32}) {
    const image values(copy(make_array(type, {5, 6, 7}), home()), {.nodata = 99});
    EXPECT_TRUE(
        same_values(values_of(add(values, holes, device()).samples()), {6, is_float(type) ? not_a_number : 99, 8}));
  }
}

TEST_P(calculating, fill_and_iota_reach_every_element) {
  repeat(40, [&] {
    const dtype type = one_of(random, all_types);
    const array output =
        any_output(type, any_shape(static_cast<int>(between(random, 1, 3)), size_of(type) == 1 ? 120 : 30000));
    fill(output, 7, any_budget());
    EXPECT_TRUE(same_values(values_of(output), numbers(static_cast<std::size_t>(output.size()), 7)));
    const double step = is_float(type) ? 0.1 : lowest(type) < 0 ? -1 : 2;
    iota(output, {.start = 3, .step = step}, any_budget());
    numbers expected;
    for (std::int64_t i = 0; i < output.size(); ++i)
      expected.push_back(rounded_to(3 + static_cast<double>(i) * step, type));
    EXPECT_TRUE(same_values(values_of(output), expected));
  });
  const array bytes(dtype::u8, {257}, home());
  EXPECT_TRUE(refuses<overflow_error>("iota: 256 does not fit u8", [&] { iota(bytes, {}, device()); }));
  EXPECT_TRUE(refuses("fill: u8 holds only whole numbers", [&] { fill(bytes, 0.5, device()); }));
}

}  // namespace
}  // namespace tilewave::testing
