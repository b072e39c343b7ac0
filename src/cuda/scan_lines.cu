// A thread scans one run, as it does in scan.cu.
//
// A warp takes 32 runs at a time through shared memory: several short segments, or the next two groups of a longer one.
// The longest segments are cut into tiles, whose totals are found and chained first.

#include "kernels/scan_lines.hpp"

#include "cuda/long_segments.cuh"
#include "cuda/tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int warps = 4;

__device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x % warp_threads); }

/// Loads `Count` values that are `step` apart, of which `left` exist.
template <class Rule, int Count>
__device__ __forceinline__ void load_values(const scan_kernel& kernel, i64 first, i64 step, int left,
                                            typename Rule::held (&values)[Count]) {
  with_type(kernel.input_type, [&]<class T>(T) {
    if constexpr (scan_reads<Rule, T>) {
      const T* const from = reinterpret_cast<const T*>(kernel.input) + first;
      T loaded[Count]{};
      TW_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (i < left) loaded[i] = from[i * step];
      }
      TW_UNROLL
      for (int i = 0; i < Count; ++i) values[i] = i < left ? to_scanned<Rule>(loaded[i], kernel.inverted) : 0;
    }
  });
}

template <class Rule, int Count>
__device__ __forceinline__ void store_values(const scan_kernel& kernel, i64 first, i64 step, int left,
                                             const typename Rule::held (&values)[Count]) {
  if (kernel.is_held<Rule>(kernel.output_type)) {
    TW_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (i < left) reinterpret_cast<typename Rule::held*>(kernel.output)[first + i * step] = values[i];
    }
    return;
  }
  with_type(kernel.output_type, [&]<class T>(T) {
    if constexpr (scan_writes<Rule, T>) {
      TW_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (i < left)
          reinterpret_cast<T*>(kernel.output)[first + i * step] = from_scanned<Rule, T>(values[i], kernel.inverted);
      }
    }
  });
}

/// Up to 32 runs that lie end to end, and the one of them that a thread has.
struct span_of_runs {
  i64 start = 0;
  int count = 0;
  int own_start = 0;  ///< Within the span.
  int own_count = 0;
  int own_rank = 0;  ///< Within its group.
  bool ends_segment = false;
};

template <class Rule>
class warp_scanner {
  using held = typename Rule::held;
  using total = typename Rule::total;
  static constexpr int batch = 8;

 public:
  /// A gap after each run's worth lets the threads read their runs from different banks.
  static constexpr int room = warp_threads * (Rule::run + 1);

  __device__ warp_scanner(const scan_segments_kernel& kernel, held* staged) : kernel_(kernel), staged_(staged) {}

  /// Returns the total of the thread's run and those before it in its group. Sets `before.runs`.
  __device__ __forceinline__ total load(const span_of_runs& span, scan_prefix<Rule>& before) const {
    const scan_kernel& each = kernel_.each;
    __syncwarp();
    if (each.is_held<Rule>(each.input_type)) {
      const held* const from = reinterpret_cast<const held*>(each.input) + span.start + lane();
      TW_UNROLL
      for (int i = 0; i < Rule::run * warp_threads; i += warp_threads) {
        if (i + lane() < span.count) copy_async<sizeof(held)>(&at(lane()) + i + i / Rule::run, from + i);
      }
      wait_for_copies();
    } else {
      TW_ROLLED
      for (int first = lane(); first < span.count; first += batch * warp_threads) {
        held values[batch];
        load_values<Rule>(each, span.start + first, warp_threads,
                          (span.count - first + warp_threads - 1) / warp_threads, values);
        for (int i = 0; i < batch; ++i) at(first + i * warp_threads) = values[i];
      }
    }
    __syncwarp();
    total own = 0;
#pragma unroll 4
    for (int i = 0; i < span.own_count; ++i) own = Rule::combine(own, at(span.own_start + i));
    before.runs = 0;
    for (int rank = 0; __any_sync(whole_warp, rank < span.own_rank); ++rank) {
      const total earlier = shuffle_from(own, lane() - span.own_rank + rank);
      if (rank < span.own_rank) before.runs = Rule::combine(before.runs, earlier);
    }
    return Rule::combine(before.runs, own);
  }

