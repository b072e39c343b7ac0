#pragma once

#include <tilewave/metadata.hpp>

#include "io/bytes.hpp"

namespace tilewave::detail {

inline constexpr std::string_view exif_signature{"Exif\0", 5};

struct exif_fields {
  i64 orientation = 1;
  metadata resolution;
  bool is_damaged = false;  ///< Whether the orientation could not be read.
};

/// Reads the data of an APP1 marker that starts with `exif_signature`.
exif_fields parse_exif(byte_span marker);

}  // namespace tilewave::detail
