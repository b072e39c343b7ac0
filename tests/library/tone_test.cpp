#include <algorithm>
#include <cmath>

#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

class toning : public everywhere {
 protected:
  /// Random samples from black to white, with the axes "zyxs".
  image any_image(dtype type, std::int64_t samples, std::int64_t most_pixels, numbers& values) {
    const shape plane = any_shape(2, most_pixels);
    const shape lengths{between(random, 1, 2), plane[0], plane[1], samples};
    values = random_values(random, dtype::u16, lengths.count());
    for (number& value : values) value = rounded_to(value / 65535 * (is_float(type) ? 1 : highest(type)), type);
    return image(scattered(make_array(type, lengths, values)),
                 {.axes = "zyxs", .alpha = samples > 1 && random() % 2 == 0});
  }

  dtype any_pixel_type() {
    return random() % 3 == 0 ? one_of(random, all_types)
                             : one_of<dtype>(random, {dtype::u8, dtype::u16, dtype::i16, dtype::f32});
  }

  /// One level or one ulp, or 1e-5 of white.
  static number tolerance(dtype type) {
    return type == dtype::bf16  ? 8e-3L
           : type == dtype::f16 ? 1e-3L
           : is_float(type)     ? 1e-5L
                                : std::max(1.0L, 1e-5L * highest(type));
  }

  static image on_host(const image& given) { return {copy(given.samples(), location::host()), given.info()}; }

  light_options any_lights(const shape& lengths, std::int64_t count) {
    light_options options{.ambient = 0.1 * static_cast<double>(between(random, 0, 5)),
                          .units = random() % 2 == 0 ? spot_units::fraction : spot_units::pixels};
    const auto uniform = [&] { return static_cast<double>(random()) * 0x1p-64; };
    const bool in_pixels = options.units == spot_units::pixels;
    const auto across = static_cast<double>(in_pixels ? lengths[2] : 1);
    const auto down = static_cast<double>(in_pixels ? lengths[1] : 1);
    for (std::int64_t i = 0; i < count; ++i) {
      const double size = random() % 50 == 0 ? 1 : 1 / std::sqrt(static_cast<double>(count));
      options.spots.push_back({(1.2 * uniform() - 0.1) * across, (1.2 * uniform() - 0.1) * down,
                               (uniform() + 0.01) * size * std::sqrt(across * down),
                               uniform() * (size == 1 ? 1 / static_cast<double>(count) : 0.5)});
    }
    return options;
  }

  /// Adds a random point step that fits `input`.
  void add_any_step(pipeline& chain, const image_info& input, const image& other) {
    switch (random() % 10) {
      case 0: chain.stretch({.dtype = any_pixel_type(), .per_channel = random() % 2 == 0}); break;
      case 1: chain.cast(any_pixel_type(), {.rescale = random() % 2 == 0}); break;
      case 2: chain.invert(); break;
      case 3: chain.multiply(one_of<scalar>(random, {0.75, 1.1, 2})); break;
      case 4: chain.subtract(other); break;
      case 5: chain.light(any_lights(input.shape, between(random, 0, 5))); break;
      case 6: chain.threshold({input.white.as<double>() / 3}); break;
      case 7: chain.add(other); break;
      default: {
        const std::int64_t colours = input.axes.ends_with('s') ? input.shape[3] - (input.alpha ? 1 : 0) : 1;
        if (colours == 3) chain.gray({.keep_channels = random() % 2 == 0});
      }
    }
  }
};
TILEWAVE_RUN_EVERYWHERE(toning);

TEST_P(toning, gray_mixes_with_any_weights_and_keeps_alpha) {
  repeat(50, [&] {
    const dtype type = any_pixel_type();
    const std::int64_t samples = between(random, 3, 4);
    numbers values;
    image input = any_image(type, samples, 9000, values);
    input = image(input.samples(), {.axes = "zyxs", .alpha = samples == 4});
    gray_options options{.keep_channels = random() % 2 == 0};
    if (random() % 2 == 0)
      options.weights = one_of<std::array<double, 3>>(random, {{0.3125, 0.5, 0.1875}, {-0.5, 0.25, 0.75}});
    numbers expected;
    for (std::size_t i = 0; i < values.size(); i += static_cast<std::size_t>(samples)) {
      const number mixed =
          values[i] * options.weights[0] + values[i + 1] * options.weights[1] + values[i + 2] * options.weights[2];
      expected.insert(expected.end(), options.keep_channels ? 3 : 1, rounded_to(mixed, type));
      if (samples == 4) expected.push_back(values[i + 3]);
    }
    const image result = gray(input, options, any_budget());
    EXPECT_TRUE(same_values(values_of(result.samples()), expected, tolerance(type))) << to_string(type);
    EXPECT_EQ(bytes_of(result.samples()), bytes_of(gray(on_host(input), options, plain_cpu()).samples()));
    EXPECT_EQ(result.info().axes, samples == 3 && !options.keep_channels ? "zyx" : "zyxs");
  });
  EXPECT_TRUE(refuses("gray: it needs red, green and blue",
                      [&] { gray(image_view(array(dtype::u8, {2, 2, 5}), {.axes = "yxs"})); }));
}

