#pragma once

#include <algorithm>
#include <optional>

#include "kernels/resample.hpp"

namespace tilewave::detail {

/// From a pixel of the output to a position in the input, where a pixel's centre is a whole number if the warp is
/// linear, and its corner is if it takes the nearest.
struct warp_map {
  warp_axis u;
  warp_axis v;

  /// The pixels that `part` of the output reads, whether or not the input has them.
  [[nodiscard]] rectangle reach(const rectangle& part) const {
    const auto range = [&](const warp_axis& axis) {
      const auto [low, high] =
          std::minmax({axis.at(part.x, part.y), axis.at(part.right() - 1, part.y), axis.at(part.x, part.bottom() - 1),
                       axis.at(part.right() - 1, part.bottom() - 1)});
      return std::pair(low >> position_bits, (high >> position_bits) - (low >> position_bits) + 2);
    };
    const auto [x, width] = range(u);
    const auto [y, height] = range(v);
    return {x, y, width, height};
  }

  /// The most that `reach` gives for a part of this size, as long as the terms are exact.
  [[nodiscard]] rectangle widest_reach(i64 width, i64 height) const {
    const auto length = [&](const warp_axis& axis) {
      const double spread = std::abs(axis.along_x) * static_cast<double>(width - 1) +
                            std::abs(axis.along_y) * static_cast<double>(height - 1);
      return static_cast<i64>(clamped(spread + 0.01, 0.0, 0x1p40)) + 3;
    };
    return {0, 0, length(u), length(v)};
  }

  /// Whether the terms in `part` are small enough for their sums to be exact in a double.
  [[nodiscard]] bool is_exact_in(const rectangle& part) const {
    const auto is_exact = [&](const warp_axis& axis) {
      return std::max(std::abs(axis.column_term(part.x)), std::abs(axis.column_term(part.right() - 1))) +
                 std::max(std::abs(axis.row_term(part.y)), std::abs(axis.row_term(part.bottom() - 1))) <
             0x1p53;
    };
    return is_exact(u) && is_exact(v);
  }
};

/// A size of tile whose part of the input can be staged in fast memory, where 32 bits hold a position.
struct warp_tiling {
  static constexpr int longest_side = 64;
  static constexpr int row_padding = 64;  ///< Bytes that a staged row may take beyond its pixels.

  int width = longest_side;
  int height = longest_side;
  rectangle reach;
};

/// The pixels that a tile stages. A border is the same however far it goes, so at most two pixels of it are among them.
struct staged_pixels : rectangle {
  int skipped_x = 0;  ///< From the corner of the tile's reach to this one's.
  int skipped_y = 0;
};

struct warp_kernel : resample_frame {
  warp_map map;
  bool nearest = false;
  bool repeats_edge = false;
  u64 fill = 0;  ///< The bits of a sample outside `source`, unless the edge repeats.

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;

  /// The largest tile that stages at most `capacity` bytes. Without one, the warp goes pixel by pixel.
  [[nodiscard]] std::optional<warp_tiling> tiling(i64 capacity) const {
    constexpr i64 greatest_waste = 32;
    if (!map.is_exact_in(target)) return std::nullopt;
    for (warp_tiling tile; tile.height >= 8;
         (tile.width == tile.height && tile.width > 32 ? tile.width : tile.height) /= 2) {
      tile.reach = map.widest_reach(tile.width, tile.height);
      if (std::max(tile.reach.width, tile.reach.height) >= 1 << (32 - position_bits)) continue;
      if (tile.reach.width * tile.reach.height > greatest_waste * tile.width * tile.height) continue;
      const i64 row = tile.reach.width * samples * size_of(type) + warp_tiling::row_padding;
      if (row <= capacity / tile.reach.height) return tile;
    }
    return std::nullopt;
  }

