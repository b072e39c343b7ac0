#include <numeric>

#include "library/filter_support.hpp"

namespace tilewave::testing {
namespace {

using i64 = std::int64_t;

TILEWAVE_RUN_EVERYWHERE(filtering);

/// Small, around where the kernels change, and larger than the image. Only one axis is ever long.
triple any_size(random_source& random, const volume& input) {
  triple size{1, 1, 1};
  const auto longest = static_cast<std::size_t>(between(random, 0, 3));
  for (std::size_t axis = input.has_depth() ? 0 : 1; axis < 3; ++axis) {
    size[axis] = axis == longest ? between(random, 1, one_of<i64>(random, {40, 140, 300}))
                                 : one_of<i64>(random, {1, 3, between(random, 2, 9), between(random, 14, 20)});
  }
  return size;
}

window_options options_for(const volume& input, const triple& size) {
  return {{size.begin() + (input.has_depth() ? 0 : 1), size.end()}, input.border};
}

/// Special values are sparse, so that most windows have none.
volume any_input(random_source& random, i64 most) {
  volume made = any_volume(random, most, random() % 4 == 0 ? flavour::few : flavour::ordinary);
  if (is_float(made.type) && random() % 2 == 0) {
    for (const number special : {infinite, -infinite, not_a_number, -0.0L}) {
      if (random() % 2 == 0) made.values[random() % made.values.size()] = special;
    }
  }
  return made;
}

volume any_summed_input(random_source& random, i64 most) {
  volume made = any_input(random, most);
  made.is_summed = true;
  return made;
}

bool has_nan(const numbers& window) {
  return std::any_of(window.begin(), window.end(), [](number value) { return std::isnan(value); });
}

numbers reference_extreme(const volume& input, numbers all, const triple& size, bool greatest, bool mirrored) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    all = input.lines(all, axis, (size[axis] - (mirrored ? 1 : 0)) / 2, size[axis], [&](const numbers& window) {
      const auto [low, high] = std::minmax_element(window.begin(), window.end());
      return has_nan(window) ? not_a_number : greatest ? *high : *low;
    });
  }
  return all;
}

TEST_P(filtering, gaussian_matches_the_formula) {
  repeat(40, [&] {
    const volume input = any_summed_input(random, 5000);
    const triple size = any_size(random, input);
    gaussian_options options{.border = input.border};
    numbers expected = input.marked();
    for (std::size_t axis = input.has_depth() ? 0 : 1; axis < 3; ++axis) {
      const double sigma = options.sigma.emplace_back(static_cast<double>(size[axis] - 1) / 8.3);
      const auto radius = static_cast<i64>(std::floor(4 * sigma + 0.5));
      numbers weights;
      for (i64 k = -radius; k <= radius; ++k) weights.push_back(std::exp(-0.5L * k * k / sigma / sigma));
      const number total = std::accumulate(weights.begin(), weights.end(), 0.0L);
      expected = input.lines(expected, axis, radius, 2 * radius + 1, [&](const numbers& window) {
        return std::inner_product(window.begin(), window.end(), weights.begin(), 0.0L) / total;
      });
    }
    const numbers found = result_of(pipeline{}.gaussian(options), input, size);
    EXPECT_TRUE(input.agree(found, expected, input.tolerance()));
  });
}

TEST_P(filtering, mean_matches_the_formula) {
  repeat(40, [&] {
    const volume input = any_summed_input(random, 5000);
    const triple size = any_size(random, input);
    numbers expected = input.marked();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      expected = input.lines(expected, axis, size[axis] / 2, size[axis], [](const numbers& window) {
        return std::accumulate(window.begin(), window.end(), 0.0L) / window.size();
      });
    }
    const numbers found = result_of(pipeline{}.mean_filter(options_for(input, size)), input, size);
    EXPECT_TRUE(input.agree(found, expected, input.tolerance()));
  });
}

TEST_P(filtering, minimum_and_maximum_are_exact) {
  repeat(40, [&] {
    const volume input = any_input(random, 5000);
    const triple size = any_size(random, input);
    const window_options options = options_for(input, size);
    const bool greatest = random() % 2 == 0;
    const numbers found =
        result_of(greatest ? pipeline{}.maximum_filter(options) : pipeline{}.minimum_filter(options), input, size);
    const numbers expected = input.unmarked(reference_extreme(input, input.marked(), size, greatest, false));
    EXPECT_TRUE(same_values(found, size == triple{1, 1, 1} ? input.values : expected));
  });
}

