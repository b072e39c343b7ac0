#pragma once

// One pass of a radix sort within a block: where each element goes, given its digit.
//
// A warp holds consecutive rows of 32 elements and counts their digits in shared memory. An atomic addition gives a
// rank at a fraction of the cost of voting, but CUDA does not promise that lanes which meet at one counter go in their
// order. So whoever allows atomics checks the result, and ranks again without them if it is not stable.

#include "cuda/common.cuh"

namespace tilewave::detail {

template <int Digits>
struct digit_ranker {
  u32* counts;  ///< `Digits` for each warp.

  static constexpr int bytes(int threads) { return threads / warp_threads * Digits * 4; }
  static __device__ int lane() { return static_cast<int>(threadIdx.x % warp_threads); }
  static __device__ int warp() { return static_cast<int>(threadIdx.x / warp_threads); }

  /// Where this thread's element of a row lies among the block's.
  static __device__ int place_of(int row, int rows) { return (warp() * rows + row) * warp_threads + lane(); }

  [[nodiscard]] __device__ u32* own() const { return counts + warp() * Digits; }

  /// Turns each digit into `digit + Digits * rank`, with its rank within the warp.
  template <int Rows>
  __device__ __forceinline__ void rank(u32 (&digits)[Rows], int rows, bool may_use_atomics) const {
    for (int i = lane(); i < Digits / 4; i += warp_threads) reinterpret_cast<uint4*>(own())[i] = {};
    __syncwarp();
    // Lanes that meet take turns, so votes are quicker for few different digits.
    if (may_use_atomics &&
        __popc(__ballot_sync(whole_warp, digits[0] == __shfl_xor_sync(whole_warp, digits[0], 1))) < 8) {
      TW_UNROLL
      for (int row = 0; row < Rows; ++row) {
        if (row < rows) digits[row] += Digits * atomicAdd(own() + digits[row], 1);
      }
      return;
    }
    TW_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (row >= rows) break;
      const u32 peers = __match_any_sync(whole_warp, digits[row]);
      const u32 rank = own()[digits[row]] + __popc(peers & ((1U << lane()) - 1));
      __syncwarp();
      if (peers >> lane() == 1) own()[digits[row]] = rank + 1;
      __syncwarp();
      digits[row] += Digits * rank;
    }
  }

  /// After a barrier, for the thread of each digit: how many elements have it.
  [[nodiscard]] __device__ __forceinline__ u32 total() const {
    u32 sum = 0;
    if (threadIdx.x >= Digits) return 0;
#pragma unroll 8
    for (u32 other = 0; other < blockDim.x / warp_threads; ++other) sum += counts[other * Digits + threadIdx.x];
    return sum;
  }

  /// The sum of `value` over the threads before this one, among the first `Digits`. All threads call it.
  static __device__ __forceinline__ u32 sum_before(u32 value) {
    __shared__ u32 warp_sums[Digits / warp_threads];
    u32 running = sum_up_to_lane(value);
    if (lane() == warp_threads - 1 && threadIdx.x < Digits) warp_sums[warp()] = running;
    __syncthreads();
    for (int other = 0; other < Digits / warp_threads - 1; ++other) running += other < warp() ? warp_sums[other] : 0;
    return running - value;
  }

  /// Turns the counts into places, given where the thread's digit starts. It ends with a barrier.
  __device__ __forceinline__ void start_at(u32 start) const {
    if (threadIdx.x < Digits) {
#pragma unroll 8
      for (u32 other = 0; other < blockDim.x / warp_threads; ++other) {
        u32& count = counts[other * Digits + threadIdx.x];
        const u32 next = start + count;
        count = start;
        start = next;
      }
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ __forceinline__ u32 target_of(u32 ranked) const {
    return own()[ranked % Digits] + ranked / Digits;
  }
};

}  // namespace tilewave::detail
