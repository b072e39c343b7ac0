// A block sweeps one tile in each direction until it has settled. A tile that has changed puts its neighbours into the
// queue of the next round.

#include "kernels/relax.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

/// With its margin, in shared memory.
template <class Rule, bool IsDeep>
struct relaxed_tile {
  using state = Rule::state;
  using field = Rule::field;
  static constexpr int side = relax_kernel::side_of(IsDeep);
  static constexpr int depth = IsDeep ? side : 1;
  static constexpr int threads = side * depth;  ///< One for each line through it.
  static constexpr int row = side + 3;          ///< Odd, so that a column is spread over the banks of shared memory.
  static constexpr int plane = IsDeep ? row * (side + 2) : 0;
  static constexpr int cells = row * (side + 2) * (IsDeep ? side + 2 : 1);

  state states[cells];
  field fields[cells];

  __device__ __forceinline__ void run_round(const relax_kernel& kernel, u32 round) {
    const voxel tiles = relax_kernel::tiles_in(kernel.extent, IsDeep);
    u32* const rounds = reinterpret_cast<u32*>(kernel.work + 1);
    const u32* const queue = rounds + (1 + round % 2) * tiles.count();
    u32* const next_queue = rounds + (2 - round % 2) * tiles.count();
    const i64 count = round == 0 ? tiles.count() : kernel.work->queued[round % 3];
    if (grid_thread() == 0) kernel.work->queued[(round + 2) % 3] = 0;
    for (i64 i = blockIdx.x; i < count; i += gridDim.x) {
      const voxel at = tiles.position_of(round == 0 ? i : queue[i]);
      const auto is_inner = [](i64 place, i64 length) { return place > 0 && place + 1 < length; };
      if (round == 0 && kernel.starts_at_rim && is_inner(at.x, tiles.x) && is_inner(at.y, tiles.y) &&
          (!IsDeep || is_inner(at.z, tiles.z)))
        continue;
      const u32 faces = settle(kernel, {at.volume, at.z * side, at.y * side, at.x * side});
      if (faces == 0 || threadIdx.x >= 27) continue;
      const int direction = threadIdx.x;
      const int ways[3]{direction / 9 - 1, direction / 3 % 3 - 1, direction % 3 - 1};
      if (direction == no_direction) kernel.work->has_changed = 1;
      bool is_touched = direction != no_direction && surroundings{.high = tiles}.has(at, ways[0], ways[1], ways[2]);
      for (int axis = 0; axis < 3; ++axis)
        is_touched &= ways[axis] == 0 || (faces >> (2 * axis + (ways[axis] > 0 ? 1 : 0)) & 1) != 0;
      const i64 tile = ((at.volume * tiles.z + at.z + ways[0]) * tiles.y + at.y + ways[1]) * tiles.x + at.x + ways[2];
      if (is_touched && atomic_max(rounds[tile], round + 1) <= round)
        next_queue[atomic_add(kernel.work->queued[(round + 1) % 3], 1)] = static_cast<u32>(tile);
    }
  }

 private:
  /// Shares out `work(z, y, x)`, and returns the bits that this thread's calls gave.
  template <int Z, int Y, int X, class Work>
  static __device__ __forceinline__ u32 in_box(const Work& work) {
    u32 bits = 0;
#pragma unroll 8
    for (int i = threadIdx.x; i < Z * Y * X; i += threads) bits |= work(i / (Y * X), i / X % Y, i % X);
    return bits;
  }

  /// The bits of faces that any thread has.
  static __device__ __forceinline__ u32 joined(u32 bits) {
    u32 all = 0;
    for (u32 bit = 1; bit < 128; bit *= 2) all |= __syncthreads_or(bits & bit) != 0 ? bit : 0;
    return all;
  }

  static constexpr int cell_of(int z, int y, int x) { return (z + 1) * plane + (y + 1) * row + x + 1; }