TEST_P(filtering, opening_closing_and_tophat_are_exact) {
  repeat(30, [&] {
    const volume input = any_input(random, 3000);
    const triple size = any_size(random, input);
    const window_options options = options_for(input, size);
    const auto which = random() % 3;
    if (size == triple{1, 1, 1} && which != 2) return;
    const bool closes = which == 1;
    numbers expected = reference_extreme(input, input.marked(), size, closes, closes);
    expected = reference_extreme(input, expected, size, !closes, !closes);
    for (std::size_t i = 0; which == 2 && i < expected.size(); ++i) {
      const number difference =
          input.type == dtype::f64 ? double(input.values[i]) - double(expected[i]) : input.values[i] - expected[i];
      expected[i] = std::isnan(difference) ? difference : rounded_to(difference, input.type);
    }
    pipeline steps;
    (which == 0 ? steps.opening(options) : closes ? steps.closing(options) : steps.tophat(options));
    const numbers found = result_of(steps, input, {2 * size[0], 2 * size[1], 2 * size[2]});
    EXPECT_TRUE(which == 2 ? input.agree(found, expected, 0) : same_values(found, input.unmarked(expected)));
  });
}

void expect_medians(const numbers& found, const volume& input, const triple& size) {
  const triple before{size[0] / 2, size[1] / 2, size[2] / 2};
  const numbers expected = input.windows(input.marked(), before, size, [](numbers& window) {
    if (has_nan(window)) return not_a_number;
    const auto middle = window.begin() + std::ssize(window) / 2;
    std::nth_element(window.begin(), middle, window.end());
    return *middle;
  });
  EXPECT_TRUE(same_values(found, input.unmarked(expected)));
}

TEST_P(filtering, small_medians_are_exact) {
  repeat(40, [&] {
    const volume input = any_input(random, 5000);
    const i64 side = one_of<i64>(random, {3, 5, 7, 9});
    const triple size{input.has_depth() && side <= 5 && random() % 4 != 0 ? 3 : 1, side, side};
    expect_medians(result_of(pipeline{}.median_filter(options_for(input, size)), input, size), input, size);
  });
}

TEST_P(filtering, medians_of_any_window_are_exact) {
  repeat(30, [&] {
    const i64 most = one_of<i64>(random, {4, 9, 24});
    const volume input = any_input(random, 12000 / most);
    const triple size{input.has_depth() ? between(random, 1, 4) : 1, between(random, 1, most),
                      between(random, 2, most)};
    expect_medians(result_of(pipeline{}.median_filter(options_for(input, size)), input, size), input, size);
  });
}

TEST_P(filtering, medians_of_the_valid_samples_are_exact) {
  repeat(30, [&] {
    const i64 most = one_of<i64>(random, {3, 5, 20});
    volume input = any_input(random, 9000 / most);
    while (input.type == dtype::boolean) input = any_input(random, 9000 / most);
    const int nodata = one_of<int>(random, {0, 3});
    const int one_in = one_of<int>(random, {1, 2, 3, 50});
    input.meaning.nodata = nodata;
    for (number& value : input.values) value = between(random, 0, 2 * one_in) < 2 ? nodata : value;
    const triple size{input.has_depth() ? between(random, 1, 3) : 1, between(random, most - 1, most), most};
    const numbers marked = input.marked();
    numbers expected = input.windows(marked, {size[0] / 2, size[1] / 2, size[2] / 2}, size, [](numbers window) {
      std::erase_if(window, [](number value) { return std::isnan(value); });
      std::ranges::sort(window);
      return window.empty() ? not_a_number : window[window.size() / 2];
    });
    for (std::size_t i = 0; i < marked.size(); ++i) expected[i] = std::isnan(marked[i]) ? nodata : expected[i];
    window_options options = options_for(input, size);
    options.skip_nodata = true;
    EXPECT_TRUE(same_values(result_of(pipeline{}.median_filter(options), input, size), expected));
  });
}

TEST_P(filtering, large_medians_of_bytes_are_exact) {
  repeat(16, [&] {
    volume input = any_input(random, 2000);
    while (size_of(input.type) != 1) input = any_input(random, 2000);
    const triple size{input.has_depth() ? between(random, 1, 3) : 1, between(random, 3, 33), between(random, 9, 33)};
    expect_medians(result_of(pipeline{}.median_filter(options_for(input, size)), input, size), input, size);
  });
}

