#pragma once

// What the threads of a warp or a block do together, for values of any trivially copyable type. A functor is called
// only on real values, never on padding, and always with the earlier operand on the left.

#include <cstring>
#include <type_traits>

#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

#include <tilewave/custom/job.hpp>

namespace tilewave::custom::gpu {

inline constexpr int threads = runs_in_a_tile;
inline constexpr int lanes = 32;
inline constexpr int warps = threads / lanes;
inline constexpr unsigned all_lanes = ~0U;

template <std::size_t Bytes>
using word_of = std::conditional_t<
    Bytes % 16 == 0, uint4,
    std::conditional_t<Bytes % 8 == 0, uint2,
                       std::conditional_t<Bytes % 4 == 0, std::uint32_t,
                                          std::conditional_t<Bytes % 2 == 0, std::uint16_t, std::uint8_t>>>>;

/// `N` values that move as words of type `Word`, to which their address must be aligned.
template <class T, int N, class Word = word_of<N * sizeof(T)>>
struct batch {
  static constexpr int words = N * sizeof(T) / sizeof(Word);
  slot<T> slots[N];

  __device__ __forceinline__ T& operator[](int i) { return slots[i].value; }

  __device__ __forceinline__ void load(const T* from) {
    Word held[words];
    for (int i = 0; i < words; ++i) held[i] = reinterpret_cast<const Word*>(from)[i];
    memcpy(static_cast<void*>(slots), held, sizeof held);
  }

  __device__ __forceinline__ void store(T* to) const {
    Word held[words];
    memcpy(held, static_cast<const void*>(slots), sizeof held);
    for (int i = 0; i < words; ++i) reinterpret_cast<Word*>(to)[i] = held[i];
  }
};

template <class T>
__device__ __forceinline__ slot<T> from_lane(const slot<T>& own, int lane) {
  unsigned words[(sizeof(T) + 3) / 4]{};
  memcpy(words, static_cast<const void*>(&own), sizeof(T));
  for (unsigned& word : words) word = __shfl_sync(all_lanes, word, lane);
  slot<T> result;
  memcpy(static_cast<void*>(&result), words, sizeof(T));
  return result;
}

/// A warp copies between its part of a tile and global memory, in the widest words that the latter's address allows.
template <bool Loads>
__device__ __forceinline__ void move_part(void* shared, const void* global, int bytes) {
  int done = 0;
  const auto move_words = [&]<class Word>(Word) {
    constexpr int width = sizeof(Word);
    if (reinterpret_cast<std::uintptr_t>(global) % width != 0) return;
#pragma unroll 4
    for (int i = done / width + threadIdx.x % lanes; i < bytes / width; i += lanes) {
      Word* const near = static_cast<Word*>(shared) + i;
      Word* const far = static_cast<Word*>(const_cast<void*>(global)) + i;
      if constexpr (!Loads) {
        *far = *near;
      } else if constexpr (width >= 4) {
        __pipeline_memcpy_async(near, far, width);
      } else {
        *near = *far;
      }
    }
    done = bytes / width * width;
  };
  __syncwarp();
  move_words(uint4{});
  if (done < bytes) move_words(std::uint32_t{});
  if (done < bytes) move_words(std::uint8_t{});
  if constexpr (Loads) {
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
  }
}

/// A warp's part of the block's tile, `Each` values a thread, loaded into shared memory.
template <class T, int Each>
struct warp_part {
  static constexpr int length = Each * lanes;

  __device__ __forceinline__ warp_part(const T* input, std::int64_t input_count) {
    alignas(largest_alignment) __shared__ std::byte tile[warps * length * sizeof(T)];
    const int warp = threadIdx.x / lanes;
    const std::int64_t tile_first = std::int64_t{blockIdx.x} * warps * length;
    tile_count =
        input_count - tile_first < warps * length ? static_cast<int>(input_count - tile_first) : warps * length;
    first = tile_first + warp * length;
    count = ::max(0, ::min(length, tile_count - warp * length));
    values = reinterpret_cast<T*>(tile) + warp * length;
    move_part<true>(values, input + first, count * static_cast<int>(sizeof(T)));
  }

  /// Calls `visit(value, position in the run)` along this thread's run, and keeps its changes if `Writes`.
  template <bool Writes, class Visit>
  __device__ __forceinline__ void along_run(Visit visit) const {
    constexpr int in_whole_words = 16 / sizeof(word_of<sizeof(T)>);
    constexpr int step = Each % in_whole_words == 0 ? in_whole_words : 1;
    const int start = threadIdx.x % lanes * Each;
    if (start + Each > count) {
#pragma unroll 1
      for (int i = 0; start + i < count; ++i) visit(values[start + i], i);
      return;
    }
#pragma unroll
    for (int i = 0; i < Each; i += step) {
      batch<T, step> held;
      held.load(values + start + i);
#pragma unroll
      for (int k = 0; k < step; ++k) visit(held[k], i + k);
      if constexpr (Writes) held.store(values + start + i);
    }
  }

