#pragma once

// What reductions accumulate, and how the results follow from it. Everything here merges exactly, in any order.

#include "formula/exact_sum.hpp"
#include "formula/spread.hpp"

namespace tilewave::detail {

/// Which values count, as ranges of keys (see `to_key`).
struct value_filter {
  u64 first = 0;
  u64 span = ~u64{0};
  u64 nodata_first = 0;
  u64 nodata_count = 0;  ///< 0, 1, or 2 for the two zeros of a float.
  bool active = false;

  template <class Key>
  [[nodiscard]] TW_FORMULA bool keeps_key(Key key) const {
    return (static_cast<Key>(key - static_cast<Key>(first)) <= static_cast<Key>(span)) &
           (static_cast<Key>(key - static_cast<Key>(nodata_first)) >= static_cast<Key>(nodata_count));
  }

  template <class T>
  [[nodiscard]] TW_FORMULA bool keeps(T value) const {
    return keeps_key(to_key(value));
  }
};

/// The running figures of one result. All zero bytes is the state before any value.
struct tally {
  u64 skipped;
  u64 sum[2];      ///< Of integers: 128 bits, low word first.
  u64 squares[2];  ///< Of integers up to 16 bits.
  u64 inverted_min_key;
  u64 max_key;
  u64 inverted_argmin;  ///< Zero until found.
  u64 inverted_argmax;
};

TW_FORMULA u128 wide_value(const u64 (&words)[2]) { return u128{words[1]} << 64 | words[0]; }

TW_FORMULA void shared_add(u64 (&words)[2], u128 amount) {
  const auto low = static_cast<u64>(amount);
  const u64 high = static_cast<u64>(amount >> 64) + (shared_add(words[0], low) + low < low ? 1 : 0);
  if (high != 0) shared_add(words[1], high);
}

/// What a kernel gathers from its input.
enum class gathering : u8 { sum, moments, deviations, extremes, argmin, argmax };

/// The state of one thread for one result. Every accumulator has these members:
///   add<Filtered>(values, filter)   takes a small array of values
///   merge(other)                    takes another thread's share
///   flush(tally)                    adds itself to the result's tally
/// `place` says where the values lie along the axis, and what the result's centre and overflow area are.
struct place {
  i64 index = 0;
  i64 step = 1;
  centre middle;
  wide_sum* overflow = nullptr;
};

template <class T, bool WithSquares>
struct integer_accumulator {
  using value_type = T;
  using group_sum = std::conditional_t<sizeof(T) <= 2, i32, std::conditional_t<sizeof(T) == 4, i64, i128>>;
  using total_sum = std::conditional_t<sizeof(T) == 8, i128, i64>;

  total_sum sum = 0;  ///< A thread never takes the 2^31 values that would overflow these.
  u64 squares = 0;
  i64 skipped = 0;

  template <bool Filtered, int N>
  TW_FORMULA void add(const T (&values)[N], const value_filter& filter, const place&) {
    group_sum group = 0;
    std::conditional_t<sizeof(T) == 1, u32, u64> group_squares = 0;
    int group_skipped = 0;
    for (const T given : values) {
      const bool kept = !Filtered || filter.keeps(given);
      const T value = kept ? given : T{0};
      group += value;
      if constexpr (WithSquares) group_squares += static_cast<u32>(i32{value}) * static_cast<u32>(i32{value});
      group_skipped += kept ? 0 : 1;
    }
    sum += group;
    squares += group_squares;
    skipped += group_skipped;
  }

  TW_FORMULA void merge(const integer_accumulator& other, wide_sum*) {
    sum += other.sum;
    squares += other.squares;
    skipped += other.skipped;
  }

  TW_FORMULA void flush(tally& into, wide_sum*) const {
    shared_add(into.sum, static_cast<u128>(i128{sum}));
    if (WithSquares) shared_add(into.squares, squares);
    if (skipped != 0) shared_add(into.skipped, static_cast<u64>(skipped));
  }
};

/// Sums values, or with `Deviations` their rounded squared distances from a centre.
template <class T, bool Deviations>
struct real_accumulator {
  using value_type = T;

