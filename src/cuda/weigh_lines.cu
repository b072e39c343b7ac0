#include "kernels/weigh_lines.hpp"

#include "cuda/filter_tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int items = 8;

/// A thread has several results with the same weights: along the inner axis if that is long, and else of several lines.
struct line_sharing {
  bool is_along_inner;
  i64 blocks_across;  ///< For one position if it is, and else for one line.
  i64 first_block = 0;
};

template <class Coding>
__global__ void __launch_bounds__(tile_threads)
    weigh_lines(const __grid_constant__ weigh_lines_kernel kernel, const __grid_constant__ Coding coding,
                const line_sharing sharing) {
  using V = Coding::held;
  using K = Coding::stored;
  const i64 block = sharing.first_block + blockIdx.x;
  const i64 group = block / sharing.blocks_across;
  const i64 place =
      (block - group * sharing.blocks_across) * tile_threads * (sharing.is_along_inner ? items : 1) + threadIdx.x;
  const i64 line = sharing.is_along_inner ? group / kernel.count : group * items;
  const i64 at = sharing.is_along_inner ? group - line * kernel.count
                 : kernel.inner == 1    ? place
                                        : place / kernel.inner;
  const i64 within = sharing.is_along_inner ? place : place - at * kernel.inner;
  if (at >= kernel.count || within >= kernel.inner) return;
  const auto count = static_cast<int>(
      min(i64{items}, sharing.is_along_inner ? divide_up(kernel.inner - within, tile_threads) : kernel.outer - line));
  const i64 from_step = sharing.is_along_inner ? tile_threads : kernel.source_count * kernel.inner;
  const i64 to_step = sharing.is_along_inner ? tile_threads : kernel.count * kernel.inner;

  const line_taps taps = kernel.taps[at];
  const V* const weights = reinterpret_cast<const V*>(kernel.weights) + at * kernel.most_taps;
  const K* from = reinterpret_cast<const K*>(kernel.from) +
                  (line * kernel.source_count + taps.first - kernel.source_first) * kernel.inner + within;
  V sums[items]{};
  TW_ROLLED
  for (int tap = 0; tap < taps.count; ++tap, from += kernel.inner) {
    register_for<K> bits[items];
    TW_UNROLL
    for (int i = 0; i < items; ++i) bits[i] = i < count ? __ldg(from + i * from_step) : 0;
    V values[items];
    coding.decode(bits, values);
    const V weight = __ldg(weights + tap);
    TW_UNROLL
    for (int i = 0; i < items; ++i) sums[i] = Coding::fold(sums[i], weight, values[i]);
  }
  coding.with_encoder([&](auto encode) {
    auto* const to =
        reinterpret_cast<decltype(encode(V{}))*>(kernel.to) + (line * kernel.count + at) * kernel.inner + within;
    TW_UNROLL
    for (int i = 0; i < items; ++i) {
      if (i < count) to[i * to_step] = encode(sums[i]);
    }
  });
}

/// The same along a long inner axis whose rows are whole aligned runs, of which a thread has one.
template <class Coding>
__global__ void __launch_bounds__(tile_threads)
    weigh_runs(const __grid_constant__ weigh_lines_kernel kernel, const __grid_constant__ Coding coding,
               const line_sharing sharing) {
  using V = Coding::held;
  using K = Coding::stored;
  // Neighbouring positions read the same rows, so they take turns while those are in the cache.
  const i64 block = sharing.first_block + blockIdx.x;
  const i64 group = block / kernel.count;
  const i64 at = block - group * kernel.count;
  const i64 line = group / sharing.blocks_across;
  const i64 within = ((group - line * sharing.blocks_across) * tile_threads + threadIdx.x) * items;
  if (within >= kernel.inner) return;

  const line_taps taps = kernel.taps[at];
  const V* const weights = reinterpret_cast<const V*>(kernel.weights) + at * kernel.most_taps;
  const K* from = reinterpret_cast<const K*>(kernel.from) +
                  (line * kernel.source_count + taps.first - kernel.source_first) * kernel.inner + within;
  V sums[items]{};
#pragma unroll 2
  for (int tap = 0; tap < taps.count; ++tap, from += kernel.inner) {
    constexpr int step = std::min(items, per_vector<K>);
    register_for<K> bits[items];
    TW_UNROLL
    for (int i = 0; i < items; i += step) {
      const auto some = load_pack<K, step>(from + i);
      TW_UNROLL
      for (int k = 0; k < step; ++k) bits[i + k] = some.values[k];
    }
    V values[items];
    coding.decode(bits, values);
    const V weight = __ldg(weights + tap);
    TW_UNROLL
    for (int i = 0; i < items; ++i) sums[i] = Coding::fold(sums[i], weight, values[i]);
  }
  coding.with_encoder([&](auto encode) {
    using T = decltype(encode(V{}));
    constexpr int step = std::min(items, per_vector<T>);
    T* const to = reinterpret_cast<T*>(kernel.to) + (line * kernel.count + at) * kernel.inner + within;
    TW_UNROLL
    for (int i = 0; i < items; i += step) {
      pack<T, step> some;
      TW_UNROLL
      for (int k = 0; k < step; ++k) some.values[k] = encode(sums[i + k]);
      store_pack(to + i, some);
    }
  });
}

}  // namespace

void line_tables_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, rule.axis.to); }

void weigh_lines_kernel::on_cuda(cuda_launch& on) const {
  constexpr i64 largest_grid = i64{1} << 30;
  const bool is_along_inner = inner >= tile_threads * std::min<i64>(outer, items);
  line_sharing sharing{
      is_along_inner, is_along_inner ? divide_up(inner, tile_threads * items) : divide_up(count * inner, tile_threads)};
  const i64 blocks = sharing.blocks_across * (is_along_inner ? outer * count : divide_up(outer, items));
  const bool has_runs = is_along_inner && inner % items == 0 && is_aligned(from, 16) && is_aligned(to, 16);
  with_coding<false>({.source = source, .result = result}, math, [&]<class Coding>(const Coding& coding) {
    for (; sharing.first_block < blocks; sharing.first_block += largest_grid)
      on.run(has_runs ? weigh_runs<Coding> : weigh_lines<Coding>, std::min(blocks - sharing.first_block, largest_grid),
             tile_threads, 0, *this, coding, sharing);
  });
}

}  // namespace tilewave::detail
