#include "library/objects_support.hpp"

namespace tilewave::testing {
namespace {

class distances : public objects_suite {
 protected:
  struct nearest {
    number square = infinite;
    number label = 0;
  };

  /// For each pixel, among those of its volume for which `counts` holds.
  template <class Counts>
  static std::vector<nearest> nearest_in(const stack& labels, const std::vector<double>& spacing,
                                         const Counts& counts) {
    std::vector<nearest> found(labels.values.size());
    for (index_type i = 0; i < labels.count(); ++i) {
      if (counts(labels.values[i])) found[i] = {0, labels.values[i]};
    }
    for (index_type axis = 3, stride = 1; axis > 0; stride *= labels.lengths[static_cast<int>(axis--)]) {
      const std::vector<nearest> before = found;
      for (index_type i = 0; i < labels.count(); ++i) {
        const index_type own = labels.place_of(i)[axis - 1];
        for (index_type other = 0; other < labels.lengths[static_cast<int>(axis)] && before[i].square > 0; ++other) {
          const nearest& from = before[i + (other - own) * stride];
          const number way = static_cast<number>(other - own) * spacing[axis - 1];
          if (std::pair(from.square + way * way, from.label) < std::pair(found[i].square, found[i].label))
            found[i] = {from.square + way * way, from.label};
        }
      }
    }
    return found;
  }

  /// Some are long enough that the search outwards gives up.
  shape some_lengths() {
    if (random() % 4 == 0) return one_of<shape>(random, {{1, 1, 420, 37}, {1, 300, 2, 17}, {2, 1, 230, 16}});
    shape lengths = any_lengths(8000);
    for (int axis = 2; axis < 4; ++axis) lengths[axis] = std::min<index_type>(lengths[axis], 300);
    return lengths;
  }
};
TILEWAVE_RUN_EVERYWHERE(distances);

TEST_P(distances, are_those_to_the_nearest_background) {
  repeat(50, [&] {
    stack mask = any_mask(some_lengths());
    if (random() % 3 == 0) {
      std::ranges::fill(mask.values, 1);
      for (index_type holes = between(random, 0, 9); holes > 0; --holes)
        mask.values[between(random, 0, mask.count() - 1)] = 0;
    }
    const auto spacing = one_of<std::vector<double>>(
        random, {{1, 1, 1}, {1, 1, 1}, {2.5, 0.5, 0.5}, {0.29, 0.26, 0.11}, {1e-3, 7e-6, 3e-6}});
    const numbers found =
        values_of(distance(placed(mask, one_of(random, all_types)), {spacing}, some_budget()).samples());
    const std::vector<nearest> expected = nearest_in(mask, spacing, [](number value) { return value == 0; });
    for (std::size_t i = 0; i < found.size(); ++i) {
      const number exact = std::sqrt(expected[i].square);
      ASSERT_TRUE(found[i] == static_cast<float>(exact) ||
                  (spacing[0] < 1 && std::abs(found[i] - exact) < 7e-8 * exact))
          << to_string(mask.lengths) << " at " << i << ": " << found[i] << " for " << exact;
    }
  });
}

TEST_P(distances, expand_labels_to_the_nearest_and_then_the_lowest) {
  repeat(50, [&] {
    const dtype type = one_of(random, integer_types);
    stack labels = any_labels(some_lengths(), type);
    const bool is_sparse = random() % 2 == 0;
    for (number& label : labels.values) label = is_sparse && random() % 300 != 0 ? 0 : label;
    const auto spacing = one_of<std::vector<double>>(random, {{1, 1, 1}, {1, 1, 1}, {2.5, 0.5, 0.75}, {40, 1, 1}});
    const auto limit = one_of<double>(random, {0, 1, 1.5, 5, 13, 150, 1e9});
    numbers expected;
    for (const nearest& each : nearest_in(labels, spacing, [](number value) { return value != 0; }))
      expected.push_back(each.square <= limit * limit ? each.label : 0);
    ASSERT_TRUE(same_values(values_of(expand_labels(placed(labels, type), {limit, spacing}, some_budget()).samples()),
                            expected))
        << to_string(labels.lengths) << " within " << limit;
  });
}

TEST(distance, follows_the_images_own_spacing) {
  const array mask = make_array(dtype::u8, {2, 1, 2}, {0, 1, 1, 1});
  image_info info = image_view(mask).info();
  info.metadata.spacing = {.x = 3, .y = 3, .z = 4};
  info.metadata.unit = "um";
  EXPECT_TRUE(same_values(values_of(distance(image_view(mask, info)).samples()), {0, 3, 4, 5}));
  info.metadata.spacing.z.reset();
  EXPECT_TRUE(refuses("none along z", [&] { distance(image_view(mask, info)); }));
}

}  // namespace
}  // namespace tilewave::testing
