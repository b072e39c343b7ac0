#include "fuzzer.hpp"

void tilewave::detail::fuzz(std::string_view input) {
  check_description(parse_ome_description(input, 1, 12));
  check_description(parse_ome_description(input, 3, 2));
}
