// Threads unite runs in one forest. Its roots then get a bit each, and a root's number is the count of those before it.

#include "kernels/components.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr i64 block_runs = find_pieces_kernel::block_runs;
static_assert(block_runs == usual_threads * word_bits);

/// For each word of roots its bits and how many come before it in its block; and how many before each block.
struct root_ranks {
  uint2* words;
  u32* blocks;

  __device__ explicit root_ranks(const find_pieces_kernel& kernel)
      : words(reinterpret_cast<uint2*>(kernel.ranks + 2)),
        blocks(reinterpret_cast<u32*>(words + divide_up(kernel.runs, block_runs) * usual_threads)) {}
};

/// The sum over the earlier threads of the block, and in `total` over all.
__device__ __forceinline__ u32 sum_before(u32 value, u32& total) {
  __shared__ u32 warp_sums[usual_threads / warp_threads];
  u32 running = sum_up_to_lane(value);
  if (threadIdx.x % warp_threads == warp_threads - 1) warp_sums[threadIdx.x / warp_threads] = running;
  __syncthreads();
  total = 0;
  for (int warp = 0; warp < usual_threads / warp_threads; ++warp) {
    running += warp < threadIdx.x / warp_threads ? warp_sums[warp] : 0;
    total += warp_sums[warp];
  }
  return running - value;
}

__global__ void __launch_bounds__(usual_threads) plant(u32* forest, i64 runs) {
  const auto first = static_cast<u32>(4 * grid_thread());
  if (first + 4 <= runs) return store_pack<u32, 4>(forest + first, {first, first + 1, first + 2, first + 3});
  for (u32 run = first; run < runs; ++run) forest[run] = run;
}

template <bool HasLinks>
__global__ void __launch_bounds__(usual_threads) link_runs(const __grid_constant__ find_pieces_kernel kernel) {
  if (grid_thread() >= kernel.words) return;
  const i64 word = kernel.span.first_word + grid_thread();
  for_each_link<HasLinks>(
      kernel.grid, word, kernel.grid.words.position_of(word), [&](int) -> const run_span& { return kernel.span; },
      [&](i64 run, int, i64 other) {
        unite(kernel.forest, static_cast<u32>(run - kernel.first_run), static_cast<u32>(other - kernel.first_run));
      });
}

__global__ void __launch_bounds__(usual_threads) mark_roots(const __grid_constant__ find_pieces_kernel kernel) {
  const root_ranks ranks(kernel);
  const u32 lane = threadIdx.x % warp_threads;
  const auto first = static_cast<u32>(grid_thread() - lane) * word_bits + lane;
  u32 own = 0;
#pragma unroll 8
  for (u32 k = 0; k < warp_threads; ++k) {
    const u32 run = first + k * word_bits;
    const u32 bits = __ballot_sync(whole_warp, run < kernel.runs && kernel.forest[run] == run);
    own = lane == k ? bits : own;
  }
  u32 total = 0;
  ranks.words[grid_thread()] = {own, sum_before(__popc(own), total)};
  if (threadIdx.x == 0) ranks.blocks[blockIdx.x] = total;
}

__global__ void __launch_bounds__(usual_threads)
    rank_blocks(const __grid_constant__ find_pieces_kernel kernel, int blocks) {
  u32* const counts = root_ranks(kernel).blocks;
  const int each = (blocks + usual_threads - 1) / usual_threads;
  const int end = min(blocks, static_cast<int>(threadIdx.x + 1) * each);
  u32 sum = 0;
  for (int i = threadIdx.x * each; i < end; ++i) sum += counts[i];
  u32 total = 0;
  sum = sum_before(sum, total);
  for (int i = threadIdx.x * each; i < end; ++i) sum += std::exchange(counts[i], sum);
  if (threadIdx.x == 0) kernel.ranks[0] = total;
}

