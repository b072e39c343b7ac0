// Converts rows between f16 and f32 with the processor's own instructions, where it has them.
#if defined(TILEWAVE_CPU_HALVES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_HALVES_INL
#undef TILEWAVE_CPU_HALVES_INL
#else
#define TILEWAVE_CPU_HALVES_INL
#endif

#include "cpu/simd-inl.hpp"
#include "formula/number.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// Highway's stand-ins for the instructions neither round to even nor keep infinities.
inline constexpr bool converts_halves = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;

template <class D>
HWY_INLINE hn::Vec<D> load_halves(D d, const half* from) {
  const hn::Rebind<u16, D> bits;
  const hn::Rebind<hwy::float16_t, D> halves;
  return hn::PromoteTo(d, hn::BitCast(halves, hn::LoadU(bits, reinterpret_cast<const u16*>(from))));
}

/// `canonical` on a vector.
template <class D>
HWY_INLINE hn::Vec<D> canonical_lanes(D d, hn::Vec<D> values) {
  return hn::IfThenElse(hn::Eq(values, values), values, hn::Set(d, canonical_nan<hn::TFromD<D>>()));
}

/// The bits that `to_half` gives.
template <class D>
HWY_INLINE auto half_bits(D d, hn::Vec<D> values) {
  return hn::BitCast(hn::Rebind<u16, D>{}, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>{}, canonical_lanes(d, values)));
}

template <class D = hn::ScalableTag<float>>
HWY_NOINLINE void widen_halves(const half* from, i64 count, float* to) {
  i64 i = 0;
  if constexpr (converts_halves) {
    for (; i + lanes_of(D{}) <= count; i += lanes_of(D{})) hn::StoreU(load_halves(D{}, from + i), D{}, to + i);
  }
  for (; i < count; ++i) to[i] = to_float(from[i]);
}

template <class D = hn::ScalableTag<float>>
HWY_NOINLINE void narrow_to_halves(const float* from, i64 count, half* to) {
  i64 i = 0;
  if constexpr (converts_halves) {
    for (; i + lanes_of(D{}) <= count; i += lanes_of(D{}))
      hn::StoreU(half_bits(D{}, hn::LoadU(D{}, from + i)), hn::Rebind<u16, D>{}, reinterpret_cast<u16*>(to + i));
  }
  for (; i < count; ++i) to[i] = to_half(from[i]);
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
