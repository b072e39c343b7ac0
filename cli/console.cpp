#include "console.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "layout.hpp"
#include "signals.hpp"

namespace tilewave::cli {
namespace {

using namespace std::chrono_literals;

/// Returns false, with errno set, if not all of it was taken.
bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    if (const ssize_t written = ::write(descriptor, text.data(), text.size()); written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd ready{descriptor, POLLOUT, 0};
      poll(&ready, 1, -1);
    } else if (errno != EINTR || stop_requested()) {
      return false;
    }
  }
  return true;
}

/// A standard stream that was closed would hand its number to the next file opened, and our text would go into that.
/// Each is opened the wrong way round, so that using it still fails.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

bool can_show_bar() {
  const char* const kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string rate_text(double bytes_a_second) {
  return bytes_a_second < 1e9 ? fmt::format("{:.1f} MB/s", bytes_a_second / 1e6)
                              : fmt::format("{:.2f} GB/s", bytes_a_second / 1e9);
}

std::string time_left_text(double seconds) {
  const auto whole = static_cast<int>(std::clamp(seconds + 0.5, 0.0, 1e8));
  return whole < 3600 ? fmt::format("{}:{:02} left", whole / 60, whole % 60)
                      : fmt::format("{}:{:02}:{:02} left", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

console::console() : on_terminal_(can_show_bar()), next_draw_(clock::now() + 500ms) { occupy_closed_streams(); }

console::~console() { erase_bar(); }

executor_options console::options_for(const request& asked, const std::function<void(std::string_view)>& listener) {
  executor_options options = asked.execution;
  options.on_note = listener;
  if (asked.time || isatty(STDERR_FILENO) != 0)
    options.on_found = [listener](const finding& found) { listener(to_string(found)); };
  return options;
}

executor console::make_executor(const request& asked) {
  executor_options options = options_for(asked, [this](std::string_view message) { note(message); });
  options.on_progress = [this](const progress& state) {
    show_progress(state);
    return !stop_requested();
  };
  if (asked.explain || asked.time) {
    options.on_pass = [this, planned = asked.explain](const pass_report& pass) { report_pass(pass, planned); };
  }
  return checking_usage("", [&] { return executor(options); });
}

void console::print(std::string_view text) {
  const std::lock_guard lock(mutex_);
  erase_bar();
  if (!write_all(STDOUT_FILENO, text)) {
    throw file_error(fmt::format("cannot write to standard output: {}.", std::strerror(errno)));
  }
}

void console::report_error(std::string_view message) { say("tilewave: ", escaped(message)); }

void console::report_misuse(const usage_error& problem) { say("tilewave: ", problem.what()); }

void console::note(std::string_view message) {
  if (!quiet_) say("tilewave: note: ", escaped(message));
}

void console::set_file(std::string_view name, std::string place) {
  const std::lock_guard lock(mutex_);
  file_ = escaped(name);
  place_ = std::move(place);
  passes_ = 0;
  pass_ = {};
}

void console::say(std::string_view kind, std::string_view message) {
  const std::lock_guard lock(mutex_);
  erase_bar();
  const bool named = message.find(file_) != std::string_view::npos;
  write_all(STDERR_FILENO, printable(fmt::format("{}{}{}\n", kind, named ? "" : file_ + ": ", message)));
}

void console::report_pass(const pass_report& pass, bool planned) {
  const std::string start = fmt::format("pass {}: {} on {}", ++passes_, pass.name, pass.device);
  if (planned) {
    print(printable(fmt::format("{}{}\n  {} of {}, {} at once; {} of working memory; {} read and written{}\n",
                                file_.empty() ? "" : file_ + ": ", start, counted(pass.chunks, "chunk"),
                                to_string(pass.chunk), pass.lanes, size_text(pass.memory), size_text(pass.bytes),
                                pass.is_estimate ? " (an estimate: it depends on the values)" : "")));
  } else {
    const double rate = pass.seconds > 0 ? static_cast<double>(pass.bytes) / pass.seconds : 0;
    say("", fmt::format("{}: {:.3f} ms, {:.3f} GB/s", start, pass.seconds * 1e3, rate / 1e9));
  }
}

void console::show_progress(const progress& state) {
  if (!on_terminal_ || quiet_) return;
  const std::lock_guard lock(mutex_);
  const clock::time_point now = clock::now();
  if (state.pass != pass_.name || state.done < pass_.done) pass_ = {std::string(state.pass), now, state.done};
  pass_.done = state.done;
  if (now < next_draw_) return;
  next_draw_ = now + 100ms;

  std::string line = place_.empty() ? "" : place_ + ' ';
  if (state.total > 0) {
    constexpr int cells = 20;
    const double share = std::clamp(static_cast<double>(state.done) / static_cast<double>(state.total), 0.0, 1.0);
    line += fmt::format("[{:{}}] {:3}%  ", std::string(static_cast<int>(share * cells), '#'), cells,
                        static_cast<int>(share * 100));
    if (const std::int64_t moved = state.done - pass_.done_at_start; moved > 0 && now > pass_.start) {
      const double rate = static_cast<double>(moved) / std::chrono::duration<double>(now - pass_.start).count();
      line += fmt::format("{}  {}  ", rate_text(rate),
                          time_left_text(static_cast<double>(state.total - state.done) / rate));
    }
  }
  line += state.pass.empty() ? "waiting" : state.pass;
  // A line that wraps could not be erased.
  write_all(STDERR_FILENO, fmt::format("\r{}\033[K", line.substr(0, terminal_width() - 1)));
  bar_shown_ = true;
}

void console::erase_bar() {
  if (std::exchange(bar_shown_, false)) write_all(STDERR_FILENO, "\r\033[K");
}

}  // namespace tilewave::cli
