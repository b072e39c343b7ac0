#include <algorithm>
#include <numbers>

#include "library/resample_support.hpp"

namespace tilewave::testing {
namespace {

class warping : public resampling {};
TILEWAVE_RUN_EVERYWHERE(warping);

using matrix = std::array<double, 6>;

/// `to_input` takes the result's positions to the input's.
numbers reference_warp(const scene& input, const std::array<number, 6>& to_input, const warp_options& options) {
  numbers result;
  for (std::int64_t i = 0; i < input.planes * options.size.height * options.size.width; ++i) {
    const std::int64_t row = i / options.size.width;
    const number x = i % options.size.width + 0.5L;
    const number y = row % options.size.height + 0.5L;
    const number u = to_input[0] * x + to_input[1] * y + to_input[2];
    const number v = to_input[3] * x + to_input[4] * y + to_input[5];
    const auto pixel = [&](number column, number line) -> const number* {
      const number near_column = std::clamp<number>(column, 0, input.width - 1);
      const number near_line = std::clamp<number>(line, 0, input.height - 1);
      if (options.border == warp_border::constant && (near_column != column || near_line != line)) return nullptr;
      return input.pixel(row / options.size.height, static_cast<std::int64_t>(near_column),
                         static_cast<std::int64_t>(near_line));
    };
    if (options.interpolation == interpolation::nearest) {
      const number* const found = pixel(std::floor(u), std::floor(v));
      for (std::int64_t s = 0; s < input.samples; ++s) result.push_back(found != nullptr ? found[s] : input.fill);
      continue;
    }
    std::vector<weighted_pixel> parts;
    for (const number line : {std::floor(v - 0.5L), std::floor(v - 0.5L) + 1}) {
      for (const number column : {std::floor(u - 0.5L), std::floor(u - 0.5L) + 1}) {
        parts.push_back({pixel(column, line), (1 - std::abs(u - 0.5L - column)) * (1 - std::abs(v - 0.5L - line)),
                         column == std::floor(u) && line == std::floor(v)});
      }
    }
    input.add_mean(parts, result);
  }
  return options.interpolation == interpolation::nearest ? input.marked(result, input.meaning.nodata) : result;
}

std::array<number, 6> inverse_of(const std::array<number, 6>& map) {
  const auto [a, b, c, d, e, f] = map;
  const number determinant = a * e - b * d;
  return {e / determinant,  -b / determinant, (b * f - e * c) / determinant,
          -d / determinant, a / determinant,  (d * c - a * f) / determinant};
}

TEST_P(warping, matches_the_formula_for_every_type_and_kind_of_pixel) {
  repeat(60, [&] {
    scene input = any_scene(random, 40000, random() % 3 == 0 ? flavour::few : flavour::ordinary);
    // Positions on a grid of 1/1024 tell beyond doubt which pixels are touched, and which is the nearest.
    const auto any_step = [&, reach = one_of<std::int64_t>(random, {100, 600, 600, 600, 2000, 20000})] {
      return between(random, -reach, reach) / 512.0L;
    };
    std::array<number, 6> to_input{any_step(), any_step(), 0, any_step(), any_step(), 0};
    if (random() % 4 == 0) to_input[1] = to_input[3] = 0;
    if (std::abs(to_input[0] * to_input[4] - to_input[1] * to_input[3]) < 1e-3) return;
    warp_options options{.size = {awkward_length(random, 2 * input.width), between(random, 1, input.height + 9)}};
    to_input[2] = (input.width - to_input[0] * options.size.width - to_input[1] * options.size.height) / 2 + any_step();
    to_input[5] =
        (input.height - to_input[3] * options.size.width - to_input[4] * options.size.height) / 2 + any_step();
    std::ranges::copy(inverse_of(to_input), options.matrix.emplace().begin());
    if (random() % 4 == 0) options.interpolation = interpolation::nearest;
    if (random() % 3 == 0) {
      options.border = warp_border::edge;
    } else if (random() % 2 == 0) {
      input.fill = between(random, 1, 4);
      options.fill = to_scalar(input.fill, input.type);
    } else if (input.meaning.nodata && input.meaning.alpha != true) {
      input.fill = to_number(*input.meaning.nodata);
    }
    EXPECT_TRUE(same_values(result_of(pipeline{}.warp(options), input), reference_warp(input, to_input, options),
                            options.interpolation == interpolation::nearest ? 0 : input.tolerance()));
  });
}

TEST_P(warping, scales_and_turns_about_the_centre_and_then_shifts) {
  repeat(10, [&] {
    scene input = any_scene(random, 30000, flavour::ordinary);
    input.meaning.alpha = false;
    input.meaning.nodata.reset();
    const warp_options options{.scale = static_cast<double>(between(random, 30, 300)) / 100,
                               .rotate = static_cast<double>(between(random, -7200, 7200)) / 10,
                               .shift = {3.3, -7.1},
                               .size = {input.width + 11, input.height}};
    const number cosine = options.scale * std::cos(options.rotate * std::numbers::pi_v<number> / 180);
    const number sine = options.scale * std::sin(options.rotate * std::numbers::pi_v<number> / 180);
    const number x = (options.size.width - cosine * input.width - sine * input.height) / 2 + 3.3L;
    const number y = (options.size.height + sine * input.width - cosine * input.height) / 2 - 7.1L;
    EXPECT_TRUE(same_values(result_of(pipeline{}.warp(options), input),
                            reference_warp(input, inverse_of({cosine, sine, x, -sine, cosine, y}), options),
                            input.tolerance()));
  });
}

TEST_P(warping, gives_the_same_bits_for_special_values_and_wild_matrices) {
  repeat(40, [&] {
    const scene input = any_scene(random, 20000, any_flavour(random));
    const bool is_wild = random() % 2 == 0;
    warp_options options{.matrix = matrix{}, .border = random() % 2 == 0 ? warp_border::edge : warp_border::constant};
    for (double& entry : *options.matrix) {
      const auto exponent =
          is_wild ? one_of<std::int64_t>(random, {0, between(random, -40, 40), between(random, -1060, 1020)}) : 0;
      entry = std::ldexp(std::uniform_real_distribution(-1.5, 1.5)(random), static_cast<int>(exponent));
    }
    if (options.border == warp_border::constant && is_float(input.type))
      options.fill = one_of<double>(random, {0, -0.0, -1, NAN, INFINITY});
    EXPECT_EQ(std::ssize(result_of(pipeline{}.warp(options), input)), input.lengths.count());
  });
}

TEST_P(warping, doubles_a_row_and_turns_a_quarter) {
  for (const warp_options& doubled :
       {warp_options{.scale = 2, .size = {4, 1}, .border = warp_border::edge},
        warp_options{.matrix = matrix{2, 0, 0, 0, 1, 0}, .fit = true, .border = warp_border::edge}}) {
    EXPECT_EQ(result_of(pipeline{}.warp(doubled), dtype::u8, {1, 2}, {0, 100}), (numbers{0, 25, 75, 100}));
  }
  EXPECT_EQ(result_of(pipeline{}.warp({.rotate = -90}), dtype::u8, {3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}),
            (numbers{7, 4, 1, 8, 5, 2, 9, 6, 3}));
}

TEST_P(warping, keeps_every_bit_through_whole_shifts_and_quarter_turns) {
  repeat(20, [&] {
    const scene input = any_scene(random, 10000, flavour::special);
    const array plain = make_array(input.type, input.lengths, input.values);
    const double angle = 90 * static_cast<double>(between(random, -9, 9));
    const pipeline there_and_back =
        pipeline{}
            .warp({.rotate = angle, .fit = true})
            .warp({.rotate = -angle, .fit = true})
            .warp({.matrix = matrix{1, 0, 5, 0, 1, 2}, .size = {input.width + 5, input.height + 3}})
            .crop({5, 2, input.width, input.height});
    EXPECT_TRUE(bytes_of(there_and_back(image_view(scattered(plain), input.meaning), any_budget()).samples()) ==
                bytes_of(plain));
  });
}

TEST_P(warping, lets_nothing_through_a_weight_of_zero) {
  const pipeline half = pipeline{}.warp({.shift = {0.5, 0}, .border = warp_border::edge});
  EXPECT_TRUE(same_values(result_of(half, dtype::f32, {2, 3}, {2, 4, infinite, not_a_number, 0x1p127L, -0x1p127L}),
                          {2, 3, infinite, not_a_number, not_a_number, 0}));
  EXPECT_EQ(result_of(half, dtype::i16, {2, 3}, {2, 4, 6, 8, -9, 8}, {.nodata = -9}), (numbers{2, 3, 5, 8, -9, 8}));
  EXPECT_EQ(result_of(half, dtype::u8, {1, 2, 4}, {255, 255, 255, 255, 0, 9, 0, 0}),
            (numbers{255, 255, 255, 255, 255, 255, 255, 128}));
}

TEST_P(warping, is_accurate_at_the_far_end_of_the_tallest_image) {
  // Every row of this view is the same two samples, so the image is huge and its memory is not.
  constexpr std::int64_t height = (std::int64_t{1} << 31) - 1;
  const array pair = make_array(dtype::f32, {0, 1});
  const const_view tall(pair.data(), dtype::f32, {height, 2}, {0, 4});
  const double slope = 1.0 / 3e9;
  const pipeline far_end = pipeline{}.warp({.matrix = matrix{1, -slope, 0, 0, 1, 0}}).crop({0, height - 70, 1, 70});
  numbers expected;
  for (std::int64_t y = height - 70; y < height; ++y) expected.push_back(slope * (y + 0.5L));
  EXPECT_TRUE(same_values(values_of(far_end(tall, device()).samples()), expected, 1e-6));
}

TEST_P(warping, shrinks_steeply_in_a_small_budget) {
  scene input{.width = 1500, .height = 700, .lengths = {700, 1500}, .meaning = {.axes = "yx"}};
  input.values = random_values(random, dtype::u8, input.lengths.count());
  const array plain = make_array(dtype::u8, input.lengths, input.values);
  const std::array<number, 6> to_input{300.25, -41, -9000, 41, 300.25, -9000};
  warp_options options{.size = {64, 64}};
  std::ranges::copy(inverse_of(to_input), options.matrix.emplace().begin());
  // A mirrored view cannot be read in place.
  const const_view mirrored(static_cast<const std::uint8_t*>(plain.data()) + 1499, dtype::u8, input.lengths,
                            {1500, -1});
  input.values = values_of(mirrored);
  EXPECT_TRUE(same_values(values_of(warp(mirrored, options, device(64 << 10)).samples()),
                          reference_warp(input, to_input, options), 0.6));
}

TEST_P(warping, gives_the_same_bits_for_an_image_large_enough_to_tune_for) {
  if (GetParam() != "real_gpu") GTEST_SKIP() << "only a GPU's kernel depends on the size";
  repeat(4, [&] {
    const dtype type = one_of<dtype>(random, {dtype::u8, dtype::u8, dtype::u16, dtype::i16, dtype::f32});
    const shape lengths{4300, one_of<std::int64_t>(random, {2048, 2101}), one_of<std::int64_t>(random, {1, 1, 3, 4})};
    const array input(type, lengths);
    std::generate_n(static_cast<std::uint32_t*>(input.data()), input.size() * size_of(type) / 4, std::ref(random));
    const warp_options options{.scale = 0.9,
                               .rotate = static_cast<double>(between(random, 0, 359)),
                               .border = random() % 2 == 0 ? warp_border::edge : warp_border::constant};
    const image result =
        warp(image_view(copy(input, home()), {.axes = "yxs", .alpha = lengths[2] == 4}), options, device());
    EXPECT_TRUE(
        bytes_of(result.samples()) ==
        bytes_of(warp(image_view(input, {.axes = "yxs", .alpha = lengths[2] == 4}), options, plain_cpu()).samples()));
  });
}

TEST(warp, keeps_the_centre_at_any_scale) {
  const array input = make_array(dtype::u8, {3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  EXPECT_EQ(values_of(warp(input, {.scale = 1e-300, .rotate = 20}).samples()), (numbers{0, 0, 0, 0, 5, 0, 0, 0, 0}));
  EXPECT_EQ(values_of(warp(input, {.scale = 1e300, .rotate = 20}).samples()), numbers(9, 5));
  EXPECT_EQ(values_of(warp(input, {.shift = {1e300, -1e300}, .border = warp_border::edge}).samples()), numbers(9, 7));
}

TEST(warp, fits_the_result_to_the_turned_image) {
  const array input(dtype::u8, {100, 200});
  const auto shape_of = [&](const warp_options& options) { return warp(input, options).info().shape; };
  EXPECT_EQ(shape_of({.rotate = 30, .fit = true}), (shape{187, 224}));
  EXPECT_EQ(shape_of({.scale = 0.07, .shift = {9, 9}, .fit = true}), (shape{7, 14}));
  EXPECT_EQ(warp(array(dtype::u8, {0, 5}), {.rotate = 30}).info().shape, (shape{0, 5}));
}

TEST(warp, refuses_bad_options_and_inputs_by_name) {
  const array input(dtype::u8, {4, 5});
  for (const auto& [words, options] : std::initializer_list<std::pair<const char*, warp_options>>{
           {"warp: the matrix is singular", {.matrix = matrix{1, 2, 0, 2, 4, 0}}},
           {"warp: the matrix is singular", {.matrix = matrix{0.1, 0.3, 0, 0.7, 2.1, 0}}},
           {"warp: the matrix is singular", {.matrix = matrix{}}},
           {"warp: the matrix must hold finite", {.matrix = matrix{1, 0, NAN, 0, 1, 0}}},
           {"warp: a matrix excludes", {.matrix = matrix{1, 0, 0, 0, 1, 0}, .rotate = 5}},
           {"warp: the scale must", {.scale = 0}},
           {"warp: the angle and the shift", {.rotate = INFINITY}},
           {"warp: the result would be 0x3", {.size = {0, 3}}},
           {"warp: the result would be", {.scale = 1e12, .fit = true}},
           {"warp: ", {.size = {2000000000, 2000000000}}},
           {"warp: the fill 300", {.fill = 300}},
           {"warp: the edge border has no fill", {.border = warp_border::edge, .fill = 1}},
       }) {
    EXPECT_TRUE(refuses(words, [&input, given = options] { warp(input, given); }));
  }
  EXPECT_TRUE(refuses("warp: it needs the axes y and x", [] { warp(array(dtype::u8, {5}), {}); }));
  EXPECT_TRUE(refuses("warp: the input has no pixels", [] { warp(array(dtype::u8, {0, 5}), {.size = {2, 2}}); }));
  EXPECT_TRUE(refuses("warp: --size takes WxH[xD]|fit", [] { parse_recipe("warp --size big"); }));
}

TEST(warp, reads_its_options_from_text) {
  random_source random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat
  const array input = make_array(dtype::u8, {20, 30}, random_values(random, dtype::u8, 600));
  const auto parsed = [&](const std::string& given) {
    return values_of(parse_recipe("warp " + given)(input).samples());
  };
  EXPECT_EQ(
      parsed("--scale 0.65 --rotate 17 --shift 2,-1 --size 25X9 --fill 7"),
      values_of(warp(input, {.scale = 0.65, .rotate = 17, .shift = {2, -1}, .size = {25, 9}, .fill = 7}).samples()));
  EXPECT_EQ(parsed("--matrix 1,.2,3,.4,2,6 --size fit --interpolation nearest --border edge"),
            values_of(warp(input, {.matrix = matrix{1, 0.2, 3, 0.4, 2, 6},
                                   .fit = true,
                                   .interpolation = interpolation::nearest,
                                   .border = warp_border::edge})
                          .samples()));
}

}  // namespace
}  // namespace tilewave::testing
