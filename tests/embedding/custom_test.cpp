#include <tilewave/custom.hpp>

#include <algorithm>
#include <bit>
#include <numeric>

#include "embedding/functors.hpp"
#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

using bytes = std::vector<std::uint8_t>;

template <class T>
bytes bytes_in(const T* first, std::size_t count) {
  const auto* const start = reinterpret_cast<const std::uint8_t*>(first);
  return {start, start + count * sizeof(T)};
}

template <class T>
bytes bytes_in(const std::vector<T>& values) {
  return bytes_in(values.data(), values.size());
}

class functors : public everywhere {
 protected:
  void SetUp() override {
    if (has_gpu() && TILEWAVE_HAS_CUDA == 0) GTEST_SKIP() << "the functors were compiled without nvcc";
    everywhere::SetUp();
  }

  /// Unset bytes anywhere, aligned no further than `alignment`.
  array room(std::size_t size, std::size_t alignment) {
    const auto offset = static_cast<std::int64_t>(alignment * (random() % 2 == 0 ? 0 : random() % 5));
    const auto length = static_cast<std::int64_t>(size);
    const array memory(dtype::u8, {offset + length}, any_location());
    return {memory.sliced(0, offset, length), memory.owner()};
  }

  array placed(const bytes& content, std::size_t alignment) {
    array memory = room(content.size(), alignment);
    copy(content, memory);
    return memory;
  }

  executor roomy_budget() { return device(one_of<std::int64_t>(random, {0, 0, 256 << 10, 1 << 20})); }

  template <class T>
  T any_value() {
    std::array<std::uint8_t, sizeof(T)> content{};
    for (std::uint8_t& each : content) each = static_cast<std::uint8_t>(random());
    return std::bit_cast<T>(content);
  }

  /// Often a whole number of tiles, or next to one.
  template <class T>
  std::size_t any_count() {
    if (random() % 2 == 0) return awkward_length(random, (600 << 10) / sizeof(T)) - random() % 2;
    return between(random, 1, 9) * custom::tile_length<T> + between(random, -1, 1);
  }

  /// Compares all four with the standard library, which takes one element after another.
  template <class T>
  void check_exact_type(std::size_t count) {
    using calls = functor_calls<T>;
    std::vector<T> values;
    values.reserve(count);
    for (std::size_t i = 0; i < count; ++i) values.push_back(any_value<T>());
    const T initial = any_value<T>();
    const array input = placed(bytes_in(values), alignof(T));
    const array output = room(count * sizeof(T), alignof(T));
    const array one = room(sizeof(T), alignof(T));

    const T total = std::accumulate(values.begin(), values.end(), initial, product{});
    const T returned = calls::reduce(span_of<T>(input), initial, roomy_budget());
    EXPECT_EQ(bytes_in(&returned, 1), bytes_in(&total, 1));
    calls::reduce(span_of<T>(input), span_of<T>(one), initial, roomy_budget());
    EXPECT_EQ(bytes_of(one), bytes_in(&total, 1));

    const int limit = one_of<int>(random, {0, 2, 128, 256});
    std::vector<T> kept;
    std::copy_if(values.begin(), values.end(), std::back_inserter(kept), starts_below{limit});
    const view front = output.sliced(0, 0, static_cast<std::int64_t>(kept.size() * sizeof(T)));
    EXPECT_EQ(calls::select(span_of<T>(input), span_of<T>(front), limit, roomy_budget()), std::ssize(kept));
    EXPECT_TRUE(bytes_of(front) == bytes_in(kept));

    const bool exclusive = random() % 2 == 0;
    std::vector<T> expected = values;
    if (exclusive) std::exclusive_scan(values.begin(), values.end(), expected.begin(), initial, product{});
    if (!exclusive) std::inclusive_scan(values.begin(), values.end(), expected.begin(), product{}, initial);
    const bool in_place = random() % 2 == 0;
    if (in_place) copy(input, output);
    calls::scan(span_of<T>(in_place ? output : input), span_of<T>(output), initial, exclusive, roomy_budget());
    EXPECT_TRUE(bytes_of(output) == bytes_in(expected));

    std::transform(values.begin(), values.end(), expected.begin(), expected.begin(), product{});
    calls::transform(span_of<T>(input), span_of<T>(output), span_of<T>(output), roomy_budget());
    EXPECT_TRUE(bytes_of(output) == bytes_in(expected));
  }
};

INSTANTIATE_TEST_SUITE_P(on, functors,
                         ::testing::Values("baseline", "one_simulated_gpu", "three_simulated_gpus", "real_gpu",
                                           "real_gpu_twice"),
                         [](const auto& instance) { return instance.param; });

TEST_P(functors, that_do_not_commute_give_what_a_loop_gives) {
  repeat(10, [&] {
    check_exact_type<affine>(any_count<affine>());
    check_exact_type<triangle>(any_count<triangle>());
    check_exact_type<matrix>(any_count<matrix>());
  });
}

TEST_P(functors, work_over_more_tiles_than_one_looks_back) {
  if (!GetParam().starts_with("real")) return check_exact_type<matrix>(260 * custom::tile_length<matrix> + 5);
  repeat(1, [&] {
    check_exact_type<matrix>(between(random, 100000, 200000));
    check_exact_type<affine>(between(random, 3000000, 6000000));
  });
}

