#pragma once

// Each pixel's state takes what its neighbours offer, until none changes. The rules have one such end, whatever the
// order of the changes.

#include "formula/flooding.hpp"
#include "kernels/kernel.hpp"

namespace tilewave::detail {

enum class relax_rule : u8 { flood, steps, inherit };

/// Changes the states of a box where they lie, and only reads its margin. The CPU goes on until they have settled. A
/// GPU runs as many rounds over its tiles as it is told, and has settled once the next round has none queued.
struct relax_kernel {
  /// It starts as zeros. Each tile's last round follows it, and then two queues.
  struct progress {
    u32 queued[3];  ///< For each round in turn.
    u32 has_changed;
  };

  relax_rule rule = relax_rule::flood;
  int width = 4;  ///< Of the levels, or of the labels.
  bool is_full = false;
  surroundings states;
  surroundings fields;
  voxel extent;

  progress* work = nullptr;
  bool starts_at_rim = false;  ///< Only the margin has changed since the box was settled.
  u32 first_round = 0;
  u32 rounds = 1;

  [[nodiscard]] TW_FORMULA bool is_deep() const { return states.high.z - states.low.z > 1; }
  static constexpr int side_of(bool is_deep) { return is_deep ? 8 : 32; }

  static constexpr voxel tiles_in(const voxel& extent, bool is_deep) {
    const i64 side = side_of(is_deep);
    return {extent.volume, divide_up(extent.z, side), divide_up(extent.y, side), divide_up(extent.x, side)};
  }

  static constexpr i64 progress_bytes(i64 tiles) { return i64{sizeof(progress)} + 12 * tiles; }

  template <class Use>
  void with_rule(const Use& use) const {
    if (rule == relax_rule::flood) return width == 4 ? use(flood_rule<u32>{}) : use(flood_rule<u64>{});
    if (rule == relax_rule::steps) return width == 4 ? use(steps_rule<u32>{}) : use(steps_rule<u64>{});
    return width == 4 ? use(inherit_rule<u32>{}) : use(inherit_rule<u64>{});
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
