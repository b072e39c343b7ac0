#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <string_view>
#include <thread>

#include <tilewave/array.hpp>

#include "core/device.hpp"
#include "core/float_mode.hpp"
#include "engine/executor.hpp"
#include "engine/job.hpp"
#include "engine/lane.hpp"
#include "engine/plan.hpp"
#include "io/files/input_set.hpp"

namespace tilewave::detail {

class cluster;

/// Contiguous memory that a call owns. On a GPU it is ordered on the call's primary queue, and must not outlive it.
struct temporary : stored {
  std::shared_ptr<std::byte> owner;
};

/// One call of the public API: it plans and runs that call's passes.
///
/// Passes over data on a GPU are enqueued on one primary queue, which is the caller's stream if there is one, and
/// nothing waits for them until `finish`.
class context {
 public:
  explicit context(const executor& on, bool is_dry = false);
  context(const context&) = delete;
  context& operator=(const context&) = delete;
  ~context() { abandon(); }

  /// In a dry call each pass is planned and reported, but nothing runs, temporaries have no memory, and results are
  /// meaningless.
  [[nodiscard]] bool is_dry() const { return is_dry_; }

  /// Says that the passes from here on depend on values, which a dry call has had to guess.
  void depend_on_values() { is_guessing_ = is_dry(); }

  /// While the result lives, `auto` may have `passes` plan the whole call in a dry one, to learn whether starting CUDA
  /// would repay. That happens once at most, and only if one pass leaves the question open.
  [[nodiscard]] auto foresee_with(const std::function<void(context&)>& passes) {
    const auto forget = [](context* self) { self->all_passes_ = nullptr; };
    const bool is_outermost = all_passes_ == nullptr;
    if (is_outermost) all_passes_ = &passes;
    return std::unique_ptr<context, decltype(forget)>(is_outermost ? this : nullptr);
  }

  /// The files that the call reads.
  input_set& inputs() { return inputs_; }

  /// The machines that hold its inputs. Null for a call on one machine, and within a worker's part.
  [[nodiscard]] cluster* workers() const { return workers_; }
  void join(cluster* workers) { workers_ = workers; }

  [[nodiscard]] plan make_plan(const job& work);
  void run(const job& work, const plan& planned);
  void run(const job& work) { run(work, make_plan(work)); }

  /// Runs a small kernel where its operands live: on the calling thread, or on the primary queue.
  template <class Kernel>
  void launch_at(location where, const Kernel& kernel) {
    if (!is_dry()) launch_at(where, erase(kernel));
  }

  temporary allocate(dtype type, const shape& lengths, location where);
  temporary allocate_zeros(i64 bytes, location where);

  /// An array that outlives the call.
  [[nodiscard]] array new_array(dtype type, const shape& lengths, location where) const;

  /// `source`, which is contiguous and small, at `where`. One of the two places is the host. Only a copy to the host
  /// waits.
  temporary copy_to(const temporary& source, location where);
  temporary on_host(const temporary& source) { return copy_to(source, location::host()); }

  /// Figures that the call has made, on the GPU of `output` if writing them from the host would make the call wait.
  temporary copy_near_output(const temporary& figures, const const_view& output);

  /// Where a job with this demand would run.
  [[nodiscard]] std::vector<int> choose_gpus(const demand& whole) const;

  /// Takes `bytes` out of the budget at `where` for as long as the result lives. Null if that would leave under half.
  std::shared_ptr<void> reserve(i64 bytes, location where);
  [[nodiscard]] i64 host_budget() const;
  [[nodiscard]] int threads() const { return settings_.options.threads; }

  /// Throws the fault at `code` or, if the call only enqueues, leaves it for `executor::wait`.
  void report_fault(std::string_view operation, const temporary& code);

  /// Likewise from within a chunk. The earliest chunk's fault wins, however the work was cut.
  void report_fault(lane& on, std::string_view operation, const u64* code);

  /// Lets this call return with its work enqueued, if the executor has a stream.
  void allow_enqueueing() { may_enqueue_ = settings_.options.stream.has_value(); }

  /// Likewise for a call that returns a new array at `where`, if the executor makes those on its stream.
  void allow_enqueueing_for_new_array(location where) { may_enqueue_ |= where.is_gpu() && settings_.array_on_stream; }

  [[nodiscard]] bool may_enqueue() const { return may_enqueue_; }

  /// Ends the call: waits for the primary queue, unless the call only enqueues.
  void finish();

  /// Waits for the primary queue after a failure, so that its kernels do not outlive the arrays that they write.
  void abandon() noexcept;

  /// Throws `cancelled` if the progress callback has said so. Any thread may call it.
  void poll();
  void note(std::string_view text) const;

  /// Only then may `report` be called.
  [[nodiscard]] bool takes_findings() const { return settings_.options.on_found && !is_dry(); }
  void report(const finding& found) const { settings_.options.on_found(found); }

 private:
  struct as_trial {};
  context(const context& real, as_trial);

  /// Whether starting CUDA repays, given that a pass would then gain so much.
  [[nodiscard]] bool repays_start(double gain) const;

  queue& primary(int gpu_number);
  void launch_at(location where, const kernel_call& call);
  void wait_for_primary();
  [[nodiscard]] const gpu_allocator* allocator() const { return &settings_.options.allocator; }
  report_fault_kernel deferral(std::string_view operation, const u64* code);
  void run_lanes(const job& work, const plan& planned);
  i64 gpu_budget(int gpu_number, i64 wanted) const;

  /// The GPUs for data that is on none of them, where the executor leaves the choice open.
  [[nodiscard]] const std::vector<int>& open_choice() const;
  [[nodiscard]] bool has_room(int gpu_number) const;

  /// Waits for whatever the caller's stream may still write that a pass reads outside of it.
  void finish_callers_stream(const plan& planned);

  /// Waits for a lane on the primary queue once it has enqueued much work, which could not be cancelled.
  void keep_pace(lane& worker, double chunk_cost);

  default_float_mode float_mode_;
  executor::state& settings_;
  bool is_dry_;
  bool is_guessing_ = false;
  std::optional<double> trial_gain_;  ///< Set in a trial, which stays on the CPU and tells the caller nothing.
  const std::function<void(context&)>* all_passes_ = nullptr;
  mutable std::optional<double> foreseen_gain_;
  bool may_enqueue_ = false;
  gpu::lease primary_;
  int primary_gpu_ = 0;
  bool primary_is_busy_ = false;
  double enqueued_cost_ = 0;
  mutable std::optional<std::vector<int>> open_choice_;
  i64 host_reserved_ = 0;
  i64 gpu_reserved_ = 0;
  input_set inputs_;
  cluster* workers_ = nullptr;
  std::set<std::string> lane_notes_;  ///< Those that have been told.

  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_poll_;
  std::atomic<bool> is_cancelled_{false};
  std::atomic<crew*> members_{nullptr};
  std::string_view pass_name_;
  std::atomic<i64> chunks_done_{0};
  i64 chunks_ = 1;
  i64 pass_bytes_ = 0;
};

}  // namespace tilewave::detail
