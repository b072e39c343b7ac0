// Finds the image in a store.

#include <fmt/ranges.h>

#include "core/image.hpp"
#include "io/picture/picture.hpp"
#include "io/zarr/attributes.hpp"
#include "io/zarr/chunks.hpp"
#include "io/zarr/format.hpp"
#include "io/zarr/ome.hpp"

namespace tilewave::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_listed = 12;
constexpr i64 most_searched = 4096;
constexpr int deepest_group = 32;

std::string parent_of(const std::string& key) { return fs::path(key).parent_path(); }

/// Whether it only labels the axes of other arrays, as xarray's and GDAL's "lat" and "spatial_ref" do.
bool is_coordinate(const zarr_node& node) {
  const document& names = names_of_axes(node);
  return node.is_array && (names == document::array({fs::path(node.key).filename().native()}) ||
                           member(node.own, "shape") == document::array());
}

/// One image of a store, and the way to it.
class image_finder {
 public:
  image_finder(std::shared_ptr<const zarr_store> files, const io_limits& limits, const image_options& options)
      : files_(std::move(files)), limits_(limits), options_(options) {}

  /// Null if there is no array at or below `key`.
  std::unique_ptr<reader> open(const std::string& key) {
    search(key, 0);
    if (found_.empty()) return nullptr;
    if (found_.size() > 1) refuse_several(key);
    const zarr_node& node = found_[0];
    if (node.key != key) leave_out_group_ = true;
    return node.is_array ? open_array(node) : open_image(node, options_.series.value_or(0), options_.level.value_or(0));
  }

 private:
  void search(const std::string& key, int depth) {
    limits_.check_cancelled();
    if (depth > deepest_group || ++searched_ > most_searched)
      refuse("its groups are past the limit of 4096, or of 32 within each other. Give the path of one array.");
    if (std::optional<zarr_node> node = read_node(*files_, key);
        node && (node->is_array || !multiscales_of(*node).is_null())) {
      if (depth == 0 || !is_coordinate(*node)) found_.push_back(std::move(*node));
      return;
    }
    for (const std::string& name : files_->folders_in(key)) {
      if (found_.size() <= most_listed && !name.starts_with('.') && name != "__MACOSX")
        search(key_in(key, name), depth + 1);
    }
  }

  [[noreturn]] void refuse_several(const std::string& key) const {
    std::vector<std::string> names;
    for (const zarr_node& node : found_)
      names.push_back(escaped(node.key.substr(key.empty() ? 0 : key.size() + 1, 100)));
    if (names.size() > most_listed) names.back() = "and more";
    refuse("it is a group of several arrays or images: {}. Add one to the path, as in /{}.", fmt::join(names, ", "),
           names[0]);
  }

  [[nodiscard]] std::pair<zarr_node, zarr_array> array_at(const std::string& key) const {
    std::optional<zarr_node> node = read_node(*files_, key);
    return naming_key(key, [&] {
      if (!node || !node->is_array) refuse_damaged("there is no such array");
      zarr_array array = parse_array(*node);
      return std::pair(std::move(*node), std::move(array));
    });
  }

  /// A level that is named by its own path has the meaning of its image.
  std::unique_ptr<reader> open_array(const zarr_node& node) {
    const std::optional<zarr_node> group = node.key.empty() ? std::nullopt : read_node(*files_, parent_of(node.key));
    for (i64 series = 0; group && series < std::ssize(multiscales_of(*group)) && options_.level.value_or(0) == 0;
         ++series) {
      const std::vector<std::string> keys = level_keys(*group, multiscales_of(*group)[to_size(series)]);
      if (const auto place = std::ranges::find(keys, node.key); place != keys.end())
        return open_image(*group, series, place - keys.begin());
    }
    reader::header header;
    header.format = "zarr";
    const zarr_array array = naming_key(node.key, [&] { return parse_array(node); });
    header.image = image_of_array(node, array, header.notes);
    read_own_attribute(node.attributes, header.image, header.notes);
    return finish(node.key, array, std::move(header));
  }

