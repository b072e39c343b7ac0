#pragma once

// The work of `relax_kernel` on one tile, for a team: a CPU's thread, or a GPU's block. A team has these members, of
// which the first three share out calls and return the bits that this thread's gave:
//   each(count, work)                  work(i)
//   in_box<Z, Y, X>(work)              work(z, y, x)
//   in_slice<A, B>(rows, length, work) work(a, b), always on the same thread; no call depends on another
//   meet()                             waits for the others
//   joined(bits)                       waits likewise, and gives the bits that any has

#include "kernels/relax.hpp"

namespace tilewave::detail {

template <class Rule, bool IsDeep>
struct relaxed_tile {
  using state = Rule::state;
  using field = Rule::field;
  static constexpr int side = relax_kernel::side_of(IsDeep);
  static constexpr int depth = IsDeep ? side : 1;
  static constexpr int row = side + 3;  ///< Odd, so that a column is spread over the banks of shared memory.
  static constexpr int plane = IsDeep ? row * (side + 2) : 0;
  static constexpr int cells = row * (side + 2) * (IsDeep ? side + 2 : 1);

  state states[cells];
  field fields[cells];

  template <class Team>
  TW_FORMULA void run_round(const relax_kernel& kernel, const Team& team, u32 round, u32 first, u32 step) {
    const voxel tiles = relax_kernel::tiles_in(kernel.extent, IsDeep);
    u32* const rounds = reinterpret_cast<u32*>(kernel.work + 1);
    const u32* const queue = rounds + (1 + round % 2) * tiles.count();
    u32* const next_queue = rounds + (2 - round % 2) * tiles.count();
    const i64 count = round == 0 ? tiles.count() : kernel.work->queued[round % 3];
    if (first == 0) team.each(1, [&](int) { return kernel.work->queued[(round + 2) % 3] = 0; });
    for (i64 i = first; i < count; i += step) {
      const voxel at = tiles.position_of(round == 0 ? i : queue[i]);
      const auto is_inner = [](i64 place, i64 length) { return place > 0 && place + 1 < length; };
      if (round == 0 && kernel.starts_at_rim && is_inner(at.x, tiles.x) && is_inner(at.y, tiles.y) &&
          (!IsDeep || is_inner(at.z, tiles.z)))
        continue;
      const u32 faces = settle(kernel, team, {at.volume, at.z * side, at.y * side, at.x * side});
      team.each(faces == 0 ? 0 : 27, [&](int direction) {
        const int ways[3]{direction / 9 - 1, direction / 3 % 3 - 1, direction % 3 - 1};
        if (direction == no_direction) return kernel.work->has_changed = 1;
        for (int axis = 0; axis < 3; ++axis) {
          if (ways[axis] != 0 && (faces >> (2 * axis + (ways[axis] > 0 ? 1 : 0)) & 1) == 0) return 0U;
        }
        if (!surroundings{.high = tiles}.has(at, ways[0], ways[1], ways[2])) return 0U;
        const i64 tile = ((at.volume * tiles.z + at.z + ways[0]) * tiles.y + at.y + ways[1]) * tiles.x + at.x + ways[2];
        if (atomic_max(rounds[tile], round + 1) <= round)
          next_queue[atomic_add(kernel.work->queued[(round + 1) % 3], 1)] = static_cast<u32>(tile);
        return 0U;
      });
    }
  }

 private:
  static constexpr int cell_of(int z, int y, int x) { return (z + 1) * plane + (y + 1) * row + x + 1; }

  /// Returns a bit for each face on which a state has changed, and one more if any has.
  template <class Team>
  TW_FORMULA u32 settle(const relax_kernel& kernel, const Team& team, const voxel& corner) {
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
    const u32 is_open = team.template in_box<IsDeep ? side + 2 : 1, side + 2, side + 2>([&](int z, int y, int x) {
      z -= IsDeep ? 1 : 0, --y, --x;
      const bool exists = (z >= low[0]) & (z < high[0]) & (y >= low[1]) & (y < high[1]) & (x >= low[2]) & (x < high[2]);
      const state own = exists ? stored[all.step(z, y, x)] : unreached<state>;
      const field own_field = exists ? stored_fields[kernel.fields.step(z, y, x)] : unreached<field>;
      states[cell_of(z, y, x)] = own;
      fields[cell_of(z, y, x)] = own_field;
      return Rule::is_open(own, own_field) ? 1U : 0U;
    });
    if (team.joined(is_open) == 0) return 0;

    constexpr int sweeps = IsDeep ? 6 : 4;
    bool has_changed = false;
    TW_ROLLED
    for (int turn = 0, idle = 0; idle < sweeps; turn = turn + 1 == sweeps ? 0 : turn + 1) {
      const int way = turn < sweeps / 2 ? 1 : -1;
      const int axis = 2 - (turn < sweeps / 2 ? turn : turn - sweeps / 2);
      const u32 changed =
          kernel.is_full ? sweep_along<true>(team, size, axis, way) : sweep_along<false>(team, size, axis, way);
      const bool any_changed = team.joined(changed) != 0;
      idle = any_changed ? 1 : idle + 1;
      has_changed |= any_changed;
    }
    if (!has_changed) return 0;
    return team.joined(team.template in_box<depth, side, side>([&](int z, int y, int x) {
      if (z >= size[0] || y >= size[1] || x >= size[2] || stored[all.step(z, y, x)] == states[cell_of(z, y, x)])
        return 0U;
      stored[all.step(z, y, x)] = states[cell_of(z, y, x)];
      const auto faces = [](int at) { return (at == 0 ? 1U : 0U) | (at == side - 1 ? 2U : 0U); };
      return faces(z) | faces(y) << 2 | faces(x) << 4 | 64;
    }));
  }

  template <bool IsFull, class Team>
  TW_FORMULA u32 sweep_along(const Team& team, const int (&size)[3], int axis, int way) {
    if (IsDeep && axis == 0) return sweep<IsFull, 0>(team, size, way);
    return axis == 1 ? sweep<IsFull, 1>(team, size, way) : sweep<IsFull, 2>(team, size, way);
  }

  /// Each slice across the axis takes what the one before it offers.
  template <bool IsFull, int Axis, class Team>
  TW_FORMULA u32 sweep(const Team& team, const int (&size)[3], int way) {
    constexpr int strides[3]{plane, row, 1};
    constexpr int turns[3]{9, 3, 1};
    constexpr int outer = Axis == 0 ? 1 : 0;
    constexpr int inner = Axis == 2 ? 1 : 2;
    u32 changed = 0;
    for (int done = 0; done < size[Axis]; ++done) {
      const int slice = cell_of(0, 0, 0) + (way > 0 ? done : size[Axis] - 1 - done) * strides[Axis];
      changed |= team.template in_slice<depth, side>(size[outer], size[inner], [&](int a, int b) {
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
        const u32 differs = own != states[cell] ? 1 : 0;
        states[cell] = own;
        return differs;
      });
      if (IsFull) team.meet();
    }
    return changed;
  }
};

}  // namespace tilewave::detail
