#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include <tilewave/error.hpp>
#include <tilewave/pipeline.hpp>

namespace tilewave::cli {

struct subcommand;

/// What a command line asks for.
struct request {
  const subcommand* command = nullptr;
  std::vector<std::string> operands;  ///< As many as the command has: INPUT, then OUTPUT.
  pipeline chain;

  executor_options execution;
  image_options input;
  write_options output;
  stats_options stats;
  bool explain = false;
  bool time = false;
  bool quiet = false;
  bool json = false;
};

/// The command line is wrong whatever the files hold. The exit status is 2.
class usage_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Calls `check`, which looks at the user's options alone, so that the library's objections are usage errors.
template <class Check>
decltype(auto) checking_usage(const std::string& prefix, const Check& check) {
  try {
    return check();
  } catch (const invalid_argument& problem) {
    throw usage_error(prefix + problem.what());
  }
}

}  // namespace tilewave::cli
