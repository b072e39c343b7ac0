#pragma once

// What is added up for each object. Every tally starts as zeros, and they merge exactly in any order.
//
// A gatherer adds pixels to a thread's own tally. It has these members:
//   tally                               with `add_to`, for a tally that other threads add to as well
//   begin(object)                       what `add` needs to know of that object
//   add(tally, known, at, index, count) takes neighbours along x, from position `at` and the box's element `index`

#include <algorithm>

#include "formula/atomic.hpp"
#include "formula/reduce.hpp"
#include "formula/voxels.hpp"

namespace tilewave::detail {

struct nothing_known {};

/// Its arrays are of z, y and x.
struct shape_tally {
  u64 pixels;
  u64 sums[3];
  u32 inverted_starts[3];
  u32 stops[3];

  [[nodiscard]] TW_FORMULA double centroid(int axis) const {
    return paired_sum::of(sums[axis]).over(static_cast<i64>(pixels));
  }

  TW_FORMULA void add_to(shape_tally& total) const {
    atomic_add(total.pixels, pixels);
    TW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (sums[axis] != 0) atomic_add(total.sums[axis], sums[axis]);
      atomic_max(total.inverted_starts[axis], inverted_starts[axis]);
      atomic_max(total.stops[axis], stops[axis]);
    }
  }
};

struct shape_gatherer {
  using tally = shape_tally;

  static TW_FORMULA nothing_known begin(u32) { return {}; }

  static TW_FORMULA void add(tally& own, nothing_known, const voxel& at, i64, u32 count) {
    const u32 first[3]{static_cast<u32>(at.z), static_cast<u32>(at.y), static_cast<u32>(at.x)};
    own.pixels += count;
    own.sums[2] += u64{count} * (count - 1) / 2;
    TW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      own.sums[axis] += u64{first[axis]} * count;
      own.inverted_starts[axis] = std::max(own.inverted_starts[axis], ~first[axis]);
      own.stops[axis] = std::max(own.stops[axis], first[axis] + (axis == 2 ? count : 1));
    }
  }
};

/// How a tally holds the values of a type.
template <class T>
using tallied = std::conditional_t<is_real<T>, double, std::conditional_t<std::is_signed_v<T>, i64, u64>>;

template <bool IsReal>
struct value_tally {
  u64 valid;
  u64 inverted_min_key;
  u64 max_key;

  /// Of integers, 128 bits. Of finite floats, two doubles, of which the second takes what the first has rounded away.
  u64 sum[2];

  /// Of integers of up to 16 bits. For floats the first is not 0 if the sum has lost something.
  u64 squares[2];

  TW_FORMULA void add_real(double value) {
    TW_UNROLL
    for (u64& part : sum) {
      auto total = cast_bits<double>(part);
      value = add_with_error(total, value);
      part = cast_bits<u64>(total);
    }
    squares[0] |= value != 0 ? 1 : 0;
  }

  TW_FORMULA void add_to(value_tally& total) const {
    if (valid == 0) return;
    atomic_add(total.valid, valid);
    atomic_max(total.inverted_min_key, inverted_min_key);
    atomic_max(total.max_key, max_key);
    if constexpr (IsReal) {
      bool has_lost = squares[0] != 0;
      TW_UNROLL
      for (const u64 part : sum) {
        auto rest = cast_bits<double>(part);
        for (int level = 0; level < 2 && rest != 0; ++level) {
          double before = atomic_add_real(total.sum[level], rest);
          rest = add_with_error(before, rest);
        }
        has_lost |= rest != 0;
      }
      if (has_lost) atomic_max(total.squares[0], 1);
    } else {
      atomic_add(total.sum, wide_value(sum));
      atomic_add(total.squares, wide_value(squares));
    }
  }
};

TW_FORMULA void add_wide(u64 (&words)[2], u128 amount) {
  amount += wide_value(words);
  words[0] = static_cast<u64>(amount);
  words[1] = static_cast<u64>(amount >> 64);
}

template <class T>
struct value_gatherer {
  using tally = value_tally<is_real<T>>;

  const T* values;
  value_filter filter;

  static TW_FORMULA nothing_known begin(u32) { return {}; }

  TW_FORMULA void add(tally& own, nothing_known, const voxel&, i64 index, u32 count) const {
    std::conditional_t<sizeof(T) <= 2, i64, i128> sum = 0;
    u64 squares = 0;
    u32 valid = 0;
    bits_of<T> inverted_min = 0;
    bits_of<T> max = 0;
    for (u32 i = 0; i < count; ++i) {
      const T value = values[index + i];
      const bool is_kept = filter.keeps(value);
      const T term = is_kept ? value : T{0};
      valid += is_kept ? 1 : 0;
      inverted_min = std::max<bits_of<T>>(inverted_min, is_kept ? ~to_key(value) : 0);
      max = std::max<bits_of<T>>(max, is_kept ? to_key(value) : 0);
      if constexpr (is_real<T>) {
        own.add_real(is_finite(term) ? term : 0);
        // Only between these can two doubles be divided exactly.
        if (sizeof(T) == 8 && term != 0 && is_finite(term) && !(::fabs(term) > 0x1p-700 && ::fabs(term) < 0x1p900))
          own.squares[0] = 1;
      } else {
        sum += term;
        if constexpr (sizeof(T) <= 2) squares += static_cast<u32>(i32{term}) * static_cast<u32>(i32{term});
      }
    }
    if (valid == 0) return;
    own.valid += valid;
    own.inverted_min_key = std::max(own.inverted_min_key, ~to_key(tallied<T>{from_key<T>(~u64{inverted_min})}));
    own.max_key = std::max(own.max_key, to_key(tallied<T>{from_key<T>(max)}));
    if constexpr (!is_real<T>) add_wide(own.sum, static_cast<u128>(i128{sum}));
    if constexpr (sizeof(T) <= 2) add_wide(own.squares, squares);
  }
};

