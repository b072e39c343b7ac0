#include "kernels/target.hpp"

#include <algorithm>
#include <atomic>

namespace tilewave::detail {
namespace {

std::atomic<simd_target> limit{simd_target::avx512};

// Highway's own detection lives in its shared library, which in version 1.0 takes 4 ms to load: longer than the whole
// command needs for a small image. These are the features of its AVX2 and AVX3 targets.
simd_target detect() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return simd_target::baseline;
  }
  const bool has_avx512 =
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return has_avx512 ? simd_target::avx512 : simd_target::avx2;
#else
  return simd_target::baseline;
#endif
}

}  // namespace

simd_target current_simd_target() {
  static const simd_target best = detect();
  return std::min(best, limit.load(std::memory_order_relaxed));
}

void limit_simd_target(simd_target most) { limit = most; }

std::string simd_target_name() {
  const simd_target target = current_simd_target();
  return target == simd_target::avx512 ? "AVX-512" : target == simd_target::avx2 ? "AVX2" : "baseline";
}

}  // namespace tilewave::detail