  short_sum sum;
  i64 skipped = 0;

  template <bool Filtered>
  static TW_FORMULA double term(T value, const value_filter& filter, const centre& middle) {
    const double distance = Deviations ? middle.distance_to(value) : 0;
    return Filtered && !filter.keeps(value) ? 0.0 : Deviations ? distance * distance : to_double(value);
  }

  /// Whether up to 32 of these floats add up exactly in a double: 53 bits hold 24, a spread of 24 and 5 of carries.
  template <int N>
  static TW_FORMULA bool are_close(const T (&values)[N]) {
    static_assert(N <= 32);
    if constexpr ((std::is_same_v<T, float> || std::is_same_v<T, bfloat>) && !Deviations) {
      u32 largest = 0;
      u32 below_smallest = ~0U;  // one less, so that zeros wrap out of the way
      for (const T value : values) {
        const u32 bits = u32{magnitude_bits(value)} << (32 - 8 * sizeof(T));
        largest = bits > largest ? bits : largest;
        below_smallest = bits - 1 < below_smallest ? bits - 1 : below_smallest;
      }
      return largest >> 23 <= (below_smallest >> 23) + 24;
    }
    return std::is_same_v<T, half> && !Deviations;
  }

  /// Adds all of the values, or none if the sum cannot hold them.
  template <bool Filtered, int N>
  TW_FORMULA bool try_adding(const T (&values)[N], const value_filter& filter, const centre& middle) {
    short_sum attempt = sum;
    bool is_exact = true;
    if (are_close(values)) {
      double group = 0;
      for (const T value : values) group += term<Filtered>(value, filter, middle);
      is_exact = attempt.try_add(group) == 0;
    } else {
      for (const T value : values) is_exact &= attempt.try_add(term<Filtered>(value, filter, middle)) == 0;
    }
    if (is_exact) sum = attempt;
    return is_exact;
  }

  template <bool Filtered, int N>
  TW_FORMULA void add(const T (&values)[N], const value_filter& filter, const place& at) {
    if constexpr (Filtered) {
      for (const T value : values) skipped += filter.keeps(value) ? 0 : 1;
    }
    if (try_adding<Filtered>(values, filter, at.middle)) return;
    // Shifting the values through one register keeps this rare path short, and the array out of memory.
    T rest[N];
    for (int i = 0; i < N; ++i) rest[i] = values[i];
    TW_ROLLED
    for (int turn = 0; turn < N; ++turn) {
      sum.add(term<Filtered>(rest[0], filter, at.middle), at.overflow);
      for (int i = 1; i < N; ++i) rest[i - 1] = rest[i];
    }
  }

  TW_FORMULA void merge(const real_accumulator& other, wide_sum* overflow) {
    sum.merge(other.sum, overflow);
    skipped += other.skipped;
  }

  TW_FORMULA void flush(tally& into, wide_sum* wide) const {
    sum.flush(*wide);
    if (skipped != 0) shared_add(into.skipped, static_cast<u64>(skipped));
  }
};

template <class T>
struct extremes_accumulator {
  using value_type = T;
  using key = std::conditional_t<sizeof(T) == 8, u64, u32>;

  key low = std::numeric_limits<bits_of<T>>::max();
  key high = 0;

  template <bool Filtered, int N>
  TW_FORMULA void add(const T (&values)[N], const value_filter& filter, const place&) {
    for (const T value : values) {
      const bits_of<T> next = to_key(value);
      const bool kept = !Filtered || filter.keeps_key(next);
      low = kept && next < low ? next : low;
      high = kept && next > high ? next : high;
    }
  }

  TW_FORMULA void merge(const extremes_accumulator& other, wide_sum*) {
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
  }