/// Distances from an object's mean and their squares, in steps of 2^-80 of about its range.
struct spread_tally {
  u64 distances[2];
  u64 squares[2];

  TW_FORMULA void add_to(spread_tally& total) const {
    atomic_add(total.distances, wide_value(distances));
    atomic_add(total.squares, wide_value(squares));
  }
};

/// What those distances are measured from, and in.
template <class V>
struct spread_origin {
  V lowest = 0;  ///< Is taken off integers first, which is exact.
  double middle = 0;
  double scale = 0;  ///< 0 if there is no finite spread.

  spread_origin() = default;

  TW_FORMULA spread_origin(const value_tally<is_real<V>>& values, double mean)
      : lowest(from_key<V>(~values.inverted_min_key)) {
    const V highest = from_key<V>(values.max_key);
    if (values.valid == 0 || lowest == highest || !is_finite(lowest) || !is_finite(highest)) return;
    const double half_range = is_real<V> ? highest / 2.0 - lowest / 2.0 : above_lowest(highest) / 2;
    scale = power_of_two(-clamped(exponent_of(half_range), -1022, 1022));
    middle = (is_real<V> ? mean : clamped(mean - static_cast<double>(lowest), 0.0, 2 * half_range)) * scale;
  }

  /// From -1 to 1.
  [[nodiscard]] TW_FORMULA double distance_to(V value) const { return (above_lowest(value) * scale - middle) / 4; }

  [[nodiscard]] TW_FORMULA double stddev(const spread_tally& sums, u64 count) const {
    const double offset =
        to_double(static_cast<i128>(wide_value(sums.distances))) * 0x1p-80 / static_cast<double>(count);
    const double variance =
        to_double(wide_value(sums.squares)) * 0x1p-80 / static_cast<double>(count) - offset * offset;
    return ::sqrt(variance < 0 ? 0 : variance) * 4 / scale;
  }

 private:
  [[nodiscard]] TW_FORMULA double above_lowest(V value) const {
    if constexpr (is_real<V>) return value;
    return static_cast<double>(static_cast<u64>(value) - static_cast<u64>(lowest));
  }
};

template <class T>
struct spread_gatherer {
  using tally = spread_tally;
  using origin = spread_origin<tallied<T>>;

  const T* values;
  value_filter filter;
  const value_tally<is_real<T>>* first_tallies;
  const double* means;

  [[nodiscard]] TW_FORMULA origin begin(u32 object) const { return {first_tallies[object], means[object]}; }

  TW_FORMULA void add(tally& own, const origin& from, const voxel&, i64 index, u32 count) const {
    for (u32 i = 0; i < count && from.scale != 0; ++i) {
      if (!filter.keeps(values[index + i])) continue;
      const double distance = from.distance_to(values[index + i]);
      add_wide(own.distances, in_steps(distance));
      add_wide(own.squares, in_steps(distance * distance));
    }
  }

 private:
  static TW_FORMULA u128 in_steps(double value) {
    const auto high = static_cast<i64>(value * 0x1p40);
    const auto low = static_cast<i64>((value * 0x1p40 - static_cast<double>(high)) * 0x1p40);
    return static_cast<u128>(i128{high} * (i64{1} << 40) + low);
  }
};

/// The pixel that is nearest to the centroid, and the first of several.
struct middle_tally {
  static constexpr int index_bits = 44;

  u64 inverted_key;  ///< The leading bits of its squared distance, and then its flat position in the volume.

  [[nodiscard]] TW_FORMULA bool is_at(i64 index) const {
    return inverted_key != 0 && (~inverted_key & ((u64{1} << index_bits) - 1)) == static_cast<u64>(index);
  }

  TW_FORMULA void add_to(middle_tally& total) const { atomic_max(total.inverted_key, inverted_key); }
};

struct middle_gatherer {
  using tally = middle_tally;

  struct point {
    double z, y, x;
  };

  const shape_tally* shapes;
  voxel lengths;

  [[nodiscard]] TW_FORMULA point begin(u32 object) const {
    return {shapes[object].centroid(0), shapes[object].centroid(1), shapes[object].centroid(2)};
  }

  TW_FORMULA void add(tally& own, const point& centroid, const voxel& at, i64, u32 count) const {
    const auto square = [](i64 position, double from) {
      return (static_cast<double>(position) - from) * (static_cast<double>(position) - from);
    };
    for (i64 x = at.x; x < at.x + count; ++x) {
      const auto squared =
          static_cast<float>(square(at.z, centroid.z) + square(at.y, centroid.y) + square(x, centroid.x));
      const u64 key = u64{cast_bits<u32>(squared) >> 11} << tally::index_bits |
                      static_cast<u64>((at.z * lengths.y + at.y) * lengths.x + x);
      own.inverted_key = std::max(own.inverted_key, ~key);
    }
  }
};

}  // namespace tilewave::detail
