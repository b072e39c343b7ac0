#include "io/files/output_file.hpp"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "io/fault.hpp"

namespace tilewave::detail {
namespace {

std::string path_of(const descriptor& file) { return fmt::format("/proc/self/fd/{}", file.number()); }

/// Calls `create` with hidden names in `folder` until one is free, and returns that one.
template <class Create>
std::filesystem::path with_free_name(const std::filesystem::path& folder, const Create& create) {
  std::random_device random;
  while (true) {
    std::filesystem::path path = folder / fmt::format(".tilewave-{:08x}.tmp", random());
    if (create(path)) return path;
    if (errno != EEXIST) refuse_with_code();
  }
}

/// Fails with EEXIST if `to` exists.
bool rename_to_new(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno == EEXIST) return false;
  if (link(from.c_str(), to.c_str()) == 0) {
    unlink(from.c_str());
    return true;
  }
  // The file system has neither call, so the name is claimed by an empty file.
  const descriptor claim(::open(to.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  return claim && std::rename(from.c_str(), to.c_str()) == 0;
}

}  // namespace

void inherit_access(const descriptor& file, const std::filesystem::path& path, const struct stat& old) {
  const bool same_group =
      fchown(file.number(), old.st_uid, old.st_gid) == 0 || fchown(file.number(), ~uid_t{}, old.st_gid) == 0;
  // Another group gets only what everyone had.
  fchmod(file.number(), same_group ? old.st_mode & 0777U : (old.st_mode & 0707U) | ((old.st_mode & 07U) << 3U));
  constexpr const char* access_list = "system.posix_acl_access";
  byte_vector list(64 * kib);
  if (const i64 bytes = getxattr(path.c_str(), access_list, list.data(), list.size()); bytes > 0 && same_group) {
    fsetxattr(file.number(), access_list, list.data(), to_size(bytes), 0);
  } else {
    fremovexattr(file.number(), access_list);
  }
}

output_file::output_file(destination target, io_limits limits)
    : target_(std::move(target)), limits_(std::move(limits)) {
  if (target_.is_stream) {
    open_stream();
  } else {
    create_temporary();
  }
}

output_file::~output_file() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void output_file::open_stream() {
  constexpr int flags = O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
  if (target_.open_descriptor) {
    file_ = descriptor::duplicate(*target_.open_descriptor);
    if ((fcntl(file_.number(), F_GETFL) & O_ACCMODE) == O_RDONLY) refuse("it is open for reading only.");
    // Opening a pipe anew makes it non-blocking for us alone.
    if (S_ISFIFO(file_.status().st_mode)) {
      if (descriptor own(::open(path_of(file_).c_str(), flags)); own) file_ = std::move(own);
    }
  }
  while (!file_) {
    file_ = descriptor(::open(target_.path.c_str(), flags));
    if (file_) break;
    const int code = errno;
    std::error_code ignored;
    if (code != ENXIO || !std::filesystem::is_fifo(target_.path, ignored)) refuse_with_code(code);
    limits_.check_cancelled();  // The pipe has no reader yet.
    usleep(10'000);
  }
  fcntl(file_.number(), F_SETPIPE_SZ, static_cast<int>(mib));  // Fewer wake-ups, where it is allowed.
}

void output_file::create_temporary() {
  const mode_t mode = target_.replaced ? 0600 : 0666;
  // A file without a name leaves nothing behind after a kill, but naming it later takes /proc.
  file_ = descriptor(::open(target_.folder().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (file_ && access(path_of(file_).c_str(), F_OK) == 0) return;
  temporary_ = with_free_name(target_.folder(), [&](const std::filesystem::path& path) {
    const int number = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (number >= 0) file_ = descriptor(number);
    return number >= 0;
  });
}

void output_file::make_seekable() {
  if (!is_seekable()) spool_.emplace();
}

void output_file::reserve(i64 bytes) {
  if (!target_.is_stream) file_.reserve(bytes);
}

void output_file::write_at(i64 offset, byte_span bytes) {
  // File systems let one thread write to a file at a time, and make the others spin. Here they sleep.
  const std::scoped_lock lock(mutex_);
  const i64 count = std::ssize(bytes);
  if (spool_) {
    spool_->write(offset, count, bytes.data());
  } else if (target_.is_stream) {
    file_.write_next(count, bytes.data(), limits_.check_cancelled);
  } else {
    file_.write_at(offset, count, bytes.data());
  }
  size_ = std::max(size_, offset + count);
}

void output_file::finish() {
  if (spool_) {
    byte_vector piece(to_size(std::min(size_, mib)));
    for_each_piece(0, size_, mib, [&](i64, i64, i64 length, i64 done) {
      spool_->read(done, length, piece.data());
      file_.write_next(length, piece.data(), limits_.check_cancelled);
    });
  }
  file_.flush();
  spool_.reset();
  if (target_.is_stream) file_ = descriptor();
}

void output_file::sync() const {
  // One fsync of a large file could not be cancelled for minutes. Each window is sent while the last is waited for.
  constexpr i64 window = 16 * mib;
  for (i64 offset = 0; offset + window < size_; offset += window) {
    limits_.check_cancelled();
    // Waiting reports a failed write once only, so fsync would not report it again.
    const bool sent = sync_file_range(file_.number(), offset, 2 * window, SYNC_FILE_RANGE_WRITE) == 0 &&
                      sync_file_range(file_.number(), offset, window, SYNC_FILE_RANGE_WAIT_AFTER) == 0;
    if (!sent && (errno == EIO || errno == ENOSPC || errno == EDQUOT)) refuse_with_code();
  }
  if (fsync(file_.number()) != 0 && errno != EINVAL) refuse_with_code();
}

bool output_file::link_as(const std::filesystem::path& path) const {
  return linkat(AT_FDCWD, path_of(file_).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void output_file::prepare() {
  if (target_.is_stream) return;
  limits_.check_cancelled();
  if (!target_.replaced) return;
  sync();
  limits_.check_cancelled();
  inherit_access(file_, target_.path, *target_.replaced);
}

void output_file::take_hidden_name() {
  if (temporary_.empty())
    temporary_ = with_free_name(target_.folder(), [&](const std::filesystem::path& path) { return link_as(path); });
}

void output_file::close() {
  if (!target_.is_stream) take_hidden_name();
  file_ = descriptor();
}

void output_file::take_name(bool keep_old_file) {
  if (target_.is_stream) return;
  if (!target_.replaced) {
    has_name_ = temporary_.empty() ? link_as(target_.path) : rename_to_new(temporary_, target_.path);
    if (has_name_) return temporary_.clear();
    if (errno != EEXIST || !target_.overwrite) refuse_with_code();
    if (file_) sync();
  }
  take_hidden_name();
  if (keep_old_file) set_old_file_aside();
  if (std::rename(temporary_.c_str(), target_.path.c_str()) != 0) refuse_with_code();
  temporary_.clear();
  has_name_ = true;
}

void output_file::set_old_file_aside() {
  std::error_code ignored;
  const std::filesystem::file_status old = symlink_status(target_.path, ignored);
  if (!exists(old)) return;
  if (is_directory(old)) refuse_with_code(EISDIR);
  // A second link leaves the name in use throughout. Only where there are no links is it free for a moment.
  old_file_ = with_free_name(target_.folder(), [&](const std::filesystem::path& path) {
    return link(target_.path.c_str(), path.c_str()) == 0 || (errno != EEXIST && rename_to_new(target_.path, path));
  });
}

std::string output_file::give_name_back() {
  if (old_file_.empty()) {
    const bool is_gone = !has_name_ || unlink(target_.path.c_str()) == 0 || errno == ENOENT;
    return is_gone ? "" : fmt::format(" The new {} could not be removed again.", target_.path.string());
  }
  if (std::rename(old_file_.c_str(), target_.path.c_str()) != 0) {
    return fmt::format(" The old {} could not be put back, and is now {}.", target_.path.string(), old_file_.string());
  }
  drop_old_file();  // Renaming does nothing if both names are the same file's.
  return "";
}

void output_file::drop_old_file() {
  if (!old_file_.empty()) unlink(std::exchange(old_file_, {}).c_str());
}

}  // namespace tilewave::detail
