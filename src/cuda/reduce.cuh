#pragma once

// The two reduction kernels, as templates over the accumulators of formula/reduce.hpp.

#include <bit>
#include <numeric>

#include "cuda/binned_sum.cuh"
#include "cuda/common.cuh"
#include "kernels/reduce.hpp"

namespace tilewave::detail {

inline constexpr int reduce_threads = 256;

template <class Accumulator>
inline constexpr bool is_exact_sum = requires(Accumulator total) { total.sum.lost; };

template <class Accumulator, int N>
__device__ __forceinline__ void add_values(Accumulator& total, const typename Accumulator::value_type (&values)[N],
                                           const value_filter& filter, const place& at) {
  if (filter.active) {
    total.template add<true>(values, filter, at);
  } else {
    total.template add<false>(values, filter, at);
  }
}

template <class Accumulator>
__device__ __forceinline__ void add_vector(Accumulator& total, uint4 bits, const value_filter& filter,
                                           const place& at) {
  using T = typename Accumulator::value_type;
  add_values(total, cast_bits<pack<T, per_vector<T>>>(bits).values, filter, at);
}

/// Narrow integers are compared two at a time. The upper byte decides between 16-bit halves, so bytes work as well.
template <class T>
  requires(std::is_integral_v<T> && sizeof(T) <= 2)
__device__ __forceinline__ void add_vector(extremes_accumulator<T>& total, uint4 bits, const value_filter& filter,
                                           const place& at) {
  if (filter.active) return total.template add<true>(cast_bits<pack<T, per_vector<T>>>(bits).values, filter, at);
  constexpr u32 bias = key_bias<T>;
  constexpr int unused = 16 - 8 * sizeof(T);
  u32 low = ~0U;
  u32 high = 0;
  for (const u32 word : {bits.x ^ bias, bits.y ^ bias, bits.z ^ bias, bits.w ^ bias}) {
    low = __vimin3_u16x2(low, word, word << unused);
    high = __vimax3_u16x2(high, word, word << unused);
  }
  total.merge({min(low >> 16, low & 0xFFFF) >> unused, max(high >> 16, high & 0xFFFF) >> unused}, nullptr);
}

/// Gives thread `member` of `members` its share of a contiguous line, in 16-byte loads between the ragged ends.
template <class Accumulator, class T>
__device__ __forceinline__ void add_line(Accumulator& total, const T* line, i64 length, i64 member, i64 members,
                                         const value_filter& filter, place at) {
  constexpr int width = per_vector<T>;
  // A warp has no loads in flight while it adds, and that takes longest for an exact sum.
  constexpr int in_flight = is_exact_sum<Accumulator> ? 6 : 4;
  const i64 to_boundary = static_cast<i64>((0 - reinterpret_cast<std::uintptr_t>(line)) % 16 / sizeof(T));
  const i64 head = min(length, to_boundary);
  const i64 vectors = (length - head) / width;
  const auto* const body = reinterpret_cast<const uint4*>(line + head);
  for (i64 first = member; first < vectors; first += in_flight * members) {
    uint4 loaded[in_flight];
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      if (first + k * members < vectors) loaded[k] = __ldg(body + first + k * members);
    }
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      at.index = head + (first + k * members) * width;
      if (first + k * members < vectors) add_vector(total, loaded[k], filter, at);
    }
  }
  for (i64 i = member; i < length - vectors * width; i += members) {
    at.index = i < head ? i : i + vectors * width;
    total.template add<true>({line[at.index]}, filter, at);
  }
}

/// Where the blocks that share a single line leave their totals, if it has no tally.
template <class Accumulator>
struct meeting_place {
  Accumulator* totals = nullptr;
  u32* arrivals = nullptr;

  /// The first warp of each block calls this. That of the last block gets true, and the line's total in its first lane.
  __device__ bool is_last(Accumulator& total, const Accumulator& empty) const {
    u32 earlier = 0;
    if (threadIdx.x == 0) {
      totals[blockIdx.x] = total;
      __threadfence();
      earlier = atomicAdd(arrivals, 1);
      __threadfence();
    }
    __syncwarp();
    if (shuffle_from(earlier, 0) + 1 != gridDim.x) return false;
    total = empty;
    for (u32 block = threadIdx.x; block < gridDim.x; block += warp_threads) total.merge(totals[block], nullptr);
    for (int distance = warp_threads / 2; distance > 0; distance /= 2)
      total.merge(shuffle_down(total, distance), nullptr);
    return true;
  }
};

