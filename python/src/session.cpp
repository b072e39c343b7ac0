#include "session.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <utility>

#include <tilewave/error.hpp>

#include "core/float_mode.hpp"
#include "engine/cluster.hpp"
#include "engine/executor.hpp"

namespace tilewave::python {
namespace {

using clock = std::chrono::steady_clock;

/// Taking the GIL can mean a wait of 5 ms, so it is done seldom.
constexpr std::chrono::milliseconds between_signal_checks{100};
constexpr std::size_t most_kept_executors = 8;

std::atomic<bool> cuda_was_loaded{false};
std::atomic<bool> cuda_is_lost{false};

/// What an executor's callbacks share with the call in progress.
struct listener {
  clock::time_point next_check;
  std::mutex mutex;
  std::vector<std::string> notes;
  std::vector<finding> findings;

  nb::handle reporter;  ///< Takes a pass's name, the bytes that are done, and all of them.

  const library_stream* stream = nullptr;
  bool has_made_array = false;

  bool may_go_on(const progress& state) {
    if (clock::now() < next_check) return true;
    next_check = clock::now() + between_signal_checks;
    // Python handles signals on the main thread alone.
    if (!reporter && gettid() != getpid()) return true;
    const nb::gil_scoped_acquire locked;
    if (state.total > 0 && state.done < state.total) report(state);
    return PyErr_Occurred() == nullptr && PyErr_CheckSignals() == 0;
  }

  void end_pass(const pass_report& pass) {
    const nb::gil_scoped_acquire locked;
    report({pass.name, pass.bytes, pass.bytes});
    if (PyErr_Occurred() != nullptr) throw cancelled("cancelled.");
  }

  /// What the reporter raises stays pending.
  void report(const progress& state) const {
    if (!reporter || PyErr_Occurred() != nullptr) return;
    try {
      reporter(to_python(state.pass), state.done, state.total);
    } catch (nb::python_error& problem) {
      problem.restore();
    }
  }
};

struct request {
  std::string device;
  std::int64_t memory = 0;
  int threads = 0;
  void* stream = nullptr;
  bool takes_findings = false;
  bool takes_progress = false;
  bool takes_library_arrays = false;
  bool may_enqueue = false;
  std::string environment;

  friend bool operator==(const request&, const request&) = default;
};

struct session {
  request asked;
  std::shared_ptr<listener> heard;
  executor on;
};

std::string_view variable(const char* name) {
  const char* const text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Python sets them with the GIL held
  return text != nullptr ? text : "";
}

request read_request(arguments& given, void* stream) {
  request asked{.device = given.text("device"), .stream = stream};
  if (const nb::handle memory = given.find("memory")) {
    asked.memory = PyUnicode_Check(memory.ptr()) ? parse_size(given.text("memory")) : *given.integer("memory");
    if (asked.memory <= 0) given.expect(PyExc_ValueError, "memory", "a positive number of bytes", memory);
  }
  if (const nb::handle threads = given.find("threads")) {
    const std::int64_t count = *given.integer("threads");
    if (count < 1 || !std::in_range<int>(count)) given.expect(PyExc_ValueError, "threads", "from 1 to 4096", threads);
    asked.threads = static_cast<int>(count);
  }
  const std::string_view usual = variable("TILEWAVE_DEVICE");
  const std::string_view device = asked.device.empty() ? usual : asked.device;
  if (cuda_is_lost && (device.empty() || device == "auto")) asked.device = "cpu";
  asked.environment.append(usual).append(" ").append(variable("TILEWAVE_MEMORY"));
  asked.environment.append(" ").append(variable("TILEWAVE_THREADS"));
  return asked;
}

/// An executor may hold pinned memory, which is slow to get. Each thread has its own, and so gets its own errors.
std::shared_ptr<const session> session_for(const request& asked) {
  thread_local std::vector<std::shared_ptr<const session>> kept;
  const auto found = std::find_if(kept.begin(), kept.end(), [&](const auto& each) {
    // One that is in use belongs to a call whose callback has made this one.
    return each->asked == asked && each.use_count() == 1;
  });
  if (found != kept.end()) return *found;

  const auto heard = std::make_shared<listener>();
  executor_options options{.device = asked.device, .memory = asked.memory, .threads = asked.threads};
  if (asked.stream != nullptr || asked.takes_library_arrays) options.stream = asked.stream;
  options.on_progress = [heard](const progress& state) { return heard->may_go_on(state); };
  if (asked.takes_progress) options.on_pass = [heard](const pass_report& pass) { heard->end_pass(pass); };
  options.on_note = [heard](std::string_view text) {
    const std::scoped_lock lock(heard->mutex);
    heard->notes.emplace_back(text);
  };
  if (asked.takes_findings) options.on_found = [heard](const finding& each) { heard->findings.push_back(each); };
  const nb::gil_scoped_release unlocked;
  if (kept.size() == most_kept_executors) kept.erase(kept.begin());
  const executor on(options);
  executor::state& state = executor::state::of(on);
  state.is_always_waited_for = !asked.may_enqueue;
  if (asked.takes_library_arrays) {
    state.array_on_stream = [heard](dtype type, const shape& lengths, int gpu) {
      heard->has_made_array = true;
      return library_array(*heard->stream, type, lengths, gpu);
    };
  }
  return kept.emplace_back(std::make_shared<const session>(session{asked, heard, on}));
}

/// What the enqueued part of a failed call has met must not reach the next call.
void forget_faults(const executor& on) {
  const nb::gil_scoped_release unlocked;
  try {
    on.wait();
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): the call has an error of its own
  }
}

nb::object described(const finding& found) {
  nb::list levels;
  nb::list ranges;
  for (const scalar& level : found.levels) levels.append(to_python(level));
  for (const interval& range : found.ranges)
    ranges.append(nb::make_tuple(to_python(range.low()), to_python(range.high())));
  return kinds_function("Finding")(to_python(found.step), levels, ranges);
}

}  // namespace

