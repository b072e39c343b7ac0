#pragma once

#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include <tilewave/executor.hpp>
#include <tilewave/export.hpp>
#include <tilewave/file.hpp>
#include <tilewave/image.hpp>
#include <tilewave/statistics.hpp>
#include <tilewave/step.hpp>
#include <tilewave/stretch.hpp>

namespace tilewave {

namespace detail {
struct bound_step;
}

struct run_options {
  image_options input{};
  write_options output{};
  bool dry_run = false;  ///< Plan the passes and tell the executor's `on_pass`, but read no samples and write nothing.
};

/// A chain of up to 256 steps, run in as few passes as they allow. The result has the bits of the steps run one by one.
///
/// Adding a step checks its options, and running checks every step against its input before any work. Both throw
/// `invalid_argument`, naming the step.
class TILEWAVE_API pipeline {
 public:
  pipeline& stretch(const stretch_options& options = {});

  /// Adds a step of `steps()` by name, with its arguments as text.
  pipeline& step(std::string_view name, const std::vector<step_argument>& arguments = {});

  /// The result lives where the input does.
  image operator()(const image_view& input, const executor& on = default_executor()) const;
  void operator()(const image_view& input, const view& output, const executor& on = default_executor()) const;

  /// From file to file, in pieces. With no steps, it converts. An output with no extension and no format, such as "-",
  /// takes the input's format.
  void run(const std::filesystem::path& input, const std::filesystem::path& output, const run_options& options = {},
           const executor& on = default_executor()) const;

  /// Summarises the result of the steps without storing it.
  [[nodiscard]] statistics stats(const std::filesystem::path& input, const stats_options& options = {},
                                 const executor& on = default_executor()) const;
  [[nodiscard]] statistics stats(const image_view& input, const stats_options& options = {},
                                 const executor& on = default_executor()) const;

 private:
  pipeline& append(detail::bound_step&& step);

  std::vector<std::shared_ptr<const detail::bound_step>> steps_;
};

}  // namespace tilewave
