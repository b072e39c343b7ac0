#include "fuzzer.hpp"

void tilewave::detail::fuzz(std::string_view input) {
  if (input.starts_with("PK")) read_as_file(input);
}
