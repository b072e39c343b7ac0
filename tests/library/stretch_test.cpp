#include <algorithm>
#include <cmath>

#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

class stretching : public everywhere {
 protected:
  numbers stretched(dtype type, const shape& lengths, const numbers& values, const stretch_options& options = {},
                    const image_options& meaning = {}) {
    return values_of(
        stretch(image_view(copy(make_array(type, lengths, values), home()), meaning), options, device()).samples());
  }
};
TILEWAVE_RUN_EVERYWHERE(stretching);

__extension__ using unsigned_wide = unsigned __int128;

number white_of(dtype type) { return is_float(type) ? 1 : highest(type); }

number reference_stretch(number value, number low, number high, dtype from, dtype to) {
  if (!(low < high)) std::tie(low, high) = std::pair(0.0L, white_of(from));
  if (std::isnan(value)) return rounded_to(value, to);
  const number part = std::clamp(value, low, high) - low;
  if (is_float(to)) return part / (high - low);
  if (is_float(from)) return std::floor(part / (high - low) * white_of(to) + 0.5L);
  const unsigned_wide product = static_cast<unsigned_wide>(part) * static_cast<unsigned_wide>(white_of(to));
  const auto range = static_cast<unsigned_wide>(high - low);
  const unsigned_wide quotient = product / range;
  return static_cast<number>(quotient + (2 * (product % range) >= range ? 1 : 0));
}

TEST_P(stretching, matches_the_formula_for_every_pair_of_types) {
  repeat(150, [&] {
    const dtype from = one_of(random, all_types);
    const dtype to = random() % 2 == 0 ? from : one_of(random, all_types);
    const std::int64_t samples = one_of<std::int64_t>(random, {1, 1, 2, 3, 4, 7});
    const shape plane = any_shape(2, 12000 / samples);
    const shape lengths{between(random, 1, 2), between(random, 1, 3), plane[0], plane[1], samples};
    const bool alpha = samples > 1 && random() % 2 == 0;
    numbers values = random_values(random, from, lengths.count(), any_flavour(random));
    if (const auto shrink = static_cast<number>(between(random, 1, 40)); random() % 2 == 0) {
      for (number& value : values) value = rounded_to(value / shrink + 3, from);
    }
    stretch_options options{.dtype = to, .per_channel = random() % 2 == 0};
    if (random() % 4 == 0) options.range = {between(random, -5, 20), between(random, 21, 70000)};
    SCOPED_TRACE(to_string(lengths) + " " + std::string(to_string(from)) + " to " + std::string(to_string(to)));

    const auto channel_of = [&](std::size_t i) {
      const auto at = static_cast<std::int64_t>(i);
      return static_cast<std::size_t>(
          options.per_channel ? at / (plane.count() * samples) % lengths[1] * samples + at % samples : 0);
    };
    const auto is_alpha = [&](std::size_t i) { return alpha && static_cast<std::int64_t>(i) % samples == samples - 1; };
    numbers lows(32, options.range ? to_number(options.range.low()) : infinite);
    numbers highs(32, options.range ? to_number(options.range.high()) : -infinite);
    for (std::size_t i = 0; i < values.size() && !options.range; ++i) {
      const bool is_hidden = alpha && !(values[i / samples * samples + samples - 1] > 0);
      if (is_alpha(i) || is_hidden || !std::isfinite(values[i])) continue;
      lows[channel_of(i)] = std::min(lows[channel_of(i)], values[i]);
      highs[channel_of(i)] = std::max(highs[channel_of(i)], values[i]);
    }

    const array plain = make_array(from, lengths, values);
    const image_options meaning{.axes = "zcyxs", .alpha = alpha};
    const array output = any_output(to, lengths);
    stretch(image_view(scattered(plain), meaning), output, options, any_budget());
    EXPECT_EQ(bytes_of(output), bytes_of(stretch(image_view(plain, meaning), options, plain_cpu()).samples()));

    const numbers actual = values_of(output);
    const number step = to == dtype::bf16  ? 8e-3L
                        : to == dtype::f16 ? 1e-3L
                        : is_float(to)     ? 1e-6L
                        : is_float(from)   ? std::max(1.0L, 1e-15L * white_of(to))
                                           : 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const number expected = is_alpha(i)
                                  ? rounded_to(values[i] / white_of(from) * white_of(to), to)
                                  : reference_stretch(values[i], lows[channel_of(i)], highs[channel_of(i)], from, to);
      const number tolerance =
          is_alpha(i) && from != to ? std::max(step, is_float(to) ? step * std::abs(expected) : 1) : step;
      if (actual[i] == expected) continue;
      ASSERT_TRUE(same_values({actual[i]}, {expected}, tolerance)) << "at " << i << " from " << values[i];
    }
  });
}