  __device__ __forceinline__ void finish(const span_of_runs& span, const scan_prefix<Rule>& before) const {
    total running = 0;
#pragma unroll 4
    for (int i = 0; i < span.own_count; ++i) {
      held& value = at(span.own_start + i);
      kernel_.check<Rule>(before.with(running), value, span.start + span.own_start + i,
                          span.ends_segment && i + 1 == span.own_count);
      const total next = Rule::combine(running, value);
      value = Rule::finish(before.with(kernel_.each.exclusive ? running : next));
      running = next;
    }
    __syncwarp();
    TW_ROLLED
    for (int first = lane(); first < span.count; first += batch * warp_threads) {
      held values[batch];
      for (int i = 0; i < batch; ++i) values[i] = (&at(first))[i * warp_threads + i * warp_threads / Rule::run];
      store_values<Rule>(kernel_.each, span.start + first, warp_threads,
                         (span.count - first + warp_threads - 1) / warp_threads, values);
    }
  }

 private:
  [[nodiscard]] __device__ __forceinline__ held& at(u32 i) const { return staged_[i + i / Rule::run]; }

  const scan_segments_kernel& kernel_;
  held* staged_;
};

/// A batch of segments, one in each lane.
template <class Rule>
struct segment_batch {
  i64 start = 0;
  i64 length = 0;
  bool is_waiting = false;

  /// The next whole segments that are each one group at most, from lane `first`.
  __device__ __forceinline__ span_of_runs take_short(int first) {
    const int runs = lane() < first || length == 0         ? 0
                     : !is_waiting || length > Rule::group ? 2 * warp_threads
                                                           : static_cast<int>(divide_up(length, Rule::run));
    const int through = sum_up_to_lane(runs);
    const bool is_taken = runs > 0 && through <= warp_threads;
    is_waiting &= !is_taken;
    const int last = warp_threads - 1 - __clz(static_cast<int>(__ballot_sync(whole_warp, is_taken)));
    span_of_runs span{.start = shuffle_from(start, first)};
    const auto offset = static_cast<int>(start - span.start);
    span.count = shuffle_from(offset + static_cast<int>(length), last);
    int owner = 0;
    for (int step = warp_threads / 2; step > 0; step /= 2)
      owner += shuffle_from(through, owner + step - 1) <= lane() ? step : 0;
    const int rank = lane() - shuffle_from(through - runs, owner);
    const int left = shuffle_from(static_cast<int>(length), owner) - rank * Rule::run;
    span.own_start = shuffle_from(offset, owner) + rank * Rule::run;
    if (lane() >= shuffle_from(through, last)) return span;
    span.own_count = min(left, Rule::run);
    span.own_rank = rank;
    span.ends_segment = left <= Rule::run;
    return span;
  }
};

enum class scan_stage : u8 { short_segments, tile_totals, tiles };

