#include "core/host.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <thread>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace tilewave::detail {
namespace {

/// The start of a small system file, or nothing if it is missing.
std::string contents_of(const std::string& path) {
  std::string text(4096, '\0');
  std::FILE* file = std::fopen(path.c_str(), "re");
  text.resize(file != nullptr ? std::fread(text.data(), 1, text.size(), file) : 0);
  if (file != nullptr) std::fclose(file);
  return text;
}

std::optional<i64> leading_number(std::string_view text) {
  text = trimmed(text);
  i64 value = 0;
  const bool parsed = std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc{};
  return parsed && value > 0 ? std::optional(value) : std::nullopt;
}

/// What follows `key` and the next colon on its line.
std::string field_of(const std::string& path, std::string_view key) {
  const std::string text = contents_of(path);
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(key)) return std::string(trimmed(line.substr(line.find(':') + 1)));
  }
  return "";
}

/// This process's version 2 control group and its ancestors, any of which may set a limit.
std::vector<std::string> control_groups() {
  std::string path = field_of("/proc/self/cgroup", "0::");
  path.erase(0, 1);
  std::vector<std::string> folders{"/sys/fs/cgroup"};
  for (; path.size() > 1 && path[0] == '/'; path.erase(path.rfind('/'))) folders.push_back("/sys/fs/cgroup" + path);
  return folders;
}

int count_cores() {
  cpu_set_t allowed;
  i64 cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                  : i64{std::thread::hardware_concurrency()};
  const auto limit = [&](std::string_view quota_text, std::string_view period_text) {
    const auto quota = leading_number(quota_text);
    const auto period = leading_number(period_text);
    if (quota && period) cores = std::min(cores, divide_up(*quota, *period));
  };
  for (const std::string& folder : control_groups()) {
    const std::string text = contents_of(folder + "/cpu.max");
    if (const auto fields = split(text, ' '); fields.size() == 2) limit(fields[0], fields[1]);
  }
  limit(contents_of("/sys/fs/cgroup/cpu/cpu.cfs_quota_us"), contents_of("/sys/fs/cgroup/cpu/cpu.cfs_period_us"));
  return static_cast<int>(std::max<i64>(cores, 1));
}

i64 count_memory() {
  i64 bytes = i64{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  const auto limit = [&](const std::string& path) {
    bytes = std::min(bytes, leading_number(contents_of(path)).value_or(bytes));
  };
  for (const std::string& folder : control_groups()) limit(folder + "/memory.max");
  limit("/sys/fs/cgroup/memory/memory.limit_in_bytes");
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit cap{};
    if (getrlimit(resource, &cap) == 0 && cap.rlim_cur < static_cast<rlim_t>(bytes)) {
      bytes = static_cast<i64>(cap.rlim_cur);
    }
  }
  return bytes;
}

}  // namespace

int usable_cores() {
  static const int cores = count_cores();
  return cores;
}

i64 usable_memory() {
  static const i64 bytes = count_memory();
  return bytes;
}

i64 available_memory() {
  return std::min(usable_memory(), leading_number(field_of("/proc/meminfo", "MemAvailable")).value_or(0) * kib);
}

std::string processor_name() {
  const std::string name = field_of("/proc/cpuinfo", "model name");
  return name.empty() ? "CPU" : name;
}

std::shared_ptr<std::byte> allocate_host(i64 bytes) {
  // Huge pages make the first touch of a large array several times faster.
  const bool large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : 64, static_cast<std::size_t>(std::max<i64>(bytes, 1))) != 0) {
    fail<out_of_memory>("the host has no room for {}. Free some memory or set a smaller budget.", size_text(bytes));
  }
  if (large) madvise(memory, static_cast<std::size_t>(bytes), MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), [](std::byte* owned) { std::free(owned); }};
}

}  // namespace tilewave::detail