/// The grouping of docs/numerics.md: neighbours in pairs, where the left part is the largest power of two.
float pairwise(std::span<const float> parts) {
  if (parts.size() == 1) return parts[0];
  const std::size_t left = std::bit_floor(parts.size() - 1);
  return pairwise(parts.first(left)) + pairwise(parts.subspan(left));
}

TEST_P(functors, group_floats_by_their_index_alone) {
  constexpr std::size_t run = 44;
  repeat(6, [&] {
    std::vector<float> values(any_count<float>() + 1);
    for (float& value : values) value = std::normal_distribution<float>()(random);
    std::vector<float> runs;
    std::vector<float> expected;
    float tiles_before = 7;
    for (std::size_t first = 0; first < values.size(); first += run) {
      const std::size_t in_tile = runs.size() % 256;
      if (in_tile == 0 && first > 0) tiles_before += pairwise(std::span(runs).last(256));
      float running = in_tile == 0 ? tiles_before : tiles_before + pairwise(std::span(runs).last(in_tile));
      const auto own = std::span(values).subspan(first, std::min(run, values.size() - first));
      for (const float value : own) expected.push_back(running += value);
      runs.push_back(std::accumulate(own.begin() + 1, own.end(), own[0]));
    }
    const array input = placed(bytes_in(values), 4);
    EXPECT_EQ(functor_calls<float>::reduce(span_of<float>(input), 7, roomy_budget()), 7 + pairwise(runs));
    functor_calls<float>::scan(span_of<float>(input), span_of<float>(input), 7, false, roomy_budget());
    EXPECT_TRUE(bytes_of(input) == bytes_in(expected));
  });
}

TEST_P(functors, may_change_the_type) {
  repeat(6, [&] {
    bytes values(any_count<std::uint8_t>());
    std::vector<float> expected;
    for (std::uint8_t& value : values) expected.push_back(static_cast<float>(value = any_value<std::uint8_t>()) / 2);
    const array input = placed(values, 1);
    const array halves = room(4 * values.size(), 4);
    EXPECT_EQ(sum_of_bytes(span_of<std::uint8_t>(input), roomy_budget()),
              std::accumulate(values.begin(), values.end(), std::uint64_t{0}));
    halve_bytes(span_of<std::uint8_t>(input), span_of<float>(halves), roomy_budget());
    EXPECT_TRUE(bytes_of(halves) == bytes_in(expected));
  });
}

TEST_P(functors, count_what_does_not_fit_and_write_nothing_past_the_output) {
  repeat(6, [&] {
    const array input = placed(bytes(3 * 200000, 1), 1);
    const array output = placed(bytes(3 * 150001, 9), 1);
    const array count(dtype::i64, {}, any_location());
    const auto fewer = span_of<triangle>(output).first(150000);
    functor_calls<triangle>::select(span_of<triangle>(input), fewer, count, roomy_budget());
    EXPECT_EQ(values_of(count)[0], 200000);
    EXPECT_EQ(sum(output), 3 * 150000 + 3 * 9);
    EXPECT_TRUE(refuses("200000 elements are selected, and the output has room for 150000",
                        [&] { functor_calls<triangle>::select(span_of<triangle>(input), fewer, 2, device()); }));
  });
}

TEST(functors_without_nvcc, run_any_callable_on_the_cpu) {
  const std::vector<int> table{10, 20, 30};
  std::vector<int> values{2, 0, 1};
  tilewave::transform(values, values, [table](int i) { return table.at(i); });
  EXPECT_EQ(values, (std::vector{30, 10, 20}));
  EXPECT_EQ(tilewave::reduce(values, 0.5, std::plus{}), 60.5);
  EXPECT_THROW(tilewave::transform(values, values, [table](int i) { return table.at(i); }), std::out_of_range);
}

TEST(functors_without_nvcc, refuse_a_gpu_unless_told_to_use_the_cpu) {
  const simulated_gpus machine(1);
  const std::vector<float> values{1, 2};
  const array on_gpu = copy(values, location::on_gpu());
  EXPECT_TRUE(refuses<device_error>("reduce: the executor names a GPU, but the functor has no GPU code",
                                    [&] { tilewave::reduce(values, 0.0F, product{}, executor({.device = "gpu"})); }));
  EXPECT_TRUE(refuses<device_error>("the data is on a GPU",
                                    [&] { tilewave::reduce(span_of<float>(on_gpu), 0.0F, product{}); }));
  EXPECT_EQ(tilewave::reduce(span_of<float>(on_gpu), 0.0F, product{}, executor({.device = "cpu"})), 3);
}

TEST(functors_without_nvcc, refuse_arrays_that_do_not_match) {
  std::vector<float> values(8);
  const std::span all(values);
  const auto is_any = [](float) { return true; };
  EXPECT_TRUE(
      refuses("scan: the output must have 4 elements, not 3", [&] { scan(all.first(4), all.last(3), 0, product{}); }));
  EXPECT_TRUE(refuses("the inputs have 8 and 4", [&] { tilewave::transform(all, all.first(4), all, product{}); }));
  EXPECT_TRUE(refuses("overlaps", [&] { scan(all.first(7), all.last(7), 0, product{}); }));
  EXPECT_TRUE(refuses("overlaps", [&] { select(all, all, is_any); }));
  EXPECT_TRUE(refuses("must have 1 element,", [&] { tilewave::reduce(all.first(4), all.last(2), 0, product{}); }));
}

}  // namespace
}  // namespace tilewave::testing