template <class Rule>
__global__ void __launch_bounds__(warps* warp_threads, 8)
    scan_segments(const __grid_constant__ scan_segments_kernel kernel, const __grid_constant__ long_segments list,
                  scan_stage stage, int batch_size, typename Rule::total* totals) {
  __shared__ typename Rule::held staged[warps][warp_scanner<Rule>::room];
  const i64 warp = grid_thread() / warp_threads;
  const warp_scanner<Rule> scanner(kernel, staged[threadIdx.x / warp_threads]);
  if (list.has_fault() || (stage != scan_stage::short_segments && warp >= list.pieces())) return;
  segment_batch<Rule> batch;
  i64 next = 0;  // Of a segment that takes several spans.
  i64 end = 0;
  i64 segment_end = 0;
  int groups_done = 0;
  scan_prefix<Rule> before;
  if (stage != scan_stage::short_segments) {
    const long_segment segment = list.with_piece(warp);
    next = segment.start + (warp - segment.first_piece) * Rule::tile;
    segment_end = segment.start + segment.length;
    end = min(next + Rule::tile, segment_end);
    if (stage == scan_stage::tiles) before.tiles = totals[warp];
  } else if (const i64 segment = warp * batch_size + lane(); lane() < batch_size && segment < list.all.count) {
    batch = {list.all.start(segment), list.all.length(segment)};
    batch.is_waiting = batch.length > 0 && batch.length <= list.longest_short;
  }

  for (;;) {
    span_of_runs span;
    if (next == end) {
      const int first = __ffs(static_cast<int>(__ballot_sync(whole_warp, batch.is_waiting))) - 1;
      if (first < 0) break;
      before = {Rule::from_bits(kernel.each.carry)};
      groups_done = 0;
      if (const i64 length = shuffle_from(batch.length, first); length <= Rule::group) {
        span = batch.take_short(first);
      } else {
        next = shuffle_from(batch.start, first);
        end = segment_end = next + length;
        batch.is_waiting &= lane() != first;
      }
    }
    const bool goes_on = next != end;
    if (goes_on) {
      span = {next, static_cast<int>(min(end - next, i64{2 * Rule::group})), lane() * Rule::run, 0,
              lane() % runs_in_a_group};
      span.own_count = max(min(span.count - span.own_start, Rule::run), 0);
      span.ends_segment = next + span.own_start + Rule::run >= segment_end;
      next += span.count;
    }
    scan_prefix<Rule> own = before;
    const auto through = scanner.load(span, own);
    if (goes_on) {
      before.groups = Rule::combine(before.groups, shuffle_from(through, runs_in_a_group - 1));
      if (lane() >= runs_in_a_group) own.groups = before.groups;
      before.groups = Rule::combine(before.groups, shuffle_from(through, warp_threads - 1));
      if (groups_done += 2; groups_done % groups_in_a_tile == 0 && next != end)
        before = {Rule::combine(before.tiles, before.groups)};
    }
    if (stage != scan_stage::tile_totals) scanner.finish(span, own);
  }
  if (stage == scan_stage::tile_totals && lane() == 0) totals[warp] = before.groups;
}

/// A warp turns the totals of a segment's tiles into what comes before each.
template <class Rule>
__global__ void chain_tiles(const __grid_constant__ long_segments list, u64 carry, typename Rule::total* totals) {
  if (list.has_fault() || blockIdx.x >= list.count()) return;
  const long_segment segment = list.at(blockIdx.x);
  const i64 tiles = divide_up(segment.length, Rule::tile);
  totals += segment.first_piece;
  auto running = Rule::from_bits(carry);
  auto coming = totals[min(i64{lane()}, tiles - 1)];
  for (i64 first = 0; first < tiles; first += warp_threads) {
    const auto own = coming;
    if (first + warp_threads + lane() < tiles) coming = totals[first + warp_threads + lane()];
    TW_UNROLL
    for (int i = 0; i < warp_threads; ++i) {
      if (i == lane() && first + i < tiles) totals[first + i] = running;
      running = Rule::combine(running, shuffle_from(own, i));
    }
  }
}

constexpr int column_threads = 512;

