#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <tilewave/error.hpp>
#include <tilewave/pipeline.hpp>

#include "files.hpp"

namespace tilewave::cli {

struct subcommand;

/// What a command line asks for.
struct request {
  const subcommand* command = nullptr;
  std::vector<std::string> operands;  ///< As many as the command has: INPUT, then OUTPUT.
  pipeline steps;

  executor_options execution;
  image_options input;
  write_options output;
  stats_options stats;
  bool explain = false;
  bool time = false;
  bool quiet = false;
  bool json = false;

  /// Whether INPUT is a folder whose images are each taken by itself.
  [[nodiscard]] bool takes_folder() const { return !input.sequence && is_folder(operands[0]); }
};

/// The command line is wrong whatever the files hold. The exit status is 2.
class usage_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class>
using as_text = std::string;

/// Throws `usage_error`. The message may have several lines, and the values, which are the user's words, add none.
template <class... Values>
[[noreturn]] void misuse(fmt::format_string<as_text<Values>...> message, Values&&... values) {
  throw usage_error(fmt::format(message, escaped(fmt::format("{}", std::forward<Values>(values)))...));
}

/// Calls `check`, which looks at the user's options alone, so that the library's objections are usage errors.
template <class Check>
decltype(auto) checking_usage(const std::string& prefix, const Check& check) {
  try {
    return check();
  } catch (const invalid_argument& problem) {
    misuse("{}{}", prefix, problem.what());
  }
}

}  // namespace tilewave::cli
