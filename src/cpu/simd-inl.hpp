// Helpers for the CPU kernels, compiled once for each instruction set. Highway's toggle takes the place of a guard.
#if defined(TILEWAVE_CPU_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_SIMD_INL
#undef TILEWAVE_CPU_SIMD_INL
#else
#define TILEWAVE_CPU_SIMD_INL
#endif

#include <algorithm>
#include <cstring>
#include <utility>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "core/types.hpp"
#include "cpu/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
HWY_INLINE i64 lanes_of(D d) {
  return static_cast<i64>(hn::Lanes(d));
}

/// Copies whole cache lines without first reading them. Call `hwy::FlushStream` before the kernel returns.
HWY_INLINE void copy_around_cache(std::byte* to, const std::byte* from, i64 bytes) {
  const hn::ScalableTag<u8> d;
  const auto address = static_cast<i64>(reinterpret_cast<std::uintptr_t>(to));
  const i64 head = HWY_TARGET == HWY_SCALAR ? bytes : std::min(bytes, -address & (cache_line - 1));
  const i64 end = head + (bytes - head) / cache_line * cache_line;
  if (head != 0) std::memcpy(to, from, static_cast<std::size_t>(head));
  for (i64 i = head; i < end; i += lanes_of(d)) {
    hn::Stream(hn::LoadU(d, reinterpret_cast<const u8*>(from + i)), d, reinterpret_cast<u8*>(to + i));
  }
  if (end != bytes) std::memcpy(to + end, from + end, static_cast<std::size_t>(bytes - end));
}

HWY_INLINE void copy_out(std::byte* to, const void* from, i64 bytes, bool bypass_cache) {
  if (bypass_cache) return copy_around_cache(to, static_cast<const std::byte*>(from), bytes);
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
}

#if HWY_TARGET != HWY_SCALAR
/// Fills each block of a vector from a place `step` bytes after that of the block before.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const std::byte* from, [[maybe_unused]] i64 step) {
  if constexpr (hn::MaxLanes(D{}) == 16) {
    return hn::LoadU(d, reinterpret_cast<const u8*>(from));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, from + step * (lanes_of(half) / 16), step), load_blocks(half, from, step));
  }
}
#endif

/// The lanes of `values` as an array, for the rare work across them.
template <class D>
struct lane_array {
  HWY_INLINE lane_array(D d, hn::Vec<D> values) { hn::StoreU(values, d, lanes); }
  [[nodiscard]] const hn::TFromD<D>* begin() const { return lanes; }
  [[nodiscard]] const hn::TFromD<D>* end() const { return lanes + hn::MaxLanes(D{}); }

  hn::TFromD<D> lanes[hn::MaxLanes(D{})];
};

/// `to_key` on a vector of the bits of `T`.
template <class T, class D>
HWY_INLINE hn::Vec<D> keys_of(D d, hn::Vec<D> bits) {
  const auto sign = hn::Set(d, static_cast<hn::TFromD<D>>(u64{1} << (8 * sizeof(T) - 1)));
  if constexpr (is_real<T>) {
    const hn::RebindToSigned<D> ds;
    return hn::Xor(bits, hn::Or(sign, hn::BitCast(d, hn::BroadcastSignBit(hn::BitCast(ds, bits)))));
  }
  return std::is_signed_v<T> ? hn::Xor(bits, sign) : bits;
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
