#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "words.hpp"

// The names that the command must know before it opens a file, to tell wrong usage from a failure and the images in a
// folder from the rest.

namespace tilewave::cli {

inline const std::vector<std::string>& image_extensions() {
  static const std::vector<std::string> all{"png", "jpg", "jpeg", "tif", "tiff", "btf", "npy",
                                            "pbm", "pgm", "ppm",  "pnm", "pam",  "pfm"};
  return all;
}

inline const std::vector<std::string>& compressions() {
  static const std::vector<std::string> all{"none", "lzw", "deflate", "zstd"};
  return all;
}

/// In lower case, without its dot.
inline std::string extension_of(const std::filesystem::path& file) {
  return file.has_extension() ? lower_case(file.extension().string().substr(1)) : "";
}

inline bool has_image_extension(const std::filesystem::path& file) {
  return contains(image_extensions(), extension_of(file));
}

}  // namespace tilewave::cli
