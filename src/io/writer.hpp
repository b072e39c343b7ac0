#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <tilewave/file.hpp>

#include "io/reader.hpp"

namespace tilewave::detail {

/// What it takes to write an image, known before anything is created.
struct output_plan {
  /// Whether runs must come nearly in order, because the writer holds each until all before it have come.
  bool ordered = false;
  i64 block = 1;                   ///< Samples that are encoded together; runs that are multiples cost least.
  i64 thread_memory = 0;           ///< Bytes that `write` needs for each thread that calls it.
  std::vector<std::string> notes;  ///< What the format cannot hold, for the user.
};

/// A file on its way to being whole. Destroying it before `commit` leaves nothing behind.
class writer {
 public:
  writer() = default;
  writer(const writer&) = delete;
  writer& operator=(const writer&) = delete;
  virtual ~writer() = default;

  /// Takes samples [first, first + count) in C order, each exactly once. A run may start and end anywhere. Many threads
  /// may call at once, and none waits for a run that has not come. The file's bytes do not depend on the runs.
  virtual void write(i64 first, i64 count, const std::byte* samples) = 0;

  /// Finishes the file and puts it in place.
  virtual void commit() = 0;
};

/// Checks that `image` can be written to `path`, or to standard output for "-", and creates nothing.
/// Throws `invalid_argument` for a wrong option or an unknown format, and `file_error` if the format cannot hold the
/// image or the path cannot be written.
output_plan plan_output(const std::filesystem::path& path, const image_info& image, const write_options& options);

/// Starts the file, with the checks of `plan_output`.
std::unique_ptr<writer> open_writer(const std::filesystem::path& path, const image_info& image,
                                    const write_options& options, const io_limits& limits);

}  // namespace tilewave::detail
