#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>

namespace tilewave::detail {

/// What an output path leads to.
struct destination {
  std::filesystem::path path;           ///< With its symbolic links followed.
  bool is_stream = false;               ///< A pipe, a device or an open descriptor, which is written in place.
  std::optional<int> open_descriptor;   ///< For "-", /dev/stdout, /dev/fd/3 and the like.
  std::optional<struct stat> replaced;  ///< The regular file or the store that is there now.
  bool overwrite = false;

  [[nodiscard]] std::filesystem::path folder() const { return path.has_parent_path() ? path.parent_path() : "."; }
};

/// Throws `file_fault` if `path` cannot be written. Creates nothing.
destination find_destination(const std::filesystem::path& path, bool overwrite);

/// Whether the folder has the metadata of a Zarr array or group.
bool has_zarr_metadata(const std::filesystem::path& folder);

/// The same as `find_destination` for a store, which replaces only another.
destination find_store_destination(const std::filesystem::path& path, bool overwrite);

/// The way from `folder` to `path`, which need not exist, if that lies within it. It is "." for the folder itself.
std::optional<std::filesystem::path> way_within(const std::filesystem::path& folder, const std::filesystem::path& path);

/// Whether writing to the two paths would write one file, which need not exist yet. Here "-" is standard output.
bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second);

}  // namespace tilewave::detail
