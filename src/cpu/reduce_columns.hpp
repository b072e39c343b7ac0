#pragma once

// Reductions of many columns side by side. Each class is an accumulator of formula/reduce.hpp turned inside out, with
// an array for each member, so that a row goes through the vector unit.

#include <algorithm>

#include "cpu/prefetch.hpp"
#include "formula/reduce.hpp"

namespace tilewave::detail {

/// The most columns at once: their state stays in the L1 cache.
template <class T>
inline constexpr i64 max_columns = sizeof(T) <= 2 ? 2048 : 1024;

inline constexpr i64 row_group = 8;

/// Each has `start(column, empty, place)`, `add<Filtered>(row, width, filter, index)` and `at(column)`.
/// Some also have `add_group(row, width, stride)`, which visits the state once for `row_group` rows that no filter
/// applies to, or else returns false.
template <class Accumulator>
struct columns;

template <class T, bool WithSquares>
struct columns<integer_accumulator<T, WithSquares>> {
  using accumulator = integer_accumulator<T, WithSquares>;

  void start(i64 j, const accumulator&, const place&) { sums[j] = extras[j] = skipped[j] = 0; }

  template <bool Filtered>
  TW_FORMULA void add(const T* row, i64 width, const value_filter filter, i64) {
    TW_VECTOR_LOOP
    for (i64 j = 0; j < width; ++j) {
      const T given = row[j];
      const bool kept = !Filtered || filter.keeps(given);
      const T value = kept ? given : T{0};
      if constexpr (sizeof(T) == 8) {
        sums[j] += static_cast<u32>(value);
        extras[j] += static_cast<i64>(value >> 32);
      } else {
        sums[j] += value;
        if constexpr (WithSquares) extras[j] += static_cast<u32>(i32{value}) * static_cast<u32>(i32{value});
      }
      if constexpr (Filtered) skipped[j] += kept ? 0 : 1;
    }
  }

  TW_FORMULA bool add_group(const T* row, i64 width, i64 stride)
    requires(sizeof(T) <= 2)
  {
    TW_VECTOR_LOOP
    for (i64 j = 0; j < width; ++j) {
      i32 sum = 0;
      std::conditional_t<sizeof(T) == 1, u32, i64> squares = 0;
#pragma GCC unroll 8
      for (i64 i = 0; i < row_group; ++i) {
        const auto value = i32{row[i * stride + j]};
        sum += value;
        if constexpr (WithSquares) squares += static_cast<u32>(value) * static_cast<u32>(value);
      }
      sums[j] += sum;
      if constexpr (WithSquares) extras[j] += squares;
    }
    return true;
  }

  [[nodiscard]] accumulator at(i64 j) const {
    if constexpr (sizeof(T) == 8) return {i128{extras[j]} * (i128{1} << 32) + sums[j], 0, skipped[j]};
    return {sums[j], static_cast<u64>(extras[j]), skipped[j]};
  }

  alignas(cache_line) i64 sums[max_columns<T>];
  i64 extras[max_columns<T>];  ///< The squares, or the upper halves of 64-bit values.
  i64 skipped[max_columns<T>];
};

template <class T, bool Deviations>
struct columns<real_accumulator<T, Deviations>> {
  using accumulator = real_accumulator<T, Deviations>;

  void start(i64 j, const accumulator&, const place& where) {
    highs[j] = lows[j] = specials[j] = 0;
    skipped[j] = 0;
    lost[j] = 0;
    if constexpr (Deviations) {
      bases[j] = where.middle.base;
      means[j] = where.middle.value;
      scales[j] = where.middle.scale;
    }
    overflows[j] = where.overflow;
  }

  template <bool Filtered>
  TW_FORMULA void add(const T* row, i64 width, const value_filter filter, i64) {
    u64 any_left = 0;
#pragma omp simd reduction(| : any_left)
    for (i64 j = 0; j < width; ++j) {
      any_left |= try_add(j, term_of<Filtered>(row[j], filter, j));
      if constexpr (Filtered) skipped[j] += filter.keeps(row[j]) ? 0 : 1;
    }
    if (any_left != 0) add_left(width);
  }

  /// Eight floats add up exactly in a double if their exponents are within 26 of each other.
  TW_FORMULA bool add_group(const T* row, i64 width, i64 stride)
    requires(std::is_same_v<T, float> && !Deviations)
  {
    u32 any_apart = 0;
#pragma omp simd reduction(| : any_apart)
    for (i64 j = 0; j < width; ++j) {
      double sum = 0;
      u32 largest = 0;
      u32 below_smallest = ~0U;
#pragma GCC unroll 8
      for (i64 i = 0; i < row_group; ++i) {
        const float value = row[i * stride + j];
        const u32 doubled = cast_bits<u32>(value) << 1;
        sum += value;
        largest = doubled > largest ? doubled : largest;
        below_smallest = doubled - 1 < below_smallest ? doubled - 1 : below_smallest;
      }
      left[j] = sum;
      any_apart |= largest >> 24 > (below_smallest >> 24) + 26 ? 1 : 0;
    }
    if (any_apart != 0) return false;
    u64 any_left = 0;
#pragma omp simd reduction(| : any_left)
    for (i64 j = 0; j < width; ++j) any_left |= try_add(j, left[j]);
    if (any_left != 0) add_left(width);
    return true;
  }