TEST_P(filtering, large_medians_of_any_type_are_exact_across_tiles) {
  repeat(8, [&] {
    const i64 side = one_of<i64>(random, {5, 11, 15, 31, 45});
    const volume input = any_input(random, 150000 / side);
    const triple size{input.has_depth() && side <= 11 ? 5 : 1, side, side + between(random, 0, 1)};
    expect_medians(result_of(pipeline{}.median_filter(options_for(input, size)), input, size), input, size);
  });
}

TEST_P(filtering, a_large_median_of_bytes_has_no_seams_between_strips) {
  for (const triple& sides : {triple{1, 150, 140}, triple{1, 9, 1700}}) {
    volume input{.sides = sides, .lengths = {sides[1], sides[2]}, .meaning = {.axes = "yx"}};
    input.values = random_values(random, dtype::u8, input.lengths.count(), flavour::ordinary);
    const triple size{1, 14, 15};
    expect_medians(result_of(pipeline{}.median_filter(options_for(input, size)), input, size), input, size);
  }
}

TEST_P(filtering, a_median_may_be_too_large_for_shared_memory) {
  repeat(1, [&] {
    volume input = any_volume(random, 200, flavour::few);
    while (!input.has_depth()) input = any_volume(random, 200, flavour::few);
    input.type = one_of<dtype>(random, {dtype::f32, dtype::u64});
    const triple size{61, 2, 3};
    expect_medians(result_of(pipeline{}.median_filter(options_for(input, size)), input, size), input, size);
  });
}

TEST_P(filtering, convolution_matches_the_formula) {
  repeat(40, [&] {
    const i64 most = one_of<i64>(random, {3, 5, 5, 21});
    const volume input = any_summed_input(random, 15000 / most);
    const triple size{input.has_depth() ? between(random, 1, 3) : 1, between(random, 1, most),
                      between(random, 1, most)};
    const number scale = one_of<number>(random, {1, 1.0L / 128, 1.0L / 1024});
    numbers weights(static_cast<std::size_t>(size[0] * size[1] * size[2]));
    for (number& weight : weights) weight = scale * between(random, -2, 4);
    const triple before{(size[0] - 1) / 2, (size[1] - 1) / 2, (size[2] - 1) / 2};
    numbers expected = input.windows(input.marked(), before, size, [&](const numbers& window) {
      number sum = 0;
      for (std::size_t k = 0; k < window.size(); ++k) {
        if (const number weight = weights[window.size() - 1 - k]; weight != 0) sum += weight * window[k];
      }
      return is_float(input.type) ? sum : std::clamp(sum, lowest(input.type), highest(input.type));
    });
    const shape lengths = size[0] == 1 ? shape{size[1], size[2]} : shape{size[0], size[1], size[2]};
    const array kernel = scattered(make_array(dtype::f32, lengths, weights));
    EXPECT_TRUE(input.agree(result_of(pipeline{}.convolve(kernel, {input.border}), input, size), expected,
                            input.tolerance(scale * 4 * weights.size())));
  });
}

TEST_P(filtering, a_kernel_may_be_too_large_for_shared_memory) {
  const array input = make_array(dtype::f64, {2, 40}, random_values(random, dtype::f64, 80));
  const array kernel = make_array(dtype::f64, {300, 110}, random_values(random, dtype::f64, 33000));
  EXPECT_TRUE(bytes_of(convolve(input, kernel, {}, device()).samples()) ==
              bytes_of(convolve(input, kernel, {}, plain_cpu()).samples()));
}

TEST_P(filtering, give_the_same_bits_for_special_values_across_many_strips) {
  repeat(8, [&] {
    const volume input = any_volume(random, 150000, random() % 2 == 0 ? flavour::special : flavour::spread);
    const i64 side = one_of<i64>(random, {3, 5, 19, 70});
    const window_options options{{side}, input.border};
    const std::vector<pipeline> choices{pipeline{}.gaussian({{side / 20.0 + 0.2}, input.border}),
                                        pipeline{}.mean_filter(options), pipeline{}.tophat(options),
                                        pipeline{}.median_filter({{side % 8}, input.border})};
    EXPECT_EQ(result_of(one_of(random, choices), input, {1, 2 * side, 2 * side}).size(), input.values.size());
  });
}

