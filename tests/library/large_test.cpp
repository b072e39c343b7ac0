// Sizes past 32 bits, and data larger than a real GPU's free memory.

#include <sys/mman.h>

#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

constexpr std::int64_t gib = std::int64_t{1} << 30;

/// Zeros that take no RAM until they are written.
array untouched_zeros(std::int64_t bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, size, MADV_HUGEPAGE);
  return {view(memory, dtype::u8, {bytes}),
          std::shared_ptr<void>(memory, [size](void* mapped) { munmap(mapped, size); })};
}

void check_ends_are_found(const array& zeros, const executor& on) {
  const std::int64_t last = zeros.size() - 1;
  fill(zeros.sliced(0, last, 1), 1);
  EXPECT_EQ(argmax(zeros, {}, on), last);
  EXPECT_EQ(select(zeros.sliced(0, last - 2 * gib - 7, 2 * gib + 8), {.ne = 0}, on).size(), 1);
  fill(zeros.sliced(0, 0, 1), 1);
  EXPECT_EQ(sum(zeros, {}, on), 2);
  const array found(dtype::i64, {2});
  EXPECT_EQ(select(zeros, found, {.ne = 0, .indices = true}, on), 2);
  EXPECT_EQ(to_vector<std::int64_t>(found), (std::vector<std::int64_t>{0, last}));
}

TEST(large, indices_pass_32_bits_on_the_cpu) {
  check_ends_are_found(untouched_zeros(4 * gib + 3), executor({.device = "cpu"}));
}

/// `zeros` has a 1 at each end.
void check_keys_are_counted(const array& zeros, const executor& on) {
  const std::int64_t last = zeros.size() - 1;
  using numbers = std::vector<std::int64_t>;
  EXPECT_EQ(to_vector<std::int64_t>(top_k(zeros, 3, {}, on).index), (numbers{0, last, 1}));
  EXPECT_EQ(to_vector<std::int64_t>(bincount(zeros, {}, on)), (numbers{last - 1, 2}));
  EXPECT_EQ(to_vector<std::int64_t>(unique(zeros, {}, on).count), (numbers{last - 1, 2}));
  EXPECT_EQ(to_vector<std::int64_t>(runs(zeros, {}, on).count), (numbers{1, last - 1, 1}));
  EXPECT_EQ(to_vector<std::int64_t>(argmax(zeros, segments{numbers{0, 1, last + 1}}, {}, on)), (numbers{0, last}));
  EXPECT_EQ(dot(zeros, zeros, on), 2);
}

TEST(large, keys_pass_32_bits_on_the_cpu) {
  const array zeros = untouched_zeros(4 * gib + 3);
  for (const std::int64_t end : {std::int64_t{0}, zeros.size() - 1}) fill(zeros.sliced(0, end, 1), 1);
  check_keys_are_counted(zeros, executor({.device = "cpu"}));
}

/// Two objects: a line down the left side, and the last pixel.
void check_objects_are_found(const array& zeros, const executor& on) {
  const view mask = zeros.reshaped({zeros.size() / 40000, 40000});
  const std::int64_t height = mask.shape()[0];
  fill(mask.sliced(1, 0, 1), 1);
  fill(zeros.sliced(0, zeros.size() - 1, 1), 1);
  const table rows = pipeline{}.label().measure().tabulate(lazy(image_view(mask)), on);
  EXPECT_EQ(to_vector<std::int64_t>(rows.numbers("pixels")), (std::vector<std::int64_t>{height, 1}));
  EXPECT_EQ(to_vector<std::int64_t>(rows.numbers("start_y")), (std::vector<std::int64_t>{0, height - 1}));
}

TEST(large, objects_pass_31_bits_on_the_cpu) {
  check_objects_are_found(untouched_zeros(std::int64_t{54000} * 40000), executor({.device = "cpu"}));
}

class large_on_a_real_gpu : public ::testing::Test {
 protected:
  void SetUp() override {
    need_real_gpu();
    if (!IsSkipped() && !HasFailure() && devices().at(1).free_memory < 10 * gib)
      GTEST_SKIP() << "the GPU has under 10 GiB free";
  }
};

