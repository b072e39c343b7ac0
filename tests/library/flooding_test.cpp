#include <queue>

#include "library/objects_support.hpp"

namespace tilewave::testing {
namespace {

class flooding : public objects_suite {
 protected:
  /// Waves and noise, in few levels or many.
  stack any_relief(const shape& lengths) {
    stack relief(lengths);
    const auto height = one_of<number>(random, {0, 1, 4, 30});
    const auto noise = one_of<index_type>(random, {0, 0, 1, 30});
    const auto period = static_cast<number>(between(random, 2, 12));
    for (index_type i = 0; i < relief.count(); ++i) {
      const auto [z, y, x] = relief.place_of(i);
      const number waves =
          3 + std::sin(x / period) + std::sin(y / period * 0.7L + x / 19.0L) + std::sin(z / 2.0L + relief.volume_of(i));
      relief.values[i] = std::floor(height * waves / 2) + between(random, 0, noise);
    }
    return relief;
  }

  /// Dijkstra's search, by the level, the steps since that rose, and the level that it rose from.
  static numbers reference_basins(const stack& relief, const stack& seeds, const stack& mask, connectivity kind) {
    using entry = std::tuple<number, index_type, number, index_type>;
    std::priority_queue<entry, std::vector<entry>, std::greater<>> queue;
    numbers labels(relief.values.size());
    for (index_type i = 0; i < relief.count(); ++i) {
      labels[i] = seeds.values[i] * mask.values[i];
      if (labels[i] != 0) queue.emplace(relief.values[i], 0, -infinite, i);
    }
    while (!queue.empty()) {
      const auto [level, steps, from, i] = queue.top();
      queue.pop();
      for (const index_type other : relief.neighbours_of(i, kind)) {
        if (labels[other] != 0 || mask.values[other] == 0) continue;
        labels[other] = labels[i];
        queue.push(relief.values[other] > level ? entry{relief.values[other], 0, level, other}
                                                : entry{level, steps + 1, from, other});
      }
    }
    return labels;
  }

  /// Each of `peaks` has one of its pixels in the mask, and nothing else has.
  static void expect_one_in_each(const image& mask, const std::vector<std::vector<index_type>>& peaks) {
    const numbers found = values_of(mask.samples());
    ASSERT_EQ(std::ranges::count(found, 255), std::ssize(peaks));
    for (const auto& peak : peaks)
      ASSERT_EQ(std::ranges::count_if(peak, [&](index_type i) { return found[i] == 255; }), 1);
  }

  static number floor_of(const stack& relief, index_type i, const std::optional<double>& above) {
    const auto first = relief.values.begin() + relief.volume_of(i) * relief.volume_size();
    return above ? *above : *std::min_element(first, first + relief.volume_size());
  }

