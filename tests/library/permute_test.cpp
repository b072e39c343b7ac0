#include <algorithm>
#include <numeric>

#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

class permuting : public everywhere {
 protected:
  numbers shuffled(std::int64_t count) {
    numbers values(static_cast<std::size_t>(count));
    std::iota(values.begin(), values.end(), 0);
    std::shuffle(values.begin(), values.end(), random);
    return values;
  }

  dtype index_type_for(std::int64_t count) {
    const dtype type = one_of(random, integer_types);
    return highest(type) >= count ? type : dtype::i32;
  }
};
TILEWAVE_RUN_EVERYWHERE(permuting);

TEST_P(permuting, inverts_gathers_and_scatters) {
  repeat(40, [&] {
    const shape lengths = any_shape(static_cast<int>(between(random, 1, 2)), 30000);
    const dtype index_type = index_type_for(lengths.count());
    const dtype type = one_of(random, all_types);
    const numbers order = shuffled(lengths.count());
    const numbers values = random_values(random, type, lengths.count());
    numbers inverse(order.size());
    numbers gathered(order.size());
    numbers spread(order.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
      const auto target = static_cast<std::size_t>(order[i]);
      inverse[target] = static_cast<number>(i);
      gathered[i] = values[target];
      spread[target] = values[i];
    }
    const array indices = scattered(make_array(index_type, lengths, order));
    const array input = scattered(make_array(type, lengths, values));
    EXPECT_TRUE(same_values(values_of(invert_permutation(indices, any_budget())), inverse));
    EXPECT_TRUE(same_values(values_of(scatter(input, indices, any_budget())), spread));
    const array output = any_output(type, lengths);
    gather(input, indices, output, any_budget());
    EXPECT_TRUE(same_values(values_of(output), gathered));
  });
}

TEST_P(permuting, a_partial_scatter_keeps_the_rest_and_a_gather_may_repeat) {
  repeat(10, [&] {
    numbers expected(40000, 9);
    const array output = scattered(make_array(dtype::i32, expected));
    scatter(std::vector{1, 2}, std::vector{39999, 5}, output, any_budget());
    expected[39999] = 1;
    expected[5] = 2;
    EXPECT_TRUE(same_values(values_of(output), expected));
    EXPECT_TRUE(same_values(values_of(gather(output, std::vector{5, 39999, 5}, any_budget())), {2, 1, 2}));
  });
  EXPECT_EQ(invert_permutation(array(dtype::i32, {0}), device()).size(), 0);
}

TEST_P(permuting, a_bad_index_gives_the_same_error_in_any_budget) {
  repeat(6, [&] {
    numbers order = shuffled(30000);
    std::replace(order.begin(), order.end(), 17.0L, 29000.0L);
    std::replace(order.begin(), order.end(), 18.0L, 20000.0L);
    const auto inverting = [&] { invert_permutation(scattered(make_array(dtype::i32, order)), any_budget()); };
    EXPECT_TRUE(refuses("invert_permutation: the index 20000 appears more than once", inverting));
    order[25000] = 30000;
    order[12345] = -1;
    EXPECT_TRUE(refuses("the index at position 12345 is out of range", inverting));
    const array indices = scattered(make_array(dtype::i16, order));
    EXPECT_TRUE(refuses("gather: the index at position 12345", [&] { gather(indices, indices, any_budget()); }));
  });
  const std::vector three{0, 1, 2};
  EXPECT_TRUE(refuses("the indices must have the shape 3", [&] { scatter(three, std::vector{0}, device()); }));
  EXPECT_TRUE(refuses("must hold integers", [&] { gather(three, std::vector{0.0}, device()); }));
  EXPECT_TRUE(refuses("position 0 is out of range", [&] { gather(array(dtype::u8, {0}), three, device()); }));
  const array both = make_array(dtype::i32, {1, 0});
  EXPECT_TRUE(refuses("overlaps the permutation", [&] { invert_permutation(both, both, device()); }));
}

TEST_P(permuting, transposes_pixels_of_every_width) {
  repeat(50, [&] {
    const dtype type = one_of<dtype>(random, {dtype::u8, dtype::u8, dtype::u16, dtype::f32, dtype::i64});
    const auto samples = one_of<std::int64_t>(random, {1, 1, 2, 3, 3, 4, 5});
    const auto side = [&] { return random() % 3 == 0 ? 128 * between(random, 1, 2) : awkward_length(random, 280); };
    const shape lengths{between(random, 1, 2), side(), side(), samples};
    const numbers values = random_values(random, type, lengths.count());
    numbers turned;
    numbers planar;
    const auto at = [&](std::int64_t z, std::int64_t y, std::int64_t x, std::int64_t s) {
      return values[static_cast<std::size_t>(((z * lengths[1] + y) * lengths[2] + x) * samples + s)];
    };
    const std::int64_t pixels = lengths[1] * lengths[2];
    for (std::int64_t i = 0; i < lengths.count(); ++i) {
      turned.push_back(
          at(i / samples / pixels, i / samples % lengths[1], i / samples / lengths[1] % lengths[2], i % samples));
      planar.push_back(at(i / samples / pixels, i % pixels / lengths[2], i % lengths[2], i / pixels % samples));
    }
    const array input = scattered(make_array(type, lengths, values));
    EXPECT_TRUE(same_values(values_of(transpose(image_view(input, {.axes = "zyxs"}), any_budget()).samples()), turned));
    const array planes = deinterleave(input, any_budget());
    EXPECT_TRUE(same_values(values_of(planes), planar));
    const array packed = any_output(type, lengths);
    interleave(planes, packed, any_budget());
    EXPECT_TRUE(same_values(values_of(packed), values));
  });
}

}  // namespace
}  // namespace tilewave::testing
