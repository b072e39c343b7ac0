#pragma once

#include "io/files/output_file.hpp"

namespace tilewave::detail {

/// A folder of files on its way to a destination. It has a hidden name beside that until `take_name`. Throws
/// `file_fault`.
class output_store final : public unnamed_output {
 public:
  /// Also removes what a killed process of this computer left of the same output.
  output_store(destination target, io_limits limits);
  ~output_store() override;

  [[nodiscard]] const io_limits& limits() const { return limits_; }

  /// Creates the file and its folders if need be. Many threads may call at once.
  void write_at(const std::string& key, i64 offset, byte_span bytes) const;

  void prepare() override;
  void close() override { lock_ = descriptor(); }
  void take_name(bool keep_old_file) override;
  [[nodiscard]] std::string give_name_back() override;
  void drop_old_file() override;

 private:
  [[nodiscard]] std::filesystem::path contents() const { return hidden_ / "new"; }
  [[nodiscard]] bool swap_with_old() const;

  destination target_;
  io_limits limits_;
  std::filesystem::path hidden_;  ///< It holds the new store, and later the old one.
  descriptor lock_;               ///< On that folder, to show that it is in use.
  bool has_name_ = false;
};

}  // namespace tilewave::detail