TEST_P(stretching, rounds_halves_up_for_every_16_bit_value) {
  numbers values(65536);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<number>(i);
  for (const dtype to : {dtype::u8, dtype::u16}) {
    for (const int high : {2, 14, 510, 4110, 4114, 46342, 65534, 65535}) {
      numbers expected;
      for (const number value : values) expected.push_back(reference_stretch(value, 0, high, dtype::u16, to));
      EXPECT_TRUE(same_values(stretched(dtype::u16, {256, 256}, values, {.range = {0, high}, .dtype = to}), expected))
          << high;
    }
  }
}

TEST_P(stretching, is_exact_for_every_value_of_u8_and_u16_in_any_range) {
  repeat(120, [&] {
    const std::int64_t top = one_of<std::int64_t>(random, {255, 65535, 65535});
    const dtype from = top == 255 ? dtype::u8 : dtype::u16;
    numbers values(65536);
    for (std::int64_t i = 0; number& value : values) value = static_cast<number>(i++ % (top + 1));
    const std::int64_t range = between(random, 1, one_of<std::int64_t>(random, {top / 13, top, top}));
    const std::int64_t low = between(random, 0, top - range);
    const dtype to = one_of<dtype>(random, {dtype::u8, dtype::u16});
    numbers expected;
    for (const number value : values) expected.push_back(reference_stretch(value, low, low + range, from, to));
    EXPECT_TRUE(same_values(stretched(from, {256, 256}, values, {.range = {low, low + range}, .dtype = to}), expected))
        << low << " + " << range;
  });
}

TEST_P(stretching, only_rescales_a_constant_image) {
  EXPECT_TRUE(same_values(stretched(dtype::u8, {2, 2}, numbers(4, 77)), numbers(4, 77)));
  EXPECT_TRUE(same_values(stretched(dtype::u8, {2, 2}, numbers(4, 77), {.dtype = dtype::u16}), numbers(4, 77 * 257)));
  EXPECT_TRUE(same_values(stretched(dtype::f32, {1, 2}, {5, 5}), {1, 1}));
  EXPECT_TRUE(stretched(dtype::u16, {0, 4}, {}).empty());
}

TEST_P(stretching, measures_only_finite_values) {
  const numbers values{2, not_a_number, infinite, -infinite, 4, 3};
  EXPECT_TRUE(same_values(stretched(dtype::f32, {6}, values), {0, not_a_number, 1, 0, 1, 0.5}));
  EXPECT_TRUE(same_values(stretched(dtype::f32, {6}, values, {.dtype = dtype::u8}), {0, 0, 255, 0, 255, 128}));
  EXPECT_TRUE(same_values(stretched(dtype::f64, {3}, {-1.5e308, 0, 1.5e308}), {0, 0.5, 1}));
  EXPECT_TRUE(same_values(stretched(dtype::f32, {3}, {0x1p-149, 0x2p-149, 0x3p-149}), {0, 0.5, 1}));
}

TEST_P(stretching, keeps_zero_for_nodata_and_an_unusual_white) {
  const numbers values{-9999, 10, 20, 30};
  EXPECT_TRUE(
      same_values(stretched(dtype::i16, {4}, values, {.dtype = dtype::u8}, {.nodata = -9999}), {0, 1, 128, 255}));
  EXPECT_TRUE(same_values(stretched(dtype::i16, {4}, values, {.dtype = dtype::f32}, {.nodata = -9999}),
                          {not_a_number, 0, 0.5, 1}));
  const image result = stretch(image_view(make_array(dtype::u16, {5, 7}), {.white = 1023}), {}, device());
  EXPECT_TRUE(same_values(values_of(result.samples()), {0, 1023}));
  EXPECT_EQ(result.info().white, 1023);
}