/// Reduces contiguous lines. A team of 1 to 32 threads takes a line, or else `shares` whole blocks do.
template <class Accumulator>
__global__ void __launch_bounds__(reduce_threads, is_exact_sum<Accumulator> ? 3 : 4)
    reduce_rows(const __grid_constant__ reduce_kernel kernel, const Accumulator empty, int team, int shares,
                const meeting_place<Accumulator> meeting) {
  using T = typename Accumulator::value_type;
  constexpr bool has_overflow = is_exact_sum<Accumulator>;
  constexpr int overflow_words = sizeof(wide_sum) / sizeof(u64);
  __shared__ alignas(Accumulator) std::byte warp_totals[reduce_threads / warp_threads * sizeof(Accumulator)];
  __shared__ u64 block_overflow[has_overflow ? overflow_words : 1];

  const reduction_input& in = kernel.input;
  const int member = threadIdx.x & (team - 1);
  const int teams = reduce_threads / team;
  const int share = blockIdx.x % shares;
  const bool overflows_locally = has_overflow && team == reduce_threads && kernel.sums != nullptr;
  for (i64 first = i64{blockIdx.x / shares} * teams; first < in.outer; first += i64{gridDim.x / shares} * teams) {
    const i64 line = first + (threadIdx.x >> (__ffs(team) - 1));
    const bool has_line = line < in.outer;
    place at = kernel.start_of(has_line ? line : 0, 0);
    wide_sum* const final_overflow = at.overflow;
    if (overflows_locally) {
      if (threadIdx.x < overflow_words) block_overflow[threadIdx.x] = 0;
      at.overflow = reinterpret_cast<wide_sum*>(block_overflow);
      __syncthreads();
    }

    Accumulator total = empty;
    // Short lines keep too few loads in flight by themselves.
    if (const i64 later = line + i64{gridDim.x} * teams; team == 1 && later < in.outer)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(reinterpret_cast<const T*>(in.data) + later * in.outer_stride));
    const auto add_share = [&](auto& into) {
      add_line(into, reinterpret_cast<const T*>(in.data) + line * in.outer_stride, in.length,
               i64{share} * team + member, i64{shares} * team, in.filter, at);
    };
    constexpr bool has_bins = std::is_same_v<Accumulator, real_accumulator<float, false>>;
    if constexpr (has_bins) {
      if (overflows_locally) {
        binned_sum<reduce_threads> binned;
        add_share(binned);
        binned.finish(at.overflow);
        total = static_cast<const Accumulator&>(binned);
      }
    }
    if (has_line && !(has_bins && overflows_locally)) add_share(total);

    // Only the threads whose totals still count may merge: a merge can spill, which is not undone.
    for (int distance = min(team, warp_threads) / 2; distance > 0; distance /= 2) {
      const Accumulator other = shuffle_down(total, distance);
      if (member % warp_threads < distance) total.merge(other, at.overflow);
    }
    if (team == reduce_threads) {
      auto* const totals = reinterpret_cast<Accumulator*>(warp_totals);
      if (member % warp_threads == 0) totals[member / warp_threads] = total;
      __syncthreads();
#pragma unroll 1
      for (int warp = 1; member == 0 && warp < reduce_threads / warp_threads; ++warp)
        total.merge(totals[warp], at.overflow);
      __syncthreads();
    }
    if constexpr (has_overflow) {
      // Neighbouring threads then add all of the block's digits at once, where one thread would take turns with others.
      if (overflows_locally && member == 0) {
        total.sum.flush(*at.overflow);
        total.sum = {};
      }
      if (overflows_locally) __syncthreads();
    } else {
      if (meeting.totals != nullptr && (member >= warp_threads || !meeting.is_last(total, empty))) return;
    }
    if (member == 0 && has_line) kernel.deliver(total, line, 0);
    if (overflows_locally && threadIdx.x < overflow_words && block_overflow[threadIdx.x] != 0) {
      shared_add(reinterpret_cast<u64*>(final_overflow)[threadIdx.x], block_overflow[threadIdx.x]);
    }
  }
}