__global__ void __launch_bounds__(usual_threads) number_runs(const __grid_constant__ number_pieces_kernel kernel) {
  if (grid_thread() >= kernel.found.runs) return;
  const root_ranks ranks(kernel.found);
  const u32 root = root_of(kernel.found.forest, static_cast<u32>(grid_thread()));
  const uint2 word = ranks.words[root / word_bits];
  kernel.pieces[grid_thread()] =
      kernel.earlier + ranks.blocks[root / block_runs] + word.y + __popc(word.x & bits_through(root % word_bits));
}

/// A thread paints `Pixels` neighbours within one word, several times.
template <class T, int Pixels>
__global__ void __launch_bounds__(usual_threads) paint(const __grid_constant__ paint_runs_kernel kernel, voxel groups) {
  constexpr int in_flight = 4;
  const int planes = kernel.grid.planes();
  const i64 first = i64{blockIdx.x} * usual_threads * in_flight + threadIdx.x;
  i64 words[in_flight];
  int bits[in_flight];
  u32 inside[in_flight];
  TW_UNROLL
  for (int k = 0; k < in_flight; ++k) {
    const i64 group = min(first + k * usual_threads, groups.count() - 1);
    i64 x = group * Pixels;
    words[k] = 0;
    if (kernel.length != kernel.row_words * word_bits) {
      const voxel at = groups.position_of(group);
      x = at.x * Pixels + kernel.skipped;
      words[k] = at.y * kernel.row_words;
    }
    words[k] += x >> 5;
    bits[k] = static_cast<int>(x & 31);
    inside[k] = kernel.words[words[k] * planes] >> bits[k] & bits_through(Pixels - 1);
  }
  TW_UNROLL
  for (int k = 0; k < in_flight; ++k) {
    if (first + k * usual_threads >= groups.count()) return;
    pack<T, Pixels> painted;
    for (T& each : painted.values) each = static_cast<T>(kernel.background);
    if (inside[k] != 0) {
      const u32 starts = kernel.grid.starts_in(kernel.words + words[k] * planes);
      const T* const values =
          reinterpret_cast<const T*>(kernel.values) + (kernel.firsts[words[k]] - kernel.first_run - 1);
      TW_UNROLL
      for (int i = 0; i < Pixels; ++i) {
        if ((inside[k] >> i & 1) != 0) painted.values[i] = values[__popc(starts & bits_through(bits[k] + i))];
      }
    }
    store_pack<T, Pixels>(reinterpret_cast<T*>(kernel.output) + (first + k * usual_threads) * Pixels, painted);
  }
}

template <class T, int Pixels>
void paint_with(cuda_launch& on, const paint_runs_kernel& kernel) {
  if (Pixels > 1 && (kernel.length % Pixels != 0 || kernel.skipped % Pixels != 0 || !is_aligned(kernel.output, 16)))
    return paint_with<T, 1>(on, kernel);
  const voxel groups{1, 1, kernel.rows, kernel.length / Pixels};
  on.run(paint<T, Pixels>, divide_up(groups.count(), 4 * usual_threads), usual_threads, 0, kernel, groups);
}

}  // namespace

void find_pieces_kernel::on_cuda(cuda_launch& on) const {
  const i64 blocks = divide_up(runs, block_runs);
  on.run(plant, divide_up(runs, 4 * usual_threads), usual_threads, 0, forest, runs);
  on.run(grid.has_links ? link_runs<true> : link_runs<false>, divide_up(words, usual_threads), usual_threads, 0, *this);
  on.run(mark_roots, blocks, usual_threads, 0, *this);
  on.run(rank_blocks, 1, usual_threads, 0, *this, static_cast<int>(blocks));
}

void number_pieces_kernel::on_cuda(cuda_launch& on) const {
  on.run(number_runs, divide_up(found.runs, usual_threads), usual_threads, 0, *this);
}

void paint_runs_kernel::on_cuda(cuda_launch& on) const {
  width == 1 ? paint_with<u8, 8>(on, *this) : paint_with<u32, 4>(on, *this);
}

}  // namespace tilewave::detail