  /// Calls `function` with a zero of the type for which the tiled path is compiled, and says whether there is one.
  template <class Function>
  bool with_tuned_type(const Function& function) const {
    if (size_of(type) == 1 && (nearest || type != dtype::i8)) return function(u8{});
    if (size_of(type) == 2 && (nearest || type == dtype::u16)) return function(u16{});
    if (size_of(type) == 4 && (nearest || type == dtype::f32)) return function(float{});
    return type == dtype::i16 && function(i16{});
  }

  template <class T>
  [[nodiscard]] TW_FORMULA sample_rules<T, warp_real<T>> rules() const {
    return {has_nodata, nodata};
  }

  template <class T>
  [[nodiscard]] TW_FORMULA T fill_value() const {
    return cast_bits<T>(static_cast<bits_of<T>>(fill));
  }

  /// Whether a part of the output that reads `reach` is `blank_value` throughout.
  [[nodiscard]] TW_FORMULA bool is_blank(const rectangle& reach) const {
    return !repeats_edge && !reach.meets(source) && (nearest || !alpha || fill == 0);
  }

  template <class T>
  [[nodiscard]] TW_FORMULA T blank_value() const {
    if (nearest || alpha) return fill_value<T>();
    return rules<T>().result(rules<T>().colour(rules<T>().widened(fill_value<T>())));
  }

  [[nodiscard]] TW_FORMULA staged_pixels to_stage(const rectangle& reach) const {
    constexpr i64 far = 2 << (32 - position_bits);
    const i64 x = clamped(reach.x, source.x - 2, source.right());
    const i64 y = clamped(reach.y, source.y - 2, source.bottom());
    return {{x, y, clamped(reach.right(), source.x, source.right() + 2) - x,
             clamped(reach.bottom(), source.y, source.bottom() + 2) - y},
            static_cast<int>(clamped(x - reach.x, -far, far)),
            static_cast<int>(clamped(y - reach.y, -far, far))};
  }

  /// A pixel of the input or its border. Null stands for the fill.
  template <class T>
  [[nodiscard]] TW_FORMULA const T* find_pixel(const std::byte* plane, i64 x, i64 y) const {
    const i64 inside_x = clamped(x, source.x, source.right() - 1);
    const i64 inside_y = clamped(y, source.y, source.bottom() - 1);
    const bool is_fill = source.width == 0 || (!repeats_edge && (x != inside_x || y != inside_y));
    return is_fill ? nullptr : source_pixel<T>(plane, inside_x, inside_y);
  }

  /// Computes one pixel straight from the input. The tiled paths give the same bits.
  template <class T>
  TW_FORMULA void warp_pixel(i64 plane, i64 x, i64 y) const {
    using V = warp_real<T>;
    const i64 u = map.u.at(x, y);
    const i64 v = map.v.at(x, y);
    const std::byte* const input = source_plane(plane);
    const auto find = [&](int right, int below) {
      return find_pixel<T>(input, (u >> position_bits) + right, (v >> position_bits) + below);
    };
    const auto read = [&](const T* found, i64 s) { return found != nullptr ? found[s] : fill_value<T>(); };
    T* const pixel = target_pixel<T>(plane, x, y);
    if (nearest) {
      const T* const found = find(0, 0);
      for (i64 s = 0; s < samples; ++s) pixel[s] = read(found, s);
      return;
    }
    const neighbours<const T*> near{find(0, 0), find(1, 0), find(0, 1), find(1, 1)};
    const auto around = [&](i64 s) {
      const auto widened = [&](const T* found) { return sample_rules<T, V>::widened(read(found, s)); };
      return neighbours<typename sample_rules<T, V>::exact>{widened(near.top_left), widened(near.top_right),
                                                            widened(near.bottom_left), widened(near.bottom_right)};
    };
    blend_pixel(rules<T>(), samples, alpha, V{fraction_of(static_cast<u32>(u))}, V{fraction_of(static_cast<u32>(v))},
                around, pixel);
  }
};

}  // namespace tilewave::detail
