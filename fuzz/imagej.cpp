#include "fuzzer.hpp"

void tilewave::detail::fuzz(std::string_view input) {
  const std::optional<stack_description> stack = parse_imagej_description(input);
  check_description(stack);
  if (!stack) return;
  // Whatever the unit holds, writing it must not change the axes.
  const auto again = parse_imagej_description(format_imagej_description(stack->lengths, stack->metadata));
  require(again && again->lengths.slices == stack->lengths.slices && again->lengths.pages() == stack->lengths.pages());
}
