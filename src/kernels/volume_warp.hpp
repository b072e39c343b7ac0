#pragma once

#include "kernels/filter.hpp"
#include "kernels/missing.hpp"

namespace tilewave::detail {

/// Along z, y and x.
template <class T>
struct in_space {
  T along[3]{};

  TW_FORMULA T& operator[](int axis) { return along[axis]; }
  TW_FORMULA const T& operator[](int axis) const { return along[axis]; }
};

struct voxel_range {
  i64 first = 0;
  i64 count = 0;
};

/// From a voxel of the output to a position in the input, in whole units of 2^-40 of a voxel, so that it depends on no
/// tile or chunk. A voxel's centre is a whole number if the warp is linear, and its corner is if it takes the nearest.
struct volume_map {
  static constexpr int bits = 40;
  static constexpr int spare_bits = bits - position_bits;  ///< These do not count for a weight.
  static constexpr double farthest = 1 << 22;              ///< Voxels.

  in_space<i64> origin;
  in_space<in_space<i64>> steps;  ///< For each axis of the input, and then of the output.

  /// In a skewed stack, the voxels along y and x that the nearest point of the next plane lies back, times 2^18.
  in_space<i64> lean;

  [[nodiscard]] bool leans() const { return (lean[1] | lean[2]) != 0; }

  [[nodiscard]] TW_FORMULA in_space<i64> at(const in_space<i64>& place) const {
    in_space<i64> found = origin;
    TW_UNROLL
    for (int i = 0; i < 9; ++i) found[i / 3] += steps[i / 3][i % 3] * place[i % 3];
    return found;
  }

  TW_FORMULA void advance(in_space<i64>& position, int axis, i64 count = 1) const {
    TW_UNROLL
    for (int i = 0; i < 3; ++i) position[i] += steps[i][axis] * count;
  }

  /// The position in the plane before `position` or, with `next` of 1, in the one after it.
  template <bool Leans = true>
  [[nodiscard]] TW_FORMULA in_space<i64> in_plane(const in_space<i64>& position, int next) const {
    const i64 past = Leans ? (position[0] >> spare_bits & ((1 << position_bits) - 1)) - (next << position_bits) : 0;
    return {position[0] + (i64{next} << bits), position[1] + lean[1] * past, position[2] + lean[2] * past};
  }

  /// The voxels that a box reads along an axis, whether or not the input has them. `corner` is its first position.
  [[nodiscard]] TW_FORMULA voxel_range reach(int axis, const in_space<i64>& corner, const in_space<i64>& extent) const {
    i64 high = (lean[axis] < 0 ? -lean[axis] : lean[axis]) << position_bits;
    i64 low = -high;
    TW_UNROLL
    for (int i = 0; i < 3; ++i) (steps[axis][i] < 0 ? low : high) += steps[axis][i] * (extent[i] - 1);
    return {(corner[axis] + low) >> bits, ((corner[axis] + high) >> bits) - ((corner[axis] + low) >> bits) + 2};
  }

  /// The most that `reach` counts for a box of this extent.
  [[nodiscard]] i64 widest_reach(int axis, const in_space<i64>& extent) const {
    return reach(axis, {}, extent).count + 1;
  }

  static TW_FORMULA float fraction(i64 position) { return fraction_of(static_cast<u32>(position >> spare_bits)); }
};

/// It interpolates across, then down, and then between the planes. The border is constant, or the edge.
struct volume_warp_kernel : filter_frame {
  volume_map map;
  bool nearest = false;
  bool alpha = false;
  repair_rule repairs;

  [[nodiscard]] TW_FORMULA bool is_plain() const { return nearest || !(alpha || source.has_nodata); }

  [[nodiscard]] TW_FORMULA bool is_beyond(const filter_axis& side, const voxel_range& voxels) const {
    return border == filter_border::constant && (voxels.first + voxels.count <= 0 || voxels.first >= side.length);
  }

  /// The plain result where all neighbours are beyond the border.
  template <class T>
  [[nodiscard]] TW_FORMULA T of_border() const {
    const T fill = cast_bits<T>(static_cast<bits_of<T>>(outside));
    return nearest ? fill : finished<T>(real_of<warp_real<T>>(fill));
  }

  /// From `a` at 0 towards `b` at 1. Unless it is `Careful`, a result that is not finite may be wrong.
  template <class T, bool Careful = true, class V>
  static TW_FORMULA V between(V a, V b, V part) {
    const V quick = multiply_add(part, b - a, a);
    return !Careful || !is_real<T> || is_finite(quick) ? quick : mixed<T, true>(a, b, part);
  }

