#include "io/tiff/format.hpp"

#include "io/tiff/values.hpp"

namespace tilewave::detail {
namespace {

bool has_signature(std::string_view start) {
  using namespace std::string_view_literals;
  return std::ranges::count(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, start.substr(0, 4)) > 0;
}

}  // namespace

file_format tiff_format() {
  return {.description = {.name = "tiff",
                          .extensions = {"tif", "tiff", "btf"},
                          .summary = "Pictures and stacks of any type, with all their metadata",
                          .takes_quality = false,
                          .compressions = {"none", "lzw", "deflate", "zstd"},
                          .takes_pyramid = true},
          .title = "TIFF",
          .has_signature = has_signature,
          .read = read_tiff,
          .plan = plan_tiff,
          .write = write_tiff,
          .convert = [](const output_request& request) { return to_stored_values(request.image); }};
}

file_format cog_format() {
  file_format format = tiff_format();
  format.description.name = "cog";
  format.description.extensions = {"tif"};
  format.description.summary = "A cloud-optimised GeoTIFF: one plane in tiles, with overviews";
  format.description.compressions = {"deflate", "zstd", "lzw", "none"};
  format.title = "COG";
  format.has_signature = nullptr;
  format.read = nullptr;
  return format;
}

}  // namespace tilewave::detail
