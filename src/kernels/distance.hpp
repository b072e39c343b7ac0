#pragma once

// Squared distances to the nearest feature, one axis after another. They are integers, so every way of finding them
// gives the same bits.

#include "formula/bits.hpp"
#include "formula/number.hpp"
#include "formula/voxels.hpp"
#include "kernels/kernel.hpp"

namespace tilewave::detail {

/// Squared distances are u32 or u64, and this one stands for any that is past the limit.
template <class D>
inline constexpr D out_of_reach = D{1} << (8 * sizeof(D) - (sizeof(D) == 4 ? 1 : 2));

struct distance_scale {
  int width = 4;
  u64 weight = 1;  ///< Of one step along the axis, squared.
  u64 limit = 0;   ///< Below `out_of_reach`, and for u64 below a quarter of it.
  i64 reach = 0;   ///< The most steps within the limit.

  /// `start` may be out of reach.
  template <class D>
  [[nodiscard]] TW_FORMULA D after(D start, i64 steps) const {
    const D total = start + static_cast<D>(weight) * static_cast<D>(steps) * static_cast<D>(steps);
    return steps > reach || steps < -reach || total > limit ? out_of_reach<D> : total;
  }
};

/// Along x, from whole rows of bits that are set at the features.
struct row_distance_kernel {
  distance_scale scale;
  const u32* words = nullptr;
  i64 rows = 0;
  i64 length = 0;
  const u32* addends = nullptr;  ///< Optional: what the distances to each pixel start from.

  /// Optional: a weight for each row of a plane, in place of the scale's, which is the greatest of them.
  const u64* weights = nullptr;
  i64 height = 1;  ///< Of the box.
  i64 first_y = 0;

  i32* nearest = nullptr;  ///< Scratch for a GPU: two for each word.
  std::byte* output = nullptr;

  [[nodiscard]] TW_FORMULA u64 weight_of(i64 row) const {
    return weights != nullptr ? weights[first_y + row % height] : scale.weight;
  }

  /// To a feature of the row. One at -1 does not exist.
  template <class D>
  [[nodiscard]] TW_FORMULA D between(i64 row, u64 weight, i32 x, i32 feature) const {
    const auto steps = static_cast<u32>(x < feature ? feature - x : x - feature);
    using wide = std::conditional_t<sizeof(D) == 4, u64, u128>;
    const u32 counted = sizeof(D) == 4 && steps > 65535 ? 65535 : steps;
    const wide total = wide{u64{counted} * counted} * weight +
                       (addends != nullptr && feature >= 0 ? addends[row * length + feature] : 0);
    return feature < 0 || total > scale.limit ? out_of_reach<D> : static_cast<D>(total);
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Along the middle axis of [outer, length, inner]: each becomes the least of any other plus the way there.
///
/// Most distances are short, and a search outwards finds those. A line in which it fails takes `by_envelope`.
struct line_distance_kernel {
  distance_scale scale;
  const std::byte* input = nullptr;
  i64 outer = 0;
  i64 length = 0;
  i64 inner = 0;
  u8* failed = nullptr;  ///< Scratch for a GPU: one for each line.
  std::byte* output = nullptr;

  /// Meijster's lower envelope of parabolas. `to` holds their stack until its own values take its place.
  template <class D>
  TW_FORMULA void by_envelope(const D* __restrict from, D* __restrict to, i64 stride) const {
    using gap = std::make_signed_t<D>;
    struct parabola {
      i64 at = 0;
      D value = 0;
    };
    // The first position at which the later one is lower.
    const auto crossing = [&](const parabola& earlier, const parabola& later) {
      const i64 steps = later.at - earlier.at;
      const D rise = later.value < earlier.value ? earlier.value - later.value : later.value - earlier.value;
      const D slope = static_cast<D>(scale.weight) * static_cast<D>(steps);
      const gap shift = steps > 2 * scale.reach + 1   ? 0
                        : later.value < earlier.value ? -static_cast<gap>((rise - 1) / slope + 1)
                                                      : static_cast<gap>(rise / slope);
      return ((earlier.at + later.at + shift) >> 1) + 1;
    };
    const auto stacked = [&](i64 place) {
      const auto at = static_cast<i64>(to[place * stride]);
      return parabola{at, from[at * stride]};
    };
    i64 depth = 0;
    i64 start = 0;  // Where the top one becomes the lowest.
    parabola top;
    parabola below;
    const auto pop = [&] {
      top = below;
      if (--depth > 1) below = stacked(depth - 2);
      start = depth > 1 ? crossing(below, top) : 0;
    };
    constexpr int ahead = 8;
    for (i64 first = 0; first < length; first += ahead) {
      D values[ahead];
      TW_UNROLL
      for (int k = 0; k < ahead; ++k) values[k] = first + k < length ? from[(first + k) * stride] : out_of_reach<D>;
      TW_UNROLL
      for (int k = 0; k < ahead; ++k) {
        if (values[k] == out_of_reach<D>) continue;
        const parabola next{first + k, values[k]};
        i64 begins = 0;
        while (depth > 0 && (begins = crossing(top, next)) <= start) pop();
        if (depth > 0 && begins >= length) continue;
        start = depth > 0 ? begins : 0;
        below = top;
        top = next;
        to[depth++ * stride] = static_cast<D>(next.at);
      }
    }
    for (i64 at = length - 1; at >= 0; --at) {
      if (at < start) pop();
      to[at * stride] = depth == 0 ? out_of_reach<D> : scale.after(top.value, at - top.at);
    }
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// A formula of `each_voxel_kernel`.
template <class D>
struct root_of_square {
  const D* squares;
  double unit;

  TW_FORMULA float operator()(const voxel&, i64 index) const {
    const D square = squares[index];
    const auto exact = static_cast<double>(static_cast<std::make_signed_t<D>>(square));
    return square == out_of_reach<D> ? infinity<float>() : static_cast<float>(square_root(exact) * unit);
  }
};

}  // namespace tilewave::detail