  TW_FORMULA void flush(tally& into, wide_sum*) const {
    if (low > high) return;
    shared_max(into.inverted_min_key, ~u64{low});
    shared_max(into.max_key, high);
  }
};

/// A key under which the best value is the lowest: any NaN first, as in NumPy, and both zeros alike.
template <class T>
TW_FORMULA bits_of<T> ranking_key(T value, bool largest) {
  if (is_nan(value)) return 0;
  const bits_of<T> key = is_real<T> && magnitude_bits(value) == 0 ? sign_bit<T> : to_key(value);
  return largest ? static_cast<bits_of<T>>(~key) : key;
}

/// The first position of the smallest or the largest value.
template <class T>
struct position_accumulator {
  using value_type = T;
  static constexpr i64 none = std::numeric_limits<i64>::max();

  u64 key = ~u64{0};
  i64 index = none;
  bool largest = false;

  TW_FORMULA void offer(u64 other_key, i64 other_index) {
    if (other_key > key || (other_key == key && other_index >= index)) return;
    key = other_key;
    index = other_index;
  }

  template <bool Filtered, int N>
  TW_FORMULA void add(const T (&values)[N], const value_filter& filter, const place& at) {
    for (int i = 0; i < N; ++i) {
      if (!Filtered || filter.keeps(values[i])) offer(ranking_key(values[i], largest), at.index + i * at.step);
    }
  }

  TW_FORMULA void merge(const position_accumulator& other, wide_sum*) { offer(other.key, other.index); }

  /// Positions reach tallies by another way: see `locate_kernel`.
  TW_FORMULA void flush(tally&, wide_sum*) const {}
};

/// Calls `function` with an empty accumulator that gathers `what` from values of `type`.
template <class Function>
void with_accumulator(gathering what, dtype type, Function&& function) {
  with_type(type, [&]<class T>(T) {
    constexpr bool has_moments = has_exact_moments(dtype_of<T>);
    switch (what) {
      case gathering::sum:
        if constexpr (is_real<T>) {
          return function(real_accumulator<T, false>{});
        } else {
          return function(integer_accumulator<T, false>{});
        }
      case gathering::moments:
      case gathering::deviations:
        if constexpr (has_moments) {
          return function(integer_accumulator<T, true>{});
        } else {
          return function(real_accumulator<T, true>{});
        }
      case gathering::extremes: return function(extremes_accumulator<T>{});
      default: return function(position_accumulator<T>{.largest = what == gathering::argmax});
    }
  });
}

/// The smallest or largest of the values whose keys span [low, high]. A NaN at either end wins.
template <class T>
TW_FORMULA T extreme_of(u64 low, u64 high, bool largest) {
  if constexpr (is_real<T>) {
    if (is_nan(from_key<T>(low)) || is_nan(from_key<T>(high))) return canonical_nan<T>();
  }
  return from_key<T>(largest ? high : low);
}

TW_FORMULA bool has_extremes(const tally& figures) { return ~figures.inverted_min_key <= figures.max_key; }

/// Adds what a later part of the data gave. Positions follow the extremes, and the earlier wins a tie.
template <class T>
TW_FORMULA void merge_tally(tally& into, const tally& part) {
  into.skipped += part.skipped;
  shared_add(into.sum, wide_value(part.sum));
  shared_add(into.squares, wide_value(part.squares));
  for (const bool largest : {false, true}) {
    u64& position = largest ? into.inverted_argmax : into.inverted_argmin;
    const u64 candidate = largest ? part.inverted_argmax : part.inverted_argmin;
    if (candidate == 0) continue;
    const auto held = ranking_key(extreme_of<T>(~into.inverted_min_key, into.max_key, largest), largest);
    const auto offered = ranking_key(extreme_of<T>(~part.inverted_min_key, part.max_key, largest), largest);
    if (position == 0 || offered < held || (offered == held && candidate > position)) position = candidate;
  }
  shared_max(into.inverted_min_key, part.inverted_min_key);
  shared_max(into.max_key, part.max_key);
}

}  // namespace tilewave::detail