/// How `reduce_columns` spreads [length, inner] over threads. Narrow rows are laid `fold` at a time end to end.
struct column_layout {
  i64 fold = 1;
  i64 width = 0;   ///< Columns after folding.
  i64 stride = 0;  ///< Elements from one folded row to the next.
  int across = 1;  ///< Threads of a block side by side; the others lie below them.
  i64 strips = 1;  ///< Blocks side by side.
  int shares = 1;  ///< Blocks one below the other.
  bool aligned = false;
};

/// A thread takes one 32-bit word of each row, or one element if that is wider.
template <class T>
inline constexpr int columns_per_thread = sizeof(T) < 4 ? 4 / sizeof(T) : 1;

/// The rare path of an exact sum would otherwise take registers that keep blocks from running. Zero sets no bound.
template <class Accumulator>
inline constexpr int column_blocks = std::is_same_v<Accumulator, real_accumulator<float, false>>                  ? 4
                                     : is_exact_sum<Accumulator> && sizeof(typename Accumulator::value_type) >= 4 ? 3
                                                                                                                  : 0;

template <class Accumulator>
__global__ void __launch_bounds__(reduce_threads, column_blocks<Accumulator>)
    reduce_columns(const __grid_constant__ reduce_kernel kernel, const Accumulator empty, const column_layout layout) {
  using T = typename Accumulator::value_type;
  constexpr int count = columns_per_thread<T>;
  constexpr int in_flight = 8;
  __shared__ alignas(Accumulator) std::byte storage[reduce_threads * count * sizeof(Accumulator)];
  auto* const shared_totals = reinterpret_cast<Accumulator*>(storage);

  const reduction_input& in = kernel.input;
  const int down = reduce_threads / layout.across;
  const int level = threadIdx.x / layout.across;
  const i64 rows = in.length / layout.fold;
  const i64 row_step = i64{down} * layout.shares;
  for (i64 task = blockIdx.x; task < in.outer * layout.strips * layout.shares; task += gridDim.x) {
    const i64 outer = task / (layout.strips * layout.shares);
    const i64 strip_start = task % layout.strips * layout.across * count;
    const i64 left = strip_start + threadIdx.x % layout.across * count;
    const int columns = level < down ? static_cast<int>(max(i64{0}, min(i64{count}, layout.width - left))) : 0;
    const T* const top = reinterpret_cast<const T*>(in.data) + outer * in.outer_stride + left;
    const auto inner_of = [&](i64 column) {
      return layout.fold == 1 ? column : i64{static_cast<u32>(column) % static_cast<u32>(in.inner)};
    };

    Accumulator totals[count];
    place places[count];
    for (int k = 0; k < count; ++k) {
      totals[k] = empty;
      if (k < columns) places[k] = kernel.start_of(outer, inner_of(left + k));
      places[k].step = row_step * layout.fold;
    }
    const auto index_of = [&](i64 row, int k) {
      return layout.fold == 1 ? row : row * layout.fold + (left + k) / in.inner;
    };

    i64 row = task / layout.strips % layout.shares * down + level;
    for (; columns > 0 && row + (in_flight - 1) * row_step < rows; row += in_flight * row_step) {
      pack<T, count> loaded[in_flight];
      const auto from = [&](int i) { return top + (row + i * row_step) * layout.stride; };
      if (count == 1 || (layout.aligned && columns == count)) {
        for (int i = 0; i < in_flight; ++i) loaded[i] = load_pack<T, count>(from(i));
      } else {
        for (int i = 0; i < in_flight; ++i) {
          for (int k = 0; k < count; ++k) loaded[i].values[k] = from(i)[k < columns ? k : 0];
        }
      }
#pragma unroll
      for (int k = 0; k < count; ++k) {
        T values[in_flight];
        for (int i = 0; i < in_flight; ++i) values[i] = loaded[i].values[k];
        places[k].index = index_of(row, k);
        if (k == 0 || k < columns) add_values(totals[k], values, in.filter, places[k]);
      }
    }
    // The last folded row may be short.
    for (; row <= rows; row += row_step) {
#pragma unroll
      for (int k = 0; k < count; ++k) {
        if (k >= columns || (row == rows && left + k >= in.length % layout.fold * in.inner)) continue;
        places[k].index = index_of(row, k);
        totals[k].template add<true>({top[row * layout.stride + k]}, in.filter, places[k]);
      }
    }

    if (down == 1 && layout.fold == 1) {
#pragma unroll
      for (int k = 0; k < count; ++k) {
        if (k < columns) kernel.deliver(totals[k], outer, left + k);
      }
      continue;
    }

    // Halve the list of totals until one is left for each result.
    const int results =
        static_cast<int>(min(layout.fold == 1 ? i64{layout.across} * count : in.inner, layout.width - strip_start));
    const int row_length = static_cast<int>(min(i64{layout.across} * count, layout.width - strip_start));
    for (int k = 0; k < count; ++k) {
      if (k < columns) shared_totals[level * row_length + (left - strip_start) + k] = totals[k];
    }
    __syncthreads();
    for (int copies = down * row_length / results; copies > 1; copies = (copies + 1) / 2) {
      for (int i = threadIdx.x; i < copies / 2 * results; i += reduce_threads) {
        shared_totals[i].merge(shared_totals[i + (copies + 1) / 2 * results],
                               kernel.start_of(outer, strip_start + i % results).overflow);
      }
      __syncthreads();
    }
    for (int i = threadIdx.x; i < results; i += reduce_threads)
      kernel.deliver(shared_totals[i], outer, strip_start + i);
    __syncthreads();
  }
}

