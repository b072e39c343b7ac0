// Blocks count in shared memory and add to the global counts once, at the end.

#include "kernels/histogram.hpp"

#include "cuda/common.cuh"
#include "cuda/sure_bins.cuh"
#include "kernels/rank_search.hpp"

namespace tilewave::detail {
namespace {

/// Calls `take(pack)` for this thread's share of the whole 16-byte vectors, and `take_one(value)` for that of the rest.
template <class T, class Take, class TakeOne>
__device__ __forceinline__ void for_each_in_run(const T* values, i64 count, i64 member, i64 members, Take take,
                                                TakeOne take_one) {
  constexpr int width = per_vector<T>;
  constexpr int in_flight = 4;
  const i64 head = min(count, static_cast<i64>((0 - reinterpret_cast<std::uintptr_t>(values)) % 16 / sizeof(T)));
  const i64 vectors = (count - head) / width;
  const auto* const body = reinterpret_cast<const uint4*>(values + head);
  for (i64 first = member; first < vectors; first += in_flight * members) {
    uint4 loaded[in_flight];
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      if (first + k * members < vectors) loaded[k] = __ldg(body + first + k * members);
    }
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      if (first + k * members < vectors) take(loaded[k]);
    }
  }
  for (i64 i = member; i < count - vectors * width; i += members) take_one(values[i < head ? i : i + vectors * width]);
}

/// All threads share a single row. Of many, each warp takes a piece at a time.
template <class T, class Take, class TakeOne>
__device__ __forceinline__ void for_each_value(const counted_values& input, i64 member, i64 members, Take take,
                                               TakeOne take_one) {
  if (input.rows == 1) return for_each_in_run(input.row<T>(0), input.length, member, members, take, take_one);
  constexpr i64 piece = 4 * kib / sizeof(T);
  const i64 pieces = divide_up(input.length, piece);
  for (i64 task = member / warp_threads; task < input.rows * pieces; task += members / warp_threads) {
    const i64 row = task / pieces;
    const i64 first = (task - row * pieces) * piece;
    for_each_in_run(input.row<T>(row) + first, min(piece, input.length - first), member % warp_threads, warp_threads,
                    take, take_one);
  }
}

template <class T, class TakeOne>
__device__ __forceinline__ void for_each_value(const counted_values& input, i64 member, i64 members, TakeOne take_one) {
  const auto take = [&](uint4 bits) {
    for (const T value : cast_bits<pack<T, per_vector<T>>>(bits).values) take_one(value);
  };
  for_each_value<T>(input, member, members, take, take_one);
}

constexpr int byte_threads = 512;

/// Each lane of a warp has its own column of counters, in its own bank, so no data can make two lanes collide.
template <class T>
__global__ void __launch_bounds__(byte_threads) count_bytes(const __grid_constant__ digit_histogram_kernel kernel) {
  __shared__ u32 counters[256 * warp_threads];
  for (int i = threadIdx.x; i < 256 * warp_threads; i += byte_threads) counters[i] = 0;
  __syncthreads();
  u32* const column = counters + threadIdx.x % warp_threads;
  for_each_value<T>(kernel.input, grid_thread(), grid_threads(), [&](T value) {
    if constexpr (sizeof(T) == 1) {
      atomicAdd(column + static_cast<u8>(value) * warp_threads, 1);
    } else if (const int bin = kernel.bin_of(value); bin >= 0) {
      atomicAdd(column + bin * warp_threads, 1);
    }
  });
  __syncthreads();
  if (threadIdx.x >= 256) return;
  u64 total = 0;
  for (int k = 0; k < warp_threads; ++k)
    total += counters[threadIdx.x * warp_threads + (threadIdx.x + k) % warp_threads];
  int bin = threadIdx.x;
  if constexpr (sizeof(T) == 1) bin = kernel.bin_of(static_cast<T>(threadIdx.x));
  if (bin >= 0 && total != 0) shared_add(kernel.counts[bin], total);
}

constexpr int word_threads = 1024;