  /// Returns all ones if the term does not fit, and leaves it for `add_left`.
  TW_FORMULA u64 try_add(i64 j, double term) {
    const double old_high = highs[j];
    const double old_low = lows[j];
    double high = old_high;
    double low = old_low;
    // Choosing by bits keeps the compiler from masked stores, which are slow on AMD's processors.
    const u64 failed = add_with_error(low, add_with_error(high, term)) == 0 ? 0 : ~u64{0};
    const auto either = [failed](double exact, double other) {
      return cast_bits<double>((cast_bits<u64>(exact) & ~failed) | (cast_bits<u64>(other) & failed));
    };
    highs[j] = either(high, old_high);
    lows[j] = either(low, old_low);
    left[j] = either(0, term);
    return failed;
  }

  template <bool Filtered>
  [[nodiscard]] TW_FORMULA double term_of(T value, const value_filter& filter, i64 j) const {
    const centre middle = Deviations ? centre{.base = bases[j], .value = means[j], .scale = scales[j]} : centre{};
    return accumulator::template term<Filtered>(value, filter, middle);
  }

  TW_RARE void add_left(i64 width) {
    for (i64 j = 0; j < width; ++j) {
      if (left[j] == 0) continue;
      short_sum sum = at(j).sum;
      sum.add(left[j], overflows[j]);
      highs[j] = sum.high;
      lows[j] = sum.low;
      specials[j] = sum.special;
      lost[j] = sum.lost;
    }
  }

  [[nodiscard]] accumulator at(i64 j) const { return {{highs[j], lows[j], specials[j], lost[j]}, skipped[j]}; }

  alignas(cache_line) double highs[max_columns<T>];
  double lows[max_columns<T>];
  double left[max_columns<T>];  ///< The terms of the last row that did not fit.
  u64 bases[max_columns<T>];
  double means[max_columns<T>];
  double scales[max_columns<T>];
  i64 skipped[max_columns<T>];
  double specials[max_columns<T>];
  wide_sum* overflows[max_columns<T>];
  double lost[max_columns<T>];
};

template <class T>
struct columns<extremes_accumulator<T>> {
  using accumulator = extremes_accumulator<T>;
  using key = bits_of<T>;

  void start(i64 j, const accumulator& empty, const place&) {
    lows[j] = static_cast<key>(empty.low);
    highs[j] = static_cast<key>(empty.high);
  }

  template <bool Filtered>
  TW_FORMULA void add(const T* row, i64 width, const value_filter filter, i64) {
    TW_VECTOR_LOOP
    for (i64 j = 0; j < width; ++j) {
      const key next = to_key(row[j]);
      const key skipped = Filtered && !filter.keeps_key(next) ? std::numeric_limits<key>::max() : key{0};
      const auto for_low = static_cast<key>(next | skipped);
      const auto for_high = static_cast<key>(next & ~skipped);
      const key low = lows[j];
      const key high = highs[j];
      lows[j] = for_low < low ? for_low : low;
      highs[j] = for_high > high ? for_high : high;
    }
  }

  /// The last columns fill a vector together with some that have been done.
  TW_FORMULA bool add_group(const T* row, i64 width, i64 stride) {
    constexpr i64 line = cache_line / sizeof(T);
    if (width < line) return false;
    for (i64 next = 0; next < width; next += line) {
      const i64 first = std::min(next, width - line);
      TW_VECTOR_LOOP
      for (i64 k = 0; k < line; ++k) {
        key low = lows[first + k];
        key high = highs[first + k];
#pragma GCC unroll 8
        for (i64 i = 0; i < row_group; ++i) {
          const key value = to_key(row[i * stride + first + k]);
          low = value < low ? value : low;
          high = value > high ? value : high;
        }
        lows[first + k] = low;
        highs[first + k] = high;
      }
    }
    return true;
  }

  [[nodiscard]] accumulator at(i64 j) const { return {lows[j], highs[j]}; }

  alignas(cache_line) key lows[max_columns<T>];
  key highs[max_columns<T>];
};

template <class T>
struct columns<position_accumulator<T>> {
  using accumulator = position_accumulator<T>;

  void start(i64 j, const accumulator& empty, const place&) {
    keys[j] = empty.key;
    indices[j] = empty.index;
    largest = empty.largest;
  }

  template <bool Filtered>
  TW_FORMULA void add(const T* row, i64 width, const value_filter filter, i64 index) {
    const bool wants_largest = largest;
    TW_VECTOR_LOOP
    for (i64 j = 0; j < width; ++j) {
      const u64 next = ranking_key(row[j], wants_largest);
      const u64 key = keys[j];
      const i64 held = indices[j];
      const bool better = (!Filtered || filter.keeps(row[j])) & ((next < key) | (held == accumulator::none));
      keys[j] = better ? next : key;
      indices[j] = better ? index : held;
    }
  }

  [[nodiscard]] accumulator at(i64 j) const { return {keys[j], indices[j], largest}; }

  alignas(cache_line) u64 keys[max_columns<T>];
  i64 indices[max_columns<T>];
  bool largest;
};

}  // namespace tilewave::detail
