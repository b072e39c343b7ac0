#pragma once

// Water that rises from seeds: the rules of `relax_kernel`, and formulas of `each_voxel_kernel` around them. A level is
// the key of an f32 or an f64, as `to_key` gives it.

#include "formula/object_tally.hpp"

namespace tilewave::detail {

template <class T>
inline constexpr T unreached = static_cast<T>(~T{0});

/// Numbers the 27 pixels around one in C order.
constexpr int direction_of(int dz, int dy, int dx) { return 9 * dz + 3 * dy + dx + 13; }
inline constexpr u8 no_direction = direction_of(0, 0, 0);
inline constexpr u8 never_flooded = 27;

/// The state is the level to which water must rise to get there, and the field is the ground.
template <class K>
struct flood_rule {
  using state = K;
  using field = K;

  static TW_FORMULA bool is_open(state own, field ground) { return own > ground; }
  static TW_FORMULA state improved(state own, field ground, state other, field, int) {
    const state offered = other > ground ? other : ground;
    return offered < own ? offered : own;
  }
};

/// The state's upper half counts steps among pixels of one level, which is the field. The lower half is passed on.
template <class K>
struct steps_rule {
  using state = u64;
  using field = K;
  static constexpr state one_step = u64{1} << 32;

  static TW_FORMULA bool is_open(state own, field level) { return (own >= one_step) & (level != unreached<K>); }
  static TW_FORMULA state improved(state own, field level, state other, field other_level, int) {
    return (level == other_level) & (other < own) & (other + one_step < own) & (other < unreached<u64> - one_step)
               ? other + one_step
               : own;
  }
};

/// The state is a label, which comes from the direction that is the field.
template <class L>
struct inherit_rule {
  using state = L;
  using field = u8;

  static TW_FORMULA bool is_open(state own, field source) { return (own == 0) & (source != never_flooded); }
  static TW_FORMULA state improved(state own, field source, state other, field, int direction) {
    return (source == direction) & (own == 0) ? other : own;
  }
};

template <class K>
using real_of = std::conditional_t<sizeof(K) == 4, float, double>;

/// NaN is never reached.
template <class K>
struct level_of {
  const real_of<K>* values;
  const u8* mask;        ///< Optional. Nor is a pixel at which it is 0,
  const double* floors;  ///< or one that is not above its volume's. Optional.
  bool turns_over;       ///< Peaks become pits.
  real_of<K> lowering;

  TW_FORMULA K operator()(const voxel& at, i64 index) const {
    const real_of<K> value = values[index];
    const bool is_open =
        !is_nan(value) & (mask == nullptr || mask[index] != 0) & (floors == nullptr || value > floors[at.volume]);
    const real_of<K> lowered = value - lowering;
    // Adding zero makes the two zeros one.
    return is_open ? to_key((turns_over ? -lowered : lowered) + 0) : unreached<K>;
  }
};

/// Where the water is as high as it has to be, steps count from each seed and from each pixel at which it has risen.
/// Those keep the level that it rose from.
template <class K>
struct first_steps {
  surroundings levels;
  const u8* is_seed;
  bool is_full;

  TW_FORMULA u64 operator()(const voxel& at, i64 index) const {
    const K* const level = levels.place_of<K>(at);
    if (*level == unreached<K>) return unreached<u64>;
    if (is_seed[index] != 0) return 0;
    K lowest = *level;
    levels.for_each_neighbour(
        at, is_full, [&](int dz, int dy, int dx) { lowest = std::min(lowest, level[levels.step(dz, dy, dx)]); });
    return lowest == *level ? unreached<u64> : to_key(static_cast<float>(from_key<real_of<K>>(lowest)));
  }
};

/// The neighbour that the water comes from has the least level, then the least steps, and then comes first.
template <class K>
struct source_direction {
  surroundings levels;
  surroundings steps;
  bool is_full;

  TW_FORMULA u8 operator()(const voxel& at, i64) const {
    const K* const level = levels.place_of<K>(at);
    const u64* const own = steps.place_of<u64>(at);
    if (*level == unreached<K>) return never_flooded;
    if (*own == 0) return no_direction;
    K least_level = *level;
    u64 least_steps = *own;
    int found = no_direction;
    levels.for_each_neighbour(at, is_full, [&](int dz, int dy, int dx) {
      const K other = level[levels.step(dz, dy, dx)];
      const u64 other_steps = own[steps.step(dz, dy, dx)];
      const bool is_less = (other < least_level) | ((other == least_level) & (other_steps < least_steps));
      least_level = is_less ? other : least_level;
      least_steps = is_less ? other_steps : least_steps;
      found = is_less ? direction_of(dz, dy, dx) : found;
    });
    return static_cast<u8>(found);
  }
};

/// Bits of a pixel, in an image that is turned over.
struct top {
  static constexpr u8 is_top = 1;    ///< No neighbour has a lower level.
  static constexpr u8 is_flat = 2;   ///< It is a top, and some neighbour has the same level.
  static constexpr u8 may_peak = 4;  ///< It is a top, and its level is the wanted one.
};

template <class K>
struct find_tops {
  surroundings levels;
  const K* wanted;

  TW_FORMULA u8 operator()(const voxel& at, i64 index) const {
    const K* const level = levels.place_of<K>(at);
    if (*level == unreached<K> || (at.x > levels.low.x && level[-1] < *level) ||
        (at.x + 1 < levels.high.x && level[1] < *level))
      return 0;
    K lowest = unreached<K>;
    levels.for_each_neighbour(
        at, true, [&](int dz, int dy, int dx) { lowest = std::min(lowest, level[levels.step(dz, dy, dx)]); });
    if (lowest < *level) return 0;
    return top::is_top | (lowest == *level ? top::is_flat : 0) | (wanted[index] == *level ? top::may_peak : 0);
  }
};

/// Keeps a plateau's number where it goes on into pixels that are no tops, so that it is only a shelf.
template <class K>
struct find_shelves {
  surroundings levels;
  surroundings tops;
  const u32* plateaus;

  TW_FORMULA u32 operator()(const voxel& at, i64 index) const {
    if (plateaus[index] == 0) return 0;
    const K* const level = levels.place_of<K>(at);
    const u8* const own = tops.place_of<u8>(at);
    bool goes_on = false;
    levels.for_each_neighbour(at, true, [&](int dz, int dy, int dx) {
      goes_on |= (level[levels.step(dz, dy, dx)] == *level) & (own[tops.step(dz, dy, dx)] == 0);
    });
    return goes_on ? plateaus[index] : 0;
  }
};

struct pick_peaks {
  const u8* tops;
  const u32* plateaus;
  const u8* is_shelf;
  const middle_tally* middles;
  voxel origin;
  voxel lengths;

  TW_FORMULA u8 operator()(const voxel& at, i64 index) const {
    if ((tops[index] & top::may_peak) == 0) return 0;
    if ((tops[index] & top::is_flat) == 0) return 255;
    const u32 plateau = plateaus[index] - 1;
    const i64 place = ((origin.z + at.z) * lengths.y + origin.y + at.y) * lengths.x + origin.x + at.x;
    return is_shelf[plateau] == 0 && middles[plateau].is_at(place) ? 255 : 0;
  }
};

}  // namespace tilewave::detail
