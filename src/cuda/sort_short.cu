// A block sorts the short segments that start in its window, all at once and in shared memory.
//
// It orders words that hold an element's place and the leading bits of its segment and key. The few elements that
// those leave tied then count their way to their ranks. Where many are tied, it goes through all of the bits instead.

#include "cuda/ranking.cuh"
#include "cuda/sort.cuh"
#include "cuda/tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int capacity = sort_kernel::block_elements;
constexpr int most_rows = capacity / usual_threads;
constexpr int place_bits = 12;
constexpr int leading_bits = 32 - place_bits;
constexpr int digit_bits = 7;
constexpr int longest_counted = 12;  ///< A segment that needs no passes.
constexpr int longest_tie = 48;

using ranker = digit_ranker<1 << digit_bits>;

/// The first segment that starts at `position` or later. A whole warp calls it.
__device__ i64 first_from(const segmentation& all, i64 position) {
  if (all.offsets == nullptr) return min(divide_up(position, all.row), all.count);
  i64 low = 0;
  for (i64 high = all.count; low < high;) {
    const i64 step = divide_up(high - low, warp_threads);
    const i64 probe = low + ranker::lane() * step;
    const int earlier = __popc(__ballot_sync(whole_warp, probe < high && all.start(probe) < position));
    high = min(high, low + earlier * step);
    if (earlier > 0) low += (earlier - 1) * step + 1;
  }
  return low;
}

template <class K>
class block_sorter {
 public:
  using key = std::conditional_t<sizeof(K) == 8, unsigned long long, u32>;

  struct shared_part {
    alignas(16) K keys[capacity];
    u32 words[capacity];
    alignas(16) u32 counts[ranker::bytes(usual_threads) / 4];
    u32 heads[capacity / 32];  ///< A bit for each element that starts a segment.
    u32 heads_before[capacity / 32];
    i64 bounds[2];
    key lowest;
    key highest;
    u32 segments;
  };

  __device__ block_sorter(const sort_kernel& kernel, shared_part& shared) : kernel_(kernel), shared_(shared) {}

  __device__ __forceinline__ void run(i64 window, i64 longest_short) {
    const bool has_long_ones = load(window, longest_short);
    if (count_ == 0) return;
    const int segment_bits = 32 - __clz(static_cast<int>(shared_.segments) - 1);
    const int key_bits = has_long_ones ? 64 - __clzll(static_cast<long long>(shared_.highest - shared_.lowest)) : 0;
    const int kept_bits = min(key_bits, leading_bits - segment_bits);
    bool is_whole = has_long_ones && kept_bits == key_bits;
    TW_ROLLED
    for (int attempt = 0;; ++attempt, is_whole = true) {
      // The last round has the segment and the leading bits. Only a whole sort has any before it.
      TW_ROLLED
      for (int shift = is_whole ? 0 : key_bits - kept_bits, round = 0;; ++round) {
        const bool is_last = shift == key_bits - kept_bits;
        const int bits = is_last ? kept_bits : min(leading_bits, key_bits - kept_bits - shift);
        write_words(round == 0, shift, bits, is_last);
        TW_ROLLED
        for (int done = 0; has_long_ones && done < bits + (is_last ? segment_bits : 0); done += digit_bits)
          order_words(place_bits + done, attempt < 2);
        if (is_last) break;
        shift += bits;
      }
      if (__syncthreads_or(!deliver(is_whole)) == 0) return;
    }
  }

 private:
  [[nodiscard]] __device__ key key_at(u32 word) const {
    return kernel_.order.key_of(key{shared_.keys[word % capacity]});
  }

  [[nodiscard]] __device__ u32 segment_of(u32 place) const {
    return shared_.heads_before[place / 32] + __popc(shared_.heads[place / 32] << (31 - place % 32)) - 1;
  }

  /// Returns whether any segment is too long to count ranks in.
  __device__ __forceinline__ bool load(i64 window, i64 longest_short) {
    const segmentation& all = kernel_.segments;
    if (ranker::warp() < 2) {
      const i64 found = first_from(all, (i64{blockIdx.x} + ranker::warp()) * window);
      if (ranker::lane() == 0) shared_.bounds[ranker::warp()] = found;
    }
    if (threadIdx.x < capacity / 32) shared_.heads[threadIdx.x] = 0;
    if (threadIdx.x == 0) {
      shared_.lowest = ~key{0};
      shared_.highest = 0;
    }
    __syncthreads();
    const i64 first = shared_.bounds[0];
    i64 end = shared_.bounds[1];
    if (end > first && all.length(end - 1) > longest_short) --end;
    start_ = all.start(first);
    count_ = static_cast<int>(all.start(end) - start_);
    if (count_ == 0) return false;
    load_tile(reinterpret_cast<std::byte*>(shared_.keys), kernel_.keys + start_ * sizeof(K), count_ * sizeof(K),
              threadIdx.x, usual_threads);
    bool is_long = false;
    for (i64 segment = first + threadIdx.x; segment < end; segment += usual_threads) {
      const auto place = static_cast<u32>(all.start(segment) - start_);
      if (all.length(segment) > 0) atomicOr(shared_.heads + place / 32, 1U << place % 32);
      is_long |= all.length(segment) > longest_counted;
    }
    wait_for_copies();
    is_long = __syncthreads_or(is_long) != 0;
    if (is_long) find_range();
    const u32 own = threadIdx.x < capacity / 32 ? __popc(shared_.heads[threadIdx.x]) : 0;
    const u32 before = ranker::sum_before(own);
    if (threadIdx.x < capacity / 32) shared_.heads_before[threadIdx.x] = before;
    if (threadIdx.x == capacity / 32 - 1) shared_.segments = before + own;
    __syncthreads();
    return is_long;
  }

