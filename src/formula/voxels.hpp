#pragma once

// Positions in a stack of volumes, whose axes are always [volume, z, y, x].

#include "core/types.hpp"

namespace tilewave::detail {

/// A position, the lengths of a box, or the elements between neighbours along each axis.
struct voxel {
  i64 volume = 0;
  i64 z = 0;
  i64 y = 0;
  i64 x = 0;

  [[nodiscard]] TW_FORMULA i64 rows() const { return volume * z * y; }
  [[nodiscard]] TW_FORMULA i64 count() const { return rows() * x; }

  /// The position of an element of a box with these lengths.
  [[nodiscard]] TW_FORMULA voxel position_of(i64 index) const {
    return count() >> 32 == 0 ? split<u32>(index) : split<u64>(index);
  }

  /// Moves a position to the same place in the next row.
  TW_FORMULA void next_row(const voxel& lengths) {
    if (++y < lengths.y) return;
    y = 0;
    if (++z < lengths.z) return;
    z = 0;
    ++volume;
  }

 private:
  template <class Word>
  [[nodiscard]] TW_FORMULA voxel split(i64 index) const {
    const Word row = static_cast<Word>(index) / static_cast<Word>(x);
    const Word plane = row / static_cast<Word>(y);
    const Word number = plane / static_cast<Word>(z);
    const auto rest = [](Word all, Word times, i64 each) {
      return static_cast<i64>(all - times * static_cast<Word>(each));
    };
    return {static_cast<i64>(number), rest(plane, number, z), rest(row, plane, y),
            rest(static_cast<Word>(index), row, x)};
  }
};

/// A box, with as much of a margin as the volumes have. Positions count from the box's own corner.
struct surroundings {
  const std::byte* corner = nullptr;
  voxel strides;
  voxel low;  ///< The first position that exists along z, y and x, and the one after the last.
  voxel high;

  [[nodiscard]] TW_FORMULA bool has(const voxel& at, int dz, int dy, int dx) const {
    return (at.z + dz >= low.z) & (at.z + dz < high.z) & (at.y + dy >= low.y) & (at.y + dy < high.y) &
           (at.x + dx >= low.x) & (at.x + dx < high.x);
  }

  template <class T>
  [[nodiscard]] TW_FORMULA const T* place_of(const voxel& at) const {
    return reinterpret_cast<const T*>(corner) + at.volume * strides.volume + at.z * strides.z + at.y * strides.y + at.x;
  }

  [[nodiscard]] TW_FORMULA i64 step(int dz, int dy, int dx) const { return dz * strides.z + dy * strides.y + dx; }

  /// Calls `visit(dz, dy, dx)` for each neighbour that exists, in C order.
  template <class Visit>
  TW_FORMULA void for_each_neighbour(const voxel& at, bool is_full, const Visit& visit) const {
    for (int dz = at.z > low.z ? -1 : 0; dz <= (at.z + 1 < high.z ? 1 : 0); ++dz) {
      for (int dy = at.y > low.y ? -1 : 0; dy <= (at.y + 1 < high.y ? 1 : 0); ++dy) {
        if (dz != 0 && dy != 0 && !is_full) continue;
        const bool is_beside = dz != 0 || dy != 0;
        if (at.x > low.x && (is_full || !is_beside)) visit(dz, dy, -1);
        if (is_beside) visit(dz, dy, 0);
        if (at.x + 1 < high.x && (is_full || !is_beside)) visit(dz, dy, 1);
      }
    }
  }
};

}  // namespace tilewave::detail
