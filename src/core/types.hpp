#pragma once

// Short type names, and the step from a run-time dtype to a C++ type. Usable from CUDA code.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <tilewave/dtype.hpp>

// TW_FORMULA marks arithmetic that both back ends inline, and TW_RARE what they call. TW_VECTOR_LOOP marks a loop of
// independent iterations, which a GPU unrolls into registers and a CPU runs on its vector unit. TW_UNROLL and
// TW_ROLLED say whether a GPU unrolls any other loop.
#ifdef __CUDA_ARCH__
#define TW_VECTOR_LOOP _Pragma("unroll")
#define TW_UNROLL _Pragma("unroll")
#define TW_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define TW_VECTOR_LOOP
#define TW_UNROLL
#define TW_ROLLED
#else
#define TW_VECTOR_LOOP _Pragma("omp simd")
#define TW_UNROLL
#define TW_ROLLED
#endif
#ifdef __CUDACC__
#define TW_FORMULA __host__ __device__ __forceinline__
#define TW_RARE __host__ __device__ inline __attribute__((noinline))
#else
#define TW_FORMULA inline __attribute__((always_inline))
#define TW_RARE inline __attribute__((noinline))
#endif

namespace tilewave::detail {

using u8 = std::uint8_t;
using i8 = std::int8_t;
using u16 = std::uint16_t;
using i16 = std::int16_t;
using u32 = std::uint32_t;
using i32 = std::int32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
__extension__ using u128 = unsigned __int128;
__extension__ using i128 = __int128;

inline constexpr i64 kib = i64{1} << 10;
inline constexpr i64 mib = i64{1} << 20;
inline constexpr i64 gib = i64{1} << 30;
inline constexpr i64 max_array_bytes = i64{1} << 44;

template <class T>
inline constexpr bool is_real = !std::is_integral_v<T>;

/// Whether it is one of the two floats that are only stored, and are computed with as f32.
template <class T>
inline constexpr bool is_short_real = is_real<T> && sizeof(T) == 2;

/// The unsigned integer of `Bytes` bytes.
template <std::size_t Bytes>
using bits_of_size =
    std::conditional_t<Bytes == 1, u8, std::conditional_t<Bytes == 2, u16, std::conditional_t<Bytes == 4, u32, u64>>>;

template <class T>
using bits_of = bits_of_size<sizeof(T)>;

constexpr bool is_signed_integer(dtype type) {
  return type == dtype::i8 || type == dtype::i16 || type == dtype::i32 || type == dtype::i64;
}

/// The largest value of an integer type.
constexpr i128 highest_of(dtype type) {
  if (type == dtype::boolean) return 1;
  return (i128{1} << (8 * size_of(type) - (is_signed_integer(type) ? 1 : 0))) - 1;
}

constexpr i128 lowest_of(dtype type) { return is_signed_integer(type) ? -highest_of(type) - 1 : 0; }

constexpr i64 divide_up(i64 value, i64 step) { return (value + step - 1) / step; }
constexpr i64 round_up(i64 value, i64 step) { return divide_up(value, step) * step; }

/// Calls `function` with a zero of the C++ type that stores `type`. A boolean is stored as u8.
template <class Function>
constexpr decltype(auto) with_type(dtype type, Function&& function) {
  switch (type) {
    case dtype::i8: return function(i8{});
    case dtype::u16: return function(u16{});
    case dtype::i16: return function(i16{});
    case dtype::u32: return function(u32{});
    case dtype::i32: return function(i32{});
    case dtype::u64: return function(u64{});
    case dtype::i64: return function(i64{});
    case dtype::f16: return function(half{});
    case dtype::bf16: return function(bfloat{});
    case dtype::f32: return function(float{});
    case dtype::f64: return function(double{});
    default: return function(u8{});
  }
}

/// Calls `function` with a zero of the unsigned type of `bytes` bytes, for code that only moves values.
template <class Function>
constexpr decltype(auto) with_width(i64 bytes, Function&& function) {
  switch (bytes) {
    case 1: return function(u8{});
    case 2: return function(u16{});
    case 4: return function(u32{});
    default: return function(u64{});
  }
}

constexpr std::size_t to_size(i64 count) { return static_cast<std::size_t>(count); }

}  // namespace tilewave::detail
