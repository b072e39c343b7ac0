#include <fcntl.h>

#include "io/fault.hpp"
#include "io/zarr/store.hpp"

namespace tilewave::detail {
namespace {

namespace fs = std::filesystem;

class folder final : public zarr_store {
 public:
  explicit folder(const fs::path& root) {
    std::error_code failure;
    root_ = canonical(root, failure) / "";
    if (failure) refuse_with_code(failure.value());
  }

  [[nodiscard]] std::optional<store_file> open(const std::string& key, i64 /*most_memory*/) const override {
    std::error_code failure;
    const fs::path path = canonical(root_ / key, failure);
    if (failure.value() == ENOENT) {
      check_is_absent(key);
      return std::nullopt;
    }
    if (failure) refuse_with_code(failure.value());
    if (!path.native().starts_with(root_.native()))
      refuse("a link leads out of the store. Put a copy in its place, as \"cp -rL\" does.");
    const auto file = std::make_shared<const descriptor>(
        descriptor::checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)));
    const struct stat status = file->status();
    if (!S_ISREG(status.st_mode)) refuse_damaged("this is not a file");
    return store_file{.size = status.st_size, .read = [file](i64 offset, std::span<std::byte> into) {
                        if (file->read_at(offset, std::ssize(into), into.data()) < std::ssize(into)) refuse_truncated();
                      }};
  }

  [[nodiscard]] std::vector<std::string> folders_in(const std::string& key) const override {
    std::vector<std::string> names;
    std::error_code failure;
    for (fs::directory_iterator at(root_ / key, failure), end; at != end; at.increment(failure)) {
      if (std::error_code ignored; is_directory(at->symlink_status(ignored))) names.push_back(at->path().filename());
    }
    std::ranges::sort(names);
    return names;
  }

 private:
  /// Neither a broken link nor a store that was taken away stands for the fill value.
  void check_is_absent(const std::string& key) const {
    std::error_code ignored;
    fs::path there = root_ / key;
    while (there.native().size() > root_.native().size() && !exists(symlink_status(there, ignored)))
      there = there.parent_path();
    if (!exists(there, ignored)) refuse("a link is broken, or the store was removed while it was being read.");
  }

  fs::path root_;  ///< With a slash at its end.
};

}  // namespace

std::unique_ptr<zarr_store> folder_store(const fs::path& path) { return std::make_unique<folder>(path); }

}  // namespace tilewave::detail
