#pragma once

// Copies of a run of bytes by a team of threads, at any alignment, touching nothing outside the run.

#include "cuda/common.cuh"

namespace tilewave::detail {

/// Starts a copy from global to shared memory that bypasses the registers, where the GPU can.
template <int Bytes>
__device__ __forceinline__ void copy_async(void* shared, const void* global) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<u32>(__cvta_generic_to_shared(shared));
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(global), "n"(Bytes) : "memory");
  }
#else
  using word = std::conditional_t<Bytes == 16, uint4, bits_of_size<Bytes> >;
  *static_cast<word*>(shared) = *static_cast<const word*>(global);
#endif
}

/// Waits for this thread's asynchronous copies. A barrier must follow before other threads read them.
__device__ __forceinline__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// How far ahead of its own tile a block asks for memory. Loads that find it in the L2 cache take a short and steady
/// time, so blocks hardly wait for them or for each other. Much further ahead, it is evicted before it is used.
inline i64 prefetch_distance(const cuda_limits& limits) { return limits.multiprocessors * 40 * kib; }

#if __CUDA_ARCH__ >= 900
inline constexpr bool can_prefetch = true;
#else
inline constexpr bool can_prefetch = false;
#endif

/// Asks for `bytes` bytes at `offset` in an array of `size` bytes to be brought to the L2 cache, where the GPU can.
__device__ __forceinline__ void prefetch_tile([[maybe_unused]] const std::byte* array, [[maybe_unused]] i64 size,
                                              [[maybe_unused]] i64 offset, [[maybe_unused]] int bytes) {
#if __CUDA_ARCH__ >= 900
  if (bytes < 16 || offset + bytes > size) return;
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(array + offset) & ~std::uintptr_t{15};
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(bytes & ~15));
#endif
}

/// Writes aligned words, each shifted together from two aligned words of the source.
__device__ inline __noinline__ void copy_unaligned(std::byte* to, const std::byte* from, int bytes, int member,
                                                   int members) {
  constexpr int in_flight = 4;
  const int head = min(bytes, 4 + static_cast<int>((0 - reinterpret_cast<std::uintptr_t>(to)) % 4));
  const auto shift = static_cast<int>(reinterpret_cast<std::uintptr_t>(from + head) % 4);
  const int words = max(bytes - head - 4, 0) / 4;
  const auto* const source = reinterpret_cast<const u32*>(from + head - shift);
  for (int first = member; first < words; first += in_flight * members) {
    u32 joined[in_flight];
    for (int k = 0; k < in_flight; ++k) {
      const int i = min(first + k * members, words - 1);
      joined[k] = __funnelshift_r(source[i], source[i + 1], 8 * shift);
    }
    for (int k = 0; k < in_flight; ++k) {
      if (first + k * members < words) reinterpret_cast<u32*>(to + head)[first + k * members] = joined[k];
    }
  }
  for (int i = member; i < bytes - 4 * words; i += members) {
    const int at = i < head ? i : i + 4 * words;
    to[at] = from[at];
  }
}

/// Starts loading a tile. `shared` is aligned to 16 bytes.
__device__ __forceinline__ void load_tile(std::byte* shared, const std::byte* global, int bytes, int member,
                                          int members) {
  int done = 0;
  if (is_aligned(global, 16)) {
    done = bytes & ~15;
    for (int i = member * 16; i < done; i += members * 16) copy_async<16>(shared + i, global + i);
  } else if (is_aligned(global, 4)) {
    done = bytes & ~3;
    for (int i = member * 4; i < done; i += members * 4) copy_async<4>(shared + i, global + i);
  }
  if (done != bytes) copy_unaligned(shared + done, global + done, bytes - done, member, members);
}

/// Copies between any two places, 16 bytes at a time if they are aligned alike.
__device__ __forceinline__ void store_tile(std::byte* to, const std::byte* from, int bytes, int member, int members) {
  if ((reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | bytes) % 16 != 0) {
    const int head = static_cast<int>((0 - reinterpret_cast<std::uintptr_t>(to)) % 16);
    if (bytes < 64 || !is_aligned(from + head, 16)) return copy_unaligned(to, from, bytes, member, members);
    const int body = (bytes - head) & ~15;
    for (int i = member; i < bytes - body; i += members) to[i < head ? i : i + body] = from[i < head ? i : i + body];
    to += head;
    from += head;
    bytes = body;
  }
#pragma unroll 2
  for (int i = member * 16; i < bytes; i += members * 16) {
    *reinterpret_cast<uint4*>(to + i) = *reinterpret_cast<const uint4*>(from + i);
  }
}

}  // namespace tilewave::detail
