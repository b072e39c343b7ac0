#pragma once

#include <tiffio.h>

#include <map>

#include "support.hpp"

namespace tilewave::detail {

/// A page for libtiff to write.
struct reference_page {
  test_image image;  ///< With the axes yx or yxs.
  std::map<u32, int> tags{};
  int bits = 0;  ///< If not the type's own.
  int rows = 7;  ///< In a strip.
  int tile = 0;  ///< The side of a tile, or 0 for strips.
  std::string description{};
  std::function<void(TIFF*)> customise = [](TIFF*) {};
};

class tiff_test : public file_test {
 protected:
  /// `mode` is that of TIFFOpen, such as "wb8" for big-endian BigTIFF.
  std::string reference_file(const std::vector<reference_page>& pages, const char* mode = "w");

  /// The samples of every page of a file in strips, as libtiff reads them.
  std::string reference_samples(const std::string& file);
};

/// A little-endian classic file with `data` from offset 8, and then one directory of single LONG values.
std::string handmade_tiff(const std::map<u32, u32>& tags, const std::string& data);

}  // namespace tilewave::detail