/// 65,536 counters of 16 bits, two to a word. A GPU with less shared memory gives each block one slice of them.
///
/// A counter simply wraps. The one thread that sees it happen settles the difference in the global counts, and also
/// for the carry that a lower half has pushed into the upper.
template <class T, bool IsPlain>
__device__ __forceinline__ void count_words_under(const digit_histogram_kernel& kernel, u64 prefix, u64* table,
                                                  u32 slices) {
  extern __shared__ u32 pairs[];
  const u32 bins = IsPlain ? 65536 : 65536 / slices;
  const u32 first_bin = IsPlain ? 0 : blockIdx.x % slices * bins;
  for (u32 i = threadIdx.x; i < bins / 2; i += word_threads) pairs[i] = 0;
  __syncthreads();

  u64* const counts = table + first_bin;
  const auto add = [&](u32 bin, u32 amount) {
    const u32 shift = bin % 2 * 16;
    const u32 old = atomicAdd(pairs + bin / 2, amount << shift);
    if ((old >> shift & 0xFFFF) + amount <= 0xFFFF) return;
    shared_add(counts[bin], 65536);
    if (shift == 0) shared_add(counts[bin + 1], old >> 16 == 0xFFFF ? 65535 : ~u64{0});
  };
  const auto add_value = [&](T value, u32 amount) {
    const u32 bin =
        IsPlain ? static_cast<u32>(to_key(value)) : static_cast<u32>(kernel.bin_under(prefix, value)) - first_bin;
    if (IsPlain || bin < bins) add(bin, amount);
  };
  const auto take = [&](uint4 bits) {
    const auto loaded = cast_bits<pack<T, per_vector<T>>>(bits);
    // Flat areas would otherwise queue at one counter.
    if (sizeof(T) <= 4 && bits.x == bits.y && bits.y == bits.z && bits.z == bits.w &&
        (sizeof(T) == 4 || bits.x == __byte_perm(bits.x, 0, 0x1032))) {
      return add_value(loaded.values[0], per_vector<T>);
    }
    for (const T value : loaded.values) add_value(value, 1);
  };
  for_each_value<T>(kernel.input, i64{blockIdx.x / slices} * word_threads + threadIdx.x,
                    i64{gridDim.x / slices} * word_threads, take, [&](T value) { add_value(value, 1); });
  __syncthreads();
  for (u32 bin = threadIdx.x; bin < bins; bin += word_threads) {
    if (const u32 count = pairs[bin / 2] >> (bin % 2 * 16) & 0xFFFF; count != 0) shared_add(counts[bin], count);
  }
}

/// A prefix that many values have takes a reading of its own. The others share one.
__device__ bool is_crowded(const next_digits_kernel& kernel, int index) {
  const rank_search& search = kernel.list.searches[index];
  return kernel.common.digit_bits == 16 && search.candidates > search.total / 64;
}

/// Counts for each crowded prefix of the list or, if that is empty, for the common one.
template <class T, bool IsPlain>
__global__ void __launch_bounds__(word_threads)
    count_words(const __grid_constant__ next_digits_kernel kernel, u32 slices) {
  const search_list& list = kernel.list;
  const bool has_list = sizeof(T) > 2 && list.size > 0;
  TW_ROLLED
  for (int i = 0; i < (has_list ? list.size : 1); ++i) {
    if (has_list && (!is_crowded(kernel, i) || list.first_like(i) != i)) continue;
    count_words_under<T, IsPlain>(kernel.common, has_list ? list.searches[i].prefix : kernel.common.prefix,
                                  kernel.common.counts + (has_list ? list.tables_before(i) << 16 : 0), slices);
    __syncthreads();
  }
}

template <class T, bool IsPlain>
void launch_words(cuda_launch& on, const next_digits_kernel& kernel, int slices) {
  const int shared_bytes = 2 * 65536 / slices;
  const i64 resident = on.resident_blocks(count_words<T, IsPlain>, word_threads, shared_bytes);
  const i64 blocks =
      std::clamp<i64>(kernel.common.input.count() / (64 * word_threads), 1, std::max<i64>(resident / slices, 1));
  on.run(count_words<T, IsPlain>, blocks * slices, word_threads, shared_bytes, kernel, static_cast<u32>(slices));
}

