#pragma once

// The files that a command writes: OUTPUT, and those that its steps save.

#include <sys/types.h>

#include <map>
#include <utility>
#include <variant>
#include <vector>

#include "folder.hpp"

namespace tilewave::cli {

/// Throws `usage_error` for outputs that are wrong whatever the input holds.
void check_outputs(const request& asked);

/// A file's device and number if it exists, and else its full path. A link, or a disk that ignores letter case, can
/// give one file several names.
using file_identity = std::variant<std::pair<dev_t, ino_t>, path>;

/// Gives each output of a folder to one input.
class output_claims {
 public:
  /// Throws `file_error` if a file that is saved for one image is read or written for another, or if an output is
  /// read for another.
  output_claims(const request& asked, const std::vector<folder_image>& images);

  /// Where `image` goes in the folder OUTPUT.
  [[nodiscard]] path output_of(const folder_image& image) const;

  /// Whether no two images can touch one file, even through a link, a sidecar or a disk that ignores letter case.
  [[nodiscard]] bool are_apart(const std::vector<folder_image>& images) const;

  /// Throws `file_error` if an output of `image` is another input's.
  void claim(const folder_image& image) const;

  /// Remembers the files that were written, some of whose names show only once they exist.
  void record(const folder_image& image);

 private:
  [[nodiscard]] std::vector<path> all_outputs_of(const folder_image& image) const;
  void check_operands(const std::vector<folder_image>& images) const;
  void check_saves(const std::vector<folder_image>& images) const;

  const request& asked_;
  std::map<path, path> by_name_;
  std::map<file_identity, path> written_;
};

}  // namespace tilewave::cli
