#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include <tilewave/executor.hpp>

#include "request.hpp"

namespace tilewave::cli {

/// All that the user sees: results on standard output, and messages and the progress bar on standard error.
class console {
 public:
  console();
  console(const console&) = delete;
  console& operator=(const console&) = delete;
  ~console();

  /// No progress bar and no notes from now on.
  void be_quiet() { quiet_ = true; }

  /// An executor with the options of `asked`, which reports here and stops on a signal. It must not outlive this.
  executor make_executor(const request& asked);

  /// The options of `asked`, with its notes and findings going to `listener`.
  static executor_options options_for(const request& asked, const std::function<void(std::string_view)>& listener);

  void show_progress(const progress& state);

  /// Throws `file_error` if standard output does not take the text.
  void print(std::string_view text);

  /// A message becomes one line, whatever the names in it hold. Only advice on usage has several.
  void report_error(std::string_view message);
  void report_misuse(const usage_error& problem);
  void note(std::string_view message);

  /// Names the file of a folder that is in work, for messages and the bar; `place` is such as "3/20". Empty for none.
  void set_file(std::string_view name, std::string place);

 private:
  using clock = std::chrono::steady_clock;

  void say(std::string_view kind, std::string_view message);
  void report_pass(const pass_report& pass, bool planned);
  void erase_bar();

  std::mutex mutex_;  ///< Notes may come from any thread.
  bool quiet_ = false;
  std::string file_;
  std::string place_;
  int passes_ = 0;  ///< How many of this file's have been reported.

  const bool on_terminal_;
  bool bar_shown_ = false;
  clock::time_point next_draw_;
  struct {
    std::string name;
    clock::time_point start;
    std::int64_t done_at_start = 0;
    std::int64_t done = 0;
  } pass_;
};

}  // namespace tilewave::cli