// Square windows have kernels of their own on a GPU, which treat aligned rows apart.
TEST_P(filtering, square_windows_give_the_same_bits_across_many_strips) {
  repeat(30, [&] {
    volume input = any_volume(random, one_of<i64>(random, {3000, 60000}), flavour::ordinary);
    if (random() % 2 == 0) {
      const i64 width = 4 * between(random, 1, 300);
      input = {.type = input.type, .sides = {1, 1 + 40000 / width, width}, .border = input.border};
      input.lengths = {input.sides[1], width};
      input.values = random_values(random, input.type, input.lengths.count(), flavour::ordinary);
    }
    if (is_float(input.type))
      input.values[random() % input.values.size()] = one_of<number>(random, {infinite, not_a_number});
    const i64 radius = between(random, 1, 16);
    const double sigma = static_cast<double>(radius) / 4;
    const i64 small = 3 + 2 * (radius % 4);
    const window_options large{{between(random, 17, 66)}, input.border};
    numbers weights(static_cast<std::size_t>(small * small));
    for (number& weight : weights) weight = between(random, -2, 3) / 64.0L;
    std::vector<pipeline> choices{pipeline{}.gaussian({{input.has_depth() ? sigma : 0, sigma, sigma}, input.border}),
                                  pipeline{}.mean_filter(large), pipeline{}.opening(large),
                                  pipeline{}.tophat({{between(random, 10, 16)}, input.border})};
    if (input.type != dtype::boolean)
      choices.push_back(pipeline{}.convolve(make_array(dtype::f32, {small, small}, weights), {input.border}));
    EXPECT_EQ(result_of(one_of(random, choices), input, {2 * radius, 132, 132}).size(), input.values.size());
  });
}

TEST_P(filtering, gaussian_of_a_cube_has_the_same_bits_in_a_quarter_of_its_size) {
  const array cube = make_array(dtype::u16, {64, 64, 64}, random_values(random, dtype::u16, i64{64} * 64 * 64));
  const gaussian_options options{{2, 2, 2}};
  EXPECT_TRUE(bytes_of(gaussian(cube, options, device(128 << 10)).samples()) ==
              bytes_of(gaussian(cube, options, plain_cpu()).samples()));
}

TEST_P(filtering, windows_may_dwarf_the_image) {
  const array input = make_array(dtype::f32, {2, 3}, {1, 2, 3, 4, 5, 9});
  const auto result = [&](const pipeline& steps) { return values_of(steps(input, device()).samples()); };
  EXPECT_TRUE(same_values(result(pipeline{}.gaussian({{3000}})), numbers(6, 4), 1e-4));
  EXPECT_TRUE(same_values(result(pipeline{}.mean_filter({{120000}})), numbers(6, 4), 1e-4));
  EXPECT_TRUE(same_values(result(pipeline{}.mean_filter({{120000}, filter_border::edge})), numbers(6, 4.25), 1e-3));
  EXPECT_EQ(result(pipeline{}.maximum_filter({{10000000}})), numbers(6, 9));
  EXPECT_EQ(result(pipeline{}.minimum_filter({{10000000}, filter_border::constant})), numbers(6, 0));
}

TEST_P(filtering, a_huge_value_leaves_no_trace_beyond_its_windows) {
  numbers values(200, 1);
  values[50] = 3e38;
  const numbers found = values_of(mean_filter(make_array(dtype::f32, {1, 200}, values), {{1, 32}}, device()).samples());
  EXPECT_EQ(numbers(found.begin() + 67, found.end()), numbers(133, 1));
}

TEST_P(filtering, a_chain_has_the_bits_of_its_steps) {
  repeat(3, [&] {
    const volume input = any_volume(random, 20000, flavour::ordinary);
    const std::vector<pipeline> steps{pipeline{}.median_filter({{3}}), pipeline{}.multiply(0.7),
                                      pipeline{}.tophat({{6, 21}}), pipeline{}.gaussian({{1}})};
    image current(make_array(input.type, input.lengths, input.values), input.meaning);
    for (const pipeline& step : steps) current = step(current, plain_cpu());
    const pipeline chain = pipeline{}.median_filter({{3}}).multiply(0.7).tophat({{6, 21}}).gaussian({{1}});
    EXPECT_TRUE(same_values(result_of(chain, input, {1, 44, 104}), values_of(current.samples())));
  });
}

