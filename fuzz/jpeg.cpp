#include "fuzzer.hpp"

void tilewave::detail::fuzz(std::string_view input) {
  if (input.starts_with("\xff\xd8")) read_as_file(input);
}