  /// Returns a bit for each face on which a state has changed, and one more if any has.
  __device__ __forceinline__ u32 settle(const relax_kernel& kernel, const voxel& corner) {
    const auto within = [](i64 value, int most) {
      return static_cast<int>(value < -1 ? -1 : value < most ? value : most);
    };
    const int size[3]{within(kernel.extent.z - corner.z, depth), within(kernel.extent.y - corner.y, side),
                      within(kernel.extent.x - corner.x, side)};
    const surroundings& all = kernel.states;
    const int low[3]{within(all.low.z - corner.z, 0), within(all.low.y - corner.y, 0), within(all.low.x - corner.x, 0)};
    const int high[3]{within(all.high.z - corner.z, size[0] + 1), within(all.high.y - corner.y, size[1] + 1),
                      within(all.high.x - corner.x, size[2] + 1)};
    state* const stored = const_cast<state*>(all.place_of<state>(corner));
    const field* const stored_fields = kernel.fields.place_of<field>(corner);
    const u32 is_open = in_box<IsDeep ? side + 2 : 1, side + 2, side + 2>([&](int z, int y, int x) {
      z -= IsDeep ? 1 : 0, --y, --x;
      const bool exists = (z >= low[0]) & (z < high[0]) & (y >= low[1]) & (y < high[1]) & (x >= low[2]) & (x < high[2]);
      const state own = exists ? stored[all.step(z, y, x)] : unreached<state>;
      const field own_field = exists ? stored_fields[kernel.fields.step(z, y, x)] : unreached<field>;
      states[cell_of(z, y, x)] = own;
      fields[cell_of(z, y, x)] = own_field;
      return Rule::is_open(own, own_field) ? 1U : 0U;
    });
    if (__syncthreads_or(is_open) == 0) return 0;

    constexpr int sweeps = IsDeep ? 6 : 4;
    bool has_changed = false;
    TW_ROLLED
    for (int turn = 0, idle = 0; idle < sweeps; turn = turn + 1 == sweeps ? 0 : turn + 1) {
      const int way = turn < sweeps / 2 ? 1 : -1;
      const int axis = 2 - (turn < sweeps / 2 ? turn : turn - sweeps / 2);
      const u32 changed = kernel.is_full ? sweep_along<true>(size, axis, way) : sweep_along<false>(size, axis, way);
      const bool any_changed = __syncthreads_or(changed) != 0;
      idle = any_changed ? 1 : idle + 1;
      has_changed |= any_changed;
    }
    if (!has_changed) return 0;
    return joined(in_box<depth, side, side>([&](int z, int y, int x) {
      if (z >= size[0] || y >= size[1] || x >= size[2] || stored[all.step(z, y, x)] == states[cell_of(z, y, x)])
        return 0U;
      stored[all.step(z, y, x)] = states[cell_of(z, y, x)];
      const auto faces = [](int at) { return (at == 0 ? 1U : 0U) | (at == side - 1 ? 2U : 0U); };
      return faces(z) | faces(y) << 2 | faces(x) << 4 | 64;
    }));
  }

  template <bool IsFull>
  __device__ __forceinline__ u32 sweep_along(const int (&size)[3], int axis, int way) {
    if (IsDeep && axis == 0) return sweep<IsFull, 0>(size, way);
    return axis == 1 ? sweep<IsFull, 1>(size, way) : sweep<IsFull, 2>(size, way);
  }

  /// Each slice across the axis takes what the one before it offers.
  template <bool IsFull, int Axis>
  __device__ __forceinline__ u32 sweep(const int (&size)[3], int way) {
    constexpr int strides[3]{plane, row, 1};
    constexpr int turns[3]{9, 3, 1};
    constexpr int outer = Axis == 0 ? 1 : 0;
    constexpr int inner = Axis == 2 ? 1 : 2;
    const int a = threadIdx.x / side;
    const int b = threadIdx.x % side;
    u32 changed = 0;
    for (int done = 0; done < size[Axis]; ++done) {
      const int slice = cell_of(0, 0, 0) + (way > 0 ? done : size[Axis] - 1 - done) * strides[Axis];
      if (a < size[outer] && b < size[inner]) {
        const int cell = slice + a * strides[outer] + b * strides[inner];
        state own = states[cell];
        TW_UNROLL
        for (int da = IsFull && IsDeep ? -1 : 0; da <= (IsFull && IsDeep ? 1 : 0); ++da) {
          TW_UNROLL
          for (int db = IsFull ? -1 : 0; db <= (IsFull ? 1 : 0); ++db) {
            const int other = cell - way * strides[Axis] + da * strides[outer] + db * strides[inner];
            own = Rule::improved(own, fields[cell], states[other], fields[other],
                                 no_direction - way * turns[Axis] + da * turns[outer] + db * turns[inner]);
          }
        }
        changed |= own != states[cell] ? 1 : 0;
        states[cell] = own;
      }
      if (IsFull) __syncthreads();
    }
    return changed;
  }
};

template <class Rule, bool IsDeep>
__global__ void __launch_bounds__(relaxed_tile<Rule, IsDeep>::threads)
    run_round(const __grid_constant__ relax_kernel kernel, u32 round) {
  __shared__ relaxed_tile<Rule, IsDeep> tile;
  tile.run_round(kernel, round);
}

template <class Rule, bool IsDeep>
void run_rounds(cuda_launch& on, const relax_kernel& kernel) {
  for (u32 round = kernel.first_round; round < kernel.first_round + kernel.rounds; ++round) {
    on.run_resident(run_round<Rule, IsDeep>, relax_kernel::tiles_in(kernel.extent, IsDeep).count(),
                    relaxed_tile<Rule, IsDeep>::threads, 0, kernel, round);
  }
}

}  // namespace

void relax_kernel::on_cuda(cuda_launch& on) const {
  with_rule(
      [&]<class Rule>(Rule) { is_deep() ? run_rounds<Rule, true>(on, *this) : run_rounds<Rule, false>(on, *this); });
}

}  // namespace tilewave::detail
