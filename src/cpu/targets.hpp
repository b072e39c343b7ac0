#pragma once

// Include this before any Highway header. It picks the instruction sets that every kernel is compiled for: the
// compiler's baseline and, on x86, AVX2 and AVX-512. More would multiply the build time and gain nothing at the speed
// of memory, and Highway 1.0 lets the compiler use AVX-VNNI in its later AVX-512 target, which Ice Lake and Zen 4 lack.

#include "kernels/target.hpp"

#ifdef __x86_64__
#define HWY_DISABLED_TARGETS (((1LL << 15) - 1) & ~(HWY_AVX3 | HWY_AVX2))
#else
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

namespace tilewave::detail {

/// The best of a function's versions that this processor can run. Those that were not compiled are null.
template <class Function>
Function* choose_target(Function* baseline, std::type_identity_t<Function>* avx2,
                        std::type_identity_t<Function>* avx512) {
  const simd_target target = current_simd_target();
  if (target == simd_target::avx512 && avx512 != nullptr) return avx512;
  return target != simd_target::baseline && avx2 != nullptr ? avx2 : baseline;
}

}  // namespace tilewave::detail

#define TW_DISPATCH(function) \
  choose_target(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function))
