#pragma once

// Contrast-limited equalisation of u8 and u16, with OpenCV's rules and roundings.

#include "kernels/resample.hpp"

namespace tilewave::detail {

constexpr i64 levels_of(dtype type) { return i64{1} << 8 * size_of(type); }

/// Adds the samples of `source` to the histograms of the tiles in `target`. Those lie in `to` as u32, one after another
/// for each sample of a pixel.
struct tile_counts_kernel : resample_frame {
  i64 tile_width = 1;
  i64 tile_height = 1;

  /// The part of the source in a tile.
  [[nodiscard]] TW_FORMULA rectangle pixels_of(i64 x, i64 y) const {
    const i64 top = clamped(y * tile_height, source.y, source.bottom());
    return {x * tile_width, top, tile_width, clamped((y + 1) * tile_height, source.y, source.bottom()) - top};
  }

  [[nodiscard]] TW_FORMULA u32* counts_of(i64 plane, i64 x, i64 y, i64 s) const {
    return reinterpret_cast<u32*>(to + plane * to_plane + (y - target.y) * to_row) +
           ((x - target.x) * samples + s) * levels_of(type);
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// How the counts of a histogram above its ceiling are shared out: evenly, and the rest one to every few levels.
struct clipped_counts {
  u32 each;
  u32 rest;
  u32 spacing;
  float scale;

  TW_FORMULA clipped_counts(u32 total, u32 kept, u32 levels)
      : each((total - kept) / levels),
        rest((total - kept) % levels),
        spacing(rest == 0 ? levels : levels / rest),
        scale(static_cast<float>(levels - 1) / static_cast<float>(total)) {}

  /// `sum` is of the clipped counts up to `level`, and `steps` is `level / spacing + 1`.
  [[nodiscard]] TW_FORMULA u32 result(u32 level, u32 sum, u32 steps) const {
    return static_cast<u32>(
        round_small(static_cast<float>(sum + each * (level + 1) + (steps < rest ? steps : rest)) * scale));
  }
};

/// Makes a table of each histogram. That of a tile with no valid sample changes nothing.
struct tile_tables_kernel {
  const u32* counts = nullptr;
  std::byte* tables = nullptr;
  i64 histograms = 0;
  dtype type = dtype::u8;
  double limit = 0;
  u32 nodata = ~0U;  ///< A level that does not count.

  [[nodiscard]] TW_FORMULA u32 ceiling_for(u32 total) const {
    const auto all = static_cast<double>(total);
    return limit > 0 ? static_cast<u32>(clamped(limit * all / static_cast<double>(levels_of(type)), 1.0, all + 0.5))
                     : total;
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// A cell lies between the centres of two tiles. The first and the last reach from a centre to the image's edge.
struct tile_axis {
  i64 tiles = 1;
  float share = 1;  ///< Of a tile that one pixel is.

  [[nodiscard]] TW_FORMULA float position_of(i64 pixel) const { return static_cast<float>(pixel) * share - 0.5F; }
  [[nodiscard]] TW_FORMULA i64 cell_of(i64 pixel) const { return static_cast<i64>(::floorf(position_of(pixel))) + 1; }
  [[nodiscard]] TW_FORMULA float part_of(i64 pixel) const { return position_of(pixel) - ::floorf(position_of(pixel)); }

  /// The tile before a cell or, with `after` of 1, that after it.
  [[nodiscard]] TW_FORMULA i64 tile_at(i64 cell, int after) const {
    return clamped<i64>(cell - 1 + after, 0, tiles - 1);
  }
};

/// Looks each sample up in the tables of the four nearest tiles, and blends the results. `source` is `target`.
struct equalise_kernel : resample_frame {
  tile_axis across;
  tile_axis down;
  resample_frame tables;  ///< Its source has a pixel for each tile, whose samples are its tables.

  /// For u16, optional: room for the tables of `cells`, with the four values of each level side by side. The CPU has
  /// room for one cell's.
  u64* fours = nullptr;
  rectangle cells;

  template <class T>
  [[nodiscard]] TW_FORMULA neighbours<const T*> tables_of(i64 plane, i64 cell_x, i64 cell_y, i64 s) const {
    const auto table = [&](int right, int below) {
      return tables.source_pixel<T>(tables.source_plane(plane), across.tile_at(cell_x, right),
                                    down.tile_at(cell_y, below)) +
             (s << 8 * sizeof(T));
    };
    return {table(0, 0), table(1, 0), table(0, 1), table(1, 1)};
  }

  /// With nodata, the result keeps 0 for it.
  template <class T>
  [[nodiscard]] TW_FORMULA T blended(T sample, const neighbours<float>& near, float right, float below) const {
    const float value = (near.top_left * (1 - right) + near.top_right * right) * (1 - below) +
                        (near.bottom_left * (1 - right) + near.bottom_right * right) * below;
    const T level =
        sample_rules<T, float>::rounded(clamped<float>(value, has_nodata ? 1 : 0, std::numeric_limits<T>::max()));
    return has_nodata & (sample == static_cast<T>(nodata)) ? T{0} : level;
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
