#pragma once

// What a file format provides. Each function throws `file_fault`.

#include "io/input_file.hpp"
#include "io/output_file.hpp"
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

/// The lengths of the axes as `reader::read` delivers them.
inline const shape& stored_shape(const reader::header& header) {
  return header.rearranged ? header.rearranged->stored : header.image.shape;
}

/// A request to write an image.
struct output_request {
  image_info image;
  std::string format;  ///< In lower case, with one spelling a format: "jpg", "tif".
  write_options options;
  bool is_stream = false;
};

// The file must outlive its reader or writer. A writer's `commit` completes the bytes, and the file's publishes them.
// A `plan_` function also checks that the format can hold the image.

std::unique_ptr<reader> read_netpbm(input_file& file);
output_plan plan_netpbm(const output_request& request);
std::unique_ptr<writer> write_netpbm(const output_request& request, output_file& file);

std::unique_ptr<reader> read_npy(input_file& file);
output_plan plan_npy(const output_request& request);
std::unique_ptr<writer> write_npy(const output_request& request, output_file& file);

std::unique_ptr<reader> read_png(input_file& file);
output_plan plan_png(const output_request& request);
std::unique_ptr<writer> write_png(const output_request& request, output_file& file);

std::unique_ptr<reader> read_jpeg(input_file& file);
output_plan plan_jpeg(const output_request& request);
std::unique_ptr<writer> write_jpeg(const output_request& request, output_file& file);

std::unique_ptr<reader> read_tiff(input_file& file);
output_plan plan_tiff(const output_request& request);
std::unique_ptr<writer> write_tiff(const output_request& request, output_file& file);

/// The reader for whichever format `file` holds.
std::unique_ptr<reader> read_any_format(input_file& file);

}  // namespace tilewave::detail