inline constexpr int longest_short_line = 4;
inline constexpr int short_lines_a_thread = 4;

/// Sums of a few values each, as of a pixel's samples or of two planes. Line `i` starts `i * step` elements on.
template <class Accumulator>
__global__ void __launch_bounds__(reduce_threads)
    sum_short_lines(const __grid_constant__ reduce_kernel kernel, const Accumulator empty, i64 step) {
  using T = typename Accumulator::value_type;
  const reduction_input& in = kernel.input;
  const i64 lines = in.outer * in.inner;
  const i64 first = i64{blockIdx.x} * short_lines_a_thread * reduce_threads + threadIdx.x;
  T values[short_lines_a_thread][longest_short_line]{};
#pragma unroll
  for (int i = 0; i < short_lines_a_thread; ++i) {
    const T* const line = reinterpret_cast<const T*>(in.data) + min(first + i * reduce_threads, lines - 1) * step;
#pragma unroll
    for (int k = 0; k < longest_short_line; ++k) {
      if (k < in.length) values[i][k] = line[k * in.length_stride];
    }
  }
#pragma unroll 1
  for (i64 line = first; line < min(first + short_lines_a_thread * reduce_threads, lines); line += reduce_threads) {
    Accumulator total = empty;
    total.template add<false>(values[0], in.filter, {});
    kernel.deliver(total, 0, line);
#pragma unroll
    for (int i = longest_short_line; i < short_lines_a_thread * longest_short_line; ++i)
      values[i / longest_short_line - 1][i % longest_short_line] =
          values[i / longest_short_line][i % longest_short_line];
  }
}

template <class Accumulator>
bool try_short_lines(cuda_launch& on, const reduce_kernel& kernel, const Accumulator& empty) {
  using T = typename Accumulator::value_type;
  if constexpr (std::is_same_v<Accumulator, real_accumulator<T, false>> ||
                std::is_same_v<Accumulator, integer_accumulator<T, false>>) {
    const reduction_input& in = kernel.input;
    const i64 blocks = divide_up(in.outer * in.inner, short_lines_a_thread * reduce_threads);
    if (in.length <= longest_short_line && kernel.tallies == nullptr && !in.filter.active &&
        (in.outer == 1 || in.inner == 1) && blocks > 0 && blocks >> 31 == 0) {
      on.run(sum_short_lines<Accumulator>, blocks, reduce_threads, 0, kernel, empty,
             in.outer == 1 ? 1 : in.outer_stride);
      return true;
    }
  }
  return false;
}

