// Moves between packed pixels of two to four samples and separate planes.
#if defined(TILEWAVE_CPU_INTERLEAVE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_INTERLEAVE_INL
#undef TILEWAVE_CPU_INTERLEAVE_INL
#else
#define TILEWAVE_CPU_INTERLEAVE_INL
#endif

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// The planes lie `step` elements apart.
template <class T>
HWY_NOINLINE void deinterleave(const T* packed, int channels, i64 pixels, T* planes, i64 step) {
  const hn::ScalableTag<T> d;
  i64 i = 0;
  for (; i + lanes_of(d) <= pixels; i += lanes_of(d)) {
    auto a = hn::Zero(d);
    auto b = a;
    auto c = a;
    auto e = a;
    if (channels == 2) hn::LoadInterleaved2(d, packed + 2 * i, a, b);
    if (channels == 3) hn::LoadInterleaved3(d, packed + 3 * i, a, b, c);
    if (channels == 4) hn::LoadInterleaved4(d, packed + 4 * i, a, b, c, e);
    hn::StoreU(a, d, planes + i);
    hn::StoreU(b, d, planes + step + i);
    if (channels > 2) hn::StoreU(c, d, planes + 2 * step + i);
    if (channels > 3) hn::StoreU(e, d, planes + 3 * step + i);
  }
  for (; i < pixels; ++i) {
    for (int k = 0; k < channels; ++k) planes[k * step + i] = packed[i * channels + k];
  }
}

template <class T>
HWY_NOINLINE void interleave(const T* planes, i64 step, int channels, i64 pixels, T* packed) {
  const hn::ScalableTag<T> d;
  i64 i = 0;
  for (; i + lanes_of(d) <= pixels; i += lanes_of(d)) {
    const auto a = hn::LoadU(d, planes + i);
    const auto b = hn::LoadU(d, planes + step + i);
    if (channels == 2) hn::StoreInterleaved2(a, b, d, packed + 2 * i);
    if (channels == 3) hn::StoreInterleaved3(a, b, hn::LoadU(d, planes + 2 * step + i), d, packed + 3 * i);
    if (channels == 4) {
      hn::StoreInterleaved4(a, b, hn::LoadU(d, planes + 2 * step + i), hn::LoadU(d, planes + 3 * step + i), d,
                            packed + 4 * i);
    }
  }
  for (; i < pixels; ++i) {
    for (int k = 0; k < channels; ++k) packed[i * channels + k] = planes[k * step + i];
  }
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
