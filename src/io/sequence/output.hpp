#pragma once

// An output is one file or, with fields such as {z} or {t:04} in its name, one for each position along those axes.

#include <mutex>

#include "io/writer.hpp"

namespace tilewave::detail {

/// The axes that have a field in `path`. Throws `invalid_argument` for one in a folder's name.
std::string numbered_axes(const std::filesystem::path& path);

/// The files of an output.
class output_files {
 public:
  /// The image's numbered axes come first.
  output_files(std::filesystem::path path, image_info image);

  [[nodiscard]] const image_info& image() const { return image_; }
  [[nodiscard]] bool is_sequence() const { return numbered_.rank() > 0; }
  [[nodiscard]] const shape& numbered() const { return numbered_; }  ///< The lengths of those axes.
  [[nodiscard]] i64 count() const { return numbered_.count(); }

  [[nodiscard]] std::filesystem::path path_of(i64 number) const;
  [[nodiscard]] image_info image_of(i64 number) const;

  /// As `plan_output`, for all of them.
  [[nodiscard]] output_plan plan(const write_options& options) const;

 private:
  [[nodiscard]] shape position_of(i64 number) const;
  [[nodiscard]] std::filesystem::path path_at(const shape& position) const;

  std::filesystem::path path_;
  image_info image_;
  shape numbered_;
};

/// A file of a sequence is open only from its first sample to its last.
class files_writer final : public writer {
 public:
  /// `files` must outlive it.
  files_writer(const output_files& files, write_options options, io_limits limits);

  void write(const box& region, const std::byte* samples) override;
  void finish() override;

  /// After the last sample.
  [[nodiscard]] std::vector<pending_file*> pending() const;

 private:
  struct part {
    std::unique_ptr<file_writer> file;
    i64 written = 0;
  };

  const output_files* files_;
  write_options options_;
  io_limits limits_;
  std::mutex mutex_;
  std::vector<part> parts_;
};

}  // namespace tilewave::detail