template <class T>
void launch_words(cuda_launch& on, const next_digits_kernel& kernel) {
  int slices = 1;
  while (2 * 65536 / slices > on.limits().shared_memory) slices *= 2;
  if constexpr (sizeof(T) == 2) {
    if (slices == 1 && !kernel.common.filter.active) return launch_words<T, true>(on, kernel, 1);
  }
  launch_words<T, false>(on, kernel, slices);
}

constexpr int rare_threads = 512;
constexpr u32 rare_slots = 2048;

/// Counts for the prefixes that are not crowded, in global memory. The first bin to reach a slot in shared memory is
/// counted there instead, so that many equal values do not queue at one global counter.
template <class T>
__global__ void __launch_bounds__(rare_threads) count_rare(const __grid_constant__ next_digits_kernel kernel) {
  using key = bits_of<T>;
  constexpr u32 vacant = ~0U;
  __shared__ u32 owners[rare_slots];
  __shared__ u32 counters[rare_slots];
  // A bit for the low ten bits of each prefix turns most values away in one test. Each word has a bank to itself.
  __shared__ u32 sieve[32];
  __shared__ u64 prefixes[most_searches];
  __shared__ u32 tables[most_searches];
  __shared__ int size;
  if (const auto i = static_cast<int>(threadIdx.x); i < warp_threads) {
    const search_list& list = kernel.list;
    const bool is_first = i < list.size && list.first_like(i) == i;
    const bool is_rare = is_first && !is_crowded(kernel, i);
    const u32 earlier = (1U << i) - 1;
    const u32 firsts = __ballot_sync(whole_warp, is_first);
    const u32 rare = __ballot_sync(whole_warp, is_rare);
    sieve[i] = 0;
    if (i == 0) size = __popc(rare);
    __syncwarp();
    if (is_rare) {
      const u64 prefix = prefixes[__popc(rare & earlier)] = list.searches[i].prefix;
      tables[__popc(rare & earlier)] = __popc(firsts & earlier);
      atomicOr(sieve + prefix / 32 % 32, 1U << prefix % 32);
    }
  }
  for (u32 i = threadIdx.x; i < rare_slots; i += rare_threads) {
    owners[i] = vacant;
    counters[i] = 0;
  }
  __syncthreads();
  if (size == 0) return;
  const digit_histogram_kernel& common = kernel.common;
  const int prefix_shift = common.shift + common.digit_bits;
  for_each_value<T>(common.input, grid_thread(), grid_threads(), [&](T value) {
    const key bits = to_key(value);
    const auto prefix = static_cast<key>(bits >> prefix_shift);
    if ((sieve[prefix / 32 % 32] >> prefix % 32 & 1) == 0) return;
#pragma unroll 1
    for (int i = 0; i < size; ++i) {
      if (prefix != static_cast<key>(prefixes[i]) || !common.filter.keeps_key(bits)) continue;
      const u32 digit = static_cast<u32>(bits >> common.shift) & ((1U << common.digit_bits) - 1);
      const u32 bin = tables[i] << common.digit_bits | digit;
      const u32 slot = (bin * 0x9E3779B1U >> 16) % rare_slots;
      if (const u32 owner = atomicCAS(owners + slot, vacant, bin); owner == vacant || owner == bin) {
        atomicAdd(counters + slot, 1);
      } else {
        shared_add(common.counts[bin], 1);
      }
    }
  });
  __syncthreads();
  for (u32 i = threadIdx.x; i < rare_slots; i += rare_threads) {
    if (counters[i] != 0) shared_add(common.counts[owners[i]], counters[i]);
  }
}

constexpr int bin_threads = 512;
constexpr int bin_counters = 8192;

template <class T>
__device__ __forceinline__ void count_exactly(const bin_histogram_kernel& kernel, u32* counters, int copies, T value) {
  const i64 bin = kernel.filter.keeps(value) ? kernel.bins.bin_of(value) : -1;
  if (bin >= 0 && copies > 0) atomicAdd(counters + bin * copies, 1);
  if (bin >= 0 && copies == 0) shared_add(kernel.counts[bin], 1);
}

