#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/device.hpp"

namespace tilewave::testing {

/// GPUs that run the CPU kernels and are unhelpful on purpose, to prove the engine where there is no real one.
///
/// Their memory is separate, poisoned and capped. Queued work runs late: when its queue is finished, or when a seeded
/// coin says so. Any call can be made to fail. While an instance lives, it is the process's platform.
class simulated_gpus final : public detail::platform {
 public:
  struct counters {
    std::atomic<std::int64_t> uploaded{0};
    std::atomic<std::int64_t> downloaded{0};
    std::atomic<std::int64_t> launches{0};
    std::atomic<std::int64_t> in_use{0};
    std::atomic<std::int64_t> peak{0};
  };

  explicit simulated_gpus(int count, std::int64_t capacity = std::int64_t{1} << 30, std::uint64_t seed = 1);
  ~simulated_gpus() override;

  counters& of(int which) { return counters_.at(static_cast<std::size_t>(which)); }
  [[nodiscard]] std::int64_t total(std::atomic<std::int64_t> counters::* which) const;

  /// Makes the `nth` allocation, copy, launch or wait from now on throw, counting from 0. Negative for none.
  void fail_call(std::int64_t nth) { until_failure_ = nth; }
  [[nodiscard]] bool has_failed() const { return until_failure_ < 0; }

  /// The most queues that have had work waiting at one time, and how often a thread has waited for one.
  [[nodiscard]] int most_busy_queues() const { return most_busy_; }
  [[nodiscard]] std::int64_t waits() const { return waits_; }

  /// A caller's stream, for `executor_options::stream`.
  void* make_stream();

  /// Makes a card unusable, and chooses the one that the caller has current.
  void rule_out(int which, std::string reason) { refusals_[which] = std::move(reason); }
  void make_current(std::optional<int> which) { current_ = which; }

  /// From now on it says that CUDA has yet to start.
  void stay_unstarted() { is_started_ = false; }

  /// Whether a card's default stream has work waiting.
  [[nodiscard]] bool is_default_stream_busy(int which) const;

  int gpu_count() override { return static_cast<int>(gpus_.size()); }
  std::string why_no_gpu() override { return "the simulation has none"; }
  bool is_started() override { return is_started_; }
  location locate(const void* pointer) override;
  std::optional<int> current_gpu() override { return current_; }
  std::string why_unusable(int which) override { return refusals_.contains(which) ? refusals_.at(which) : ""; }
  detail::gpu& gpu_at(int number) override;
  std::shared_ptr<std::byte> allocate_pinned(std::int64_t bytes) override;
  void finish_stream(void* given, std::optional<int> which) override;
  std::function<double()> start_timer(void* given, std::optional<int> which) override;

 private:
  class stream;
  class queue;
  class gpu;

  struct allocation {
    std::int64_t bytes;
    location where;
  };

  stream& stream_for(void* given, std::optional<int> which);
  std::byte* allocate(std::int64_t bytes, location where);
  void uncount(const std::byte* memory);
  void free(std::byte* memory);
  void count_call(bool allocates);

  std::int64_t capacity_;
  std::atomic<std::uint64_t> next_seed_;
  std::vector<counters> counters_;
  std::atomic<std::int64_t> until_failure_{-1};
  std::atomic<int> busy_{0};
  std::atomic<int> most_busy_{0};
  std::atomic<std::int64_t> waits_{0};
  std::mutex mutex_;
  std::map<const std::byte*, allocation> allocations_;
  std::map<int, std::string> refusals_;
  std::optional<int> current_;
  bool is_started_ = true;
  std::vector<std::unique_ptr<stream>> callers_streams_;  ///< First the default stream of each card.
  std::vector<std::unique_ptr<gpu>> gpus_;
  detail::platform* previous_;
};

}  // namespace tilewave::testing
