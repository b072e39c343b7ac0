#include "kernels/clahe.hpp"

#include <algorithm>
#include <vector>

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/clahe.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class T>
void count_tiles(const tile_counts_kernel& kernel) {
  const rectangle& tiles = kernel.target;
  const i64 samples = kernel.samples;
  for (i64 i = 0; i < kernel.planes() * tiles.height * tiles.width * samples; ++i) {
    const i64 x = tiles.x + i / samples % tiles.width;
    const i64 y = tiles.y + i / samples / tiles.width % tiles.height;
    const i64 plane = i / samples / tiles.width / tiles.height;
    const rectangle part = kernel.pixels_of(x, y);
    u32* __restrict const counts = kernel.counts_of(plane, x, y, i % samples);
    for (i64 row = part.y; row < part.bottom(); ++row) {
      const T* const values = kernel.source_pixel<T>(kernel.source_plane(plane), part.x, row) + i % samples;
#pragma GCC unroll 4
      for (i64 at = 0; at < part.width * samples; at += samples) ++counts[values[at]];
    }
  }
}

template <class T>
void make_tables(const tile_tables_kernel& kernel) {
  constexpr u32 levels = 1U << 8 * sizeof(T);
  std::vector<u32> sums(levels);
  for (i64 number = 0; number < kernel.histograms; ++number) {
    const u32* const counts = kernel.counts + number * levels;
    T* const table = reinterpret_cast<T*>(kernel.tables) + number * levels;
    const auto count_of = [counts, nodata = kernel.nodata](u32 level) {
      return counts[level] * (level == nodata ? 0 : 1);
    };
    u32 total = 0;
    for (u32 level = 0; level < levels; ++level) total += count_of(level);
    const u32 ceiling = kernel.ceiling_for(total);
    for (u32 level = 0; level < levels; ++level) sums[level] = std::min(count_of(level), ceiling);
    u32 kept = 0;
    for (u32& sum : sums) sum = kept += sum;
    const clipped_counts shares(total, kept, levels);
    // A float's quotient is close enough, half a level from any whole one.
    const float inverse = 1 / static_cast<float>(shares.spacing);
    for (u32 level = 0; level < levels; ++level) {
      const auto steps =
          static_cast<u32>(static_cast<i32>((static_cast<float>(static_cast<i32>(level)) + 0.5F) * inverse)) + 1;
      table[level] = static_cast<T>(total == 0 ? level : shares.result(level, sums[level], steps));
    }
  }
}

constexpr i64 longest_run = 512;

/// One sample of a rectangle within one cell, whose tables then stay in the cache.
template <class T>
HWY_NOINLINE void equalise_part(const equalise_kernel& given, i64 plane, const rectangle& part, i64 s) {
  const equalise_kernel kernel = given;
  const neighbours<const T*> tables =
      kernel.tables_of<T>(plane, kernel.across.cell_of(part.x), kernel.down.cell_of(part.y), s);
  const i64 samples = kernel.samples;
  const auto pair_at = [](const T* left, const T* right, i64 level) { return left[level] | u32{right[level]} << 16; };
  // Four tables of u16 outgrow the first cache. Side by side they take one miss for a sample, and not four.
  const bool has_fours = kernel.fours != nullptr && 2 * part.width * part.height >= levels_of(dtype_of<T>);
  if (has_fours) {
    TW_VECTOR_LOOP
    for (i64 level = 0; level < levels_of(dtype_of<T>); ++level)
      kernel.fours[level] = pair_at(tables.top_left, tables.top_right, level) |
                            u64{pair_at(tables.bottom_left, tables.bottom_right, level)} << 32;
  }
  const i64 by_fours = has_fours ? part.width : 0;
  float rights[longest_run];
  for (i64 x = 0; x < part.width; ++x) rights[x] = kernel.across.part_of(part.x + x);
  u32 above[longest_run];
  u32 under[longest_run];
  T own[longest_run];
  for (i64 y = part.y; y < part.bottom(); ++y) {
    const T* const from = kernel.source_pixel<T>(kernel.source_plane(plane), part.x, y) + s;
    T* const to = kernel.target_pixel<T>(plane, part.x, y) + s;
    for (i64 x = 0; samples > 1 && x < part.width; ++x) own[x] = from[x * samples];
    const T* const levels = samples > 1 ? own : from;
    T* const results = samples > 1 ? own : to;
#pragma GCC unroll 4
    for (i64 x = 0; x < by_fours; ++x) {
      const u64 four = kernel.fours[levels[x]];
      above[x] = static_cast<u32>(four);
      under[x] = static_cast<u32>(four >> 32);
    }
#pragma GCC unroll 4
    for (i64 x = by_fours; x < part.width; ++x) {
      above[x] = pair_at(tables.top_left, tables.top_right, levels[x]);
      under[x] = pair_at(tables.bottom_left, tables.bottom_right, levels[x]);
    }
    const float below = kernel.down.part_of(y);
    const auto real = [](u32 level) { return static_cast<float>(static_cast<i32>(level)); };
    TW_VECTOR_LOOP
    for (i64 x = 0; x < part.width; ++x)
      results[x] = kernel.blended(
          levels[x], {real(above[x] & 0xFFFF), real(above[x] >> 16), real(under[x] & 0xFFFF), real(under[x] >> 16)},
          rights[x], below);
    for (i64 x = 0; samples > 1 && x < part.width; ++x) to[x * samples] = own[x];
  }
}

template <class T>
void equalise(const equalise_kernel& kernel) {
  const auto run_from = [](const tile_axis& axis, i64 first, i64 end) {
    i64 last = first;
    while (last + 1 < end && axis.cell_of(last + 1) == axis.cell_of(first)) ++last;
    return last + 1 - first;
  };
  const rectangle& all = kernel.target;
  for (i64 plane = 0; plane < kernel.planes(); ++plane) {
    for (rectangle part = all; part.y < all.bottom(); part.y += part.height) {
      part.height = run_from(kernel.down, part.y, all.bottom());
      for (part.x = all.x; part.x < all.right(); part.x += part.width) {
        part.width = run_from(kernel.across, part.x, std::min(all.right(), part.x + longest_run));
        for (i64 s = 0; s < kernel.samples; ++s) equalise_part<T>(kernel, plane, part, s);
      }
    }
  }
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void tile_counts_kernel::on_cpu() const {
  (type == dtype::u8 ? TW_DISPATCH(count_tiles<u8>) : TW_DISPATCH(count_tiles<u16>))(*this);
}
void tile_tables_kernel::on_cpu() const {
  (type == dtype::u8 ? TW_DISPATCH(make_tables<u8>) : TW_DISPATCH(make_tables<u16>))(*this);
}
void equalise_kernel::on_cpu() const {
  (type == dtype::u8 ? TW_DISPATCH(equalise<u8>) : TW_DISPATCH(equalise<u16>))(*this);
}

}  // namespace tilewave::detail
#endif
