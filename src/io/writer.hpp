#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <tilewave/file.hpp>

#include "io/pending_file.hpp"
#include "io/reader.hpp"

namespace tilewave::detail {

/// What it takes to write an image, known before anything is created.
struct output_plan {
  /// Whether boxes must come nearly in order, because the writer holds each until all before it have come.
  bool ordered = false;
  shape block;                     ///< The extent of what is encoded together; boxes of whole blocks cost least.
  bool is_chunked = false;         ///< That holds along every axis, and blocks may come in any order.
  i64 thread_memory = 0;           ///< Bytes that `write` needs for each thread that calls it.
  std::vector<std::string> notes;  ///< What the format cannot hold, for the user.
};

/// Encodes an image in one format.
class writer {
 public:
  writer() = default;
  writer(const writer&) = delete;
  writer& operator=(const writer&) = delete;
  virtual ~writer() = default;

  /// Takes the samples of a box in C order, each exactly once. Many threads may call at once, and none waits for a box
  /// that has not come. The file's bytes do not depend on the boxes.
  virtual void write(const box& region, const std::byte* samples) = 0;

  /// Writes whatever follows the last sample.
  virtual void finish() = 0;
};

/// The format that the options, or else the path, ask for. Null if it is unknown.
const format_description* output_format(const std::filesystem::path& path, const write_options& options);

/// Checks that `image` can be written to `path`, or to standard output for "-", and creates nothing.
/// Throws `invalid_argument` for a wrong option or an unknown format, and `file_error` if the format cannot hold the
/// image or the path cannot be written.
output_plan plan_output(const std::filesystem::path& path, const image_info& image, const write_options& options);

/// An image's file.
class file_writer final : public pending_file {
 public:
  /// Starts the file, with the checks of `plan_output`.
  file_writer(const std::filesystem::path& path, const image_info& image, const write_options& options,
              const io_limits& limits);
  ~file_writer() override;

  /// As `writer::write`.
  void write(const box& region, const std::byte* samples);

  /// Also frees the encoder, and throws unless every sample was written.
  void finish() override;

 private:
  std::unique_ptr<writer> encoder_;  ///< Null once it has finished.
  std::atomic<i64> missing_;
};

}  // namespace tilewave::detail
