#include "io/jpeg/exif.hpp"

#include "io/fault.hpp"
#include "io/tiff/metadata.hpp"

namespace tilewave::detail {

exif_fields parse_exif(byte_span marker) {
  // The signature and a byte of padding are followed by a small TIFF file.
  const byte_span tiff = marker.subspan(std::min(marker.size(), exif_signature.size() + 1));
  exif_fields fields;
  bool has_orientation = false;
  try {
    const tiff_source source(std::ssize(tiff), [&](i64 offset, i64 bytes, void* into) {
      std::memcpy(into, tiff.data() + offset, to_size(bytes));
    });
    const tiff_directory directory(source, source.first_directory);
    fields.orientation = directory.integer(tag::orientation, 1);
    has_orientation = true;
    fields.resolution = resolution_in(directory);
  } catch (const file_fault&) {
    fields.is_damaged = !has_orientation;
  }
  return fields;
}

}  // namespace tilewave::detail
