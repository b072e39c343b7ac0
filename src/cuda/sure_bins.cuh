#pragma once

#include "cuda/common.cuh"
#include "kernels/histogram.hpp"

namespace tilewave::detail {

/// Tells a float's bin from its position alone, unless that is close to an edge. The position never falls as the value
/// rises, so the edges' own positions show how close is too close.
class sure_bins {
 public:
  /// All threads of a block make it together.
  __device__ explicit sure_bins(const binning& bins)
      : scale_(static_cast<float>(bins.scale / 2)),
        offset_(static_cast<float>(-bins.origin * bins.scale - 0.5)),
        first_(static_cast<u32>(bins.first_bin)),
        count_(static_cast<u32>(bins.last_bin + 1 - bins.first_bin)) {
    __shared__ u32 worst;
    if (threadIdx.x == 0) worst = 0;
    __syncthreads();
    for (u32 i = threadIdx.x; i <= count_ && bins.last_bin >= bins.first_bin; i += blockDim.x) {
      const auto edge = from_key<float>(i < count_ ? bins.starts[first_ + i] : bins.last_key);
      atomicMax(&worst, magnitude_bits(position_of(edge) - (static_cast<float>(first_ + i) - 0.5F)));
    }
    __syncthreads();
    reach_ = bins.last_bin >= bins.first_bin && scale_ > 0 ? 0.49999F - __uint_as_float(worst) : 0;
  }

  /// The bin, or -1 if it is not sure.
  [[nodiscard]] __device__ __forceinline__ int bin_of(float value) const {
    const float position = position_of(value);
    const float shifted = position + rounding_shift<float>;
    const u32 bin = __float_as_uint(shifted) - __float_as_uint(rounding_shift<float>);
    return bin - first_ < count_ && ::fabsf(position - (shifted - rounding_shift<float>)) < reach_
               ? static_cast<int>(bin)
               : -1;
  }

 private:
  /// The middle of each bin is at its number.
  [[nodiscard]] __device__ __forceinline__ float position_of(float value) const {
    return multiply_add(value, scale_, offset_);
  }

  float scale_;
  float offset_;
  u32 first_;
  u32 count_;
  float reach_ = 0;
};

}  // namespace tilewave::detail
