// Faults of planning give the right result far too slowly. These tests find them by counting, with no clock.

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <numeric>

#include <fmt/format.h>

#include "support/everywhere.hpp"
#include "support/random_jobs.hpp"

namespace tilewave::testing {
namespace {

namespace fs = std::filesystem;
using reports = std::vector<pass_report>;

constexpr std::int64_t kib = 1024;
constexpr std::int64_t mib = kib * kib;

/// The bytes read, and the calls that read or write.
struct reading {
  std::int64_t bytes = 0;
  std::int64_t calls = 0;

  /// By this process.
  static reading so_far() {
    reading total;
    std::ifstream file("/proc/self/io");
    std::int64_t value = 0;
    for (std::string name; file >> name >> value;) {
      if (name == "rchar:") total.bytes = value;
      if (name == "syscr:" || name == "syscw:") total.calls += value;
    }
    return total;
  }
};

std::string to_string(const pass_report& pass) {
  return fmt::format("{} on {}: {} chunks of {}, {} at once, in {} bytes; {} bytes moved", pass.name, pass.device,
                     pass.chunks, to_string(pass.chunk), pass.lanes, pass.memory, pass.bytes);
}

/// A .npy header and a hole, for a dry run of any size.
void write_header(const fs::path& path, const image_info& input) {
  const char kind = is_float(input.type) ? 'f' : lowest(input.type) < 0 ? 'i' : 'u';
  const std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},)}}", kind,
                                         size_of(input.type), fmt::join(input.shape, ", "));
  std::ofstream(path) << fmt::format("\x93NUMPY\x01{0}\x76{0}{1:117}\n", '\0', header);
  fs::resize_file(path, 128 + input.shape.count() * size_of(input.type));
}

/// One step on a file, and then either a file or statistics.
struct file_job {
  image_info input;
  pipeline chain;
  std::optional<stats_options> stats;
  executor_options limits;
  std::string text;
};

class plans : public everywhere {
 protected:
  void SetUp() override {
    everywhere::SetUp();
    fs::create_directories(folder_);
  }

  void TearDown() override {
    fs::remove_all(folder_);
    everywhere::TearDown();
  }

  [[nodiscard]] fs::path input_path() const { return folder_ / "in"; }

  file_job draw(std::int64_t count, const std::vector<std::int64_t>& budgets) {
    const std::string name = one_of(random, computing_steps());
    const bool counts = name == "offsets" || name == "invert-permutation";
    file_job job{.input = draw_layout(random, counts ? dtype::i64 : one_of(random, all_types), count)};
    const std::string step = draw_step(random, name, job.input, folder_);
    // A second step that suits any image meets what the first one demands.
    const bool gives_image = !counts && name != "scan" && name != "select" && name != "project";
    const std::string second =
        gives_image ? one_of<std::string>(random, {"", "", "", "stretch", "transpose", "scan --op max"}) : "";
    job.chain = parse_recipe(step + " " + second);
    job.limits = {.device = has_gpu() ? "gpu" : "cpu",
                  .memory = one_of(random, budgets),
                  .threads = one_of<int>(random, {1, 2, 16})};
    job.text = fmt::format("{} {} {}: {} {}, in {} bytes on {} threads", job.input.axes, to_string(job.input.shape),
                           to_string(job.input.type), step, second, job.limits.memory, job.limits.threads);
    if (random() % 3 != 0) return job;
    const std::int64_t most_bins = job.limits.memory / 64;
    job.stats = {.percentiles = one_of<std::vector<double>>(random, {{}, {50}, {0, 1, 50, 99}}),
                 .bins = std::min(one_of<std::int64_t>(random, {0, 256, 70000, 131072}), most_bins),
                 .per_channel = random() % 2 == 0};
    job.text += fmt::format(", then stats of {} bins", job.stats->bins);
    return job;
  }

  /// A permutation of the indices, as far as the type holds them, which every step can take.
  void write_values(const image_info& input, bool is_compressed) {
    std::vector<std::int64_t> values(input.shape.count());
    std::iota(values.begin(), values.end(), 0);
    std::ranges::shuffle(values, random);
    const const_view whole(values.data(), dtype::i64, input.shape);
    write(image(cast(whole, input.type, {}, plain_cpu()), {.axes = input.axes}), input_path(),
          {.format = is_compressed ? "tif" : "npy", .compression = is_compressed ? "zstd" : "", .overwrite = true},
          plain_cpu());
  }