template <class Accumulator>
void launch_rows(cuda_launch& on, const reduce_kernel& kernel, const Accumulator& empty) {
  const reduction_input& in = kernel.input;
  const i64 resident = on.resident_blocks(reduce_rows<Accumulator>, reduce_threads);
  const i64 batches = divide_up(in.length * size_of(in.type), 64);  // of four loads
  const bool needs_block = batches > 8 * reduce_threads || (batches >= reduce_threads && in.outer < 8 * resident);
  const int team =
      needs_block ? reduce_threads : static_cast<int>(std::bit_floor(std::clamp<u64>(batches, 1, warp_threads)));
  const i64 groups = divide_up(in.outer, reduce_threads / team);
  const i64 busy_blocks = needs_block ? divide_up(batches, reduce_threads) : 1;
  const bool may_meet = in.outer == 1 && busy_blocks > 2 && !is_exact_sum<Accumulator>;
  const i64 most_shares = kernel.tallies != nullptr ? busy_blocks : may_meet ? std::min<i64>(busy_blocks, 128) : 1;
  // More blocks than run at once even out the speeds of multiprocessors and warps, which matters most where arithmetic
  // sets the pace. But an exact sum takes long to merge.
  const i64 waves = !is_exact_sum<Accumulator>                                    ? 16
                    : kernel.centres != nullptr && batches > 64 * resident * team ? 8
                                                                                  : 1;
  const i64 shares = std::clamp<i64>(waves * resident / groups, 1, most_shares);
  std::shared_ptr<std::byte> scratch;
  meeting_place<Accumulator> meeting;
  if (shares > 1 && kernel.tallies == nullptr) {
    scratch = on.scratch((shares + 1) * i64{sizeof(Accumulator)});
    meeting.totals = reinterpret_cast<Accumulator*>(scratch.get());
    meeting.arrivals = reinterpret_cast<u32*>(meeting.totals + shares);
  }
  on.run(reduce_rows<Accumulator>, std::min(groups, 16 * resident) * shares, reduce_threads, 0, kernel, empty, team,
         static_cast<int>(shares), meeting);
}

template <class Accumulator>
void launch_columns(cuda_launch& on, const reduce_kernel& kernel, const Accumulator& empty) {
  constexpr i64 count = columns_per_thread<typename Accumulator::value_type>;
  const reduction_input& in = kernel.input;
  const i64 resident = on.resident_blocks(reduce_columns<Accumulator>, reduce_threads);
  column_layout layout;
  const i64 whole_words = count / std::gcd(in.inner, count);
  if (in.inner < warp_threads * count && in.length_stride == in.inner && in.length >= 1024) {
    layout.fold = reduce_threads * count / in.inner / whole_words * whole_words;
  }
  layout.width = in.inner * layout.fold;
  layout.stride = in.length_stride * layout.fold;
  layout.aligned = is_aligned(in.data, count * size_of(in.type)) && layout.stride % count == 0 &&
                   (in.outer == 1 || in.outer_stride % count == 0);
  const i64 words = divide_up(layout.width, count);
  layout.across = static_cast<int>(std::min<i64>(words, reduce_threads));
  // Without tallies a line stays within one block, so narrower strips are the only way to fill the GPU.
  // Below a warp's width they cost some speed, so that is only for a GPU that would be mostly idle.
  const auto blocks_wanted = [&] { return layout.across > warp_threads ? 2 * resident : resident / 4; };
  while (kernel.tallies == nullptr && layout.fold == 1 && layout.across > 8 && in.length >= 64 &&
         in.outer * divide_up(words, layout.across) < blocks_wanted()) {
    layout.across = static_cast<int>(std::bit_floor(static_cast<unsigned>(layout.across - 1)));
  }
  layout.strips = divide_up(words, layout.across);
  if (kernel.tallies != nullptr) {
    const i64 batches = divide_up(in.length / layout.fold + 1, 8 * (reduce_threads / layout.across));
    layout.shares = static_cast<int>(std::clamp<i64>(resident / (in.outer * layout.strips), 1, batches));
  }
  on.run(reduce_columns<Accumulator>, std::min(in.outer * layout.strips * layout.shares, 64 * resident), reduce_threads,
         0, kernel, empty, layout);
}

template <class Accumulator>
void launch_reduction(cuda_launch& on, const reduce_kernel& kernel, const Accumulator& empty) {
  if (try_short_lines(on, kernel, empty)) return;
  if (kernel.input.inner == 1 && kernel.input.length_stride == 1) {
    launch_rows(on, kernel, empty);
  } else {
    launch_columns(on, kernel, empty);
  }
}

/// Float sums are most of the compile time, so they have a file of their own.
void launch_real_reduction(cuda_launch& on, const reduce_kernel& kernel);

}  // namespace tilewave::detail
