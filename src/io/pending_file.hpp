#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "io/files/unnamed_output.hpp"

namespace tilewave::detail {

/// What messages call an output.
std::string output_name(const std::filesystem::path& path);

/// A file on its way to being whole. Destroying it before `publish` leaves nothing behind. Throws `file_error`.
class pending_file {
 public:
  pending_file(const pending_file&) = delete;
  pending_file& operator=(const pending_file&) = delete;
  virtual ~pending_file();

  /// Writes the last bytes. A second call does nothing.
  virtual void finish() = 0;

  /// Finishes it, and frees its descriptor, so that any number can wait for their names.
  void set_aside();

 protected:
  explicit pending_file(const std::filesystem::path& path);

  template <class Output, class... Arguments>
  Output& start(const Arguments&... arguments) {
    output_ = std::make_unique<Output>(arguments...);
    return static_cast<Output&>(*output_);
  }

  [[nodiscard]] unnamed_output& output() const { return *output_; }

  std::string name_;

 private:
  std::unique_ptr<unnamed_output> output_;
  bool is_set_aside_ = false;

  friend void publish(std::span<pending_file* const> files);
};

/// Finishes the files, and then gives each its name. If one cannot have it, the names taken before hold again what they
/// held. A pipe or a device has its bytes already.
void publish(std::span<pending_file* const> files);

}  // namespace tilewave::detail
