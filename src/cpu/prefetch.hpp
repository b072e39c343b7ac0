#pragma once

#include <cstdint>

#include "core/types.hpp"

namespace tilewave::detail {

inline constexpr i64 cache_line = 64;

/// The values are the compiler's degrees of locality.
enum class cache_level : u8 { second = 2, first = 3 };

/// Asks for a cache line for each 64 of `bytes`, from `offset` bytes after `start`. They may lie past the array.
template <cache_level Level>
[[gnu::always_inline]] inline void prefetch(const void* start, i64 offset, i64 bytes = 1) {
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(start) + static_cast<std::uintptr_t>(offset);
  for (i64 i = 0; i < bytes; i += cache_line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): no pointer may point past the array
    __builtin_prefetch(reinterpret_cast<const void*>(first + static_cast<std::uintptr_t>(i)), 0,
                       static_cast<int>(Level));
  }
}

/// Asks for the memory some way past `bytes` bytes at `next`. The processor's own prefetcher stops at each page.
[[gnu::always_inline]] inline void prefetch_ahead(const void* next, i64 bytes) {
  prefetch<cache_level::first>(next, 2048, bytes);
}

}  // namespace tilewave::detail
