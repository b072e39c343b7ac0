#pragma once

#include <string>

#include "core/types.hpp"

namespace tilewave::detail {

/// The instruction sets that the CPU kernels are compiled for, each a superset of the one before.
enum class simd_target : u8 { baseline, avx2, avx512 };

/// The best that this processor has, within the limit.
simd_target current_simd_target();

/// Lets the tests run the lesser targets.
void limit_simd_target(simd_target most);

std::string simd_target_name();

}  // namespace tilewave::detail
