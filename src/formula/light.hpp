#pragma once

// The gain of a field of spots at a pixel.

#include "formula/exact_sum.hpp"

namespace tilewave::detail {

/// The first and last column and row of a rectangle.
template <class V>
struct pixel_area {
  V left;
  V right;
  V top;
  V bottom;
};

/// A spot, in pixels. Its centre is held in two parts, so that offsets from it are accurate anywhere in the image.
template <class V>
struct alignas(16) placed_spot {
  V x = 0;
  V x_rest = 0;
  V x_scale = 0;  ///< Radii in a pixel.
  V brightness = 0;
  V y = 0;
  V y_rest = 0;
  V y_scale = 0;

  [[nodiscard]] TW_FORMULA V across(V column) const { return ((column - x) - x_rest) * x_scale; }
  [[nodiscard]] TW_FORMULA V down(V row) const { return ((row - y) - y_rest) * y_scale; }

  static TW_FORMULA V squared_distance(V across, V down) { return multiply_add(across, across, down * down); }

  /// From 1 within 0.8 of the radius to 0 at the radius.
  static TW_FORMULA V coverage(V squared) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<V, float>) {
      // One Newton step from the hardware's estimate gives the correctly rounded root of any float from 0.5 up.
      const float raised = fmaxf(squared, 0.5F);
      float inverse = 0;
      asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(raised));
      const float rough = raised * inverse;
      const float root = multiply_add(multiply_add(-rough, rough, raised), 0.5F * inverse, rough);
      return __saturatef(multiply_add(root, -5.0F, 5.0F));
    }
#endif
    return clamped(multiply_add(square_root(squared), V{-5}, V{5}), V{0}, V{1});
  }

  // Every operation above is monotonic, so what these two find at a rectangle's edges holds exactly for each pixel in
  // it. That is why culling, and so the way an image is cut into chunks, never changes a bit.

  [[nodiscard]] TW_FORMULA bool touches(const pixel_area<V>& area) const {
    const auto nearest = [](V low, V high) { return clamped(V{0}, low, high); };
    return squared_distance(nearest(across(area.left), across(area.right)),
                            nearest(down(area.top), down(area.bottom))) < 1;
  }

  [[nodiscard]] TW_FORMULA bool covers(const pixel_area<V>& area) const {
    const auto farthest = [](V low, V high) { return -low > high ? low : high; };
    return squared_distance(farthest(across(area.left), across(area.right)),
                            farthest(down(area.top), down(area.bottom))) <= V{0.63};
  }
};

/// Spots are added in their order, in plain arithmetic within each run of this many, and with the rounding error kept
/// between runs. A spot that does not reach a pixel adds exactly nothing.
inline constexpr u32 spots_in_a_group = 128;

/// The largest tile that looks its spots up at once.
inline constexpr int light_tile_width = 1024;
inline constexpr int light_tile_height = 8;

template <class V>
struct light_field {
  const placed_spot<V>* spots = nullptr;
  u32 count = 0;
  V ambient = 0;

  /// For many spots, a grid whose cells list, in order, the spots that may touch a tile with its corner in the cell.
  /// The lists' starts come first, one more than there are cells. Null if every spot is a candidate everywhere.
  const u32* cells = nullptr;
  u32 cells_across = 0;
  u32 cell_width_bits = 0;
  u32 cell_height_bits = 0;

  struct candidates {
    const u32* indices;
    u32 count;
    TW_FORMULA u32 operator[](u32 i) const { return indices != nullptr ? indices[i] : i; }
  };

  /// The gain, from the sum of the earlier groups, its rounding error, and the last group.
  [[nodiscard]] TW_FORMULA V total(V high, V low, V last) const {
    if (count <= spots_in_a_group) return high + last;
    low += add_with_error(high, last);
    // An overflow, which only doubles can have here, leaves no error to add.
    return sizeof(V) == 4 || is_finite(low) ? high + low : high;
  }

  [[nodiscard]] TW_FORMULA candidates near(i64 x, i64 y) const {
    if (cells == nullptr) return {nullptr, count};
    const u32* const cell = cells + (y >> cell_height_bits) * cells_across + (x >> cell_width_bits);
    return {cells + cell[0], cell[1] - cell[0]};
  }
};

}  // namespace tilewave::detail
