#include "signals.hpp"

#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <initializer_list>

#include <tilewave/error.hpp>

namespace tilewave::cli {
namespace {

std::atomic<int> stop_signal = 0;

void set_handler(int signal, void (*handler)(int)) {
  // Without SA_RESTART, so that a call that is blocked returns.
  struct sigaction action{};
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

void request_stop(int signal) {
  int none = 0;
  if (!stop_signal.compare_exchange_strong(none, signal)) return;
  // Some waits cannot be broken off, such as those for a stalled network disk or for a GPU's driver to start.
  set_handler(SIGALRM, [](int) { end_if_stop_requested(); });
  const itimerval deadline{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_usec = 900'000}};
  setitimer(ITIMER_REAL, &deadline, nullptr);
}

}  // namespace

void handle_signals() {
  set_handler(SIGPIPE, SIG_IGN);
  set_handler(SIGXFSZ, SIG_IGN);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // What nohup or a shell's & has set aside stays so.
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) set_handler(signal, request_stop);
  }
}

bool stop_requested() { return stop_signal != 0; }

void check_stop() {
  if (stop_requested()) throw cancelled("interrupted.");
}

void end_if_stop_requested() {
  if (!stop_requested()) return;
  set_handler(stop_signal, SIG_DFL);
  std::raise(stop_signal);
  // The first process of a container is not ended by its own signal.
  std::_Exit(128 + stop_signal);
}

}  // namespace tilewave::cli
