#include "folder.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "layout.hpp"
#include "signals.hpp"
#include "turns.hpp"

namespace tilewave::cli {
namespace {

namespace fs = std::filesystem;

std::vector<path> visible_entries(const path& folder) {
  std::vector<path> entries;
  std::error_code problem;
  for (fs::directory_iterator at(folder, problem), end; !problem && at != end; at.increment(problem)) {
    if (!at->path().filename().native().starts_with('.')) entries.push_back(at->path());
  }
  if (problem) throw file_error(fmt::format("cannot list the folder {}: {}.", folder.string(), problem.message()));
  std::sort(entries.begin(), entries.end());
  return entries;
}

/// GDAL's overviews and masks are TIFF files, but part of another image. Replacing that may have set them aside.
bool is_sidecar(path file) {
  while (extension_of(file) == "bak") file.replace_extension();
  return extension_of(file) == "ovr" || extension_of(file) == "msk";
}

/// Empty if `file` is plainly no picture.
std::optional<folder_image> as_image(const path& file, const executor& on) {
  std::error_code ignored;
  const fs::file_status status = fs::status(file, ignored);
  if (is_store(file))
    return folder_image{file, file.filename().string() + (extension_of(file) == "zarr" ? "" : ".zarr")};
  // A broken link with an image's name is a bad image. A pipe would block, whatever its name.
  if ((fs::exists(status) && !fs::is_regular_file(status)) || is_sidecar(file)) return std::nullopt;
  if (has_image_extension(file)) return folder_image{file, file.filename()};
  try {
    if (!is_picture(file)) return std::nullopt;
    return folder_image{file, file.filename().string() + '.' + inspect(file, {}, on).format};
  } catch (const file_error& problem) {
    return folder_image{file, {}, problem.what()};
  }
}

}  // namespace

std::vector<folder_image> images_in(const path& folder, const executor& on, console& user) {
  std::vector<folder_image> images;
  std::vector<std::string> others;
  for (const path& entry : visible_entries(folder)) {
    check_stop();
    if (std::optional<folder_image> image = as_image(entry, on)) {
      images.push_back(std::move(*image));
    } else {
      others.push_back(entry.filename().string() + (is_folder(entry) ? "/" : ""));
    }
  }
  if (images.empty()) {
    throw file_error(fmt::format("the folder {} holds no image. Folders inside it are not searched.", folder.string()));
  }
  if (!others.empty()) {
    const std::size_t named = std::min<std::size_t>(others.size(), 5);
    user.note(fmt::format("skipped what is not an image in {}: {}{}", folder.string(),
                          fmt::join(others.begin(), others.begin() + named, ", "),
                          named < others.size() ? fmt::format(" and {} more", others.size() - named) : ""));
  }
  return images;
}

void require_no_failures(std::size_t failures, std::size_t images) {
  if (failures > 0) throw error(fmt::format("{} of {} failed.", failures, counted(images, "image")));
}

void print_descriptions(const request& asked, const executor& on, console& user,
                        const std::function<description(const path&, const executor&)>& describe) {
  const path input = asked.operands[0];
  // A plan is text, and is printed as it is made.
  const bool as_json = asked.json && !asked.explain;
  if (!asked.takes_folder()) {
    const description one = describe(input, on);
    user.print(as_json ? json::object(one.members) + '\n' : one.text);
    return;
  }

  const std::vector<folder_image> images = images_in(input, on, user);
  output_claims outputs(asked, images);
  std::vector<std::string> objects;
  const char* gap = "";
  const auto print = [&](const path& file, description one) {
    if (as_json) {
      one.members.insert(one.members.begin(), {"file", json::string(file.string())});
      objects.push_back(json::object(one.members));
    } else {
      user.print(std::exchange(gap, "\n") + one.text);
    }
  };
  const std::size_t failures =
      for_each_image(asked, images, outputs, user, [&](const folder_image& image, const executor& own) {
        return [&, one = describe(image.file, own)] { print(image.file, one); };
      });
  if (as_json) user.print(json::list(objects) + '\n');
  require_no_failures(failures, images.size());
}

}  // namespace tilewave::cli