  [[nodiscard]] reports run(file_job job, bool is_dry) const {
    reports passes;
    job.limits.on_pass = [&](const pass_report& pass) { passes.push_back(pass); };
    const executor on(job.limits);
    const image_options meaning{.axes = job.input.axes, .alpha = job.input.alpha};
    if (job.stats) {
      job.stats->input = meaning;
      job.stats->dry_run = is_dry;
      static_cast<void>(job.chain.stats(input_path(), *job.stats, on));
    } else {
      job.chain.run(input_path(), folder_ / "out.npy",
                    {.input = meaning, .output = {.overwrite = true}, .dry_run = is_dry}, on);
    }
    return passes;
  }

  /// Nothing if the step does not suit the input, or the budget is too small for it.
  [[nodiscard]] std::optional<reports> explain(const file_job& job) {
    ++drawn_;
    try {
      return run(job, true);
    } catch (const invalid_argument&) {
      ++refused_;
    } catch (const out_of_memory&) {
      ++refused_;
    }
    return std::nullopt;
  }

  void expect_most_were_planned() const { EXPECT_LE(refused_, drawn_ / 4 + 3); }

 private:
  fs::path folder_ = fs::path(::testing::TempDir()) / fmt::format("tilewave-plans-{}", getpid());
  int drawn_ = 0;
  int refused_ = 0;
};

INSTANTIATE_TEST_SUITE_P(on, plans, ::testing::Values("avx2", "one_simulated_gpu", "three_simulated_gpus"),
                         [](const auto& instance) { return instance.param; });

/// One lane on each device has much of the budget, as when a filter's halo barely fits.
bool is_forced(const pass_report& pass, std::int64_t budget) {
  return pass.lanes <= 1 + std::ranges::count(pass.device, ',') && pass.memory > budget / 4;
}

/// Each lane may have a few chunks however small the job, so that threads share its arithmetic. A chunk of few
/// bytes counts as large if its buffers are.
void expect_large_chunks(const reports& passes, std::int64_t budget) {
  for (const pass_report& pass : passes) {
    const std::int64_t least_bytes = std::min(budget / 64, 8 * kib);
    EXPECT_TRUE(pass.chunks <= 16 * pass.lanes + pass.bytes / least_bytes ||
                pass.memory >= 4 * least_bytes * pass.lanes || is_forced(pass, budget))
        << to_string(pass);
    EXPECT_LE(pass.memory, budget) << to_string(pass);
  }
}

void expect_as_explained(const reports& explained, const reports& passes) {
  const auto certain =
      static_cast<std::size_t>(std::ranges::find(explained, true, &pass_report::is_estimate) - explained.begin());
  if (certain == explained.size()) {
    EXPECT_EQ(passes.size(), explained.size());
  }
  for (std::size_t i = 0; i < certain; ++i) EXPECT_EQ(to_string(passes.at(i)), to_string(explained[i]));
}

TEST_P(plans, cut_no_smaller_than_the_budget_forces_at_any_size) {
  repeat(1500, [&] {
    const file_job job = draw(std::int64_t{1} << between(random, 16, 31), {4 * mib, 64 * mib, 1024 * mib});
    SCOPED_TRACE(job.text);
    write_header(input_path(), job.input);
    if (const std::optional<reports> passes = explain(job)) expect_large_chunks(*passes, job.limits.memory);
  });
  expect_most_were_planned();
}

TEST_P(plans, are_carried_out_as_explained_with_work_in_proportion_to_the_bytes) {
  repeat(120, [&] {
    const file_job job = draw(between(random, 60000, 600000), {512 * kib, 4 * mib, 64 * mib});
    SCOPED_TRACE(job.text);
    // A codec's own memory would take most of the smallest budget.
    write_values(job.input, random() % 2 == 0 && job.limits.memory > mib);
    const std::optional<reports> explained = explain(job);
    if (!explained) return;

    const simulated_gpus* const machine = simulation();
    const auto launches = [&] { return machine != nullptr ? machine->total(&simulated_gpus::counters::launches) : 0; };
    const std::int64_t launches_before = launches();
    const reading before = reading::so_far();
    reports passes;
    try {
      passes = run(job, false);
    } catch (const out_of_memory&) {
      // Only a pass that was an estimate may turn out not to fit.
      if (!explained->back().is_estimate) throw;
      return;
    }
    const reading after = reading::so_far();
    expect_as_explained(*explained, passes);
    expect_large_chunks(passes, job.limits.memory);

    std::int64_t bytes = 0;
    std::int64_t chunks = 0;
    for (const pass_report& pass : passes) {
      bytes += std::max(pass.bytes, job.input.shape.count() * size_of(job.input.type));
      chunks += pass.chunks;
    }
    EXPECT_LE(launches() - launches_before, 64 * chunks);
    EXPECT_GT(after.calls, before.calls);
    if (std::ranges::any_of(passes, [&](const pass_report& pass) { return is_forced(pass, job.limits.memory); }))
      return;
    EXPECT_LE(after.bytes - before.bytes, 10 * bytes + mib);
    EXPECT_LE(after.calls - before.calls, 100 + bytes / 128);
  });
  expect_most_were_planned();
}

