#include "kernels/distance.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

/// A warp goes along a row or against it, and gives each word the last feature that it has passed, or -1.
__global__ void __launch_bounds__(usual_threads)
    find_nearest(const __grid_constant__ row_distance_kernel kernel, i64 row_words) {
  const i64 row = grid_thread() / warp_threads / 2;
  const int side = static_cast<int>(threadIdx.x / warp_threads % 2);
  const int lane = threadIdx.x % warp_threads;
  if (row >= kernel.rows) return;
  i32 passed = -1;
  for (i64 done = 0; done < row_words; done += warp_threads) {
    const bool exists = done + lane < row_words;
    const i64 word = side == 0 ? done + lane : row_words - 1 - done - lane;
    const u32 bits = exists ? kernel.words[row * row_words + word] : 0;
    const auto own = static_cast<i32>(word * word_bits + (side == 0 ? highest_one(bits) : lowest_one(bits)));
    const u32 holders = __ballot_sync(whole_warp, bits != 0);
    const u32 earlier = holders & ((1U << lane) - 1);
    const i32 nearest = __shfl_sync(whole_warp, own, highest_one(earlier));
    if (exists) kernel.nearest[2 * (row * row_words + word) + side] = earlier != 0 ? nearest : passed;
    if (holders != 0) passed = __shfl_sync(whole_warp, own, highest_one(holders));
  }
}

/// A thread takes four pixels.
template <class D>
__global__ void __launch_bounds__(usual_threads)
    along_rows(const __grid_constant__ row_distance_kernel kernel, i64 row_words) {
  constexpr int each = 4;
  const i64 word = grid_thread() / (word_bits / each);
  if (word >= kernel.rows * row_words) return;
  const i64 row = word >> 32 == 0 ? static_cast<u32>(word) / static_cast<u32>(row_words) : word / row_words;
  const auto start = static_cast<i32>(word - row * row_words) * word_bits;
  const int first = threadIdx.x % (word_bits / each) * each;
  const u32 bits = kernel.words[word];
  pack<D, 16 / sizeof(D)> found[sizeof(D) / 4]{};
  D* const values = reinterpret_cast<D*>(found);
  if ((~bits >> first & 15) != 0 || kernel.addends != nullptr) {
    const int2 outside = reinterpret_cast<const int2*>(kernel.nearest)[word];
    const u64 weight = kernel.weight_of(row);
    TW_UNROLL
    for (int i = 0; i < each; ++i) {
      const u32 before = bits & bits_through(first + i);
      const u32 after = bits >> (first + i);
      const i32 x = start + first + i;
      values[i] = min(kernel.between<D>(row, weight, x, before != 0 ? start + highest_one(before) : outside.x),
                      kernel.between<D>(row, weight, x, after != 0 ? x + lowest_one(after) : outside.y));
    }
  }
  D* const to = reinterpret_cast<D*>(kernel.output) + row * kernel.length + start + first;
  if (i64{start} + first + each <= kernel.length && is_aligned(to, 16)) {
    for (int i = 0; i < sizeof(D) / 4; ++i) store_pack(to + 2 * i, found[i]);
    return;
  }
  TW_UNROLL
  for (int i = 0; i < each; ++i) {
    if (i64{start} + first + i < kernel.length) to[i] = values[i];
  }
}

constexpr int block_lines = 64;
constexpr int rows_a_thread = 8;
constexpr int block_rows = usual_threads / block_lines * rows_a_thread;
constexpr int longest_search = 128;

__device__ __forceinline__ i64 start_of(const line_distance_kernel& kernel, i64 line) {
  const i64 plane = kernel.outer == 1 ? 0 : line / kernel.inner;
  return line + plane * (kernel.length - 1) * kernel.inner;
}

