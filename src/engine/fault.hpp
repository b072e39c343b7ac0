#pragma once

#include <string_view>

#include "kernels/fault.hpp"

namespace tilewave::detail {

/// Throws the exception that `code` stands for, unless it is zero.
void throw_if_fault(std::string_view operation, u64 code);

}  // namespace tilewave::detail