TEST_P(plans, keep_pixels_whole_in_a_file_unless_tiles_would_be_all_halo) {
  const auto chunk_of = [&](const shape& lengths, std::int64_t memory) {
    file_job job;
    job.input = {.type = dtype::f32, .shape = lengths, .axes = "yxs"};
    job.chain.gaussian({{100}});
    job.limits = {.device = has_gpu() ? "gpu" : "cpu", .memory = memory, .threads = 2};
    write_header(input_path(), job.input);
    return run(job, true).back().chunk;
  };
  EXPECT_EQ(chunk_of({2000, 3000, 3}, 64 * mib)[2], 3);
  EXPECT_LE(chunk_of({9, 4000000, 1}, 1024 * mib)[1], 2000000);
  EXPECT_EQ(chunk_of({2000, 2000, 13}, 512 * mib)[2], 13);
  const shape bands = chunk_of({500, 500, 200}, 64 * mib);
  EXPECT_GE(bands[0] * bands[1], 1024) << to_string(bands);
  EXPECT_TRUE(refuses<out_of_memory>("times over. Allow", [&] { chunk_of({20000, 30000, 3}, 2560 * kib); }));
}

TEST_P(plans, decode_each_page_of_a_stack_once_to_project_it) {
  const shape lengths{60, 256, 256};
  const array stack = make_array(dtype::u16, lengths, random_values(random, dtype::u16, lengths.count()));
  write(stack, input_path(), {.format = "tif", .compression = "deflate"}, plain_cpu());
  file_job job;
  job.chain.project();
  job.limits = {.device = "cpu", .threads = 8};
  const reading before = reading::so_far();
  const reports passes = run(job, false);
  EXPECT_LE(reading::so_far().bytes - before.bytes, 2 * std::ssize(bytes_of(stack))) << to_string(passes.back());
}

reports passes_of(const std::function<void(const executor&)>& work, int threads) {
  reports passes;
  work(executor({.device = "cpu", .memory = 1024 * mib, .threads = threads, .on_pass = [&](const pass_report& pass) {
                   passes.push_back(pass);
                 }}));
  return passes;
}

TEST(planning, a_large_state_leaves_the_chunks_as_they_are_for_a_small_one) {
  const array floats(dtype::f32, {3000, 3000});
  const array integers(dtype::i32, {1500, 1500});
  iota(floats);
  iota(integers);
  for (const int threads : {1, 2, 16}) {
    const reports passes = passes_of(
        [&](const executor& on) {
          static_cast<void>(stretch(floats, {.percentiles = {1, 99}}, on));
          static_cast<void>(histogram(floats, {.bins = 131072}, on));
          static_cast<void>(threshold(integers, {}, on));
        },
        threads);
    EXPECT_EQ(passes.size(), 9U);
    for (const pass_report& pass : passes) EXPECT_GE(pass.bytes / pass.chunks, 128 * kib) << to_string(pass);
  }
}

TEST(planning, heavy_arithmetic_is_cut_small_enough_to_cancel_soon) {
  const fs::path input = fs::path(::testing::TempDir()) / fmt::format("tilewave-heavy-{}.npy", getpid());
  const array floats(dtype::f32, {3000, 3000});
  fill(floats, 1);
  write(floats, input);
  for (const int threads : {1, 16}) {
    const auto explain = [&](const executor& on) {
      static_cast<void>(pipeline{}.median_filter({{101}}).stats(input, {.dry_run = true}, on));
    };
    // A core takes some tens of microseconds for each of these medians.
    EXPECT_LE(passes_of(explain, threads).at(0).chunk.count(), 32768);
  }
  fs::remove(input);
}

}  // namespace
}  // namespace tilewave::testing
