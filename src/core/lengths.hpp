#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewave::detail {

struct lengths_with_unit {
  std::vector<double> values;
  std::string unit;
};

/// Reads "0.5um", "2um,0.5um,0.5um" or "2,0.5,0.5um". Empty unless there are up to three finite lengths, none below
/// zero, and the last has the unit of all that have one.
std::optional<lengths_with_unit> parse_lengths(std::string_view text);

}  // namespace tilewave::detail
