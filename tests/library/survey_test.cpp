// A survey that says too little breaks the budget, and one that says too much makes the chunks small. The `everywhere`
// fixture checks the first for every pass of every test. These tests check the second, and the bytes that are read.

#include <mutex>

#include "engine/kernel_node.hpp"
#include "engine/rearrange.hpp"
#include "engine/sink.hpp"
#include "operations/geometry/pick_node.hpp"
#include "operations/geometry/resample_node.hpp"
#include "support/counting_source.hpp"
#include "support/every_job.hpp"
#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

using detail::box;
using detail::buffer_account;
using detail::context;
using detail::needs;
using detail::node_ptr;

/// Gives its input back, after asking for a margin of 3 and for scratch memory.
class margin_node final : public detail::kernel_node<const std::byte*> {
 public:
  explicit margin_node(node_ptr input) : kernel_node(input->type(), input->lengths()), input_(std::move(input)) {}

 private:
  [[nodiscard]] const std::byte* state_needs(needs need, const box& region) const override {
    EXPECT_EQ(need.scratch<double>(region.count()) == nullptr, need.is_survey());
    EXPECT_EQ(need.scratch(0), nullptr);
    return need.read(*input_, need.within({{region.origin[0] - 3}, {region.count() + 6}}, lengths()));
  }

  void run(detail::lane& /*on*/, const box& region, const std::byte* const& given,
           detail::target_rows into) const override {
    std::copy_n(given + std::min<std::int64_t>(region.origin[0], 3), region.count(), into.data);
  }

  node_ptr input_;
};

TEST(kernel_nodes, have_the_survey_and_the_buffers_that_they_state) {
  const array values(dtype::u8, {256});
  iota(values);
  const auto source = std::make_shared<counting_source>(values);
  const margin_node stated(source);
  const auto surveyed = [&](std::int64_t length) {
    detail::demand need;
    stated.survey({length}, need);
    return std::pair(need.effort.traffic, need.memory.buffers);
  };
  EXPECT_EQ(surveyed(64), (std::pair<std::int64_t, std::int64_t>(70, 512 + 256)));
  EXPECT_EQ(surveyed(255), (std::pair<std::int64_t, std::int64_t>(256, 2048 + 256)));

  detail::pass_state state([] {});
  detail::lane on(state, {});
  for (const auto& [first, bytes] : {std::pair(0, 67), {1, 68}, {100, 70}, {192, 67}}) {
    source->bytes_read = 0;
    const const_view found(stated.fetch(on, {{first}, {64}}), dtype::u8, {64});
    EXPECT_EQ(bytes_of(found), bytes_of(values.sliced(0, first, 64)));
    EXPECT_EQ(source->bytes_read, bytes);
  }
}

class surveys : public everywhere {
 protected:
  /// An executor under which the fullest lane of each pass must use its share of the buffers that were planned.
  executor audited(std::int64_t memory) {
    detail::watch_lane_buffers([](buffer_account lane) {
      const std::scoped_lock lock(mutex_);
      fullest_ = {std::max(fullest_.planned, lane.planned), std::max(fullest_.taken, lane.taken)};
    });
    const auto audit = [this](const pass_report& done) {
      pass = done;
      const auto [planned, taken] = std::exchange(fullest_, {});
      EXPECT_LE(taken, planned) << done.name;
      // A percentile plans for the most tables that any values could need, and a flood skips the chunks at rest.
      EXPECT_TRUE(planned <= 2 * taken + 1024 || done.name == "percentile" || done.name == "maxima" ||
                  done.name == "watershed" || done.name == "split-objects")
          << done.name << " planned " << planned << " bytes and took " << taken;
    };
    return executor({.device = has_gpu() ? "gpu" : "cpu", .memory = memory, .threads = 2, .on_pass = audit});
  }

  pass_report pass;

 private:
  static inline std::mutex mutex_;
  static inline buffer_account fullest_;
};

INSTANTIATE_TEST_SUITE_P(on, surveys, ::testing::Values("avx2", "one_simulated_gpu", "three_simulated_gpus"),
                         [](const auto& instance) { return instance.param; });

TEST_P(surveys, plan_the_buffers_that_every_job_takes_and_few_more) {
  for (const location where : {location::host(), home()}) {
    for (const named_job& job : every_job(300, where)) {
      SCOPED_TRACE(job.name);
      for (const std::int64_t memory : {0, 256 << 10, 1 << 20}) job.run(audited(memory));
    }
  }
}

TEST_P(surveys, that_are_written_by_hand_count_the_bytes_that_are_read) {
  repeat(150, [&] {
    const shape lengths{between(random, 100, 300), between(random, 100, 300), between(random, 3, 5)};
    const array values(dtype::u16, lengths);
    fill(values, 1, plain_cpu());
    const auto source = std::make_shared<counting_source>(values);
    const executor on = audited(one_of<std::int64_t>(random, {128 << 10, 512 << 10, 0}));
    context call(on);
    detail::warp_kernel turn;
    const double y = static_cast<double>(lengths[0]) / 2;
    const double x = static_cast<double>(lengths[1]) / 2;
    turn.map.u = {0.8, 0.6, x, y, x};
    turn.map.v = {-0.6, 0.8, x, y, y};
    turn.repeats_edge = true;
    const image_info described{.type = dtype::u16, .shape = lengths, .axes = "yxs"};
    const std::vector<std::pair<std::string, node_ptr>> nodes{
        {"reshape", reshaped(source, {lengths[1], lengths[0] * lengths[2]})},
        {"crop", cropped(call, source, {{7, 9, 0}, {lengths[0] - 20, lengths[1] / 2, lengths[2]}})},
        {"flip", flipped(call, source, 0b011)},
        {"transpose", permuted(call, source, {1, 0, 2})},
        {"pick one", picked(call, source, 2, {1})},
        {"pick samples", picked(call, source, 2, {2, 0})},
        {"pick rows", picked(call, source, 0, {50, 51, 52, 3, 4, 5})},
        {"warp", warped(call, {source, described}, lengths[1], lengths[0], turn)}};
    const auto& [name, result] = one_of(random, nodes);
    evaluate(call, *result, location::host());

    detail::demand chunk;
    result->survey(pass.chunk, chunk);
    // Chunks at the edges are smaller, and what a warp reads depends on where its chunk lies.
    const double full_chunks = static_cast<double>(result->count()) / static_cast<double>(pass.chunk.count());
    const double share =
        static_cast<double>(source->bytes_read) / (static_cast<double>(chunk.effort.traffic) * full_chunks);
    EXPECT_NEAR(std::log2(share), 0, name == "warp" ? 1.5 : 0.1) << name << " in chunks of " << to_string(pass.chunk);
  });
}

}  // namespace
}  // namespace tilewave::testing
