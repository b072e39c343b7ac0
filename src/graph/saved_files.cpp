#include "graph/saved_files.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include <tilewave/missing.hpp>

#include "core/missing.hpp"
#include "engine/file.hpp"
#include "graph/axis_order.hpp"
#include "graph/masked.hpp"
#include "graph/premultiplied.hpp"
#include "graph/side_view.hpp"
#include "graph/tables.hpp"

namespace tilewave::detail {
namespace {

namespace fs = std::filesystem;

/// Null if it is unknown, which the check of the output then says.
const format_description* format_of(const saved_file& file) { return output_format(file.path, file.options); }

/// OME-Zarr has one axis for channels and samples.
vertex_ptr for_ome_zarr(const vertex_ptr& image) {
  const image_info& info = image->image();
  if (axis_of(info, 'c') < 0 || axis_of(info, 's') < 0) return image;
  const char single = length_of(info, 'c') == 1 ? 'c' : 's';
  return length_of(info, single) == 1 ? lazy(image).at(single, 0).vertex() : image;
}

/// The image as the format can hold it, with its axes in the order that the format has them.
vertex_ptr fitted_to(context& call, const saved_file& file) {
  const std::string name = format_of(file) != nullptr ? format_of(file)->name : "";
  const bool is_tiff = name == "tiff" || name == "cog";
  const bool is_store = name.ends_with("zarr");
  vertex_ptr image = file.image;
  if (has_mask(*image) && (is_store || name == "cog" || file.options.pyramid))
    image = with_nodata_for_mask(image, &call);
  // Where nothing says that a mask's pixels are missing, they must not pass for foreground.
  if (has_mask_nodata(image->image()) && !is_tiff && !is_store) image = fill_nodata(lazy(image), {0}).vertex();
  if (is_premultiplied(*image) && !is_tiff && name != "npy") image = divided_by_alpha(image);
  // An array keeps the order that it was given in.
  const bool is_array = name == "npy" || name == "zarr";
  if (!is_array) image = with_rows_and_columns(image);
  if (name == "ome.zarr") image = for_ome_zarr(image);
  const std::string order = is_array ? as_given(*image).axes : name == "ome.zarr" ? "tcszyx" : image->image().axes;
  const std::string numbered = numbered_axes(file.path);
  std::string all = numbered;
  std::ranges::copy_if(order, std::back_inserter(all),
                       [&](char axis) { return numbered.find(axis) == std::string::npos; });
  return in_order(image, all);
}

/// An option that no file can use stays, so that it is refused.
template <class Takes, class Drop>
void leave_to_takers(std::vector<saved_file>& files, Takes takes, Drop drop) {
  const auto is_taker = [&](const saved_file& file) { return format_of(file) != nullptr && takes(*format_of(file)); };
  if (std::ranges::none_of(files, is_taker)) return;
  for (saved_file& file : files) {
    if (!is_taker(file)) drop(file.options);
  }
}

}  // namespace

class saved_files::file_target final : public output_target {
 public:
  file_target(saved_file file, std::vector<std::unique_ptr<file_output>>& written)
      : file_(std::move(file)), written_(written) {}

  const sink& open(context& call, const vertex& image) override {
    written_.push_back(std::make_unique<file_output>(call, image.image(), file_.path, file_.options));
    return *(output_ = written_.back().get());
  }

  void finish() override { output_->finish(); }
  [[nodiscard]] std::string_view label() const override { return "write"; }

 private:
  saved_file file_;
  std::vector<std::unique_ptr<file_output>>& written_;
  file_output* output_ = nullptr;
};

class saved_files::table_target final : public output_target {
 public:
  table_target(saved_file file, std::vector<std::unique_ptr<table_file>>& written)
      : file_(std::move(file)), written_(written) {}

  const sink& open(context&, const vertex&) override { throw std::logic_error("an image for a table's file"); }

  void take(context& call, const lowered& rows) override {
    if (call.is_dry()) return;
    table_file& file = *written_.emplace_back(
        std::make_unique<table_file>(file_.path, column_names(*rows.source), file_.options, limits_for(call)));
    for_each_block(call, std::get<table_info>(rows.source->info), std::get<table_nodes>(rows.made),
                   [&](const table& block) { file.append(block); });
  }

 private:
  saved_file file_;
  std::vector<std::unique_ptr<table_file>>& written_;
};

saved_files::saved_files(context& call) : call_(call) {}

// Having delegated, it removes its folders also if a later file is refused.
saved_files::saved_files(context& call, std::vector<saved_file> files) : saved_files(call) {
  leave_to_takers(
      files, [](const format_description& format) { return format.takes_quality; },
      [](write_options& options) { options.quality.reset(); });
  leave_to_takers(
      files, [](const format_description& format) { return !format.compressions.empty(); },
      [](write_options& options) { options.compression.clear(); });
  leave_to_takers(
      files, [](const format_description& format) { return format.takes_pyramid; },
      [](write_options& options) { options.pyramid = false; });
  leave_to_takers(
      files, [](const format_description& format) { return format.is_store; },
      [](write_options& options) {
        options.chunks.clear();
        options.zarr_version.reset();
      });
  for (auto file = files.begin(); file != files.end(); ++file) {
    if (std::any_of(files.begin(), file, [&](const saved_file& other) { return is_same_file(other.path, file->path); }))
      fail("two outputs are both {}. Give each a name of its own.", file->path.string());
    for (const saved_file& store : files) {
      if (format_of(store) != nullptr && format_of(store)->is_store &&
          way_within(store.path, file->path).value_or(".") != ".")
        fail("the output {} lies within the output {}. Write it in a second run.", file->path.string(),
             store.path.string());
    }
    if (file->creates_folders)
      create_folder((file->path.has_filename() ? file->path : file->path.parent_path()).parent_path());
    targets_.push_back(target_for(*file));
    outputs_.push_back({file->image, targets_.back().get()});
  }
}

std::unique_ptr<output_target> saved_files::target_for(saved_file& file) {
  if (file.image->kind() == value_kind::table) {
    table_file::check(file.path, file.options);
    return std::make_unique<table_target>(file, tables_);
  }
  file.image = fitted_to(call_, file);
  static_cast<void>(check_output(call_, file.image->image(), file.path, file.options));
  return std::make_unique<file_target>(file, written_);
}

saved_files::~saved_files() {
  written_.clear();
  tables_.clear();
  // Only one that is empty can go.
  std::error_code ignored;
  for (const fs::path& folder : std::views::reverse(new_folders_)) fs::remove(folder, ignored);
}

void saved_files::create_folder(const fs::path& folder) {
  std::error_code problem;
  if (folder.empty() || fs::exists(folder, problem)) return;
  create_folder(folder.parent_path());
  if (fs::create_directory(folder, problem)) new_folders_.push_back(folder);
  if (problem) fail<file_error>("cannot create the folder {}: {}.", folder.string(), problem.message());
}

void saved_files::publish() {
  if (written_.empty() && tables_.empty()) return;
  std::vector<pending_file*> tables(tables_.size());
  std::ranges::transform(tables_, tables.begin(), &std::unique_ptr<table_file>::get);
  detail::publish(call_, written_, std::move(tables));
}

}  // namespace tilewave::detail