  template <class T, bool Careful = true, class V>
  static TW_FORMULA V between(const neighbours<V>& near, V across, V down) {
    return between<T, Careful>(between<T, Careful>(near.top_left, near.top_right, across),
                               between<T, Careful>(near.bottom_left, near.bottom_right, across), down);
  }

  /// A neighbour of no weight may turn the sign of a zero, so zeros lose theirs.
  template <class T, class V>
  static TW_FORMULA T finished(V value) {
    return sample_rules<T, V>::rounded(is_real<T> ? value + 0 : value);
  }

  /// `around(z, y, x)` gives the four samples of a plane from there on.
  template <class T, bool Leans, class Around>
  [[nodiscard]] TW_FORMULA T trilinear(const in_space<i64>& position, const Around& around) const {
    using V = warp_real<T>;
    const in_space<i64> at[] = {map.in_plane<Leans>(position, 0), map.in_plane<Leans>(position, 1)};
    const auto whole = [&](int next, int axis) { return static_cast<int>(at[next][axis] >> map.bits); };
    const neighbours<V> near[] = {around(whole(0, 0), whole(0, 1), whole(0, 2)),
                                  around(whole(0, 0) + 1, whole(1, 1), whole(1, 2))};
    const auto blend = [&]<bool Careful>(std::bool_constant<Careful>) {
      const auto in_plane = [&](int next) {
        return between<T, Careful>(near[next], V{map.fraction(at[next][2])}, V{map.fraction(at[next][1])});
      };
      return between<T, Careful>(in_plane(0), in_plane(1), V{map.fraction(position[0])});
    };
    const V quick = blend(std::false_type{});
    if (is_real<T> && !is_finite(quick)) [[unlikely]]
      return finished<T>(blend(std::true_type{}));
    return finished<T>(quick);
  }

  template <class T>
  [[nodiscard]] TW_FORMULA T sample_at(const std::byte* volume, i64 z, i64 y, i64 x, i64 s) const {
    const std::byte* const pixel = seek(seek(seek(volume, deep, z), down, y), across, x);
    return pixel != nullptr ? reinterpret_cast<const T*>(pixel)[s] : cast_bits<T>(static_cast<bits_of<T>>(outside));
  }

  /// One sample straight from the input. The quicker paths give the same bits.
  template <class T>
  [[nodiscard]] TW_FORMULA T warped(const std::byte* volume, const in_space<i64>& position, i64 s) const {
    if (nearest)
      return sample_at<T>(volume, position[0] >> map.bits, position[1] >> map.bits, position[2] >> map.bits, s);
    if (!is_plain()) return of_valid<T>(volume, position, s);
    return trilinear<T, true>(position, [&](int z, int y, int x) {
      const auto read = [&](int row, int column) {
        return real_of<warp_real<T>>(sample_at<T>(volume, z, row, column, s));
      };
      return neighbours<warp_real<T>>{read(y, x), read(y, x + 1), read(y + 1, x), read(y + 1, x + 1)};
    });
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;

 private:
  template <class T>
  [[nodiscard]] TW_FORMULA T of_valid(const std::byte* volume, const in_space<i64>& position, i64 s) const {
    const sample_rules<T, double> rules(source.has_nodata, source.nodata);
    const bool is_alpha = alpha && s == samples - 1;
    valid_mean mean;
    TW_ROLLED
    for (int corner = 0; corner < 8; ++corner) {
      const in_space<i64> at = map.in_plane(position, corner >> 2);
      double weight = 1;
      bool is_nearest = true;
      TW_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const bool is_after = (corner >> (2 - axis) & 1) != 0;
        weight *= is_after ? double{map.fraction(at[axis])} : 1 - double{map.fraction(at[axis])};
        is_nearest &= is_after == (map.fraction(at[axis]) >= 0.5F);
      }
      const auto read = [&](i64 sample) {
        return rules.widened(sample_at<T>(volume, at[0] >> map.bits, (at[1] >> map.bits) + (corner >> 1 & 1),
                                          (at[2] >> map.bits) + (corner & 1), sample));
      };
      const double opacity = alpha ? rules.opacity(read(samples - 1)) : 1;
      is_alpha ? mean.add(weight, opacity, true) : mean.add(weight * opacity, rules.colour(read(s)), is_nearest);
    }
    if (mean.is_missing()) return !source.has_nodata || mean.has_valid_core ? T{} : result.missing<T>();
    const T found = rules.rounded(mean.sum / mean.weights);
    return is_alpha || !source.has_nodata ? found : repairs.kept_off(rules.nodata, found);
  }
};

}  // namespace tilewave::detail
