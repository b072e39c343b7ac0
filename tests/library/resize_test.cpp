#include <algorithm>

#include "library/resample_support.hpp"
#include "support/exact.hpp"

namespace tilewave::testing {
namespace {

class resizing : public resampling {};
TILEWAVE_RUN_EVERYWHERE(resizing);

/// The input's pixels that have a share in pixel `i` of `to`.
std::vector<std::pair<std::int64_t, number>> shares(std::int64_t i, std::int64_t from, std::int64_t to) {
  const number start = static_cast<number>(i * from) / to;
  const number end = static_cast<number>((i + 1) * from) / to;
  const number centre = std::clamp<number>((i + 0.5L) * from / to - 0.5L, 0, from - 1);
  std::vector<std::pair<std::int64_t, number>> found;
  for (std::int64_t k = std::max<std::int64_t>(i * from / to - 1, 0); k < from && k < end + 1; ++k) {
    const number overlap = std::min<number>(end, k + 1) - std::max<number>(start, k);
    const number share = to > from ? 1 - std::abs(centre - k) : overlap / (end - start);
    if (share > 1e-12) found.emplace_back(k, share);
  }
  return found;
}

numbers reference_resize(const scene& input, plane_size size) {
  numbers result;
  const bool is_steep = input.width > 16 * size.width || input.height > 16 * size.height;
  const auto is_core = [&](std::int64_t k, std::int64_t i, std::int64_t from, std::int64_t to) {
    return is_steep || to <= from || k == (2 * i + 1) * from / (2 * to);
  };
  for (std::int64_t row = 0; row < input.planes * size.height; ++row) {
    const auto lines = shares(row % size.height, input.height, size.height);
    for (std::int64_t x = 0; x < size.width; ++x) {
      std::vector<weighted_pixel> parts;
      for (const auto& [column, across] : shares(x, input.width, size.width)) {
        for (const auto& [line, down] : lines) {
          parts.push_back({input.pixel(row / size.height, column, line), across * down,
                           is_core(column, x, input.width, size.width) &&
                               is_core(line, row % size.height, input.height, size.height)});
        }
      }
      input.add_mean(parts, result);
    }
  }
  return result;
}

plane_size any_size(random_source& random, const scene& input) {
  const auto side = [&](std::int64_t old) {
    return one_of<std::int64_t>(random, {between(random, 1, 4), between(random, 1, old), (old + 1) / 2, old,
                                         between(random, old, 2 * old + 3)});
  };
  plane_size size{side(input.width), side(input.height)};
  if (size.width == input.width && size.height == input.height) ++size.width;
  return size;
}

TEST_P(resizing, matches_the_formula_for_every_type_and_kind_of_pixel) {
  repeat(60, [&] {
    const scene input = any_scene(random, 20000, random() % 3 == 0 ? flavour::few : flavour::ordinary);
    const plane_size size = any_size(random, input);
    EXPECT_TRUE(
        same_values(result_of(pipeline{}.resize({size}), input), reference_resize(input, size), input.tolerance()));
  });
}

TEST_P(resizing, gives_the_same_bits_for_special_values) {
  repeat(20, [&] {
    const scene input = any_scene(random, 10000, flavour::special);
    const plane_size size = any_size(random, input);
    EXPECT_EQ(std::ssize(result_of(pipeline{}.resize({size}), input)), input.lengths_for(size).count());
  });
}

// Halves and strong shrinks of wide rows have kernels of their own on a GPU.
TEST_P(resizing, shrinks_wide_rows_to_the_same_bits) {
  repeat(24, [&] {
    const bool halves = random() % 2 == 0;
    const dtype type = one_of<dtype>(random, {dtype::u8, dtype::u16, dtype::i16, dtype::f32});
    const std::int64_t samples = one_of<std::int64_t>(random, {1, 3, 4});
    const std::int64_t width = 16 * between(random, 20, 300 / samples) + (halves ? 0 : between(random, 0, 1));
    const std::int64_t height = 2 * between(random, 2, halves ? 5 : 20);
    const array input =
        make_array(type, {height, width, samples}, random_values(random, type, height * width * samples));
    const plane_size size = halves ? plane_size{width / 2, height / 2}
                                   : plane_size{width / between(random, 1, 18), between(random, 1, height / 4)};
    const auto shrunk = [&](const array& pixels, const executor& on) {
      return bytes_of(resize(image_view(pixels, {.axes = "yxs", .alpha = false}), {size}, on).samples());
    };
    EXPECT_TRUE(shrunk(copy(input, any_location()), device()) == shrunk(input, plain_cpu()));
  });
}

TEST_P(resizing, takes_the_nearest_pixel) {
  repeat(20, [&] {
    const scene input = any_scene(random, 5000, flavour::special);
    // With these sides, no pixel's centre lies on an edge of the input's.
    const auto side = [&](std::int64_t old) { return 2 * old * between(random, 1, 2); };
    const plane_size size{side(input.width), random() % 2 == 0 ? input.height : side(input.height)};
    numbers expected;
    for (std::int64_t row = 0; row < input.planes * size.height; ++row) {
      for (std::int64_t x = 0; x < size.width; ++x) {
        const number* const pixel = input.pixel(row / size.height, x * input.width / size.width,
                                                row % size.height * input.height / size.height);
        expected.insert(expected.end(), pixel, pixel + input.samples);
      }
    }
    const pipeline steps = pipeline{}.resize({.size = size, .interpolation = interpolation::nearest});
    EXPECT_TRUE(same_values(values_of(image_of(steps, input).samples()), expected));
  });
}

TEST_P(resizing, a_cubic_follows_the_formula_along_wide_rows) {
  repeat(20, [&] {
    const dtype type = one_of<dtype>(random, {dtype::u8, dtype::i16, dtype::f32});
    const std::int64_t samples = between(random, 1, 5);
    const std::int64_t from = between(random, 20, 700);
    const std::int64_t to = one_of<std::int64_t>(random, {from / 7, from / 3, from - 3, 2 * from + 1});
    const numbers values = random_values(random, type, 5 * from * samples, flavour::few);
    const number scale = static_cast<number>(from) / to;
    numbers expected;
    for (std::int64_t i = 0; i < 5 * to * samples; ++i) {
      const number centre = (i / samples % to + 0.5L) * scale;
      number sum = 0;
      number total = 0;
      for (auto x = std::max<std::int64_t>(std::llround(centre) - 22, 0); x < from && x < centre + 22; ++x) {
        const number t = std::abs(x + 0.5L - centre) / std::max(scale, 1.0L);
        const number weight = t < 1 ? 1 - t * t * (2.5L - 1.5L * t) : t < 2 ? (1 - t) * (2 - t) * (2 - t) / 2 : 0;
        sum += weight * values[(i / samples / to * from + x) * samples + i % samples];
        total += weight;
      }
      expected.push_back(std::clamp(sum / total, lowest(type), highest(type)));
    }
    const pipeline steps = pipeline{}.resize({.size = {to, 5}, .interpolation = interpolation::cubic});
    EXPECT_TRUE(same_values(result_of(steps, type, {5, from, samples}, values, {.axes = "yxs", .alpha = false}),
                            expected, is_float(type) ? 1e-5 : 0.501));
  });
}

TEST_P(resizing, weights_colour_by_alpha) {
  EXPECT_EQ(result_of(pipeline{}.resize({{1, 1}}), dtype::u8, {1, 2, 4}, {255, 255, 255, 255, 0, 0, 0, 0}),
            (numbers{255, 255, 255, 128}));
}

TEST_P(resizing, enlarges_linearly_and_keeps_a_constant) {
  EXPECT_EQ(result_of(pipeline{}.resize({{4, 1}}), dtype::u8, {1, 2}, {0, 100}), (numbers{0, 25, 75, 100}));
  EXPECT_EQ(result_of(pipeline{}.resize({{7, 13}}), dtype::f32, {9, 30}, numbers(270, 0.1F)), numbers(91, 0.1F));
}

TEST_P(resizing, shrinks_to_one_pixel_in_a_small_budget) {
  const numbers values = random_values(random, dtype::u16, std::int64_t{601} * 1103);
  const image result = resize(make_array(dtype::u16, {601, 1103}, values), {{1, 1}}, device(64 << 10));
  EXPECT_TRUE(same_values(values_of(result.samples()), {reference_sum(values) / (601.0L * 1103)}, 0.6));
}

TEST(resize, rounds_scaled_sides_and_keeps_one_pixel) {
  const array input = make_array(dtype::u8, {2, 25}, numbers(50, 1));
  EXPECT_EQ(parse_recipe("resize --scale 0.1")(input).info().shape, (shape{1, 3}));
  EXPECT_EQ(parse_recipe("resize --size 6x4")(input).info().shape, (shape{4, 6}));
}

TEST(resize, refuses_bad_options_by_name) {
  const array input(dtype::u8, {4, 5});
  EXPECT_TRUE(refuses("resize: give either", [&] { resize(input, {}); }));
  EXPECT_TRUE(refuses("resize: give either", [&] { resize(input, {{2, 2}, 0.5}); }));
  EXPECT_TRUE(refuses("resize: the scale must", [&] { resize(input, {.scale = -1}); }));
  EXPECT_TRUE(refuses("resize: the result would be", [&] { resize(input, {.scale = 1e30}); }));
  EXPECT_TRUE(refuses("resize: the result would be 0x0", [] { parse_recipe("resize --size 0x0"); }));
}

}  // namespace
}  // namespace tilewave::testing