/// A thread takes some neighbours along a line, so that each value that it reads serves them all. Blocks that follow
/// each other are on the same lines, and share what they read.
template <class D>
__global__ void __launch_bounds__(usual_threads)
    search_lines(const __grid_constant__ line_distance_kernel kernel, u32 row_blocks) {
  const i64 line = i64{blockIdx.x / row_blocks} * block_lines + threadIdx.x % block_lines;
  const i64 first = i64{blockIdx.x % row_blocks} * block_rows + threadIdx.x / block_lines * rows_a_thread;
  if (line >= kernel.outer * kernel.inner || first >= kernel.length) return;
  const i64 stride = kernel.inner;
  const i64 start = start_of(kernel, line) + first * stride;
  const D* const from = reinterpret_cast<const D*>(kernel.input) + start;
  const auto before = static_cast<int>(first);
  const auto rows = static_cast<int>(kernel.length - first);
  const auto reach = static_cast<int>(min(kernel.scale.reach, kernel.length));
  const auto way = [&](int steps) {
    return steps > reach ? out_of_reach<D> - 1 : static_cast<D>(kernel.scale.weight) * static_cast<u32>(steps * steps);
  };
  D own[rows_a_thread];
  D best[rows_a_thread];
  D worst = 0;
  for (int i = 0; i < rows_a_thread; ++i) worst |= best[i] = own[i] = i < rows ? from[i * stride] : 0;
  if (worst != 0) {
    D ways[rows_a_thread];
    for (int i = 0; i < rows_a_thread; ++i) ways[i] = way(i);
    TW_UNROLL
    for (int i = 0; i < rows_a_thread; ++i) {
      TW_UNROLL
      for (int j = 0; j < rows_a_thread; ++j) {
        if (j < rows) best[i] = min(best[i], own[j] + ways[i < j ? j - i : i - j]);
      }
    }
    const int furthest = min(reach, max(before, rows - rows_a_thread));
    constexpr int at_once = 4;
    TW_ROLLED
    for (int steps = 1; steps <= furthest; steps += at_once) {
      bool can_improve = false;
      for (int i = 0; i < rows_a_thread; ++i) can_improve |= best[i] > way(steps + min(i, rows_a_thread - 1 - i));
      if (!can_improve) break;
      // Far from any feature so far, it will hardly meet one in time.
      const bool is_hopeless = steps > 32 && steps % 16 == 1 && furthest > longest_search &&
                               (best[0] > way(4 * longest_search) || __ldcg(kernel.failed + line) != 0);
      if (steps > longest_search || is_hopeless) {
        kernel.failed[line] = 1;
        return;
      }
      D above[at_once];
      D below[at_once];
      for (int k = 0; k < at_once; ++k) {
        above[k] = steps + k <= before ? from[-(steps + k) * stride] : out_of_reach<D>;
        below[k] =
            rows_a_thread - 1 + steps + k < rows ? from[(rows_a_thread - 1 + steps + k) * stride] : out_of_reach<D>;
      }
      TW_UNROLL
      for (int k = 0; k < at_once; ++k) {
        TW_UNROLL
        for (int i = 0; i < rows_a_thread; ++i) {
          const D further = way(steps + k + i);
          best[i] = min(best[i], above[k] + further);
          best[rows_a_thread - 1 - i] = min(best[rows_a_thread - 1 - i], below[k] + further);
        }
      }
    }
  }
  TW_UNROLL
  for (int i = 0; i < rows_a_thread; ++i) {
    if (i < rows)
      reinterpret_cast<D*>(kernel.output)[start + i * stride] =
          best[i] > kernel.scale.limit ? out_of_reach<D> : best[i];
  }
}

template <class D>
__global__ void __launch_bounds__(warp_threads) finish_lines(const __grid_constant__ line_distance_kernel kernel) {
  for (i64 line = grid_thread(); line < kernel.outer * kernel.inner; line += grid_threads()) {
    if (kernel.failed[line] == 0) continue;
    const i64 start = start_of(kernel, line);
    kernel.by_envelope(reinterpret_cast<const D*>(kernel.input) + start, reinterpret_cast<D*>(kernel.output) + start,
                       kernel.inner);
  }
}

}  // namespace

void row_distance_kernel::on_cuda(cuda_launch& on) const {
  const i64 row_words = divide_up(length, word_bits);
  on.run(find_nearest, divide_up(2 * rows * warp_threads, usual_threads), usual_threads, 0, *this, row_words);
  on.run(scale.width == 4 ? along_rows<u32> : along_rows<u64>, divide_up(rows * row_words * 8, usual_threads),
         usual_threads, 0, *this, row_words);
}

void line_distance_kernel::on_cuda(cuda_launch& on) const {
  const i64 lines = outer * inner;
  const i64 row_blocks = divide_up(length, block_rows);
  on.zero(failed, lines);
  on.run(scale.width == 4 ? search_lines<u32> : search_lines<u64>, divide_up(lines, block_lines) * row_blocks,
         usual_threads, 0, *this, static_cast<u32>(row_blocks));
  on.run_resident(scale.width == 4 ? finish_lines<u32> : finish_lines<u64>, divide_up(lines, warp_threads),
                  warp_threads, 0, *this);
}

}  // namespace tilewave::detail
