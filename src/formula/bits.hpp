#pragma once

// Rows of pixels as bits, 32 to a word, with the first pixel in the lowest.

#include "core/types.hpp"

namespace tilewave::detail {

inline constexpr int word_bits = 32;

/// The bits up to and with `bit`.
TW_FORMULA u32 bits_through(int bit) { return ~0U >> (word_bits - 1 - bit); }

TW_FORMULA int count_ones(u32 bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/// The position of the lowest and of the highest bit that is set. One must be.
TW_FORMULA int lowest_one(u32 bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

TW_FORMULA int highest_one(u32 bits) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(bits));
#else
  return 31 - __builtin_clz(bits);
#endif
}

}  // namespace tilewave::detail
