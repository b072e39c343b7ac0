#include "kernels/rank_search.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr int narrowing_threads = 1024;
constexpr int part_count = 256;

/// A lane's eighth of 256 counts.
struct warp_counts {
  static constexpr int own = part_count / warp_threads;

  __device__ explicit warp_counts(const u64* all) {
    TW_UNROLL
    for (int i = 0; i < own; ++i) sum += counts[i] = all[threadIdx.x % warp_threads * own + i];
  }

  [[nodiscard]] __device__ u64 total() const { return shuffle_from(sum_up_to_lane(sum), warp_threads - 1); }

  /// The count that holds `rank`, or the last. Adds those before it to `below`.
  [[nodiscard]] __device__ int find(u64 rank, u64& below) const {
    const u64 end = below + sum_up_to_lane(sum);
    const int lane = min(__popc(__ballot_sync(whole_warp, end <= rank)), warp_threads - 1);
    below = end - sum;
    int found = 0;
    TW_UNROLL
    for (int i = 0; i + 1 < own; ++i) {
      if (found == i && below + counts[i] <= rank) {
        below += counts[i];
        ++found;
      }
    }
    below = shuffle_from(below, lane);
    return lane * own + shuffle_from(found, lane);
  }

  u64 counts[own];
  u64 sum = 0;
};

/// A block has one search. Its warps add up the table in parts, and the first finds the part and the digit.
__global__ void __launch_bounds__(narrowing_threads) narrow(const __grid_constant__ narrowing_kernel kernel) {
  __shared__ u64 parts[part_count];
  const auto index = static_cast<int>(blockIdx.x);
  const u64* const table = kernel.table_for(index);
  const bool has_parts = kernel.digit_bits == 16;
  if (has_parts) {
#pragma unroll 2
    for (u32 part = threadIdx.x / warp_threads; part < part_count; part += narrowing_threads / warp_threads) {
      u64 sum = 0;
      TW_UNROLL
      for (int i = 0; i < part_count; i += warp_threads)
        sum += table[part * part_count + i + threadIdx.x % warp_threads];
      sum = sum_up_to_lane(sum);
      if (threadIdx.x % warp_threads == warp_threads - 1) parts[part] = sum;
    }
    __syncthreads();
  }
  if (threadIdx.x >= warp_threads) return;
  const warp_counts coarse(has_parts ? parts : table);
  const rank_search search = kernel.search_at(index, coarse.total());
  u64 below = 0;
  int digit = coarse.find(search.rank, below);
  if (has_parts) digit = digit * part_count + warp_counts(table + digit * part_count).find(search.rank, below);
  if (threadIdx.x == 0) kernel.after[index] = search.with_digit(kernel.digit_bits, digit, below, table[digit]);
}

}  // namespace

void narrowing_kernel::on_cuda(cuda_launch& on) const {
  on.run(narrow, before.size, digit_bits == 16 ? narrowing_threads : warp_threads, 0, *this);
}

}  // namespace tilewave::detail
