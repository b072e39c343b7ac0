#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <tilewave/executor.hpp>
#include <tilewave/export.hpp>
#include <tilewave/image.hpp>
#include <tilewave/lazy.hpp>
#include <tilewave/table.hpp>

namespace tilewave {

/// A format that is read and written.
struct format_description {
  std::string name;                     ///< In lower case, such as "tiff".
  std::vector<std::string> extensions;  ///< In lower case and without their dot. The first is the usual one.
  std::string summary;                  ///< What it holds, in a line.
  bool takes_quality = false;
  std::vector<std::string> compressions;  ///< The first is the default. Empty if there is no choice.
  bool is_store = false;                  ///< A folder of chunks, which takes `chunks` and `zarr_version`.
  bool takes_pyramid = false;
};

TILEWAVE_API const std::vector<format_description>& formats();

/// The one of `formats()` with this name or extension, in any letter case and with or without a dot. Null if there is
/// none.
TILEWAVE_API const format_description* format_named(std::string_view name_or_extension);

struct write_options {
  std::string format{};          ///< A format's name or extension. Empty means the path's own.
  std::optional<int> quality{};  ///< For JPEG, 1 to 100.
  std::string compression{};     ///< One of the format's `compressions`, such as "zstd".
  bool overwrite = false;        ///< Without it, a file that already exists is an error.
  bool keep_location = false;    ///< Without it, a GPS position is kept only in a file that replaces its input.
  bool pyramid = false;  ///< For TIFF: tiles, and levels of half the size each. COG and OME-Zarr always have them.
  std::vector<std::int64_t>
      chunks{};                       ///< For Zarr, a chunk's lengths. Fewer than there are axes are for the last ones.
  std::optional<int> zarr_version{};  ///< 3 by default, or 2.
};

/// One of the images in a file.
struct series_info {
  std::string name{};
  tilewave::shape shape{};
  std::string axes{};
};

struct file_info {
  std::string format;  ///< "png", "pgm", "npy" and so on, as decided by the content.
  image_info image;
  std::vector<series_info> series{};  ///< Empty if the file holds one image.
  std::vector<shape> levels{};        ///< The image's shape at each resolution. Empty if it has one.
};

/// "gray", "red", "green", "blue" or "alpha" for each band. Empty if the image does not say.
TILEWAVE_API std::vector<std::string> band_role_names(const image_info& image);

/// Whether a file's extension or first bytes are those of a picture or a `.npy`. It may still be damaged, or in a
/// format that Tilewave does not read, such as BMP. Throws `file_error` if its name does not tell and it cannot be
/// opened.
TILEWAVE_API bool is_picture(const std::filesystem::path& path);

/// Whether it is a folder that is one Zarr, and so no folder of images.
TILEWAVE_API bool is_store(const std::filesystem::path& path);

/// Reads a file's header. Here and below, the path "-" is standard input or output.
TILEWAVE_API file_info inspect(const std::filesystem::path& path, const image_options& options = {},
                               const executor& on = default_executor());

/// Reads a whole file into host memory.
TILEWAVE_API image read(const std::filesystem::path& path, const image_options& options = {},
                        const executor& on = default_executor());

/// Reads only the header. Whatever computes the result opens the file again, reads the parts that it needs, and throws
/// `file_error` if the file has changed by then.
TILEWAVE_API lazy open(const std::filesystem::path& path, const image_options& options = {});

/// Writes to a temporary file and renames it when whole, so that a failure leaves `path` as it was. The
/// sidecars of a file that is replaced, such as its `.ovr`, go with it. With `{z}`, `{t}` or `{c}` in its name, or
/// `{z:04}`, it writes a file for each position.
TILEWAVE_API void write(const image_view& input, const std::filesystem::path& path, const write_options& options = {},
                        const executor& on = default_executor());

/// Computes and writes in pieces, so that the image need not fit in memory.
TILEWAVE_API void write(const lazy& input, const std::filesystem::path& path, const write_options& options = {},
                        const executor& on = default_executor());

/// In one of `table_formats()`. A path with no extension, such as "-", gets CSV.
TILEWAVE_API void write(const table& input, const std::filesystem::path& path, const write_options& options = {},
                        const executor& on = default_executor());

struct file_contents {
  std::filesystem::path path;
  std::variant<lazy, table> contents;
};

/// The files share their passes, and none takes its name until all are whole. An option such as a quality goes to each
/// whose format has it.
TILEWAVE_API void write(const std::vector<file_contents>& files, const write_options& options = {},
                        const executor& on = default_executor());

/// One file for the rows of many tables, with a first column "file" that tells them apart.
class TILEWAVE_API table_gatherer {
 public:
  /// A table may lack some of `columns`, which are then undefined in its rows.
  table_gatherer(const std::filesystem::path& path, std::vector<std::string> columns, const write_options& options = {},
                 const executor& on = default_executor());
  table_gatherer(const table_gatherer&) = delete;
  table_gatherer& operator=(const table_gatherer&) = delete;
  ~table_gatherer();

  void add(std::string_view file, const table& rows);

  /// Without this call the path stays as it was.
  void finish();

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace tilewave