TEST_F(large_on_a_real_gpu, indices_and_counts_pass_32_bits) {
  const array values(dtype::u8, {4 * gib + 3}, location::on_gpu());
  fill(values, 255);
  EXPECT_EQ(sum(values), 255 * values.size());
  EXPECT_EQ(values_of(histogram(values, {.bins = 1}).counts)[0], values.size());
  fill(values, 0);
  check_ends_are_found(values, default_executor());
  check_keys_are_counted(values, default_executor());
  scan(values, values);
  EXPECT_EQ(sum(values), values.size() + 1);
  EXPECT_EQ(minmax(values.sliced(0, 0, values.size() - 1)), (std::pair<scalar, scalar>(1, 1)));
}

TEST_F(large_on_a_real_gpu, objects_pass_32_bits) {
  if (devices().at(1).free_memory < 70 * gib) GTEST_SKIP() << "the GPU has under 70 GiB free";
  const array values(dtype::u8, {std::int64_t{110000} * 40000}, location::on_gpu());
  fill(values, 0);
  check_objects_are_found(values, default_executor());
  const image_view mask(values.reshaped({110000, 40000}));
  EXPECT_EQ((pipeline{}.label().stats(mask).whole.sum), 110002);
  EXPECT_EQ((pipeline{}.crop({0, 0, 40000, 54000}).calc("p == 0").distance().stats(mask).whole.max), 39999);
}

TEST_F(large_on_a_real_gpu, a_sort_passes_32_bits) {
  if (devices().at(1).free_memory < 70 * gib) GTEST_SKIP() << "the GPU has under 70 GiB free";
  // Each u32 occurs once, and 0 to 4 once more.
  const array values(dtype::u32, {4 * gib + 5}, location::on_gpu());
  const view permuted = values.sliced(0, 5, 4 * gib);
  iota(values.sliced(0, 0, 5));
  iota(permuted);
  calc_into("p ^ ((p & 4095) << 19)", {{"p", permuted}}, permuted);
  sort(values, values);
  EXPECT_EQ(to_vector<std::uint32_t>(values.sliced(0, 7, 5)), (std::vector<std::uint32_t>{3, 4, 4, 5, 6}));
  const view rest = values.sliced(0, 10, 4 * gib - 6);
  EXPECT_EQ(minmax(subtract(values.sliced(0, 11, rest.size()), rest)), (std::pair<scalar, scalar>(1, 1)));
}

TEST_F(large_on_a_real_gpu, a_float_scan_of_many_tiles_repeats_its_bits) {
  const array values(dtype::f32, {1 << 26});
  iota(values, {.start = -1e3, .step = 1e-4});
  const array expected = copy(scan(values, {}, executor({.device = "cpu"})), location::on_gpu());
  const array resident = copy(values, location::on_gpu());
  for (int run = 0; run < 20; ++run)
    EXPECT_EQ(minmax(subtract(scan(resident), expected)), (std::pair<scalar, scalar>(0, 0)));
}

TEST_F(large_on_a_real_gpu, host_data_streams_through_a_card_that_is_nearly_full) {
  const array taken(dtype::u8, {devices().at(1).free_memory - gib / 2}, location::on_gpu());
  const array values(dtype::u32, {gib / 2});
  ASSERT_GT(4 * values.size(), 3 * devices().at(1).free_memory);
  iota(values);
  const executor cpu({.device = "cpu"});
  const auto same = [&](const array& a, const array& b) {
    return max(subtract(a, b, cpu)) == 0 && max(subtract(b, a, cpu)) == 0;
  };
  for (const char* name : {"gpu", "gpu:0,0"}) {
    const executor on({.device = name});
    EXPECT_EQ(sum(values, {}, on), values.size() * (values.size() - 1) / 2);
    EXPECT_TRUE(same(stretch(values, {.dtype = dtype::u8}, on).samples(),
                     stretch(values, {.dtype = dtype::u8}, cpu).samples()));
    EXPECT_TRUE(same(scan(values, {.dtype = dtype::u32}, on), scan(values, {.dtype = dtype::u32}, cpu)));
    EXPECT_TRUE(same(select(values, {.divisible_by = 3}, on), select(values, {.divisible_by = 3}, cpu)));
  }
  EXPECT_TRUE(refuses<out_of_memory>("allocating 2 GiB on gpu:0", [&] { copy(values, location::on_gpu()); }));
  EXPECT_EQ(sum(values.sliced(0, 0, 4), {}, executor({.device = "gpu"})), 6);
}

}  // namespace
}  // namespace tilewave::testing
