#include "engine/executor.hpp"

#include <atomic>
#include <charconv>
#include <cstdlib>

#include "core/device.hpp"
#include "core/fail.hpp"
#include "core/host.hpp"
#include "core/text.hpp"
#include "engine/fault.hpp"
#include "kernels/target.hpp"

namespace tilewave {
namespace {

using namespace detail;

constexpr int max_threads = 4096;

std::optional<int> parse_count(std::string_view text) {
  text = trimmed(text);
  int value = 0;
  const auto [rest, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc{} || rest != text.data() + text.size() || value < 0) return std::nullopt;
  return value;
}

/// Calls `use` with an environment variable that is set, and names the variable in any complaint.
template <class Use>
void from_environment(const char* name, Use&& use) {
  const char* const text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): the library never sets one
  if (text == nullptr || *text == '\0') return;
  try {
    use(text);
  } catch (const invalid_argument& problem) {
    fail("{}: {}", name, problem.what());
  }
}

void choose_device(executor::state& state, std::string_view text) {
  const std::string name = lower_case(trimmed(text));
  if (name == "auto") return;
  using choice = executor::state::choice;
  state.device = name == "cpu" ? choice::cpu : name == "gpu" ? choice::any_gpus : choice::named_gpus;
  if (name == "cpu") return;
  if (name == "gpu") {
    // Trying a card starts it, so the others wait until a job may use them.
    if (!why_no_gpu().empty()) refuse_without_gpu(current_platform());
    return;
  }
  for (const std::string_view piece : split(name.starts_with("gpu:") ? std::string_view(name).substr(4) : "", ',')) {
    const std::optional<int> number = parse_count(piece);
    if (!number) fail("\"{}\" is not a device. Use auto, cpu, gpu or a list such as gpu:0,1.", text);
    state.gpus.push_back(*number);
  }
  for (const int number : state.gpus) require_gpu(number);
}

}  // namespace

executor::executor(const executor_options& options) : state_(std::make_shared<state>()) {
  executor_options& chosen = state_->options = options;
  if (chosen.memory < 0) fail("the memory budget must be positive, not {}.", chosen.memory);
  if (chosen.threads < 0 || chosen.threads > max_threads) {
    fail("the number of threads must be from 1 to {}, not {}.", max_threads, chosen.threads);
  }
  if (static_cast<bool>(chosen.allocator.allocate) != static_cast<bool>(chosen.allocator.deallocate))
    fail("the allocator has only one of its two functions. Set both allocate and deallocate.");
  if (chosen.memory == 0)
    from_environment("TILEWAVE_MEMORY", [&](const char* text) { chosen.memory = parse_size(text); });
  if (chosen.threads == 0) {
    from_environment("TILEWAVE_THREADS", [&](const char* text) {
      chosen.threads = parse_count(text).value_or(0);
      if (chosen.threads < 1 || chosen.threads > max_threads)
        fail("\"{}\" is not a number from 1 to {}.", text, max_threads);
    });
  }
  if (chosen.threads == 0) chosen.threads = usable_cores();
  if (chosen.device.empty()) {
    from_environment("TILEWAVE_DEVICE", [&](const char* text) { choose_device(*state_, text); });
  } else {
    choose_device(*state_, chosen.device);
  }
}

int executor::threads() const { return state_->options.threads; }

std::int64_t executor::memory() const { return state_->host_memory(); }

i64 executor::state::host_memory() const { return options.memory > 0 ? options.memory : usable_memory() / 4; }

executor::state& executor::state::of(const executor& owner) { return *owner.state_; }

fault* executor::state::deferred_fault() {
  const std::scoped_lock lock(mutex);
  if (!fault_memory) {
    static_assert(sizeof(fault) <= platform::report_bytes);
    static std::atomic<u64> tickets{0};
    fault_memory = current_platform().allocate_report();
    new (fault_memory.get()) fault{.ticket = ++tickets};
  }
  return reinterpret_cast<fault*>(fault_memory.get());
}

void executor::state::note_gpu(int number) {
  if (!options.stream || !is_default_stream(*options.stream)) return;
  const std::scoped_lock lock(mutex);
  worked_on.insert(number);
}

std::set<int> executor::state::noted_gpus() {
  const std::scoped_lock lock(mutex);
  return worked_on;
}

void executor::state::finish_stream() {
  if (!options.stream) return;
  platform& machine = current_platform();
  if (!is_default_stream(*options.stream)) return machine.finish_stream(*options.stream, std::nullopt);
  std::set<int> numbers = noted_gpus();
  if (const std::optional<int> current = machine.current_gpu(); current && numbers.empty()) numbers.insert(*current);
  for (const int number : numbers) machine.finish_stream(*options.stream, number);
}

void executor::wait() const {
  if (!state_->options.stream) return;
  state_->finish_stream();
  const std::scoped_lock lock(state_->mutex);
  if (!state_->fault_memory) return;
  fault& report = *reinterpret_cast<fault*>(state_->fault_memory.get());
  const fault found = report;
  if (found.code != 0) report.code = 0;
  throw_if_fault(found.operation, found.code);
}

const executor& default_executor() {
  static const executor instance;
  return instance;
}

std::vector<device_info> devices() {
  std::vector<device_info> all{
      {"cpu", processor_name(), simd_target_name(), usable_cores(), usable_memory(), available_memory()}};
  for (const int number : usable_gpus()) all.push_back(require_gpu(number).describe());
  return all;
}

}  // namespace tilewave
