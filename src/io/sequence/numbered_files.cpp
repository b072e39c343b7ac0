#include <fnmatch.h>

#include <algorithm>

#include "core/text.hpp"
#include "io/fault.hpp"
#include "io/parse.hpp"
#include "io/sequence/input.hpp"

namespace tilewave::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_files = std::size_t{1} << 20;

/// Text and numbers in turn, from text that may be empty to text. Numbers have no zeros in front.
std::vector<std::string> parts_of(const fs::path& file) {
  std::vector<std::string> parts(1);
  for (const char letter : lower_case(file.filename().native())) {
    if (is_digit(letter) != (parts.size() % 2 == 0)) parts.emplace_back();
    if (parts.back() == "0") parts.back().clear();
    parts.back() += letter;
  }
  if (parts.size() % 2 == 0) parts.emplace_back();
  return parts;
}

std::vector<fs::path> matching_files(const fs::path& path, const io_limits& limits) {
  std::error_code failure;
  const bool is_folder = is_directory(path, failure) && !is_store(path);
  const fs::path folder = is_folder ? path : path.parent_path();
  std::vector<fs::path> files;
  for (fs::directory_iterator at(folder / ".", failure), end; !failure && at != end; at.increment(failure)) {
    limits.check_cancelled();
    const fs::path name = at->path().filename();
    const std::string ending = lower_case(name.extension().native());
    if (name.native().starts_with('.') || ending == ".ovr" || ending == ".msk") continue;
    if (is_folder ? is_picture(folder / name) : fnmatch(path.filename().c_str(), name.c_str(), 0) == 0)
      files.push_back(folder / name);
    if (files.size() > most_files) refuse("it is past the limit of 2^20 files.");
  }
  if (failure) refuse_with_code(failure.value());
  if (files.empty()) refuse("{}.", is_folder ? "the folder holds no image" : "no file matches. Check the pattern");
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<fs::path> numbered_files(const fs::path& path, const io_limits& limits) {
  std::vector<fs::path> files = matching_files(path, limits);
  const auto name_of = [](const fs::path& file) { return escaped(file.filename().native()); };
  const std::vector<std::string> first = parts_of(files[0]);
  std::optional<std::size_t> varying;
  for (const fs::path& file : files) {
    const std::vector<std::string> own = parts_of(file);
    for (std::size_t part = 0; part < first.size(); ++part) {
      if (own.size() == first.size() && own[part] == first[part]) continue;
      if (own.size() != first.size() || part % 2 == 0 || varying.value_or(part) != part) {
        refuse(
            "the names must differ in one number alone, and {} and {} are among them. Give a pattern in quotes that "
            "matches one sequence.",
            name_of(files[0]), name_of(file));
      }
      varying = part;
    }
  }
  if (files.size() == 1) return files;

  std::vector<std::pair<i64, fs::path>> numbered;
  for (fs::path& file : files) {
    const std::optional<i64> number = varying ? parse_number<i64>(parts_of(file)[*varying]) : 0;
    if (!number) refuse("the number in {} is too large.", name_of(file));
    numbered.emplace_back(*number, std::move(file));
  }
  std::ranges::sort(numbered);
  for (std::size_t index = 0; index < numbered.size(); ++index) {
    const auto& [number, file] = numbered[index];
    const i64 step = index == 0 ? 1 : number - numbered[index - 1].first;
    if (step == 0) refuse("{} and {} have the same number.", name_of(files[index - 1]), name_of(file));
    if (step > 1) {
      refuse("{} missing between {} and {}. To join files that are not numbered in turn, use the step stack.",
             step == 2 ? fmt::format("number {} is", number - 1)
                       : fmt::format("the numbers {} to {} are", number - step + 1, number - 1),
             name_of(files[index - 1]), name_of(file));
    }
    files[index] = file;
  }
  return files;
}

}  // namespace tilewave::detail
