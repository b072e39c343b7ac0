// What the engine promises about traffic, memory, faults and streams, counted on simulated GPUs.

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <thread>

#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

using counters = simulated_gpus::counters;

constexpr std::int64_t kib = 1024;
constexpr std::int64_t count = 1 << 20;

std::vector<std::int32_t> counting() {
  std::vector<std::int32_t> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

class streaming : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(gpus, streaming, ::testing::Values(1, 2, 3));

TEST_P(streaming, a_scan_crosses_the_link_once_each_way_within_the_budget) {
  simulated_gpus machine(GetParam());
  std::vector<std::int32_t> values(count, 1);
  scan(values, values, {.exclusive = true}, executor({.device = "gpu", .memory = 256 * kib}));
  EXPECT_EQ(values, counting());
  EXPECT_EQ(machine.total(&counters::uploaded), 4 * count);
  EXPECT_LT(machine.total(&counters::downloaded), 4 * count + 4 * kib);
  const auto is_shared_out = [&] {
    bool all_work = machine.most_busy_queues() > 1;
    for (int number = 0; number < GetParam(); ++number) all_work &= machine.of(number).launches > 0;
    return all_work;
  };
  // On busy cores, one lane can finish a job this short before another is given any time.
  for (int tries = 0; tries < 500 && !is_shared_out(); ++tries)
    scan(values, values, {}, executor({.device = "gpu", .memory = 256 * kib}));
  EXPECT_TRUE(is_shared_out());
  for (int number = 0; number < GetParam(); ++number) EXPECT_LE(machine.of(number).peak, 256 * kib);
}

TEST_P(streaming, a_select_brings_back_only_what_it_keeps) {
  simulated_gpus machine(GetParam());
  const array quarters = select(counting(), {.divisible_by = 4}, executor({.device = "gpu", .memory = 256 * kib}));
  EXPECT_EQ(machine.total(&counters::uploaded), 4 * count);
  EXPECT_LT(machine.total(&counters::downloaded), count + 4 * kib);
  EXPECT_LE(machine.of(0).peak, 256 * kib);
  EXPECT_EQ(to_vector<std::int32_t>(quarters).back(), count - 4);
}

TEST_P(streaming, data_larger_than_the_free_memory_needs_no_option) {
  simulated_gpus machine(GetParam(), 600 * kib);
  const executor on({.device = "gpu"});
  EXPECT_EQ(sum(counting(), {}, on), count * (count - 1) / 2);
  const std::vector<std::int32_t> values = counting();
  EXPECT_EQ(bytes_of(stretch(const_view(values), {.dtype = dtype::u8}, on).samples()),
            bytes_of(stretch(const_view(values), {.dtype = dtype::u8}).samples()));
}

TEST(engine, every_thread_gets_work_whether_bytes_or_arithmetic_take_the_time) {
  const auto lanes_for = [](const pipeline& steps, std::int64_t side) {
    const array pixels(dtype::u8, {side, side});
    fill(pixels, 1);
    int lanes = 0;
    steps(pixels,
          executor({.device = "cpu", .threads = 16, .on_pass = [&](const pass_report& pass) { lanes = pass.lanes; }}));
    return lanes;
  };
  for (const pipeline& steps :
       {pipeline{}.invert(), pipeline{}.transpose(), pipeline{}.warp({.rotate = 17}), pipeline{}.resize({.scale = 0.7}),
        pipeline{}.gaussian({{2}}), pipeline{}.tophat({{31}})}) {
    EXPECT_EQ(lanes_for(steps, 2048), 16);
    EXPECT_EQ(lanes_for(steps, 32), 1);
  }
  EXPECT_EQ(lanes_for(pipeline{}.median_filter({{9}}), 512), 16);
}

TEST(engine, host_data_that_fits_crosses_the_link_once_for_two_passes) {
  simulated_gpus machine(1);
  const std::vector<std::int32_t> values = counting();
  static_cast<void>(stretch(const_view(values), {}, executor({.device = "gpu"})));
  EXPECT_EQ(machine.of(0).uploaded, 4 * count);
}

TEST(engine, auto_leaves_data_where_it_is) {
  simulated_gpus machine(2);
  EXPECT_EQ(sum(counting()), count * (count - 1) / 2);
  EXPECT_EQ(machine.total(&counters::launches), 0);
  const array resident = copy(counting(), location::on_gpu(1));
  machine.of(1).uploaded = 0;
  EXPECT_EQ(locate(stretch(resident).samples().data()), location::on_gpu(1));
  EXPECT_EQ(machine.total(&counters::uploaded) + machine.total(&counters::downloaded) + machine.of(0).launches, 0);
}

TEST(engine, a_chain_of_point_steps_is_one_launch_with_no_memory_between) {
  simulated_gpus machine(1);
  const array input(dtype::u8, {64, 64, 3}, location::on_gpu());
  const array output(dtype::u8, {64, 64}, location::on_gpu());
  std::vector<std::string> passes;
  const executor on({.on_pass = [&](const pass_report& pass) { passes.push_back(pass.name); }});
  pipeline{}.gray().light({.ambient = 0.5, .spots = {{0.5, 0.5, 0.2, 1}}}).invert()(input, output, on);
  EXPECT_EQ(passes, std::vector<std::string>{"gray, light, invert"});
  EXPECT_EQ(machine.of(0).launches, 1);
  EXPECT_LT(machine.of(0).peak, input.size() + output.size() + kib);
}

TEST(engine, pitched_rows_on_a_gpu_are_used_where_they_lie) {
  simulated_gpus machine(1);
  const array memory(dtype::f32, {2, 512, 520}, location::on_gpu());
  fill(memory, 1);
  const view input = memory.sliced(0, 0, 1).sliced(2, 3, 512);
  const view output = memory.sliced(0, 1, 1).sliced(2, 5, 512);
  machine.of(0).launches = 0;
  add(input, input, output);
  EXPECT_EQ(machine.of(0).launches, 1);
  EXPECT_EQ(histogram(output, {.bins = 4}).counts.size(), 4);
  EXPECT_EQ(argmax(output), 0);
  EXPECT_LT(machine.of(0).peak, 4 * (memory.size() + input.size() / 2));
}

TEST(engine, a_late_step_is_refused_before_an_early_one_runs) {
  simulated_gpus machine(1);
  const array input(dtype::u8, {64, 64}, location::on_gpu());
  EXPECT_TRUE(refuses("project: the input has no z axis", [&] { pipeline{}.stretch().project()(input); }));
  EXPECT_EQ(machine.of(0).launches, 0);
}

TEST(engine, the_callers_stream_is_only_added_to) {
  simulated_gpus machine(1);
  const array values = copy(make_array(dtype::i64, {3, 1, 2}), location::on_gpu());
  const array total(dtype::i64, {}, location::on_gpu());
  const array inverse(dtype::i64, {3}, location::on_gpu());
  const executor on({.stream = machine.make_stream()});
  const std::int64_t waits = machine.waits();
  invert_permutation(values, inverse, on);
  scan(values, values, {}, on);
  sum(values, std::nullopt, total, {}, on);
  stretch(values, values, {}, on);
  EXPECT_EQ(machine.waits(), waits);
  EXPECT_TRUE(refuses("invert_permutation: the index at position 0 is out of range", [&] { on.wait(); }));
  on.wait();
  EXPECT_EQ(values_of(total)[0], 13);
}

TEST(engine, a_full_gpu_is_a_clear_error_that_leaves_no_file) {
  const std::filesystem::path input =
      std::filesystem::path(::testing::TempDir()) / ("tilewave-full-" + std::to_string(getpid()) + ".npy");
  const std::filesystem::path output = input.string() + ".out.npy";
  const std::vector<std::int32_t> values = counting();
  write(const_view(values), input);
  const simulated_gpus machine(1, 100);
  EXPECT_TRUE(refuses<out_of_memory>(
      "on the GPU", [&] { pipeline{}.stretch().run(input, output, {}, executor({.device = "gpu"})); }));
  EXPECT_FALSE(std::filesystem::exists(output));
  std::filesystem::remove(input);
}

TEST(engine, progress_is_told_on_the_calling_thread_and_can_cancel) {
  const std::thread::id caller = std::this_thread::get_id();
  const executor on({.device = "cpu", .memory = 64 * kib, .threads = 4, .on_progress = [&](const progress& now) {
                       EXPECT_EQ(std::this_thread::get_id(), caller);
                       EXPECT_EQ(now.pass, "sum");
                       EXPECT_EQ(now.total, 4 * count);
                       return false;
                     }});
  EXPECT_THROW(sum(counting(), {}, on), cancelled);
}

TEST(engine, one_executor_serves_many_threads) {
  const simulated_gpus machine(2);
  for (const char* name : {"cpu", "gpu"}) {
    const executor on({.device = name, .memory = 512 * kib});
    const std::vector<std::int32_t> values = counting();
    std::vector<std::jthread> callers;
    callers.reserve(6);
    for (int i = 0; i < 6; ++i)
      callers.emplace_back(
          [&] { EXPECT_EQ(to_vector<std::int64_t>(scan(values, {}, on)).back(), count * (count - 1) / 2); });
  }
}

TEST(engine, touching_the_pages_of_a_new_result_spoils_none_of_it) {
  const std::vector<std::uint8_t> zeros(21 << 20);
  for (int trial = 0; trial < 5; ++trial) {
    const auto sums = to_vector<std::uint8_t>(add(zeros, 7, executor({.device = "cpu", .threads = 8})));
    EXPECT_EQ(std::ranges::count(sums, 7), std::ssize(zeros));
  }
}

TEST(executors, refuse_a_device_or_a_budget_that_cannot_work) {
  const simulated_gpus machine(1);
  EXPECT_TRUE(refuses<device_error>("there is no gpu:1", [] { executor({.device = "gpu:0,1"}); }));
  EXPECT_TRUE(refuses("is not a device", [] { executor({.device = "cuda"}); }));
  EXPECT_TRUE(refuses("threads", [] { executor({.threads = -1}); }));
  EXPECT_TRUE(refuses<out_of_memory>(
      "Allow", [] { scan(std::vector<float>(count), {}, executor({.device = "gpu", .memory = kib})); }));
  const simulated_gpus none(0);
  EXPECT_TRUE(refuses<device_error>("no GPU to run on: the simulation has none", [] { executor({.device = "gpu"}); }));
}

}  // namespace
}  // namespace tilewave::testing
