#include "io/reader.hpp"

#include "core/text.hpp"
#include "io/fault.hpp"
#include "io/format.hpp"
#include "io/picture/picture.hpp"
#include "io/picture/signature.hpp"
#include "io/sequence/input.hpp"
#include "io/zarr/format.hpp"

namespace tilewave::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view zip_signature = "PK\3\4";

/// The archive in which `path` lies, if some part of it before the last is a file.
std::optional<fs::path> archive_around(fs::path path) {
  std::error_code failure;
  while (!exists(path, failure) && path.has_relative_path()) {
    path = path.parent_path();
    if (is_regular_file(path, failure)) return path;
  }
  return std::nullopt;
}

std::unique_ptr<reader> with_choices_checked(std::unique_ptr<reader> source, const image_options& options) {
  const reader::header& header = source->describe();
  check_choice("series", options.series.value_or(0), std::max<i64>(std::ssize(header.series), 1));
  check_choice("level", options.level.value_or(0), std::max<i64>(std::ssize(header.levels), 1));
  return source;
}

/// Owns the file, and puts its name into errors.
class named_reader final : public file_reader {
 public:
  named_reader(const fs::path& path, std::string name, const io_limits& limits, const image_options& options)
      : path_(path), name_(std::move(name)) {
    if (options.sequence) {
      format_ = read_sequence(path, limits, options);
    } else if (is_store(path)) {
      format_ = with_choices_checked(read_zarr_folder(path, limits, options), options);
      struct stat status{};
      if (stat(path.c_str(), &status) != 0) refuse_with_code();
      identity_ = {status.st_dev, status.st_ino};
    } else if (const std::optional<fs::path> archive = archive_around(path)) {
      input_file& file = file_.emplace(*archive, limits, options);
      if (file.head(zip_signature.size()) != zip_signature) refuse_with_code(ENOTDIR);
      std::string within = (path.lexically_relative(*archive) / "").lexically_normal().parent_path();
      format_ = with_choices_checked(read_zipped_zarr(file, within == "." ? "" : within), options);
    } else if (std::error_code ignored;
               path.filename().native().find_first_of("*?") != std::string::npos && !exists(path, ignored)) {
      throw file_fault("there is no such file. To read those that match as one image, add --sequence z, t or c.",
                       std::make_error_code(std::errc::no_such_file_or_directory));
    } else {
      format_ = read_any_format(file_.emplace(path, limits, options));
    }
    if (file_) identity_ = file_->identity();
  }

  [[nodiscard]] const header& describe() const override { return format_->describe(); }
  [[nodiscard]] file_identity identity() const override { return identity_; }
  [[nodiscard]] fs::path path() const override { return path_ == "-" ? "" : path_; }

  void read(const box& region, std::byte* into) override {
    if (region.count() > 0) naming_file("read", name_, [&] { format_->read(region, into); });
  }

 private:
  fs::path path_;
  std::string name_;
  file_identity identity_;
  std::optional<input_file> file_;
  std::unique_ptr<reader> format_;
};

}  // namespace

std::unique_ptr<reader> read_any_format(input_file& file) {
  const std::string_view start = file.head(signature_bytes);
  if (start.empty()) refuse("it is empty.");
  if (const file_format* format = format_with_signature(start))
    return with_choices_checked(format->read(file), file.options());
  if (start.starts_with(zip_signature)) return with_choices_checked(read_zipped_zarr(file, ""), file.options());
  if (const std::string_view other = foreign_format(start); !other.empty()) {
    const bool is_from_microscope =
        std::ranges::count(std::array{"Zeiss CZI", "Nikon ND2", "Leica LIF", "Olympus OIR"}, other) > 0;
    refuse("it is a picture in the format {}, which is not read. Convert it to {}.", other,
           is_from_microscope ? "OME-TIFF with Bio-Formats' bfconvert" : "PNG or TIFF");
  }
  if (start.find("\"zarr_format\"") != std::string_view::npos || file.path().filename() == "zarr.json")
    refuse("it is the metadata of a Zarr. Name its folder.");
  if (start.starts_with("\x1f\x8b")) refuse("it is compressed with gzip. Unpack it first, or pipe it in from zcat.");
  refuse("it is not a {} file. Convert it to one of those.", format_titles([](const format_description& each) {
           return !each.is_store && format_named(each.extensions[0])->name == each.name;
         }));
}

std::unique_ptr<file_reader> open_reader(const std::filesystem::path& path, const io_limits& limits,
                                         const image_options& options) {
  const std::string name = path == "-" ? "standard input" : path.string();
  return naming_file("read", name, [&] { return std::make_unique<named_reader>(path, name, limits, options); });
}

}  // namespace tilewave::detail

bool tilewave::is_store(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path name = path.has_filename() ? path : path.parent_path();
  return path != "-" && is_directory(path, ignored) &&
         (detail::has_zarr_metadata(path) || detail::lower_case(name.extension().native()) == ".zarr");
}