/// A block goes down a strip of columns, `runs` runs at a time. It reads each value again from the cache.
template <class Rule>
__global__ void __launch_bounds__(column_threads, 2)
    scan_columns(const __grid_constant__ scan_columns_kernel kernel, int runs) {
  using total = typename Rule::total;
  constexpr int batch = 16 * 4 / sizeof(typename Rule::held);
  __shared__ total run_totals[2][column_threads];
  const int across = column_threads / runs;
  const int run = threadIdx.x / across;
  const i64 line = i64{blockIdx.x} * across + threadIdx.x % across;
  const i64 top = line / kernel.inner * kernel.length * kernel.inner + line % kernel.inner;
  const i64 length = line < kernel.outer * kernel.inner ? kernel.length : 0;
  scan_prefix<Rule> before{Rule::from_bits(kernel.each.carry)};
  for (i64 group = 0; group * Rule::group < kernel.length; ++group) {
    const i64 first = group * Rule::group + run * Rule::run;
    const auto left = static_cast<int>(max(min(length - first, i64{Rule::run}), i64{0}));
    typename Rule::held values[batch];
    scan_prefix<Rule> own = before;
    if (runs > 1) {
      total sum = 0;
      TW_ROLLED
      for (int done = 0; done < left; done += batch) {
        load_values<Rule>(kernel.each, top + (first + done) * kernel.inner, kernel.inner, left - done, values);
        for (const auto value : values) sum = Rule::combine(sum, value);
      }
      run_totals[group % 2][threadIdx.x] = sum;
      __syncthreads();
      for (int other = 0; other < runs; ++other) {
        if (other == run) own = before;
        before.end_run(run_totals[group % 2][other * across + threadIdx.x % across], 1);
      }
      before.end_run(0, (group % groups_in_a_tile + 1) * Rule::group);
    }
    total running = 0;
    TW_ROLLED
    for (int done = 0; done < left; done += batch) {
      load_values<Rule>(kernel.each, top + (first + done) * kernel.inner, kernel.inner, left - done, values);
      for (auto& value : values) {
        const total next = Rule::combine(running, value);
        value = Rule::finish(own.with(kernel.each.exclusive ? running : next));
        running = next;
      }
      store_values<Rule>(kernel.each, top + (first + done) * kernel.inner, kernel.inner, left - done, values);
    }
  }
}

}  // namespace

void scan_segments_kernel::on_cuda(cuda_launch& on) const {
  with_scan_rule(each.kind, [&]<class Rule>(Rule) {
    // A segment is for one warp if that does not keep the rest of the GPU waiting.
    const i64 shares = i64{on.limits().multiprocessors} * (segments.offsets == nullptr ? 12 : 64);
    long_segments list{
        .all = segments, .longest_short = std::max<i64>(Rule::tile, segments.elements / shares), .piece = Rule::tile};
    const std::shared_ptr<std::byte> listed = list.find(on);
    if (segments.elements == 0 || segments.count == 0) return;
    const auto batch =
        static_cast<int>(std::clamp<i64>(8 * Rule::group * segments.count / segments.elements, 1, warp_threads));
    on.run(scan_segments<Rule>, divide_up(segments.count, batch * warps), warps * warp_threads, 0, *this, list,
           scan_stage::short_segments, batch, nullptr);
    if (list.most == 0) return;
    const std::shared_ptr<std::byte> scratch =
        on.scratch(list.most_pieces() * i64{sizeof(typename Rule::total)}, false);
    auto* const totals = reinterpret_cast<typename Rule::total*>(scratch.get());
    const i64 blocks = divide_up(list.most_pieces(), warps);
    on.run(scan_segments<Rule>, blocks, warps * warp_threads, 0, *this, list, scan_stage::tile_totals, 0, totals);
    on.run(chain_tiles<Rule>, list.most, warp_threads, 0, list, each.carry, totals);
    on.run(scan_segments<Rule>, blocks, warps * warp_threads, 0, *this, list, scan_stage::tiles, 0, totals);
  });
}

void scan_columns_kernel::on_cuda(cuda_launch& on) const {
  with_scan_rule(each.kind, [&]<class Rule>(Rule) {
    int runs = 1;
    while (runs < runs_in_a_group && runs * Rule::run < length) runs *= 2;
    on.run(scan_columns<Rule>, divide_up(outer * inner, column_threads / runs), column_threads, 0, *this, runs);
  });
}

}  // namespace tilewave::detail
