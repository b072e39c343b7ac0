#include "fuzzer.hpp"

void tilewave::detail::fuzz(std::string_view input) {
  if (input.starts_with('P')) read_as_file(input);
}
