#pragma once

// Gives each tile of a one-pass kernel the total of the tiles before it (Merrill and Garland's decoupled look-back).

#include "cuda/common.cuh"

namespace tilewave::detail {

/// All zeros until its tile has something to say. Each has a sector to itself, so neighbours do not contend for it.
struct alignas(32) tile_state {
  enum : u64 { pending, own_total, running_total };

  u64 status;
  u64 bits;

  // The two words move in one access, so no fence is needed between them.
  __device__ __forceinline__ void publish(u64 new_status, u64 new_bits) {
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(this), "l"(new_status), "l"(new_bits) : "memory");
  }

  __device__ __forceinline__ void read(u64& seen_status, u64& seen_bits) const {
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(seen_status), "=l"(seen_bits)
                 : "l"(this)
                 : "memory");
  }
};

/// How far back a tile looks before it waits instead.
inline constexpr int lookback_depth = 8 * warp_threads;

/// One whole warp calls this with its tile's own total, and gets that of all earlier tiles and `carry`.
///
/// Where the order matters, it replays the chain of totals from whichever running total it finds, one by one, which
/// gives the bits that a single thread would have. `replay` is shared memory for `lookback_depth` totals.
template <class Rule>
__device__ __forceinline__ typename Rule::total look_back(tile_state* states, int tile, typename Rule::total own,
                                                          typename Rule::total carry, typename Rule::total* replay) {
  using total = typename Rule::total;
  const int lane = threadIdx.x % warp_threads;
  total before = carry;
  if (tile > 0) {
    if (lane == 0) states[tile].publish(tile_state::own_total, Rule::to_bits(own));
    total gathered = 0;
    int depth = 0;
    for (bool found = false; !found;) {
      const int other = tile - 1 - depth - lane;
      u64 status = tile_state::running_total;
      u64 bits = 0;
      if (other >= 0) states[other].read(status, bits);
      const u32 running = __ballot_sync(whole_warp, status == tile_state::running_total);
      const u32 needed = running ^ (running - 1);
      const bool must_end = !Rule::is_associative && depth + warp_threads == lookback_depth;
      if ((__ballot_sync(whole_warp, status == tile_state::pending) & needed) != 0 || (must_end && running == 0))
        continue;
      if (needed >> lane & 1) {
        if constexpr (Rule::is_associative) {
          gathered = Rule::combine(gathered, Rule::from_bits(bits));
        } else {
          replay[depth + lane] = Rule::from_bits(bits);
        }
      }
      depth += __popc(needed);
      found = running != 0;
    }
    if constexpr (Rule::is_associative) {
      for (int distance = warp_threads / 2; distance > 0; distance /= 2)
        gathered = Rule::combine(gathered, shuffle_down(gathered, distance));
      before = shuffle_from(gathered, 0);
    } else {
      __syncwarp();
      before = replay[depth - 1];
#pragma unroll 8
      for (int i = depth - 2; i >= 0; --i) before = Rule::combine(before, replay[i]);
    }
  }
  if (lane == 0 && states != nullptr)
    states[tile].publish(tile_state::running_total, Rule::to_bits(Rule::combine(before, own)));
  return before;
}

}  // namespace tilewave::detail
