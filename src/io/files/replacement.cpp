#include "io/files/replacement.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/fault.hpp"
#include "io/files/sidecar.hpp"
#include "io/reader.hpp"

namespace tilewave::detail {
namespace {

namespace fs = std::filesystem;

fs::path free_name_for(fs::path file) {
  std::error_code ignored;
  while (exists(symlink_status(file, ignored))) file += ".bak";
  return file;
}

}  // namespace

replacement::replacement(fs::path output, bool overwrite, const input_set& inputs)
    : output_(std::move(output)), inputs_(&inputs) {
  if (std::error_code ignored; !overwrite || !exists(output_, ignored)) return;
  const auto find = has_zarr_metadata(output_) ? find_store_destination : find_destination;
  target_ = naming_file("write", output_.string(), [&] { return find(output_, true); });
}

bool replacement::is_input(const struct stat& file) const {
  return !inputs_->readers_of({file.st_dev, file.st_ino}).empty();
}

bool replacement::needs_world_file(const image_info& written) const {
  if (!target_.replaced || !written.metadata.geotiff) return false;
  const auto readers = inputs_->readers_of({target_.replaced->st_dev, target_.replaced->st_ino});
  return std::ranges::any_of(readers, [&](const file_reader* input) {
    // A TIFF has its place in its own tags, and a world file is for the pixels as they were before they were turned.
    const reader::header& old = input->describe();
    return old.format != "tiff" && !old.rearranged && old.image.metadata.geotiff == written.metadata.geotiff;
  });
}

void replacement::check() const {
  if (!target_.replaced) return;
  if (S_ISDIR(target_.replaced->st_mode) && inputs_->lies_within(target_.path))
    fail<file_error>("cannot replace {}, because an input is only a part of it. Write to another name.",
                     output_.string());
  for (const file_reader* input : inputs_->readers_of({target_.replaced->st_dev, target_.replaced->st_ino})) {
    if (const std::string& unread = input->describe().unread; !unread.empty()) {
      fail<file_error>("cannot replace {}, an input, without destroying what is not read: {} Write to another name.",
                       output_.string(), unread);
    }
  }
}

std::vector<std::string> replacement::clear_sidecars(std::span<const fs::path> outputs,
                                                     const image_info& written) const {
  if (!target_.replaced || S_ISDIR(target_.replaced->st_mode)) return {};
  std::vector<sidecar> all = sidecars_of(output_);
  if (target_.path != output_) std::ranges::copy(sidecars_of(target_.path), std::back_inserter(all));

  // An image in memory may have been read from the very file that it replaces.
  const bool may_be_edited = inputs_->empty() || is_input(*target_.replaced);
  std::vector<std::string> notes;
  std::vector<std::string> removed;
  std::vector<std::string> stuck;
  std::error_code reason;
  for (const auto& [file, is_derived, shared_with, is_world_file] : all) {
    if (is_world_file && needs_world_file(written)) continue;
    // It may have gone already under another name.
    struct stat status{};
    if (lstat(file.c_str(), &status) != 0) continue;
    if (std::ranges::any_of(outputs, std::bind_front(is_same_file, file))) continue;
    std::error_code failure;
    if (!shared_with.empty()) {
      notes.push_back(fmt::format("{} stays, because {} uses it too. It may not fit the new {}.", file.string(),
                                  shared_with.string(), output_.string()));
    } else if (is_input(status) || (!is_derived && may_be_edited)) {
      const fs::path kept = free_name_for(file);
      fs::rename(file, kept, failure);
      notes.push_back(fmt::format("{} described the old {}, and would misdescribe the new one. It is kept as {}.",
                                  file.string(), output_.string(), kept.string()));
    } else {
      fs::remove(file, failure);
      removed.push_back(file.string());
    }
    if (failure) {
      stuck.push_back(file.string());
      reason = failure;
    }
  }
  if (reason) {
    throw file_error(
        escaped(fmt::format("{} is written, but what described the old file is still there: {}. Remove {}.",
                            output_.string(), reason.message(), fmt::join(stuck, ", "))),
        reason);
  }
  if (!removed.empty())
    notes.push_back(fmt::format("removed what described the old {}: {}.", output_.string(), fmt::join(removed, ", ")));
  return notes;
}

}  // namespace tilewave::detail
