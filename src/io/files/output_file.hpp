#pragma once

#include <mutex>
#include <optional>

#include "io/bytes.hpp"
#include "io/files/descriptor.hpp"
#include "io/files/destination.hpp"
#include "io/files/spool.hpp"
#include "io/files/unnamed_output.hpp"
#include "io/reader.hpp"

namespace tilewave::detail {

/// Gives `file` the owner and permissions of the one that it replaces, as far as the caller and file system allow.
void inherit_access(const descriptor& file, const std::filesystem::path& path, const struct stat& old);

/// Bytes on their way to a destination. A regular file appears under its name only on `take_name`. Throws `file_fault`.
class output_file final : public unnamed_output {
 public:
  output_file(destination target, io_limits limits);
  ~output_file() override;

  [[nodiscard]] const io_limits& limits() const { return limits_; }
  [[nodiscard]] bool is_seekable() const { return !target_.is_stream || spool_; }

  /// Makes a stream's bytes wait in a temporary file until `finish`. Call it before writing.
  void make_seekable();

  /// Announces that the file will have at least `bytes`, so that a disk without the room fails now.
  void reserve(i64 bytes);

  /// Writes after the last byte so far.
  void append(byte_span bytes) { write_at(size_, bytes); }
  [[nodiscard]] i64 size() const { return size_; }

  /// For a seekable output. Many threads may call at once.
  void write_at(i64 offset, byte_span bytes);

  void finish() override;
  void prepare() override;
  void close() override;
  void take_name(bool keep_old_file) override;
  [[nodiscard]] std::string give_name_back() override;
  void drop_old_file() override;

 private:
  void open_stream();
  void create_temporary();
  void sync() const;
  [[nodiscard]] bool link_as(const std::filesystem::path& path) const;
  void take_hidden_name();
  void set_old_file_aside();

  destination target_;
  io_limits limits_;
  descriptor file_;
  std::filesystem::path temporary_;  ///< Empty while the file has no name.
  std::filesystem::path old_file_;   ///< Empty unless the file that had the name is kept.
  bool has_name_ = false;
  std::optional<spool_file> spool_;
  std::mutex mutex_;
  i64 size_ = 0;
};

}  // namespace tilewave::detail