  T* values;
  std::int64_t first;
  int count;
  int tile_count;
};

template <class T>
struct tile_prefix {
  slot<T> before;  ///< Of the runs before this thread's, if there are any.
  slot<T> total;
};

/// Sklansky's scan of the totals of a tile's runs. Its last result is their pairwise total.
template <class T, class Element, int Each, class Op>
__device__ __forceinline__ tile_prefix<T> scan_runs(const warp_part<Element, Each>& part, const Op& op) {
  alignas(T) __shared__ std::byte storage[warps * sizeof(T)];
  auto* const warp_totals = reinterpret_cast<slot<T>*>(storage);
  const int lane = threadIdx.x % lanes;
  const int warp = threadIdx.x / lanes;
  const int runs = (part.tile_count + Each - 1) / Each;
  const int busy_warps = (runs + lanes - 1) / lanes;
  const bool has_run = static_cast<int>(threadIdx.x) < runs;

  slot<T> own;
  part.template along_run<false>([&](const Element& element, int i) {
    if (i == 0) own.value = term_of<T>(op, element);
    if (i > 0) own.value = op(own.value, term_of<T>(op, element));
  });
#pragma unroll
  for (int span = 1; span < lanes; span *= 2) {
    const slot<T> left = from_lane(own, (lane & -span) - 1);
    if ((lane & span) != 0 && has_run) own.value = op(left.value, own.value);
  }
  if (has_run && (lane == lanes - 1 || static_cast<int>(threadIdx.x) == runs - 1)) warp_totals[warp] = own;
  __syncthreads();

  slot<T> of_warp = warp_totals[lane < busy_warps ? lane : 0];
#pragma unroll
  for (int span = 1; span < warps; span *= 2) {
    const slot<T> left_of_own = from_lane(of_warp, (warp & -span) - 1);
    const slot<T> left = from_lane(of_warp, (lane & -span) - 1);
    if ((warp & span) != 0 && has_run) own.value = op(left_of_own.value, own.value);
    if ((lane & span) != 0 && lane < busy_warps) of_warp.value = op(left.value, of_warp.value);
  }
  tile_prefix<T> result{from_lane(own, lane - 1), from_lane(of_warp, busy_warps - 1)};
  const slot<T> warps_before = from_lane(of_warp, warp - 1);
  if (lane == 0) result.before = warps_before;
  return result;
}

/// What a tile has told later ones. Each word carries the status, so a reader that finds them alike has a whole value.
template <class T>
struct tile_state {
  enum status : unsigned { silent, own_total, running_total };
  static constexpr int used = (sizeof(T) + 3) / 4;

  __device__ __forceinline__ void tell(status what, const T& value) {
    unsigned halves[used]{};
    memcpy(halves, static_cast<const void*>(&value), sizeof(T));
    // No arithmetic may join the halves: undefined padding of the value would spill into the status.
    for (int i = 0; i < used; ++i) {
      asm volatile("{ .reg .b64 word; mov.b64 word, {%1, %2}; st.relaxed.gpu.global.b64 [%0], word; }"
                   :
                   : "l"(words + i), "r"(halves[i]), "r"(static_cast<unsigned>(what))
                   : "memory");
    }
  }

  __device__ __forceinline__ unsigned hear(slot<T>& value) const {
    std::uint64_t heard[used];
    for (int i = 0; i < used; ++i)
      asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(heard[i]) : "l"(words + i) : "memory");
    unsigned halves[used];
    bool is_whole = true;
    for (int i = 0; i < used; ++i) {
      halves[i] = static_cast<unsigned>(heard[i]);
      is_whole &= heard[i] >> 32 == heard[0] >> 32;
    }
    memcpy(static_cast<void*>(&value), halves, sizeof(T));
    return is_whole ? static_cast<unsigned>(heard[0] >> 32) : silent;
  }

  std::uint64_t words[state_words<T>];
};

/// One warp of each block calls this with its tile's total, and gets `carry` and all earlier tiles, combined from left
/// to right. It collects their totals back to the nearest running total, and goes forward from there.
template <class T, class Op>
__device__ __forceinline__ T tiles_before(tile_state<T>* states, const T& own, const T& carry, const Op& op) {
  using state = tile_state<T>;
  constexpr int reach = lanes * (sizeof(T) <= 8 ? 8 : sizeof(T) <= 64 ? 64 / sizeof(T) : 1);
  constexpr bool has_trail = sizeof(T) <= 64;
  alignas(T) __shared__ std::byte storage[(has_trail ? reach : 1) * sizeof(T)];
  auto* const trail = reinterpret_cast<slot<T>*>(storage);
  const int lane = threadIdx.x % lanes;
  const int tile = blockIdx.x;
  T before = carry;
  if (tile > 0) {
    if (lane == 0) states[tile].tell(state::own_total, own);
    slot<T> heard;
    int depth = 0;
    for (unsigned running = 0; running == 0;) {
      const int other = tile - 1 - depth - lane;
      const unsigned status = other >= 0 ? states[other].hear(heard) : state::silent;
      running = __ballot_sync(all_lanes, status == state::running_total);
      const int wanted = running != 0 ? __ffs(running) : lanes;
      if (__any_sync(all_lanes, lane < wanted && status == state::silent) || (running == 0 && depth + lanes == reach)) {
        running = 0;
        continue;
      }
      if (has_trail && lane < wanted) trail[depth + lane] = heard;
      depth += wanted;
    }
    __syncwarp();
    const auto at = [&](int i) { return has_trail ? trail[i] : from_lane(heard, i); };
    before = at(depth - 1).value;
#pragma unroll(sizeof(T) <= 16 ? 8 : 1)
    for (int i = depth - 2; i >= 0; --i) before = op(before, at(i).value);
  }
  if (lane == 0 && blockIdx.x + 1 < gridDim.x) states[tile].tell(state::running_total, op(before, own));
  return before;
}

}  // namespace tilewave::custom::gpu
