#include "fuzzer.hpp"

void tilewave::detail::fuzz(std::string_view input) { check_description(parse_shaped_description(input, 1, 6)); }