TEST_P(toning, lights_match_the_formula_at_every_pixel) {
  repeat(40, [&] {
    const dtype type = any_pixel_type();
    const auto samples = one_of<std::int64_t>(random, {1, 2, 3, 3, 4, 6});
    const auto count = one_of<std::int64_t>(random, {0, 1, 4, 4, 40, 300, 2500});
    numbers values;
    const image input = any_image(type, samples, count > 40 ? 5000 : 20000 / samples, values);
    const shape& lengths = input.info().shape;
    const light_options options = any_lights(lengths, count);
    const bool in_pixels = options.units == spot_units::pixels;
    std::vector<double> gains;
    for (std::int64_t i = 0; i < lengths[1] * lengths[2]; ++i) {
      const std::int64_t row = i / lengths[2];
      const double x = static_cast<double>(i % lengths[2]) / static_cast<double>(in_pixels ? 1 : lengths[2]);
      const double y = static_cast<double>(row) / static_cast<double>(in_pixels ? 1 : lengths[1]);
      double gain = options.ambient;
      for (const spot& each : options.spots) {
        gain += each.brightness *
                std::clamp(5 - 5 * std::sqrt((x - each.x) * (x - each.x) + (y - each.y) * (y - each.y)) / each.radius,
                           0.0, 1.0);
      }
      gains.push_back(gain);
    }
    numbers expected;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto per_pixel = static_cast<std::size_t>(samples);
      const bool is_alpha = input.info().alpha && i % per_pixel == per_pixel - 1;
      expected.push_back(is_alpha ? values[i]
                                  : rounded_to(std::min(to_number(input.info().white),
                                                        values[i] * gains[i / per_pixel % gains.size()]),
                                               type));
    }
    const image result =
        light(input, options, count > 40 ? device(one_of<std::int64_t>(random, {0, 400 << 10})) : any_budget());
    EXPECT_TRUE(same_values(values_of(result.samples()), expected, tolerance(type)))
        << to_string(lengths) << " " << count;
    EXPECT_EQ(bytes_of(result.samples()), bytes_of(light(on_host(input), options, plain_cpu()).samples()));
  });
}

TEST_P(toning, many_lights_on_a_large_image_give_the_bits_of_the_cpu) {
  if (GetParam() != "real_gpu") GTEST_SKIP() << "only a GPU's kernel depends on the size";
  light_options options;
  for (int i = 0; i < 600; ++i) options.spots.push_back({i % 29 / 29.0, i % 31 / 31.0, 0.02 + i % 5 * 0.04, 0.1});
  for (const dtype type : {dtype::u16, dtype::f32}) {
    const array flat(type, {3001, 4099, 3});
    fill(flat, type == dtype::f32 ? 0.3 : 20000);
    EXPECT_TRUE(bytes_of(light(copy(flat, location::on_gpu()), options, device()).samples()) ==
                bytes_of(light(flat, options, executor({.device = "cpu"})).samples()));
  }
}

TEST_P(toning, a_million_lights_each_reach_their_own_pixel) {
  light_options options{.units = spot_units::pixels};
  for (int i = 0; i < 1 << 20; ++i)
    options.spots.push_back({static_cast<double>(i % 1024), std::floor(i / 1024.0), 0.9, i % 7 * 0.125});
  const array flat(dtype::u8, {1024, 1024}, home());
  fill(flat, 80);
  const auto lit = to_vector<std::uint8_t>(light(flat, options, device()).samples());
  for (std::size_t i = 0; i < lit.size(); ++i) ASSERT_EQ(lit[i], i % 7 * 10) << i;
}

