#pragma once

// The files of a Zarr, in a folder or in a ZIP archive. All of this throws `file_fault`.

#include <memory>

#include <fmt/format.h>

#include "io/files/input_file.hpp"

namespace tilewave::detail {

/// One file of a store. Many threads may read it at once.
struct store_file {
  i64 size = 0;
  i64 memory = 0;  ///< The bytes that it holds while it is open.
  std::function<void(i64 offset, std::span<std::byte> into)> read;
};

/// A key is a path from the store's root, with no slash at either end. Many threads may call at once.
class zarr_store {
 public:
  zarr_store() = default;
  zarr_store(const zarr_store&) = delete;
  zarr_store& operator=(const zarr_store&) = delete;
  virtual ~zarr_store() = default;

  /// Empty only if there is no such file. One that would take more than `most_memory` is refused.
  [[nodiscard]] virtual std::optional<store_file> open(const std::string& key, i64 most_memory) const = 0;

  /// The names of the folders in one, in order.
  [[nodiscard]] virtual std::vector<std::string> folders_in(const std::string& key) const = 0;
};

inline std::string key_in(const std::string& folder, std::string_view name) {
  return folder.empty() || name.empty() ? folder + std::string(name) : fmt::format("{}/{}", folder, name);
}

std::unique_ptr<zarr_store> folder_store(const std::filesystem::path& path);

/// The file must outlive it.
std::unique_ptr<zarr_store> zip_store(input_file& file);

}  // namespace tilewave::detail
