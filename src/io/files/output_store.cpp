#include "io/files/output_store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "io/fault.hpp"

namespace tilewave::detail {
namespace {

namespace fs = std::filesystem;

/// A lock tells nothing about another computer on some shared disks, so each has names of its own.
std::string hidden_prefix(const fs::path& target) {
  utsname host{};
  uname(&host);
  const std::string both = fmt::format("{}/{}", std::data(host.nodename), target.filename().native());
  return fmt::format(".tilewave-{:016x}.", std::hash<std::string>{}(both));
}

descriptor open_folder(const fs::path& folder) {
  return descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

void remove_abandoned(const fs::path& folder, const std::string& prefix) {
  std::error_code ignored;
  for (fs::directory_iterator at(folder, ignored), end; at != end; at.increment(ignored)) {
    if (!at->path().filename().native().starts_with(prefix)) continue;
    // Without "new" it has only just been made, and with "old" it may hold the only copy of a store.
    const descriptor entry = open_folder(at->path());
    if (entry && exists(at->path() / "new", ignored) && flock(entry.number(), LOCK_EX | LOCK_NB) == 0 &&
        !exists(at->path() / "old", ignored))
      remove_all(at->path(), ignored);
  }
}

}  // namespace

output_store::output_store(destination target, io_limits limits)
    : target_(std::move(target)), limits_(std::move(limits)) {
  const std::string prefix = hidden_prefix(target_.path);
  remove_abandoned(target_.folder(), prefix);
  std::string name = target_.folder() / (prefix + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr) refuse_with_code();
  hidden_ = name;
  lock_ = open_folder(hidden_);
  flock(lock_.number(), LOCK_EX | LOCK_NB);
  if (mkdir(contents().c_str(), 0777) == 0) return;
  const int code = errno;
  rmdir(hidden_.c_str());
  refuse_with_code(code);
}

output_store::~output_store() { output_store::drop_old_file(); }

void output_store::write_at(const std::string& key, i64 offset, byte_span bytes) const {
  const fs::path path = contents() / key;
  const auto open = [&] { return ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666); };
  int number = open();
  if (number < 0 && errno == ENOENT) {
    // Were the store itself made again, it would lack what was written before.
    for (std::size_t end = 0; (end = key.find('/', end + 1)) != std::string::npos;) {
      if (mkdir((contents() / key.substr(0, end)).c_str(), 0777) != 0 && errno != EEXIST) refuse_with_code();
    }
    number = open();
  }
  const descriptor file = descriptor::checked(number);
  file.write_at(offset, std::ssize(bytes), bytes.data());
  file.flush();
}

void output_store::prepare() {
  limits_.check_cancelled();
  if (!target_.replaced) return;
  if (syncfs(lock_.number()) != 0 && (errno == EIO || errno == ENOSPC || errno == EDQUOT)) refuse_with_code();
  limits_.check_cancelled();
  inherit_access(open_folder(contents()), target_.path, *target_.replaced);
}

bool output_store::swap_with_old() const {
  const fs::path& target = target_.path;
  if (renameat2(AT_FDCWD, contents().c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) return true;
  // A file system that cannot do that leaves the name free for a moment.
  const fs::path aside = hidden_ / "old";
  if (std::rename(target.c_str(), aside.c_str()) != 0) return false;
  const bool is_done = std::rename(contents().c_str(), target.c_str()) == 0;
  const int code = errno;
  const bool is_tidy = std::rename(aside.c_str(), is_done ? contents().c_str() : target.c_str()) == 0;
  if (!is_done) errno = code;
  return is_done && is_tidy;
}

void output_store::take_name(bool /*keep_old_file*/) {
  // What has the name may have changed during the work.
  target_.replaced = find_store_destination(target_.path, target_.overwrite).replaced;
  has_name_ = target_.replaced ? swap_with_old() : std::rename(contents().c_str(), target_.path.c_str()) == 0;
  if (!has_name_) refuse_with_code(errno == ENOTEMPTY ? EEXIST : errno);
}

std::string output_store::give_name_back() {
  if (!std::exchange(has_name_, false)) return "";
  if (target_.replaced ? swap_with_old() : std::rename(target_.path.c_str(), contents().c_str()) == 0) return "";
  if (!target_.replaced) return fmt::format(" The new {} could not be removed again.", target_.path.string());
  std::error_code ignored;
  rename(contents(), hidden_ / "old", ignored);
  return fmt::format(" The old {} could not be put back, and is now in {}.", target_.path.string(), hidden_.string());
}

void output_store::drop_old_file() {
  std::error_code ignored;
  if (!exists(hidden_ / "old", ignored)) remove_all(hidden_, ignored);
}

}  // namespace tilewave::detail