TEST_P(stretching, between_percentiles_clips_the_tails) {
  numbers values(101);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<number>(i * i);
  numbers expected;
  for (const number value : values) expected.push_back(reference_stretch(value, 100, 8100, dtype::u16, dtype::u8));
  EXPECT_TRUE(
      same_values(stretched(dtype::u16, {101}, values, {.percentiles = {10, 90}, .dtype = dtype::u8}), expected));
  EXPECT_TRUE(
      same_values(stretched(dtype::u8, {5}, {1, 2, 2, 2, 3}, {.percentiles = {30, 70}}), {0, 128, 128, 128, 255}));
  EXPECT_TRUE(same_values(stretched(dtype::u8, {1, 3, 4}, {0, 10, 4, 7, 5, 30, 4, 8, 10, 50, 4, 9},
                                    {.percentiles = {0, 50}, .per_channel = true}),
                          {0, 0, 4, 7, 255, 255, 4, 8, 255, 255, 4, 9}));
}

TEST_P(stretching, tells_apart_64_bit_integers_that_a_double_cannot) {
  for (const auto& [type, start] : {std::pair(dtype::i64, 1.7e18L), {dtype::i64, -9e18L}, {dtype::u64, 1.8e19L}}) {
    const array times = copy(make_array(type, {start, start + 10, start + 30, start + 40, 7}), home());
    const auto result = [&](const stretch_options& options) {
      return values_of(stretch(image(times, {.nodata = 7}), options, device()).samples());
    };
    const numbers fractions{0, 0.25, 0.75, 1, not_a_number};
    EXPECT_TRUE(same_values(result({.dtype = dtype::f64}), fractions));
    EXPECT_TRUE(same_values(result({.percentiles = {0, 100}, .dtype = dtype::f32}), fractions));
    EXPECT_TRUE(same_values(
        result({.range = {to_scalar(start, type), to_scalar(start + 40, type)}, .dtype = dtype::f16}), fractions));
    EXPECT_TRUE(same_values(result({.percentiles = {0, 50}, .dtype = dtype::u8}), {1, 128, 255, 255, 0}));
  }
  const array pairs = copy(make_array(dtype::i64, {3, 2}, {1e18L, 0, 1e18L + 1, 3, 1e18L + 4, 4}), home());
  const image apart = stretch(image(pairs, {.axes = "xs"}), {.dtype = dtype::f32, .per_channel = true}, device());
  EXPECT_TRUE(same_values(values_of(apart.samples()), {0, 0, 0.25, 0.75, 1, 1}));
}

TEST_P(stretching, works_in_place_but_not_half_overlapped) {
  const array values = copy(make_array(dtype::u8, {10, 20, 30}), home());
  stretch(values, values, {}, device());
  EXPECT_TRUE(same_values(values_of(values), {0, 128, 255}));
  EXPECT_TRUE(
      refuses("overlaps the input", [&] { stretch(values.sliced(0, 0, 2), values.sliced(0, 1, 2), {}, device()); }));
}

TEST(stretch_options, are_checked_when_the_step_is_added) {
  EXPECT_TRUE(refuses("stretch: the range", [] { pipeline{}.stretch({.range = {5, 5}}); }));
  EXPECT_TRUE(refuses("from 0 to 100", [] { pipeline{}.stretch({.percentiles = {1, 101}}); }));
  EXPECT_TRUE(refuses("exclude each other", [] { pipeline{}.stretch({.percentiles = {1, 99}, .range = {0, 1}}); }));
  EXPECT_TRUE(refuses("--range takes LO,HI", [] { parse_recipe("stretch --range 1"); }));
  EXPECT_TRUE(refuses("not a type", [] { parse_recipe("stretch --dtype u7"); }));
}

}  // namespace
}  // namespace tilewave::testing