TEST(filters, a_chain_with_point_steps_crosses_the_link_once) {
  using counters = simulated_gpus::counters;
  const array input(dtype::u16, {4, 1024, 256});
  fill(input, 7);
  const pipeline chain = pipeline{}.median_filter({{3}}).add(5).tophat({{9}}).maximum_filter({{3}}).cast(dtype::u8);
  for (const i64 memory : {0, 2 << 20}) {
    simulated_gpus machine(1);
    static_cast<void>(chain(input, executor({.device = "gpu", .memory = memory, .threads = 16})));
    EXPECT_GE(machine.total(&counters::uploaded), 2 * input.size());
    EXPECT_LE(machine.total(&counters::uploaded), 2 * input.size() * (memory == 0 ? 4 : 5) / 4);
    EXPECT_EQ(machine.total(&counters::downloaded), input.size());
    EXPECT_TRUE(memory == 0 || machine.of(0).peak <= memory);
  }
}

TEST(filters, only_enqueue_on_the_callers_stream) {
  simulated_gpus machine(1);
  const array input(dtype::f32, {8, 8}, location::on_gpu());
  const array output(dtype::f32, {8, 8}, location::on_gpu());
  const executor on({.device = "gpu", .stream = machine.make_stream()});
  const i64 waits = machine.waits();
  gaussian(input, output, {{2}}, on);
  EXPECT_EQ(machine.waits(), waits);
  on.wait();
}

TEST(filters, keep_an_empty_image) {
  EXPECT_EQ(pipeline{}.gaussian({{2}}).tophat({{3}})(array(dtype::u8, {0, 5})).info().shape, (shape{0, 5}));
}

TEST(filters, say_what_would_work) {
  const array flat = make_array(dtype::u8, {300, 300}, numbers(90000, 1));
  EXPECT_TRUE(refuses("gaussian: a sigma must be from 0 to 1000000, not -1", [&] { gaussian(flat, {{-1}}); }));
  EXPECT_TRUE(refuses("gaussian: a sigma must be", [&] { gaussian(flat, {{1, std::nan("")}}); }));
  EXPECT_TRUE(refuses("gaussian: --sigma [Z,]Y,X|S is missing", [] { parse_recipe("gaussian"); }));
  EXPECT_TRUE(refuses("opening: a size must be from 1 to", [&] { opening(flat, {{3, 0}}); }));
  EXPECT_TRUE(refuses("closing: give the size", [&] { closing(flat, {{3, 3, 3, 3}}); }));
  EXPECT_TRUE(refuses("with no z. Give the size as 5,7", [&] { mean_filter(flat, {{3, 5, 7}}); }));
  EXPECT_TRUE(refuses("with no z. Give the sigma as 2,2", [&] { gaussian(flat, {{1, 2, 2}}); }));
  EXPECT_TRUE(refuses("median-filter: the size 1025 is too large", [&] { median_filter(flat, {{1025}}); }));
  EXPECT_TRUE(refuses("tophat: it needs the axes y and x", [] { tophat(array(dtype::u8, {9}), {{3}}); }));
  EXPECT_TRUE(refuses("overlap", [&] { minimum_filter(flat, flat, {{3}}); }));
  EXPECT_TRUE(refuses("convolve: the kernel has the shape 3.", [&] { convolve(flat, array(dtype::u8, {3})); }));
  EXPECT_TRUE(refuses("from 1 to 1048576 weights", [&] { convolve(flat, array(dtype::u8, {0, 3})); }));
  EXPECT_TRUE(refuses("must be finite", [&] { convolve(flat, make_array(dtype::f32, {1, 1}, {infinite})); }));
  EXPECT_TRUE(refuses("Give a kernel of two", [&] { convolve(flat, make_array(dtype::u8, {2, 1, 1}, {1, 1})); }));
  EXPECT_TRUE(refuses("cast u8", [&] { convolve(array(dtype::boolean, {2, 2}), make_array(dtype::u8, {1, 1}, {1})); }));
}

TEST(filters, a_budget_too_small_for_one_halo_names_one_that_works) {
  const array input = make_array(dtype::f64, {130, 130}, numbers(16900, 1));
  std::string message;
  try {
    opening(input, {{61}}, executor({.device = "cpu", .memory = 16 << 10}));
  } catch (const out_of_memory& problem) {
    message = problem.what();
  }
  ASSERT_TRUE(message.starts_with("opening: the smallest chunk needs")) << message;
  const std::size_t advice = message.rfind(' ') + 1;
  const executor enough({.device = "cpu", .memory = parse_size(message.substr(advice, message.size() - advice - 1))});
  EXPECT_EQ(values_of(opening(input, {{61}}, enough).samples()), numbers(16900, 1));
}

}  // namespace
}  // namespace tilewave::testing
