#include "fuzzer.hpp"

void tilewave::detail::fuzz(std::string_view input) {
  if (input.starts_with("II") || input.starts_with("MM")) read_as_file(input);
}