TEST_P(toning, a_chain_has_the_bits_of_its_steps_run_one_by_one) {
  repeat(80, [&] {
    numbers values;
    image input = any_image(any_pixel_type(), one_of<std::int64_t>(random, {1, 2, 3, 3, 4, 4, 5}), 5000, values);
    image_info meaning = input.info();
    if (random() % 4 == 0) meaning.nodata = to_scalar(values[0], meaning.type);
    input = image(input.samples(), meaning);
    const shape plane{meaning.shape[1], meaning.shape[2]};
    const image other(make_array(one_of<dtype>(random, {dtype::u8, dtype::f32}), plane,
                                 random_values(random, dtype::u8, plane.count(), flavour::few)));

    pipeline chain;
    image expected = on_host(input);
    for (std::int64_t steps = between(random, 2, 11); steps > 0; --steps) {
      pipeline single;
      const random_source before = random;
      add_any_step(single, expected.info(), other);
      random = before;
      add_any_step(chain, expected.info(), other);
      expected = single(expected, plain_cpu());
    }
    const image fused = chain(input, any_budget());
    EXPECT_EQ(bytes_of(fused.samples()), bytes_of(expected.samples()));
    EXPECT_EQ(fused.info().white, expected.info().white);
  });
}

TEST_P(toning, point_steps_pass_alpha_and_nodata_through) {
  const image input(copy(make_array(dtype::u16, {1, 3, 2}, {100, 1023, 7, 500, 900, 0}), home()),
                    {.axes = "yxs", .alpha = true, .white = 1023, .nodata = 7});
  EXPECT_TRUE(same_values(values_of(invert(input, device()).samples()), {923, 1023, 7, 500, 123, 0}));
  EXPECT_TRUE(same_values(values_of(threshold(input, {100}, device()).samples()), {0, 255, 127, 125, 255, 0}));
  EXPECT_TRUE(same_values(values_of(multiply(input, 2, device()).samples()), {200, 65535, 7, 32031, 1800, 0}));
}

TEST_P(toning, a_masks_own_values_never_count_as_missing) {
  for (const int marker : {-9999, 0, 255, 30000}) {
    const image input(copy(make_array(dtype::i16, {1, 4}, {1, 9, number(marker), 2}), home()), {.nodata = marker});
    const image mask = threshold(input, {5}, device());
    EXPECT_TRUE(same_values(values_of(mask.samples()), {0, 255, 127, 0}));
    EXPECT_TRUE(same_values(values_of(invert(mask, device()).samples()), {255, 0, 127, 255}));
    EXPECT_EQ(pipeline{}.threshold({5}).stats(input, {}, device()).whole.skipped, 1);
  }
}

TEST(pipelines, keep_an_operand_alive_that_owns_its_elements) {
  std::weak_ptr<void> memory;
  const auto dark = [&] {
    const array values = make_array(dtype::u8, {1, 2}, {1, 2});
    memory = values.owner();
    return values;
  };
  pipeline chain;
  chain.subtract(dark());
  EXPECT_FALSE(memory.expired());
  chain.subtract(image(dark()));
  ASSERT_FALSE(memory.expired());
  EXPECT_TRUE(same_values(values_of(chain(make_array(dtype::u8, {1, 2}, {9, 9})).samples()), {7, 5}));
  chain = {};
  EXPECT_TRUE(memory.expired());
}

TEST(pipelines, say_what_the_callers_output_means) {
  const image input(make_array(dtype::u16, {1, 2}, {5, 1023}), {.white = 1023, .nodata = 5});
  const image_info meaning = pipeline{}.multiply(4).stretch()(input, input.samples());
  EXPECT_EQ(meaning.white, 65535);
  EXPECT_EQ(meaning.nodata, 0);
}

TEST_P(toning, operands_are_matched_by_axis_name) {
  const image colour(copy(make_array(dtype::u8, {1, 2, 3}, {10, 20, 30, 40, 50, 60}), home()));
  const image flat(make_array(dtype::f32, {1, 2}, {2, 0.5}));
  EXPECT_TRUE(same_values(values_of(divide(colour, flat, device()).samples()), {5, 10, 15, 80, 100, 120}));
  EXPECT_TRUE(refuses("divide: the operand has the axes yxs", [&] { divide(flat, colour, device()); }));
}

