// A block scans one tile in shared memory, a thread one run of it. The data is read once and written once.

#include "kernels/scan.hpp"

#include "cuda/lookback.cuh"
#include "cuda/tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int threads = runs_in_a_tile;
constexpr int run_vectors = scan_run_bytes / 16;

/// Where 16-byte vector `i` of the tile is kept. The shuffle lets threads read their runs from different banks.
__device__ __forceinline__ int slot_of(int i) { return i ^ (i / run_vectors % run_vectors); }

template <class Held>
__device__ __forceinline__ Held& element_at(uint4* tile, int i) {
  return reinterpret_cast<Held*>(tile + slot_of(i / per_vector<Held>))[i % per_vector<Held>];
}

template <class Rule>
__device__ __forceinline__ void load(const scan_kernel& kernel, i64 first, uint4* tile) {
  using held = typename Rule::held;
  const int count = static_cast<int>(min(i64{Rule::tile}, kernel.count - first));
  if (count == Rule::tile && kernel.is_held<Rule>(kernel.input_type) && is_aligned(kernel.input, 16)) {
    const auto* const from = reinterpret_cast<const uint4*>(reinterpret_cast<const held*>(kernel.input) + first);
    for (int k = 0; k < run_vectors; ++k)
      copy_async<16>(tile + slot_of(k * threads + threadIdx.x), from + k * threads + threadIdx.x);
    return wait_for_copies();
  }
  with_type(kernel.input_type, [&]<class T>(T) {
    if constexpr (scan_reads<Rule, T>) {
      constexpr int in_flight = 8;
      const T* const from = reinterpret_cast<const T*>(kernel.input) + first;
#pragma unroll 1
      for (int start = threadIdx.x; start < Rule::tile; start += in_flight * threads) {
        T loaded[in_flight]{};
        for (int k = 0; k < in_flight; ++k) {
          if (start + k * threads < count) loaded[k] = from[start + k * threads];
        }
        for (int k = 0; k < in_flight; ++k) {
          element_at<held>(tile, start + k * threads) =
              start + k * threads < count ? to_scanned<Rule>(loaded[k], kernel.inverted) : held{0};
        }
      }
    }
  });
}

template <class Rule>
__device__ __forceinline__ void store(const scan_kernel& kernel, i64 first, uint4* tile) {
  using held = typename Rule::held;
  const int count = static_cast<int>(min(i64{Rule::tile}, kernel.output_count - first));
  // A warp stores the runs that it has just scanned, so it need not wait for the others.
  const int lane = threadIdx.x % warp_threads;
  const int first_run = threadIdx.x - lane;
  if (count == Rule::tile && kernel.is_held<Rule>(kernel.output_type) && is_aligned(kernel.output, 16)) {
    auto* const to = reinterpret_cast<uint4*>(reinterpret_cast<held*>(kernel.output) + first);
#pragma unroll
    for (int k = 0; k < run_vectors; ++k) {
      const int i = first_run * run_vectors + k * warp_threads + lane;
      to[i] = tile[slot_of(i)];
    }
    return;
  }
  with_type(kernel.output_type, [&]<class T>(T) {
    if constexpr (scan_writes<Rule, T>) {
#pragma unroll 2
      for (int i = first_run * Rule::run + lane; i < min(count, (first_run + warp_threads) * Rule::run);
           i += warp_threads) {
        reinterpret_cast<T*>(kernel.output)[first + i] =
            from_scanned<Rule, T>(element_at<held>(tile, i), kernel.inverted);
      }
    }
  });
}

/// Replaces `Count` totals by those before each, and returns that of all.
template <class Rule, int Count>
__device__ __forceinline__ typename Rule::total chain(typename Rule::total* totals) {
  typename Rule::total running = 0;
#pragma unroll 8
  for (int i = 0; i < Count; ++i) {
    const auto own = totals[i];
    totals[i] = running;
    running = Rule::combine(running, own);
  }
  return running;
}

