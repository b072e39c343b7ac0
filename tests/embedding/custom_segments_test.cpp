#include <tilewave/custom.hpp>

#include "embedding/functors.hpp"
#include "library/ordering_support.hpp"

namespace tilewave::testing {
namespace {

class functors_by_segments : public ordering_suite {
 protected:
  void SetUp() override {
    if (has_gpu() && TILEWAVE_HAS_CUDA == 0) GTEST_SKIP() << "the functors were compiled without nvcc";
    everywhere::SetUp();
  }

  executor roomy_budget() { return device(one_of<std::int64_t>(random, {0, 0, 512 << 10})); }
};
TILEWAVE_RUN_EVERYWHERE(functors_by_segments);

TEST_P(functors_by_segments, a_reduction_keeps_the_order_of_its_operands) {
  repeat(25, [&] {
    std::vector<affine> maps;
    for (std::int64_t left = any_count(60000); left > 0; --left) maps.emplace_back(random(), random());
    indices offsets = any_offsets(std::ssize(maps));
    if (offsets.size() > 3 && random() % 3 == 0) offsets = indices(offsets.begin() + 1, offsets.end() - 1);
    const affine initial(5, 9);
    std::vector<std::uint32_t> expected;
    for (std::size_t i = 1; i < offsets.size(); ++i) {
      const affine total =
          std::accumulate(maps.begin() + offsets[i - 1], maps.begin() + offsets[i], initial, product{});
      expected.insert(expected.end(), {total.scale, total.shift});
    }
    const array input = copy(const_view(maps.data(), dtype::u32, {2 * std::ssize(maps)}), any_location());
    const array output(dtype::u32, {std::ssize(expected)}, any_location());
    reduce_segments(span_of<affine>(input), placed_offsets(offsets), span_of<affine>(output), initial, roomy_budget());
    ASSERT_TRUE(to_vector<std::uint32_t>(output) == expected);
  });
}

TEST_P(functors_by_segments, a_scan_starts_again_and_has_the_same_bits_everywhere) {
  repeat(25, [&] {
    const numbers values = random_values(random, dtype::f32, any_count(60000));
    const indices offsets = any_offsets(std::ssize(values));
    const bool exclusive = random() % 2 == 0;
    numbers expected;
    for (std::size_t segment = 1; segment < offsets.size(); ++segment) {
      number running = 0.5;
      for (std::int64_t i = offsets[segment - 1]; i < offsets[segment]; running += values[i++])
        expected.push_back(running + (exclusive ? 0 : values[i]));
    }
    const array plain = make_array(dtype::f32, values);
    const array moved = copy(plain, any_location());
    scan_segments(plain, offsets, exclusive, plain_cpu());
    scan_segments(moved, placed_offsets(offsets), exclusive, roomy_budget());
    ASSERT_TRUE(same_values(values_of(plain), expected, 1e-3L * static_cast<number>(values.size())));
    ASSERT_TRUE(bytes_of(moved) == bytes_of(plain));
  });
  const array values(dtype::f32, {9}, home());
  fill(values, 1);
  EXPECT_TRUE(refuses("position 2 is", [&] { scan_segments(values, indices{0, 5, 4, 9}, false, device()); }));
}

TEST_P(functors_by_segments, a_segment_may_span_hundreds_of_tiles) {
  const std::int64_t count = GetParam() == "real_gpu" ? 4'000'000 : 100'000;
  std::vector<float> expected(count);
  std::iota(expected.begin(), expected.begin() + 3, 1.5F);
  std::iota(expected.begin() + 3, expected.end(), 1.5F);
  for (const location where : {home(), location::host()}) {
    const array values(dtype::f32, {count}, where);
    fill(values, 1);
    scan_segments(values, indices{0, 3, count}, false, device());
    ASSERT_TRUE(to_vector<float>(values) == expected);
  }
}

TEST_P(functors_by_segments, the_padding_of_a_value_changes_nothing) {
  const std::int64_t count = GetParam() == "real_gpu" ? 4'000'000 : 100'000;
  const array bytes(dtype::u8, {count * std::int64_t{sizeof(padded)}});
  std::ranges::generate(bytes.span<std::uint8_t>(), [&] { return static_cast<std::uint8_t>(random()); });
  const array scanned = copy(bytes, home());
  functor_calls<padded>::scan(span_of<padded>(scanned), span_of<padded>(scanned), {}, false, device());
  const array found = copy(scanned, location::host());
  const std::span<padded> expected = span_of<padded>(bytes);
  std::inclusive_scan(expected.begin(), expected.end(), expected.begin(), product{});
  const auto members = [](const padded& each) { return std::tuple(each.count, each.sum, each.largest); };
  EXPECT_TRUE(std::ranges::equal(span_of<padded>(found), expected, {}, members, members));
}

TEST_P(functors_by_segments, transform_reduce_transforms_only_the_elements) {
  const array bytes(dtype::u8, {300001}, home());
  fill(bytes, 201);
  EXPECT_EQ(sum_of_squares(bytes, roomy_budget()), 300001ULL * 201 * 201);
}

TEST(functors_without_nvcc, take_arrays_of_the_type_that_they_name) {
  const executor on({.device = "cpu"});
  const array values = make_array(dtype::i32, {2, 2}, {1, 2, 3, 4});
  const array halves(dtype::f32, {4});
  transform(values, halves, [](int x) { return static_cast<float>(x) / 2; }, on);
  transform(halves, values, halves, [](float x, int y) { return x + static_cast<float>(y); }, on);
  EXPECT_EQ(reduce(halves, 0.0F, std::plus<>{}, on), 15);
  std::vector<int> kept(4);
  EXPECT_EQ(select(values, kept, [](int x) { return x > 1; }, on), 3);
  scan(values, values, 10, std::plus<>{}, {}, on);
  EXPECT_EQ(values.span<int>()[3], 20);
  EXPECT_TRUE(refuses("holds i32, not f32", [&] { reduce(values, 0.0F, std::plus<>{}, on); }));
  EXPECT_TRUE(refuses("has no span", [&] { static_cast<void>(values.permuted({1, 0}).span<int>()); }));
}

}  // namespace
}  // namespace tilewave::testing
