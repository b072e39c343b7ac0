#include "fuzzer.hpp"

#include "io/jpeg/exif.hpp"

void tilewave::detail::fuzz(std::string_view input) {
  const exif_fields fields = parse_exif(bytes_of(input));
  require(!fields.is_damaged || fields.orientation == 1);
}