TEST_P(toning, otsu_finds_the_best_split) {
  repeat(10, [&] {
    const dtype type = one_of<dtype>(random, {dtype::u8, dtype::i16, dtype::i64});
    numbers values;
    for (int i = 0; i < 900; ++i)
      values.push_back(static_cast<number>(between(random, 0, 60) + between(random, 0, 60) + (i % 3 == 0 ? 90 : 5)));
    number best = 0;
    number best_score = 0;
    for (int level = 0; level < 255; ++level) {
      std::array<number, 2> counts{};
      std::array<number, 2> sums{};
      for (const number value : values) {
        ++counts.at(value > level ? 1 : 0);
        sums.at(value > level ? 1 : 0) += value;
      }
      const number score = counts[0] * counts[1] * std::pow(sums[0] / counts[0] - sums[1] / counts[1], 2);
      if (score > best_score) std::tie(best, best_score) = std::pair(level, score);
    }
    numbers expected;
    for (const number value : values) expected.push_back(value > best ? 255 : 0);
    EXPECT_TRUE(
        same_values(values_of(threshold(scattered(make_array(type, values)), {}, any_budget()).samples()), expected));
  });
  // The level is the centre of bin 6 of 256, which is 6.5.
  const array reals = make_array(dtype::f32, {0, 6.25, 6.75, not_a_number, 256, 250});
  EXPECT_TRUE(same_values(values_of(threshold(reals, {}, device()).samples()), {0, 0, 255, 0, 255, 255}));
  EXPECT_TRUE(same_values(values_of(threshold(make_array(dtype::u8, {9, 9}), {}, device()).samples()), {0, 0}));
}

// A level that is reported comes from the host. Any other may stay on a GPU, which searches for it in another way.
TEST_P(toning, otsu_and_percentiles_are_the_same_whether_or_not_they_are_reported) {
  const executor reporting({.device = "cpu", .on_found = [](const finding&) {}});
  const auto expect_same = [&](const pipeline& steps, const array& values, const image_options& meaning) {
    EXPECT_TRUE(bytes_of(steps(image_view(copy(values, home()), meaning), device()).samples()) ==
                bytes_of(steps(image_view(values, meaning), reporting).samples()));
  };
  repeat(20, [&] {
    const dtype type =
        one_of<dtype>(random, {dtype::u8, dtype::i8, dtype::u16, dtype::i16, dtype::i32, dtype::f32, dtype::f64});
    const shape lengths{between(random, 1, 200), between(random, 1, 200), one_of<std::int64_t>(random, {1, 3, 4})};
    const array values = make_array(type, lengths, random_values(random, type, lengths.count(), any_flavour(random)));
    image_options meaning{.axes = "yxs", .alpha = lengths[2] == 4};
    if (random() % 3 == 0) meaning.nodata = 3;
    const interval percentiles{one_of<double>(random, {0, 0.1, 30}), one_of<double>(random, {30, 99, 100})};
    expect_same(pipeline{}.threshold(), values, meaning);
    expect_same(pipeline{}.stretch({.percentiles = percentiles, .per_channel = random() % 2 == 0}), values, meaning);
  });
  if (GetParam() != "real_gpu") return;
  // Past 2^24 values, the weights of the classes are rounded.
  std::vector<std::uint16_t> many(40000000);
  for (std::uint16_t& value : many) value = static_cast<std::uint16_t>(random() % 30000 + random() % 30000);
  expect_same(pipeline{}.threshold(), copy(many, location::host()), {});
}

TEST_P(toning, a_projection_keeps_channels_apart_and_skips_nodata) {
  const image stack(copy(make_array(dtype::u8, {2, 2, 1, 2}, {1, 9, 30, 40, 200, 9, 9, 250}), home()),
                    {.axes = "zcyx", .nodata = 9});
  const auto projected = [&](project_op op) { return project(stack, {op}, device()); };
  EXPECT_TRUE(same_values(values_of(projected(project_op::max).samples()), {200, 9, 30, 250}));
  EXPECT_TRUE(same_values(values_of(projected(project_op::sum).samples()), {201, 9, 30, 290}));
  EXPECT_TRUE(same_values(values_of(projected(project_op::mean).samples()), {100.5, not_a_number, 30, 145}));
  EXPECT_EQ(projected(project_op::mean).info().white, 255);
  EXPECT_EQ(projected(project_op::min).info().axes, "cyx");
  EXPECT_TRUE(refuses("project: the input has no t axis", [&] { project(stack, {.axis = 't'}, device()); }));
}

TEST(light_options, are_checked_when_the_step_is_added) {
  EXPECT_TRUE(
      refuses("light: the radius of spot 2", [] { pipeline{}.light({.spots = {{0, 0, 1, 1}, {0, 0, 0, 1}}}); }));
  EXPECT_TRUE(refuses("--spot takes X,Y,RADIUS,BRIGHTNESS", [] { parse_recipe("light --spot 1,2,3"); }));
}

}  // namespace
}  // namespace tilewave::testing