/// Inlined, this would keep the loop over a vector's values from being unrolled.
__device__ __noinline__ void count_unsure(const bin_histogram_kernel& kernel, u32* counters, int copies, float value) {
  count_exactly(kernel, counters, copies, value);
}

/// Keeps as many copies of the counters as fit, for neighbouring lanes. Too many bins are counted in global memory.
template <class T>
__global__ void __launch_bounds__(bin_threads, 2)
    count_bins(const __grid_constant__ bin_histogram_kernel kernel, int copies) {
  __shared__ u32 counters[bin_counters];
  for (int i = threadIdx.x; i < bin_counters; i += bin_threads) counters[i] = 0;
  __syncthreads();
  u32* const mine = counters + (threadIdx.x & (max(copies, 1) - 1));
  if constexpr (std::is_same_v<T, float>) {
    const sure_bins sure(copies > 0 ? kernel.bins : binning{});
    const auto count_rarely = [&](T value) { count_unsure(kernel, mine, copies, value); };
    const auto take = [&](uint4 bits) {
      const auto loaded = cast_bits<pack<T, 4>>(bits);
      int bins[4];
      TW_UNROLL
      for (int i = 0; i < 4; ++i) bins[i] = sure.bin_of(loaded.values[i]);
      if (kernel.filter.active) {
        TW_UNROLL
        for (int i = 0; i < 4; ++i) bins[i] = kernel.filter.keeps(loaded.values[i]) ? bins[i] : -1;
      }
      if ((bins[0] | bins[1] | bins[2] | bins[3]) >= 0) {
        TW_UNROLL
        for (const int bin : bins) atomicAdd(mine + bin * copies, 1);
        return;
      }
      TW_UNROLL
      for (int i = 0; i < 4; ++i)
        bins[i] < 0 ? count_rarely(loaded.values[i]) : void(atomicAdd(mine + bins[i] * copies, 1));
    };
    for_each_value<T>(kernel.input, grid_thread(), grid_threads(), take, count_rarely);
  } else {
    for_each_value<T>(kernel.input, grid_thread(), grid_threads(),
                      [&](T value) { count_exactly(kernel, mine, copies, value); });
  }
  __syncthreads();
  for (int bin = threadIdx.x; copies > 0 && bin <= kernel.bins.last_bin; bin += bin_threads) {
    u64 total = 0;
    for (int k = 0; k < copies; ++k) total += counters[bin * copies + ((bin + k) & (copies - 1))];
    if (total != 0) shared_add(kernel.counts[bin], total);
  }
}

/// Enough blocks to fill the GPU, and to keep each block's 32-bit counters from overflowing.
i64 blocks_for(i64 count, i64 resident, int threads) {
  return std::max(std::min(divide_up(count, 64 * threads), resident), divide_up(count, i64{1} << 31));
}

}  // namespace

void digit_histogram_kernel::on_cuda(cuda_launch& on) const {
  with_type(type, [&]<class T>(T) {
    if (digit_bits == 8) {
      return on.run(count_bytes<T>,
                    blocks_for(input.count(), on.resident_blocks(count_bytes<T>, byte_threads), byte_threads),
                    byte_threads, 0, *this);
    }
    if constexpr (sizeof(T) > 1) launch_words<T>(on, {*this, {}});
  });
}

void next_digits_kernel::on_cuda(cuda_launch& on) const {
  with_type(common.type, [&]<class T>(T) {
    if constexpr (sizeof(T) > 1) {
      if (common.digit_bits == 16) launch_words<T>(on, *this);
      const i64 resident = on.resident_blocks(count_rare<T>, rare_threads);
      on.run(count_rare<T>, blocks_for(common.input.count(), resident, rare_threads), rare_threads, 0, *this);
    }
  });
}

void bin_histogram_kernel::on_cuda(cuda_launch& on) const {
  int copies = warp_threads;
  while (copies * (bins.last_bin + 1) > bin_counters) copies /= 2;
  with_type(type, [&]<class T>(T) {
    on.run(count_bins<T>, blocks_for(input.count(), on.resident_blocks(count_bins<T>, bin_threads), bin_threads),
           bin_threads, 0, *this, copies);
  });
}

void rebin_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, keys()); }

}  // namespace tilewave::detail
