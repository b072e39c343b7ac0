#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

namespace tilewave::test {

struct outcome {
  int status = -1;  ///< The exit status, or -1 if a signal ended it.
  int signal = 0;
  std::string out;
  std::string err;
};

/// A line of /bin/sh that is running. `tilewave` in it is the program under test, and so is `"$TILEWAVE_COMMAND"`.
/// It has no TILEWAVE_ defaults, and no power to override permissions even if the tests run as root.
class script {
 public:
  enum class error_stream { pipe, terminal };

  script(const std::string& line, const std::filesystem::path& folder, error_stream errors);
  script(const script&) = delete;
  script& operator=(const script&) = delete;
  ~script();

  /// Writes to its standard input, a pipe. When this returns, it has read all but what a pipe can hold.
  void feed(std::string_view bytes);
  void end_input();
  void send(int signal) const;

  /// Gathers what it prints within a few milliseconds, and returns all so far.
  const outcome& listen();

  /// Waits for its end. A hang, or a sanitizer's report, fails the test.
  outcome finish();

 private:
  pid_t process_ = -1;
  int input_ = -1;
  int out_ = -1;
  int err_ = -1;
  outcome seen_;
};

/// Gives each test an empty working folder.
class command_test : public testing::Test {
 protected:
  command_test();
  ~command_test() override;

  [[nodiscard]] script start(const std::string& line, script::error_stream errors = script::error_stream::pipe) const {
    return {line, folder_, errors};
  }

  /// Runs a line with nothing on its standard input.
  [[nodiscard]] outcome shell(const std::string& line) const;

  /// Runs a line that must succeed, and returns its standard output.
  std::string output_of(const std::string& line) const;

  /// Expects the exit status, a message that holds each of `words`, nothing on standard output, and no file made or
  /// lost.
  void expect_refusal(const std::string& line, int status, const std::vector<std::string>& words) const;

  void write(const std::string& name, std::string_view bytes) const;
  [[nodiscard]] std::string read(const std::string& name) const;

  /// Everything under the working folder, hidden files too, sorted.
  [[nodiscard]] std::vector<std::string> files() const;

  [[nodiscard]] bool has_gpu() const;

 private:
  std::filesystem::path folder_;
};

using names = std::vector<std::string>;

testing::AssertionResult holds(const std::string& text, const std::string& part);

/// `text` as one word of the shell.
std::string shell_word(const std::string& text);

}  // namespace tilewave::test
