#pragma once

// The exact sum of f32 that span too many powers of two for two doubles.

#include "cuda/common.cuh"
#include "formula/reduce.hpp"

namespace tilewave::detail {

/// Once something does not fit, a thread keeps a double in shared memory for every 16 exponents. The values in one have
/// 39 bits, so it adds thousands of them exactly.
template <int Threads>
class binned_sum : public real_accumulator<float, false> {
 public:
  __device__ binned_sum() {
    __shared__ double all[bin_count * Threads];
    bins_ = all + threadIdx.x;
  }

  template <bool Filtered, int N>
  __device__ __forceinline__ void add(const float (&values)[N], const value_filter& filter, const place& at) {
    if constexpr (Filtered) {
      for (const float value : values) skipped += filter.keeps(value) ? 0 : 1;
    }
    if (binned_ == 0) {
      if (try_adding<Filtered>(values, filter, {})) return;
      TW_ROLLED
      for (int i = 0; i < bin_count; ++i) bins_[i * Threads] = 0;
    }
    TW_UNROLL
    for (const float value : values)
      bins_[(magnitude_bits(value) >> 27) * Threads] += term<Filtered>(value, filter, {});
    binned_ += N;
    if (binned_ < most_binned) return;
    TW_ROLLED
    for (int i = 0; i < bin_count; ++i) spill(*at.overflow, bins_[i * Threads]);
    binned_ = 0;
  }

  /// Empties the bins into `overflow`. All threads of a warp call it together.
  __device__ void finish(wide_sum* overflow) const {
    if (!__any_sync(whole_warp, binned_ > 0)) return;
    TW_ROLLED
    for (int i = 0; i < bin_count; ++i) {
      const double own = binned_ > 0 ? bins_[i * Threads] : 0;
      if (!__any_sync(whole_warp, own != 0)) continue;
      short_sum part;
      part.add(own, nullptr);
      TW_ROLLED
      for (int distance = warp_threads / 2; distance > 0; distance /= 2)
        part.merge(shuffle_down(part, distance), nullptr);
      if (threadIdx.x % warp_threads == 0) part.flush(*overflow);
    }
  }

 private:
  static constexpr int bin_count = 16;
  static constexpr int most_binned = 8192;

  double* bins_;
  int binned_ = 0;  ///< Values since the bins were cleared.
};

}  // namespace tilewave::detail
