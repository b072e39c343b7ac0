// A short segment goes to a team of as many threads as its length repays. The elements of the long ones are shared out
// evenly between warps, and the last warp to finish its part of a segment merges the parts.

#include "kernels/reduce_segments.hpp"

#include "cuda/long_segments.cuh"
#include "cuda/reduce.cuh"

namespace tilewave::detail {
namespace {

constexpr int threads = 128;
constexpr int warps = threads / warp_threads;

struct work_layout {
  long_segments list;
  int long_blocks = 0;  ///< These come first.
  int batch = 1;        ///< Segments that a warp looks at together.
  std::byte* parts = nullptr;
  u32* arrivals = nullptr;
  wide_sum* overflows = nullptr;
};

/// What a team adds up.
struct line_part {
  bool is_there = false;
  int team = warp_threads;
  i64 segment = 0;
  i64 start = 0;
  i64 length = 0;
};

/// Hands out a warp's batches of segments, those for the smallest teams first.
class short_segments {
 public:
  __device__ short_segments(const work_layout& layout, int element_bytes)
      : layout_(layout),
        element_bytes_(element_bytes),
        first_((grid_thread() / warp_threads - layout.long_blocks * warps) * layout.batch) {}

  __device__ __forceinline__ bool next(line_part& part) {
    const segmentation& all = layout_.list.all;
    const int lane = threadIdx.x % warp_threads;
    while (!__any_sync(whole_warp, team_ != 0)) {
      if (has_started_) first_ += i64{gridDim.x - layout_.long_blocks} * warps * layout_.batch;
      has_started_ = true;
      if (first_ >= all.count) return false;
      if (lane >= layout_.batch || first_ + lane >= all.count) continue;
      start_ = all.start(first_ + lane);
      const i64 length = all.start(first_ + lane + 1) - start_;
      length_ = static_cast<int>(length);
      team_ = length > layout_.list.longest_short ? 0
              : length_ * element_bytes_ <= 128   ? 1
              : length_ * element_bytes_ <= 1024  ? 2
              : length_ * element_bytes_ <= 4096  ? 8
                                                  : warp_threads;
    }
    if (__any_sync(whole_warp, team_ == 1)) {
      part = {team_ == 1, 1, first_ + lane, start_, length_};
      if (team_ == 1) team_ = 0;
      return true;
    }
    const int team = __any_sync(whole_warp, team_ == 2) ? 2 : __any_sync(whole_warp, team_ == 8) ? 8 : warp_threads;
    const u32 waiting = __ballot_sync(whole_warp, team_ == team);
    if (team_ == team && __popc(waiting & ((1U << lane) - 1)) * team < warp_threads) team_ = 0;
    // The team's segment is the waiting one that has as many before it as there are teams before this one.
    const int number = lane >> (__ffs(team) - 1);
    int owner = 0;
    for (int step = warp_threads / 2; step > 0; step /= 2)
      owner += __popc(waiting & ((1U << (owner + step)) - 1)) <= number ? step : 0;
    part = {number < __popc(waiting), team, first_ + owner, shuffle_from(start_, owner), shuffle_from(length_, owner)};
    return true;
  }

