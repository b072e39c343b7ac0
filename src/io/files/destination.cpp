#include "io/files/destination.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "io/fault.hpp"
#include "io/parse.hpp"

namespace tilewave::detail {
namespace {

/// Follows links one at a time, since the last may dangle, or name a descriptor whose file must not be replaced.
/// Returns false for a loop.
bool follow_links(destination& target) {
  constexpr int most_links = 40;
  for (int links = 0; links < most_links; ++links) {
    std::error_code failure;
    const std::filesystem::path next = std::filesystem::read_symlink(target.path, failure);
    if (failure) return true;
    if (std::filesystem::equivalent(target.folder(), "/proc/self/fd", failure)) {
      target.open_descriptor = parse_number<int>(target.path.filename().native());
      return true;
    }
    target.path = target.path.parent_path() / next;
  }
  return false;
}

void check_access(const std::filesystem::path& path, int mode) {
  if (faccessat(AT_FDCWD, path.c_str(), mode, AT_EACCESS) != 0) refuse_with_code();
}

void check_folder(const destination& target) {
  if (access(target.folder().c_str(), F_OK) != 0 && errno == ENOENT) {
    refuse("the folder {} does not exist. Create it first.", target.folder().string());
  }
  if (!target.path.has_filename()) refuse_with_code(ENOENT);
  check_access(target.folder(), W_OK | X_OK);
}

std::optional<std::pair<dev_t, ino_t>> identity_of(const std::filesystem::path& path) {
  struct stat status{};
  if ((path == "-" ? fstat(STDOUT_FILENO, &status) : stat(path.c_str(), &status)) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

}  // namespace

destination find_destination(const std::filesystem::path& path, bool overwrite) {
  destination target;
  target.path = path;
  target.overwrite = overwrite;
  struct stat status{};
  bool exists = false;
  if (path == "-") {
    target.open_descriptor = STDOUT_FILENO;
  } else {
    // Asking the kernel first keeps its own rules on which links may be followed.
    exists = stat(path.c_str(), &status) == 0;
    if (!exists && errno != ENOENT) refuse_with_code();
    if (!follow_links(target)) refuse_with_code(ELOOP);
  }
  if (target.open_descriptor) {
    if (isatty(*target.open_descriptor) == 1) refuse("it is a terminal. Name a file, or redirect the output.");
    target.is_stream = true;
    return target;
  }
  if (exists) {
    if (S_ISDIR(status.st_mode)) refuse_with_code(EISDIR);
    // A block device holds data, as a file does.
    if (!overwrite && (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode))) refuse_with_code(EEXIST);
    check_access(target.path, W_OK);
    target.is_stream = !S_ISREG(status.st_mode);
    if (target.is_stream) return target;
    target.replaced = status;
  }
  check_folder(target);
  return target;
}

bool has_zarr_metadata(const std::filesystem::path& folder) {
  return std::ranges::any_of(std::array{"zarr.json", ".zarray", ".zgroup"}, [&](const char* name) {
    std::error_code ignored;
    return is_regular_file(folder / name, ignored);
  });
}

destination find_store_destination(const std::filesystem::path& path, bool overwrite) {
  destination target;
  target.path = path.has_filename() ? path : path.parent_path();
  target.overwrite = overwrite;
  struct stat status{};
  const bool exists = stat(target.path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) refuse_with_code();
  if (!follow_links(target)) refuse_with_code(ELOOP);
  if (path == "-" || target.open_descriptor) refuse("a Zarr is a folder. Name one, or give another --format.");
  if (exists) {
    if (!has_zarr_metadata(target.path)) {
      throw file_fault("it exists and is not a Zarr, so it is not replaced. Choose another name.",
                       std::make_error_code(std::errc::file_exists));
    }
    if (!overwrite) refuse_with_code(EEXIST);
    std::error_code failure;
    target.path = canonical(target.path, failure);
    if (failure) refuse_with_code(failure.value());
    check_access(target.path, W_OK);
    target.replaced = status;
  }
  check_folder(target);
  return target;
}

std::optional<std::filesystem::path> way_within(const std::filesystem::path& folder,
                                                const std::filesystem::path& path) {
  std::error_code failure;
  const auto real = [&](const std::filesystem::path& given) {
    return weakly_canonical(absolute(given, failure), failure);
  };
  std::filesystem::path way = real(path).lexically_relative(real(folder));
  if (folder.empty() || path.empty() || way.empty() || *way.begin() == "..") return std::nullopt;
  return way;
}

bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second) {
  if (const auto one = identity_of(first), other = identity_of(second); one || other) return one == other;
  std::array<destination, 2> targets{};
  targets[0].path = first;
  targets[1].path = second;
  for (destination& target : targets) follow_links(target);
  const auto& [one, other] = targets;
  if (one.path.filename() != other.path.filename()) return false;
  if (const auto folder = identity_of(one.folder() / "")) return folder == identity_of(other.folder() / "");
  return one.path.lexically_normal() == other.path.lexically_normal();
}

}  // namespace tilewave::detail
