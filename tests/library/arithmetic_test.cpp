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

/// Exact between integers, and in f64 otherwise.
number reference(int op, number a, number b, bool both_integers, dtype type) {
  if (!both_integers) {
    const auto x = static_cast<double>(a);
    const auto y = static_cast<double>(b);
    return rounded_to(op == 0 ? x + y : op == 1 ? x - y : op == 2 ? x * y : x / y, type);
  }
  if (op != 3 || b == 0) return rounded_to(op == 0 ? a + b : op == 1 ? a - b : op == 2 ? a * b : a / std::abs(b), type);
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

TEST_P(calculating, arrays_of_any_two_types_broadcast) {
  repeat(200, [&] {
    const dtype first = one_of(random, all_types);
    const dtype second = random() % 2 == 0 ? first : one_of(random, all_types);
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
      expected.push_back(reference(op, a[i], b[j], !is_float(first) && !is_float(second), first));
    }
    const array input = scattered(make_array(first, lengths, a));
    const array output = random() % 3 == 0 ? input : any_output(first, lengths);
    apply(op, input, scattered(make_array(second, other, b)), output, any_budget());
    EXPECT_TRUE(same_values(values_of(output), expected))
        << to_string(first) << " op " << op << " " << to_string(second);
    EXPECT_EQ(bytes_of(output), bytes_of(make_array(first, lengths, values_of(output))))
        << "a NaN is not the canonical one";
  });
}

TEST_P(calculating, numbers_are_not_converted_first) {
  repeat(100, [&] {
    const dtype type = one_of(random, all_types);
    const numbers values = random_values(random, type, awkward_length(random, 5000), any_flavour(random));
    const auto given = one_of<scalar>(random, {0, 2, -3, 300, 70000, 0.1, -0.5, 1e30, (std::int64_t{1} << 60) + 1});
    const auto op = static_cast<int>(random() % 4);
    numbers expected;
    for (const number value : values)
      expected.push_back(
          reference(op, value, to_number(given), !is_float(type) && (given.is_integer() || given == 1e30), type));
    const array output = any_output(type, {std::ssize(values)});
    apply(op, scattered(make_array(type, values)), given, output, any_budget());
    EXPECT_TRUE(same_values(values_of(output), expected)) << to_string(type) << " op " << op << " " << to_string(given);
  });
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
  const image product = pipeline{}.step("multiply", row).step("add", {{"operand", "10"}})(row, device());
  EXPECT_TRUE(same_values(values_of(product.samples()), {11, 14, 19}));
  for (const char* name : {"invert", "gray", "plus"}) {
    EXPECT_TRUE(refuses("that takes an operand", [&] { pipeline{}.step(name, row); }));
  }
}

TEST_P(calculating, a_flag_in_braces_is_an_argument_and_no_operand) {
  const array white = placed(dtype::u8, {1, 1, 3}, {255, 255, 255});
  const image_view rgb(white, {.axes = "yxs"});
  EXPECT_EQ(pipeline{}.step("gray", {{"keep-channels"}})(rgb, device()).info().axes, "yxs");
  EXPECT_EQ(pipeline{}.step("gray", {})(rgb, device()).info().axes, "yx");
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
  EXPECT_TRUE(refuses("the output must be u8", [&] { add(row, 1, array(dtype::i32, {3}), device()); }));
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