 private:
  const work_layout& layout_;
  int element_bytes_;
  i64 first_;
  i64 start_ = 0;
  int length_ = 0;
  int team_ = 0;
  bool has_started_ = false;
};

template <class Accumulator>
__device__ __forceinline__ void merge_team(Accumulator& total, int team, wide_sum* overflow) {
  // Only the threads whose totals still count may merge: a merge can spill, which is not undone.
  TW_ROLLED
  for (int distance = team / 2; distance > 0; distance /= 2) {
    const Accumulator other = shuffle_down(total, distance);
    if ((threadIdx.x & (team - 1)) < distance) total.merge(other, overflow);
  }
}

template <class Accumulator>
inline constexpr bool ignores_zeros = false;
template <class T>
inline constexpr bool ignores_zeros<real_accumulator<T, false>> = true;
template <class T, bool WithSquares>
inline constexpr bool ignores_zeros<integer_accumulator<T, WithSquares>> = true;

constexpr int padded_length = 12;

/// For a line that would be nearly all ragged ends.
template <class Accumulator, class T>
__device__ __forceinline__ void add_padded(Accumulator& total, const T* line, int length, const place& at) {
  if constexpr (ignores_zeros<Accumulator>) {
    TW_ROLLED
    for (; length > 0; length -= padded_length, line += padded_length) {
      T values[padded_length];
      TW_UNROLL
      for (int i = 0; i < padded_length; ++i) values[i] = i < length ? line[i] : T{};
      total.template add<false>(values, {}, at);
    }
  }
}

/// Leaves a warp's part of a long segment. The last warp to do so gets true, and in its first lane the total.
template <class Accumulator>
__device__ __noinline__ bool merge_parts(const work_layout& layout, const long_segment& segment, i64 each,
                                         Accumulator& total, const Accumulator empty, wide_sum* overflow) {
  const int lane = threadIdx.x % warp_threads;
  const i64 first = segment.first_piece / each;
  const i64 last = (segment.first_piece + (segment.length - 1) / layout.list.piece) / each;
  auto* const parts = reinterpret_cast<Accumulator*>(layout.parts) + segment.number;
  u32 earlier = 0;
  __threadfence();
  __syncwarp();
  if (lane == 0) {
    parts[grid_thread() / warp_threads] = total;
    __threadfence();
    earlier = atomicAdd(layout.arrivals + segment.number, 1);
  }
  if (shuffle_from(earlier, 0) != last - first) return false;
  __threadfence();
  total = empty;
  for (i64 warp = first + lane; warp <= last; warp += warp_threads) total.merge(parts[warp], overflow);
  merge_team(total, warp_threads, overflow);
  return true;
}

/// Writes a long segment's result if its float sum does not fit two doubles.
__device__ __noinline__ bool deliver_overflow(const reduce_segments_kernel& kernel, const short_sum sum,
                                              wide_sum& overflow, i64 segment, i64 count) {
  const int lane = threadIdx.x % warp_threads;
  __threadfence();
  __syncwarp();
  bool is_wide = lane == 0 && !sum.can_pair();
  for (int i = lane; i < wide_sum::digit_count; i += warp_threads)
    is_wide |= *static_cast<volatile u64*>(overflow.digits + i) != 0;
  if (!__any_sync(whole_warp, is_wide)) return false;
  if (lane == 0) {
    sum.flush(overflow);
    __threadfence();
    kernel.deliver_wide(overflow, segment, count);
  }
  return true;
}

template <class Accumulator>
__global__ void __launch_bounds__(threads, is_exact_sum<Accumulator> ? 5 : 6)
    reduce_segments(const __grid_constant__ reduce_segments_kernel kernel, const Accumulator empty,
                    const __grid_constant__ work_layout layout) {
  using T = typename Accumulator::value_type;
  const long_segments& list = layout.list;
  if (list.has_fault()) return;
  const bool is_long = blockIdx.x < layout.long_blocks;
  const i64 each = is_long ? divide_up(list.pieces(), layout.long_blocks * warps) : 0;
  i64 piece = grid_thread() / warp_threads * each;
  const i64 end = is_long ? min(piece + each, list.pieces()) : 0;
  auto number = static_cast<int>(piece < end ? list.with_piece(piece).number : 0);
  short_segments shorter(layout, sizeof(T));
  for (line_part part; is_long ? piece < end : shorter.next(part);) {
    i64 skipped = 0;
    wide_sum* overflow = nullptr;
    if (is_long) {
      const long_segment segment = list.at(number);
      skipped = (piece - segment.first_piece) * list.piece;
      part = {true, warp_threads, segment.segment, segment.start,
              min(segment.length, (end - segment.first_piece) * list.piece) - skipped};
      if (is_exact_sum<Accumulator>) overflow = layout.overflows + segment.number;
    }
    const int member = threadIdx.x & (part.team - 1);
    const bool is_padded =
        ignores_zeros<Accumulator> && !kernel.each.input.filter.active &&
        __all_sync(whole_warp, !part.is_there || (part.team == 1 && part.length <= 2 * padded_length));
    Accumulator total = empty;
    if (part.is_there) {
      const place at{.middle = kernel.each.centres != nullptr ? kernel.each.centres[part.segment] : centre{},
                     .overflow = overflow};
      const T* const line = reinterpret_cast<const T*>(kernel.each.input.data) + part.start + skipped;
      if (is_padded) {
        add_padded(total, line, static_cast<int>(part.length), at);
      } else {
        add_line(total, line, part.length, member, part.team, kernel.each.input.filter, at);
      }
    }
    merge_team(total, part.team, overflow);
    if (is_long) {
      if constexpr (std::is_same_v<Accumulator, position_accumulator<T>>)
        total.index += total.index != total.none ? skipped : 0;
      const long_segment segment = list.at(number++);
      piece += divide_up(part.length, list.piece);
      part.length = segment.length;
      Accumulator whole = total;
      if (!merge_parts(layout, segment, each, whole, empty, overflow)) continue;
      total = whole;
      if constexpr (is_exact_sum<Accumulator>) {
        if (deliver_overflow(kernel, total.sum, *overflow, part.segment, part.length - total.skipped)) continue;
      }
    }
    if (part.is_there && member == 0) kernel.deliver(total, part.segment, part.start, part.length);
  }
}

}  // namespace

void reduce_segments_kernel::on_cuda(cuda_launch& on) const {
  work_layout layout{{.all = segments, .longest_short = 8192, .piece = 3072}};
  const std::shared_ptr<std::byte> listed = layout.list.find(on);
  if (segments.count == 0) return;
  with_accumulator(each.what, each.input.type, [&]<class Accumulator>(const Accumulator& empty) {
    const i64 resident = on.resident_blocks(reduce_segments<Accumulator>, threads);
    const i64 most = layout.list.most;
    layout.long_blocks = static_cast<int>(std::min(resident, divide_up(layout.list.most_pieces(), warps)));
    const i64 overflow_bytes = is_exact_sum<Accumulator> ? most * i64{sizeof(wide_sum)} : 0;
    const i64 part_bytes = (most + layout.long_blocks * warps) * i64{sizeof(Accumulator)};
    const auto scratch = most > 0 ? on.scratch(part_bytes + overflow_bytes + most * i64{sizeof(u32)}) : nullptr;
    if (most > 0) {
      layout.parts = scratch.get();
      layout.overflows = reinterpret_cast<wide_sum*>(layout.parts + part_bytes);
      layout.arrivals = reinterpret_cast<u32*>(layout.parts + part_bytes + overflow_bytes);
    }
    const i64 usual_bytes = segments.elements * size_of(each.input.type) / segments.count + 1;
    layout.batch =
        static_cast<int>(std::clamp<i64>(std::min(16 * kib / usual_bytes, segments.count / resident), 1, warp_threads));
    const i64 short_blocks = std::min(divide_up(segments.count, layout.batch * warps), 16 * resident);
    on.run(reduce_segments<Accumulator>, layout.long_blocks + short_blocks, threads, 0, *this, empty, layout);
  });
}

}  // namespace tilewave::detail
