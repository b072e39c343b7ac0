#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace tilewave::detail {

class file_reader;
struct file_identity;

/// The files that one call reads. None may be in the middle of a read when this is used.
class input_set {
 public:
  /// Its notes so far count as taken.
  void add(const std::shared_ptr<const file_reader>& input);

  /// The notes that reading has added since the last call.
  std::vector<std::string> take_new_notes();

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// The readers that have `file` open.
  [[nodiscard]] std::vector<const file_reader*> readers_of(const file_identity& file) const;

  /// Whether an input is only a part of what that folder holds.
  [[nodiscard]] bool lies_within(const std::filesystem::path& folder) const;

 private:
  struct entry {
    std::shared_ptr<const file_reader> input;
    std::size_t notes_taken = 0;
  };

  std::vector<entry> entries_;
};

}  // namespace tilewave::detail
