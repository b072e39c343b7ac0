#pragma once

// Small pieces that most kernels use.

#include <cuda_runtime.h>

#include "cuda/launch.hpp"
#include "formula/number.hpp"

namespace tilewave::detail {

inline constexpr int warp_threads = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFF;

/// Of a block, where a kernel has no reason for another number.
inline constexpr int usual_threads = 256;

/// Turing's multiprocessor holds 1,024 threads, and every later one at least 1,536.
inline constexpr int threads_in_an_sm =
#if __CUDA_ARCH__ == 750
    1024;
#else
    1536;
#endif

/// For launch bounds: `Wanted` blocks, or as many as the card being compiled for holds.
template <int Threads, int Wanted>
inline constexpr int blocks_that_fit = std::min(Wanted, threads_in_an_sm / Threads);

/// `N` elements that move in one access.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) pack {
  T values[N];
};

template <class T>
inline constexpr int per_vector = 16 / sizeof(T);

__host__ __device__ inline bool is_aligned(const void* pointer, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(pointer) % bytes == 0;
}

/// Loads 4, 8 or 16 aligned bytes as whole words, which keeps narrow elements packed in registers.
template <class T, int N>
__device__ __forceinline__ pack<T, N> load_pack(const T* from) {
  constexpr std::size_t bytes = sizeof(T) * N;
  using word = std::conditional_t<bytes == 16, uint4, bits_of_size<bytes>>;
  return cast_bits<pack<T, N>>(*reinterpret_cast<const word*>(from));
}

template <class T, int N>
__device__ __forceinline__ void store_pack(T* to, const pack<T, N>& values) {
  constexpr std::size_t bytes = sizeof(T) * N;
  using word = std::conditional_t<bytes == 16, uint4, bits_of_size<bytes>>;
  *reinterpret_cast<word*>(to) = cast_bits<word>(values);
}

/// Turns a word of narrow integers into their keys.
template <class T>
inline constexpr u32 key_bias = std::is_signed_v<T> ? ~0U / bits_of<T>(-1) * sign_bit<T> : 0;

/// Byte `index` of a word, made the last byte of a float above 2^23. That is quicker than a conversion.
__device__ __forceinline__ float byte_as_float(u32 word, int index) {
  return __uint_as_float(__byte_perm(word, __float_as_uint(0x1p23F), 0x7440 + index)) - 0x1p23F;
}

/// Applies a 32-bit shuffle to each word of a value of any size.
template <class T, class Shuffle>
__device__ __forceinline__ T shuffle_words(const T& value, Shuffle shuffle) {
  u32 words[(sizeof(T) + 3) / 4]{};
  memcpy(words, &value, sizeof value);
  for (u32& word : words) word = shuffle(word);
  T result;
  memcpy(&result, words, sizeof result);
  return result;
}

template <class T>
__device__ __forceinline__ T shuffle_down(const T& value, int distance) {
  return shuffle_words(value, [distance](u32 word) { return __shfl_down_sync(whole_warp, word, distance); });
}

template <class T>
__device__ __forceinline__ T shuffle_up(const T& value, int distance) {
  return shuffle_words(value, [distance](u32 word) { return __shfl_up_sync(whole_warp, word, distance); });
}

template <class T>
__device__ __forceinline__ T shuffle_from(const T& value, int lane) {
  return shuffle_words(value, [lane](u32 word) { return __shfl_sync(whole_warp, word, lane); });
}

/// The sum over this lane of a warp and those before it.
template <class T>
__device__ __forceinline__ T sum_up_to_lane(T value) {
  TW_UNROLL
  for (int distance = 1; distance < warp_threads; distance *= 2) {
    const T earlier = shuffle_up(value, distance);
    if (static_cast<int>(threadIdx.x % warp_threads) >= distance) value = earlier + value;
  }
  return value;
}

__device__ __forceinline__ i64 grid_thread() { return i64{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ __forceinline__ i64 grid_threads() { return i64{gridDim.x} * blockDim.x; }

template <class Kernel>
__global__ void for_each_index(const Kernel kernel, i64 count) {
  for (i64 i = grid_thread(); i < count; i += grid_threads()) kernel.run(i);
}

/// Enqueues `kernel.run(i)` for every index. For work too small to tune.
template <class Kernel>
void launch_each(cuda_launch& on, const Kernel& kernel, i64 count) {
  if (count > 0) on.run(for_each_index<Kernel>, std::min<i64>(divide_up(count, 128), 1 << 20), 128, 0, kernel, count);
}

}  // namespace tilewave::detail
