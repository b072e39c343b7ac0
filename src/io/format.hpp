#pragma once

// What a file format provides. A new one is a folder with a `file_format` in it, and a line in `format.cpp`.

#include "io/conversion.hpp"
#include "io/files/input_file.hpp"
#include "io/files/output_store.hpp"
#include "io/reader.hpp"
#include "io/writer.hpp"

namespace tilewave::detail {

/// A reader that fills in its header when it is made.
class format_reader : public reader {
 public:
  [[nodiscard]] const header& describe() const final { return header_; }

 protected:
  header header_;
};

/// A request to write an image.
struct output_request {
  image_info image;
  std::string format;  ///< One of the format's extensions, or its name.
  write_options options;
  bool is_stream = false;
  std::filesystem::path path{};
};

/// The file must outlive its reader or writer. The functions throw `file_fault`.
struct file_format {
  format_description description;
  std::string_view title;  ///< As messages spell it.

  /// Whether a file that starts with these `signature_bytes`, or is no longer, is for this format's reader.
  /// These two are null for a store, and for a variant that another format's reader takes.
  bool (*has_signature)(std::string_view start) = nullptr;

  std::unique_ptr<reader> (*read)(input_file& file) = nullptr;

  /// Also checks that the format can hold the image, and that the compression is one of its own.
  output_plan (*plan)(const output_request& request) = nullptr;

  std::unique_ptr<writer> (*write)(const output_request& request, output_file& file) = nullptr;
  std::unique_ptr<writer> (*write_store)(const output_request& request, output_store& store) = nullptr;

  /// Gives a conversion if the format stores other pixels than the image's. `plan` and `write` then see its result.
  std::optional<pixel_conversion> (*convert)(const output_request& request) = nullptr;
};

inline constexpr i64 signature_bytes = 512;

const std::vector<file_format>& file_formats();

/// Null if there is none.
const file_format* format_with_signature(std::string_view start);

/// "PNG, JPEG or TIFF", for the formats that are `wanted`.
std::string format_titles(const std::function<bool(const format_description&)>& wanted);

/// The reader for whichever format `file` holds.
std::unique_ptr<reader> read_any_format(input_file& file);

}  // namespace tilewave::detail
