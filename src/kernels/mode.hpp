#pragma once

#include "kernels/volume_warp.hpp"

namespace tilewave::detail {

/// The positions along an axis of `from` whose centres lie in position `at` of `to`, or the nearest if it grows.
TW_FORMULA voxel_range cell_of(i64 at, i64 from, i64 to) {
  if (to >= from) return {to == from ? at : (2 * at + 1) * from / (2 * to), 1};
  const i64 first = (2 * at * from + to - 1) / (2 * to);
  return {first, (2 * (at + 1) * from + to - 1) / (2 * to) - first};
}

/// The commonest valid value of each cell, and the least of several. It counts one value after another, upwards.
struct mode_kernel : filter_frame {
  static constexpr i64 largest_cell = 16384;

  in_space<i64> lengths;  ///< Of the result.

  template <class K>
  TW_FORMULA void write_pixel(const key_code<K>& code, const filter_plane& at, const in_space<voxel_range>& cell,
                              K* pixel) const {
    const std::byte* const corner =
        seek(seek(seek(at.from, deep, cell[0].first), down, cell[1].first), across, cell[2].first);
    for (i64 s = 0; s < samples; ++s) {
      K best = 0;
      i64 most = 0;
      K wanted = 0;
      for (i64 left = cell[0].count * cell[1].count * cell[2].count; left > most;) {
        i64 count = 0;
        auto next = static_cast<K>(~K{0});
        for (i64 z = 0; z < cell[0].count; ++z) {
          for (i64 y = 0; y < cell[1].count; ++y) {
            const K* const row = reinterpret_cast<const K*>(corner + z * deep.from_stride + y * down.from_stride) + s;
            for (i64 x = 0; x < cell[2].count; ++x) {
              const K key = code.can_miss() ? code.key_of(row[x * samples]) : row[x * samples] ^ code.flip();
              count += key == wanted ? 1 : 0;
              next = key > wanted && key < next ? key : next;
            }
          }
        }
        if (count > most && (wanted != 0 || !code.can_miss())) {
          best = wanted;
          most = count;
        }
        left -= count;
        wanted = next;
      }
      pixel[s] = code.can_miss() ? code.bits_of_key(best) : best ^ code.flip();
    }
  }

  /// The cell of a result, whose row and column count from the frame's first.
  [[nodiscard]] TW_FORMULA in_space<voxel_range> cell_at(const filter_plane& at, i64 y, i64 x) const {
    return {cell_of(at.nearest, deep.length, lengths[0]), cell_of(down.first + y, down.length, lengths[1]),
            cell_of(across.first + x, across.length, lengths[2])};
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