  __device__ __forceinline__ void find_range() const {
    key low = ~key{0};
    key high = 0;
    for (int i = threadIdx.x; i < count_; i += usual_threads) {
      low = min(low, key_at(i));
      high = max(high, key_at(i));
    }
    for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
      low = min(low, shuffle_down(low, distance));
      high = max(high, shuffle_down(high, distance));
    }
    if (ranker::lane() != 0) return;
    atomicMin(&shared_.lowest, low);
    atomicMax(&shared_.highest, high);
  }

  __device__ __forceinline__ void write_words(bool is_first, int shift, int bits, bool has_segment) const {
    const key lowest = shared_.lowest;
    for (int i = threadIdx.x; i < count_; i += usual_threads) {
      const u32 place = is_first ? i : shared_.words[i] % capacity;
      const u32 part = bits == 0 ? 0 : static_cast<u32>((key_at(place) - lowest) >> shift) & ((1U << bits) - 1);
      shared_.words[i] = ((has_segment ? segment_of(place) << bits : 0) | part) << place_bits | place;
    }
    __syncthreads();
  }

  __device__ __forceinline__ void order_words(int shift, bool may_use_atomics) const {
    constexpr u32 mask = (1U << digit_bits) - 1;
    const ranker ranks{shared_.counts};
    const int rows = (count_ + usual_threads - 1) / usual_threads;
    u32 words[most_rows];
    u32 digits[most_rows];
    TW_UNROLL
    for (int row = 0; row < most_rows; ++row) {
      // What lies past the end has the last digit, and so stays there.
      const bool is_there = row < rows && ranker::place_of(row, rows) < count_;
      words[row] = is_there ? shared_.words[ranker::place_of(row, rows)] : 0;
      digits[row] = is_there ? words[row] >> shift & mask : mask;
    }
    ranks.rank(digits, rows, may_use_atomics);
    __syncthreads();
    ranks.start_at(ranker::sum_before(ranks.total()));
    TW_UNROLL
    for (int row = 0; row < most_rows; ++row) {
      if (row < rows)
        shared_.words[ranks.target_of(digits[row])] = words[row] | (ranker::place_of(row, rows) < count_ ? 0 : ~0U);
    }
    __syncthreads();
  }

  /// Writes the results. False if the words turn out not to be in order, or not far enough.
  __device__ __forceinline__ bool deliver(bool is_whole) const {
    bool is_sound = true;
    for (int i = threadIdx.x; i < count_; i += usual_threads) {
      const u32 word = shared_.words[i];
      const u32 place = word % capacity;
      const auto is_tied = [&](int other) { return (shared_.words[other] ^ word) < capacity; };
      const auto comes_first = [&](int other, key own) {
        const u32 its = shared_.words[other];
        return key_at(its) < own || (key_at(its) == own && its < word);
      };
      int target = i;
      is_sound &= place < count_ && (i == 0 || shared_.words[i - 1] >> place_bits <= word >> place_bits);
      if (is_whole) {
        is_sound &= i == 0 || !is_tied(i - 1) || comes_first(i - 1, key_at(word));
      } else if ((i > 0 && is_tied(i - 1)) || (i + 1 < count_ && is_tied(i + 1))) {
        const key own = key_at(word);
        int other = i - 1;
        for (; other >= max(i - longest_tie, 0) && is_tied(other); --other) target -= comes_first(other, own) ? 0 : 1;
        is_sound &= other >= i - longest_tie;
        for (other = i + 1; other < min(i + longest_tie + 1, count_) && is_tied(other); ++other)
          target += comes_first(other, own) ? 1 : 0;
      }
      if (place >= count_) continue;
      if (kernel_.sorted_keys != nullptr)
        reinterpret_cast<K*>(kernel_.sorted_keys)[start_ + target] = shared_.keys[place];
      if (kernel_.payload.width > 0) kernel_.put_value(start_ + target, value_at(place));
    }
    return is_sound;
  }

  [[nodiscard]] __device__ __forceinline__ u64 value_at(u32 place) const {
    if (kernel_.values == nullptr)
      return kernel_.counts_in_segments ? place - segment_of(place) * static_cast<u32>(kernel_.segments.row)
                                        : kernel_.first_position + start_ + place;
    if (kernel_.payload.width == 4) return reinterpret_cast<const u32*>(kernel_.values)[start_ + place];
    return reinterpret_cast<const u64*>(kernel_.values)[start_ + place];
  }

  const sort_kernel& kernel_;
  shared_part& shared_;
  i64 start_ = 0;
  int count_ = 0;
};

template <class K>
__global__ void __launch_bounds__(usual_threads, 4)
    sort_in_blocks(const __grid_constant__ sort_kernel kernel, const __grid_constant__ long_segments list, i64 window) {
  extern __shared__ uint4 sort_memory[];
  if (list.has_fault()) return;
  block_sorter<K>(kernel, *reinterpret_cast<typename block_sorter<K>::shared_part*>(sort_memory))
      .run(window, list.longest_short);
}

}  // namespace

void sort_short_segments(cuda_launch& on, const sort_kernel& kernel, const long_segments& list) {
  const segmentation& all = kernel.segments;
  if (all.elements == 0 || (all.offsets == nullptr && all.row > capacity)) return;
  const i64 window = all.offsets == nullptr ? capacity / all.row * all.row : capacity - list.longest_short;
  with_width(kernel.order.width, [&]<class K>(K) {
    on.run(sort_in_blocks<K>, divide_up(all.elements, window), usual_threads,
           sizeof(typename block_sorter<K>::shared_part), kernel, list, window);
  });
}

}  // namespace tilewave::detail