void run_released(arguments& given, const library_stream& stream, const std::function<void(const executor&)>& work) {
  request asked = read_request(given, stream.handle);
  enqueued_work* const block = stream.new_array ? enqueued_work::current() : nullptr;
  asked.takes_library_arrays = stream.new_array.is_valid();
  asked.may_enqueue = block != nullptr;
  const nb::handle on_found = given.find("on_found");
  if (on_found && PyCallable_Check(on_found.ptr()) == 0)
    given.expect(PyExc_TypeError, "on_found", "a function", on_found);
  asked.takes_findings = on_found.is_valid();
  const nb::handle shown = given.find("progress");
  const nb::object reporter = shown && !shown.is(Py_False) ? kinds_function("reporter_for")(shown) : nb::object();
  asked.takes_progress = reporter.is_valid();
  given.check_all_used();
  const std::shared_ptr<const session> current = session_for(asked);
  listener& heard = *current->heard;
  heard.reporter = reporter;
  heard.stream = &stream;
  heard.has_made_array = false;
  const bool fills_out = block != nullptr && given.find("out");
  if (block != nullptr) block->add(current->on, stream);
  heard.notes.clear();
  heard.findings.clear();
  heard.next_check = clock::now() + between_signal_checks;
  try {
    const nb::gil_scoped_release unlocked;
    const detail::default_float_mode mode;
    work(current->on);
    if (block == nullptr || (!fills_out && !heard.has_made_array)) current->on.wait();
  } catch (const error&) {
    if (block == nullptr) forget_faults(current->on);
    if (PyErr_Occurred() == nullptr) throw;
  } catch (const detail::task_is_done&) {
    for (const std::string& note : std::exchange(heard.notes, {})) kinds_function("warn")(to_python(note));
    throw;
  }
  // A signal's handler has raised this.
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  const std::vector<finding> findings = std::exchange(heard.findings, {});
  for (const std::string& note : std::exchange(heard.notes, {})) kinds_function("warn")(to_python(note));
  for (const finding& found : findings) on_found(described(found));
}

void watch_for_forks() {
  pthread_atfork([] { cuda_was_loaded = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr; }, nullptr,
                 [] { cuda_is_lost = cuda_was_loaded.load(); });
}

}  // namespace tilewave::python
