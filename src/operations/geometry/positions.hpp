#pragma once

// Positions along an axis, as people write them.

#include "core/check.hpp"
#include "core/image.hpp"

namespace tilewave::detail {

/// One for each position, or none.
std::vector<std::string> names_along(const image_info& input, char axis);

/// Capitals count only if they tell names apart.
i64 position_of(const checker& check, std::vector<std::string> names, std::string wanted, char axis);

std::optional<i64> whole_number_in(std::string_view text);

/// The indices that START:STOP[:STEP] takes of `length`, by Python's rules. Empty for any other text.
std::optional<std::vector<i64>> slice_in(const checker& check, std::string_view text, i64 length);

}  // namespace tilewave::detail
