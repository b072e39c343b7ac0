#include "files.hpp"

#include <tilewave/file.hpp>

#include "words.hpp"

namespace tilewave::cli {

bool is_folder(const path& operand) {
  std::error_code ignored;
  return operand != "-" && std::filesystem::is_directory(operand, ignored) && !is_store(operand);
}

const std::vector<std::string>& image_extensions() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> joined;
    for (const format_description& format : formats()) {
      for (const std::string& extension : format.extensions) {
        if (!contains(joined, extension)) joined.push_back(extension);
      }
    }
    return joined;
  }();
  return all;
}

std::string extension_of(const path& file) {
  if (!file.has_filename() && lower_case(file.parent_path().extension().string()) == ".zarr") return "zarr";
  return file.has_extension() ? lower_case(file.extension().string().substr(1)) : "";
}

bool has_image_extension(const path& file) { return contains(image_extensions(), extension_of(file)); }
bool has_table_extension(const path& file) { return contains(table_formats(), extension_of(file)); }

}  // namespace tilewave::cli
