#include "fuzzer.hpp"

#include "io/png/chunks.hpp"

void tilewave::detail::fuzz(std::string_view input) {
  // A changed chunk would get no further than its checksum, so each is given the right one.
  byte_vector file;
  append(file, bytes_of(png_signature));
  for (input.remove_prefix(std::min(input.size(), png_signature.size())); input.size() >= 12;) {
    const std::size_t length = std::min<std::size_t>(load<u32>(input.data(), std::endian::big), input.size() - 12);
    append_chunk(file, input.substr(4, 4), bytes_of(input.substr(8, length)));
    input.remove_prefix(12 + length);
  }
  read_as_file(as_text(file));
}