template <class Rule>
__global__ void __launch_bounds__(threads, 4) scan(const __grid_constant__ scan_kernel kernel, tile_state* states) {
  using held = typename Rule::held;
  using total = typename Rule::total;
  using vector = pack<held, per_vector<held>>;
  constexpr int group_pitch = runs_in_a_group + 1;
  extern __shared__ uint4 tile[];
  __shared__ total run_totals[groups_in_a_tile * group_pitch];
  __shared__ total group_totals[groups_in_a_tile];
  __shared__ total replay[Rule::is_associative ? 1 : lookback_depth];
  __shared__ total tiles_before;

  const i64 first = i64{blockIdx.x} * Rule::tile;
  load<Rule>(kernel, first, tile);
  __syncthreads();

  const int group = threadIdx.x / runs_in_a_group;
  total& run_total = run_totals[group * group_pitch + threadIdx.x % runs_in_a_group];
  total running = 0;
#pragma unroll
  for (int k = 0; k < run_vectors; ++k) {
    for (const held value : cast_bits<vector>(tile[slot_of(threadIdx.x * run_vectors + k)]).values)
      running = Rule::combine(running, value);
  }
  run_total = running;
  __syncthreads();

  if (threadIdx.x < warp_threads) {
    if (threadIdx.x < groups_in_a_tile)
      group_totals[threadIdx.x] = chain<Rule, runs_in_a_group>(run_totals + threadIdx.x * group_pitch);
    __syncwarp();
    const total own = shuffle_from(threadIdx.x == 0 ? chain<Rule, groups_in_a_tile>(group_totals) : total{0}, 0);
    if (kernel.tile_totals == nullptr) {
      const total before = look_back<Rule>(states, blockIdx.x, own, Rule::from_bits(kernel.carry), replay);
      if (threadIdx.x == 0) tiles_before = before;
    } else if (threadIdx.x == 0) {
      kernel.tile_totals[blockIdx.x] = Rule::to_bits(own);
    }
  }
  if (kernel.tile_totals != nullptr) return;
  __syncthreads();

  const total outer = tiles_before;
  const total middle = group_totals[group];
  const total inner = run_total;
  const auto result_of = [&](total within) {
    return Rule::combine(outer, Rule::combine(middle, Rule::combine(inner, within)));
  };
  if constexpr (std::is_same_v<held, u64> && !Rule::is_max) {
    u64 before = result_of(0);
#pragma unroll 1
    for (int i = threadIdx.x * Rule::run; kernel.check != scan_check::none && i < (threadIdx.x + 1) * Rule::run;
         i += 2) {
      for (int k = 0; const u64 value : cast_bits<vector>(tile[slot_of(i / 2)]).values) {
        if (kernel.is_fault(before, value)) kernel.report(value, first + i + k);
        before += value;
        ++k;
      }
    }
  }
  running = 0;
#pragma unroll 2
  for (int k = 0; k < run_vectors; ++k) {
    uint4& slot = tile[slot_of(threadIdx.x * run_vectors + k)];
    auto values = cast_bits<vector>(slot);
    for (held& value : values.values) {
      const total next = Rule::combine(running, value);
      value = Rule::finish(result_of(kernel.exclusive ? running : next));
      running = next;
    }
    slot = cast_bits<uint4>(values);
  }
  __syncwarp();
  store<Rule>(kernel, first, tile);
}

}  // namespace

void scan_kernel::on_cuda(cuda_launch& on) const {
  with_scan_rule(kind, [&]<class Rule>(Rule) {
    const i64 tiles = divide_up(output_count, Rule::tile);
    const auto states = tiles > 1 && tile_totals == nullptr ? on.scratch(tiles * i64{sizeof(tile_state)}) : nullptr;
    on.run(scan<Rule>, tiles, threads, threads * scan_run_bytes, *this, reinterpret_cast<tile_state*>(states.get()));
  });
}

}  // namespace tilewave::detail