  std::optional<double> any_floor() { return random() % 2 == 0 ? std::optional(2.0) : std::nullopt; }
};
TILEWAVE_RUN_EVERYWHERE(flooding);

TEST_P(flooding, watershed_is_defined_by_the_data_alone) {
  repeat(40, [&] {
    const stack relief = any_relief(any_lengths(12000));
    const bool has_mask = random() % 2 == 0;
    const stack mask = has_mask ? any_mask(relief.lengths) : stack(relief.lengths, 1);
    stack seeds(relief.lengths);
    for (index_type left = between(random, 0, 30); left > 0; --left)
      seeds.values[between(random, 0, seeds.count() - 1)] = between(random, 1, 100);
    watershed_options options{.seeds = placed(seeds, one_of(random, integer_types)),
                              .connectivity = any_connectivity()};
    if (has_mask) options.mask = placed(mask, one_of(random, all_types));
    const image found = watershed(placed(relief, one_of(random, all_types)), options, some_budget());
    ASSERT_TRUE(same_values(values_of(found.samples()), reference_basins(relief, seeds, mask, options.connectivity)))
        << to_string(relief.lengths);
  });
}

TEST_P(flooding, watershed_splits_a_plateau_halfway) {
  stack seeds({1, 1, 1, 100});
  seeds.values[0] = 2;
  seeds.values[99] = 1;
  numbers expected(100, 1);
  std::fill_n(expected.begin(), 50, 2);
  const image found = watershed(placed(stack(seeds.lengths), dtype::f32), {placed(seeds, dtype::u8)}, device());
  EXPECT_TRUE(same_values(values_of(found.samples()), expected));
}

TEST_P(flooding, maxima_are_the_plateaus_that_are_largest_in_a_window) {
  repeat(30, [&] {
    const stack relief = any_relief(any_lengths(6000));
    const index_type reach = between(random, 1, 3);
    const std::optional<double> above = any_floor();
    const auto is_largest = [&](index_type i, index_type steps) {
      std::vector<bool> seen(relief.values.size());
      const auto is_near = [&, own = relief.place_of(i)](index_type, index_type to) {
        const auto at = relief.place_of(to);
        return std::max({std::abs(at[0] - own[0]), std::abs(at[1] - own[1]), std::abs(at[2] - own[2])}) <= steps;
      };
      return std::ranges::all_of(relief.region_from(i, connectivity::full, seen, is_near),
                                 [&](index_type other) { return relief.values[other] <= relief.values[i]; });
    };
    std::vector<std::vector<index_type>> peaks;
    std::vector<bool> seen(relief.values.size());
    for (index_type i = 0; i < relief.count(); ++i) {
      if (seen[i]) continue;
      const auto plateau = relief.region_from(i, connectivity::full, seen,
                                              [&](auto a, auto b) { return relief.values[a] == relief.values[b]; });
      if (std::ranges::all_of(plateau, [&](index_type own) { return is_largest(own, 1); }) &&
          relief.values[i] > floor_of(relief, i, above) &&
          std::ranges::any_of(plateau, [&](index_type own) { return is_largest(own, reach); }))
        peaks.push_back(plateau);
    }
    expect_one_in_each(
        maxima(placed(relief, one_of(random, all_types)), {.size = {2 * reach + 1}, .above = above}, some_budget()),
        peaks);
  });
}

TEST_P(flooding, maxima_stand_above_their_way_to_a_higher_peak) {
  repeat(30, [&] {
    const stack relief = any_relief(any_lengths(900));
    const auto prominence = one_of<double>(random, {0, 1, 2.5, 10, 1000});
    const std::optional<double> above = any_floor();
    std::vector<std::vector<index_type>> peaks;
    std::vector<bool> is_counted(relief.values.size());
    for (index_type i = 0; i < relief.count(); ++i) {
      const number own = relief.values[i];
      if (is_counted[i] || own <= floor_of(relief, i, above)) continue;
      std::vector<bool> seen(relief.values.size());
      bool is_peak = true;
      auto near = relief.region_from(i, connectivity::full, seen, [&](auto, auto to) {
        is_peak &= relief.values[to] <= own;
        return is_peak && relief.values[to] >= own - prominence;
      });
      std::erase_if(near, [&](index_type other) { return relief.values[other] != own; });
      for (const index_type other : near) is_counted[other] = true;
      if (is_peak) peaks.push_back(near);
    }
    expect_one_in_each(
        maxima(placed(relief, one_of(random, all_types)), {.prominence = prominence, .above = above}, some_budget()),
        peaks);
  });
}

TEST_P(flooding, a_flat_peak_is_marked_at_its_middle) {
  stack relief({1, 1, 7, 40});
  for (index_type y = 1; y < 6; ++y) std::fill_n(relief.values.begin() + y * 40 + 29, 9, 5);
  EXPECT_EQ(argmax(maxima(placed(relief, dtype::u8), {{3}}, device()).samples()), 3 * 40 + 33);
}

TEST_P(flooding, split_objects_parts_balls_of_any_size_and_loses_nothing) {
  for (const auto& [depth, radius] : {std::pair<index_type, double>{1, 5}, {1, 40}, {20, 8}}) {
    const auto side = static_cast<index_type>(2 * radius + 5);
    stack mask({1, depth, side, 3 * side});
    for (index_type i = 0; i < mask.count(); ++i) {
      const auto [z, y, x] = mask.place_of(i);
      for (const double centre : {1.0, 2.6, 4.2}) {
        if (std::hypot(static_cast<double>(z - depth / 2), static_cast<double>(y) - radius - 2,
                       static_cast<double>(x) - 2 - centre * radius) <= radius)
          mask.values[i] = 1;
      }
    }
    mask.values.back() = 1;
    const image found = split_objects(placed(mask, dtype::u8), {}, device(64 << 10));
    EXPECT_EQ(max(found.samples()), 4) << radius;
    EXPECT_TRUE(same_values(values_of(calc("p > 0", {{"p", found}}, {dtype::u8}).samples()), mask.values));
  }
}

TEST_P(flooding, split_objects_has_the_same_bits_everywhere) {
  repeat(10, [&] {
    const stack mask = any_mask(any_lengths(5000));
    const image input = placed(mask, dtype::u8);
    const image found = split_objects(input, {}, device(one_of<index_type>(random, {0, 256 << 10})));
    ASSERT_TRUE(bytes_of(found.samples()) == bytes_of(split_objects(input, {}, plain_cpu()).samples()));
    ASSERT_TRUE(same_values(values_of(calc("p > 0", {{"p", found}}, {dtype::u8}).samples()), mask.values));
  });
}

}  // namespace
}  // namespace tilewave::testing
