#include "engine/crew.hpp"

#include <chrono>
#include <system_error>
#include <thread>
#include <vector>

#include <oneapi/tbb/task_group.h>

#include "core/fail.hpp"

namespace tilewave::detail {

using namespace std::chrono_literals;

// ThreadSanitizer cannot see how a oneTBB that was built without it orders its tasks.
#ifdef __SANITIZE_THREAD__
constexpr bool is_watched_for_races = true;
#else
constexpr bool is_watched_for_races = false;
#endif

void crew::run(int count, bool dedicated, const std::function<void(int)>& member) {
  size_ = count;
  const auto guarded = [&](int number) {
    std::unique_lock lock(mutex_);
    ++working_;
    lock.unlock();
    try {
      member(number);
    } catch (const std::bad_alloc&) {
      stop(std::make_exception_ptr(out_of_memory("the host ran out of memory. Free some or set a smaller budget.")));
    } catch (...) {
      stop(std::current_exception());
    }
    lock.lock();
    if (--working_ == 0) changed_.notify_all();
  };

  if (count == 1) {
    guarded(0);
  } else if (dedicated || is_watched_for_races) {
    std::vector<std::jthread> threads;
    try {
      for (int number = 1; number < count; ++number) threads.emplace_back(guarded, number);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer members still do all the work
    }
    guarded(0);
    wait_for_members();
  } else {
    tbb::task_group tasks;
    for (int number = 1; number < count; ++number) tasks.run([&guarded, number] { guarded(number); });
    guarded(0);
    wait_for_members();
    tasks.wait();
  }
  if (failure_) std::rethrow_exception(failure_);
}

void crew::wait_for_members() {
  std::unique_lock lock(mutex_);
  // The others are usually within a chunk of the end, which is sooner than a sleeping thread wakes.
  for (const auto until = std::chrono::steady_clock::now() + 200us;
       working_ != 0 && std::chrono::steady_clock::now() < until; lock.lock()) {
    lock.unlock();
    std::this_thread::yield();
  }
  while (!changed_.wait_for(lock, 50ms, [&] { return working_ == 0; })) {
    lock.unlock();
    try {
      poll_();
    } catch (...) {
      stop(std::current_exception());
    }
    lock.lock();
  }
}

void crew::stop(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = std::move(failure);
  stopping_ = true;
  changed_.notify_all();
}

void crew::check() const {
  if (is_stopping()) fail<cancelled>("stopped after a failure on another thread.");
}

void crew::wait_for(const gate& barrier, i64 position) {
  const auto is_open = [&] { return barrier.position.load() == position; };
  // Yielding instead would give a whole time slice to any other process, while every later chunk waits.
  for (const auto until = std::chrono::steady_clock::now() + 100us; std::chrono::steady_clock::now() < until;) {
    if (is_open()) return;
  }
  while (!is_open()) {
    check();
    poll_();
    if (barrier.position.load() > position)
      fail<out_of_memory>("the budget is too small to read a stream in one go. Allow more.");
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait_for(lock, 50ms, [&] { return is_open() || is_stopping(); });
    --sleepers_;
  }
}

void crew::advance(gate& barrier, i64 position) {
  barrier.position.store(position);
  if (sleepers_.load() == 0) return;
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
}

}  // namespace tilewave::detail