  std::unique_ptr<reader> open_image(const zarr_node& group, i64 series, i64 level) {
    const document& images = multiscales_of(group);
    check_choice("series", series, std::ssize(images));
    const document& multiscale = images[to_size(series)];
    const std::vector<std::string> keys = level_keys(group, multiscale);
    check_choice("level", level, std::ssize(keys));
    const zarr_array array = array_at(keys[to_size(level)]).second;
    reader::header header;
    header.format = "ome.zarr";
    header.image = image_of_level(group, multiscale, to_size(level), array, header.notes);
    header.image.metadata.classes |= fs::path(parent_of(group.key)).filename() == "labels" && !is_float(array.type);
    try {
      for (std::size_t each = 0; keys.size() > 1 && each < keys.size(); ++each)
        header.levels.push_back(array_at(keys[each]).second.lengths);
      for (std::size_t each = 0; images.size() > 1 && each < std::min<std::size_t>(images.size(), 256); ++each) {
        const zarr_array other = array_at(level_keys(group, images[each])[0]).second;
        std::vector<std::string> unheard;
        header.series.push_back({text_of(member(images[each], "name")), other.lengths,
                                 image_of_level(group, images[each], 0, other, unheard).axes});
      }
    } catch (const file_fault& fault) {
      header.notes.push_back(fmt::format("not all of its levels can be read: {}", fault.what()));
    }
    if (images.size() > 1)
      header.leave_out(fmt::format("it has {} images, and series {} is read.", images.size(), series));
    note_others(group, keys, header);
    return finish(keys[to_size(level)], array, std::move(header));
  }

  /// Whatever else lies in an image's group.
  void note_others(const zarr_node& group, const std::vector<std::string>& keys, reader::header& header) const {
    std::vector<std::string> others;
    for (const std::string& name : files_->folders_in(group.key)) {
      const std::string key = key_in(group.key, name);
      if (std::ranges::any_of(keys, [&](const std::string& level) { return (level + '/').starts_with(key + '/'); }))
        continue;
      if (name != "labels") others.push_back(name);
      for (const std::string& labels : name == "labels" ? files_->folders_in(key) : std::vector<std::string>{})
        others.push_back(key_in(name, labels));
    }
    if (others.empty()) return;
    others.resize(std::min(others.size(), most_listed));
    header.leave_out(
        escaped(fmt::format("it also holds {}. To read that, add it to the path.", fmt::join(others, ", "))));
  }

  std::unique_ptr<reader> finish(const std::string& key, const zarr_array& array, reader::header header) const {
    if (leave_out_group_ && header.unread.empty()) header.unread = "it is a group around the array.";
    if (options_.level > 0 && header.unread.empty()) header.unread = "its finer levels are not read.";
    return read_chunks(files_, key, array, std::move(header), limits_);
  }

  std::shared_ptr<const zarr_store> files_;
  const io_limits& limits_;
  const image_options& options_;
  std::vector<zarr_node> found_;
  i64 searched_ = 0;
  bool leave_out_group_ = false;
};

}  // namespace

std::unique_ptr<reader> read_zarr(std::shared_ptr<const zarr_store> files, const std::string& key,
                                  const io_limits& limits, const image_options& options) {
  return image_finder(std::move(files), limits, options).open(key);
}

std::unique_ptr<reader> read_zipped_zarr(input_file& file, const std::string& within) {
  if (auto found = read_zarr(zip_store(file), within, file.limits(), file.options())) return found;
  if (!within.empty()) refuse("the archive has no such array.");
  refuse("it is a ZIP archive, such as .npz, with no Zarr in it. Unpack it first.");
}

std::unique_ptr<reader> read_zarr_folder(const fs::path& folder, const io_limits& limits,
                                         const image_options& options) {
  // The groups above it say whether it is a level, or holds labels.
  std::error_code failure;
  fs::path root = canonical(folder, failure);
  if (failure) refuse_with_code(failure.value());
  std::string key;
  for (; root.has_relative_path() && has_zarr_metadata(root.parent_path()); root = root.parent_path()) {
    key = key_in(root.filename(), key);
  }
  if (auto found = read_zarr(folder_store(root), key, limits, options)) return found;
  refuse("it is a store with no array in it.");
}

}  // namespace tilewave::detail
