#pragma once

// Float sums with no rounding until the end, so that no order of additions can change them.

#include "formula/number.hpp"

namespace tilewave::detail {

/// Adds to a word that, on a GPU, other threads may be adding to. Returns the old value.
TW_FORMULA u64 shared_add(u64& word, u64 amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<unsigned long long*>(&word), amount);
#else
  word += amount;
  return word - amount;
#endif
}

TW_FORMULA void shared_max(u64& word, u64 candidate) {
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<unsigned long long*>(&word), candidate);
#else
  word = word < candidate ? candidate : word;
#endif
}

/// Replaces `total` by the rounded sum and returns what the rounding lost (Knuth's TwoSum). NaN on overflow.
template <class V>
TW_FORMULA V add_with_error(V& total, V value) {
  const V sum = total + value;
  const V part = sum - total;
  const V error = (total - (sum - part)) + (value - part);
  total = sum;
  return error;
}

/// A fixed-point number that spans all doubles. All zero bytes is zero.
///
/// A digit holds 21 bits in a 64-bit word, so it takes the 2^42 additions of the largest array without a carry.
struct wide_sum {
  static constexpr int digit_bits = 21;
  static constexpr int digit_count = 103;
  static constexpr u64 digit_mask = (u64{1} << digit_bits) - 1;

  u64 digits[digit_count];  ///< Signed, in two's complement. The first weighs 2^-1074.
  u64 positive_infinities;  ///< A NaN counts as one of each.
  u64 negative_infinities;

  /// With `Shared`, other GPU threads may add at the same time.
  template <bool Shared = true>
  TW_FORMULA void add(double value) {
    const auto increase = [](u64& word, u64 amount) {
      if (Shared && amount != 0) shared_add(word, amount);
      if (!Shared) word += amount;
    };
    if (!is_finite(value)) {
      increase(positive_infinities, value < 0 ? 0 : 1);
      increase(negative_infinities, value > 0 ? 0 : 1);
      return;
    }
    const u64 bits = magnitude_bits(value);
    const auto exponent = static_cast<u32>(bits >> 52);
    const u32 position = exponent == 0 ? 0 : exponent - 1;
    const u64 significand = bits - (u64{position} << 52);
    const u32 shift = position % digit_bits;
    u64* const first = digits + position / digit_bits;
    for (u32 i = 0; i < 4; ++i) {
      const u64 digit = (i == 0 ? significand << shift : significand >> (i * digit_bits - shift)) & digit_mask;
      increase(first[i], value < 0 ? 0 - digit : digit);
    }
  }

  TW_FORMULA void merge(const wide_sum& other) {
    for (int i = 0; i < digit_count; ++i) digits[i] += other.digits[i];
    positive_infinities += other.positive_infinities;
    negative_infinities += other.negative_infinities;
  }

  /// The sum times 2^`scale`, rounded once. `scale` is 0, or negative for a sum that would overflow.
  [[nodiscard]] TW_RARE double rounded(int scale = 0) const {
    if (positive_infinities != 0) return negative_infinities != 0 ? canonical_nan<double>() : infinity<double>();
    if (negative_infinities != 0) return -infinity<double>();
    i64 carry = 0;
    for (const u64 digit : digits) carry = (carry + static_cast<i64>(digit)) >> digit_bits;
    const bool negative = carry < 0;

    // Keep the magnitude's six highest digits, and whether anything lies below them.
    u128 window = 0;
    u128 top = 0;
    bool dropped = false;
    int top_digit = 0;
    carry = 0;
    for (int i = 0; i < digit_count; ++i) {
      carry += static_cast<i64>(negative ? 0 - digits[i] : digits[i]);
      const u64 digit = static_cast<u64>(carry) & digit_mask;
      carry >>= digit_bits;
      dropped |= (window & digit_mask) != 0;
      window = window >> digit_bits | u128{digit} << (5 * digit_bits);
      if (digit != 0) {
        top = window | (dropped ? 1 : 0);
        top_digit = i;
      }
    }
    // Two factors keep each exponent in range. Neither product rounds, since the sum is a multiple of 2^-1074.
    const int exponent = (top_digit - 5) * digit_bits - 1074 + scale;
    const double magnitude = to_double(top) * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
    return negative ? -magnitude : magnitude;
  }
};

TW_RARE void spill(wide_sum& into, double value) { into.add(value); }

/// A sum held in two doubles, which is exact for nearly all real data. What does not fit goes to a `wide_sum`.
struct short_sum {
  double high = 0;
  double low = 0;
  double special = 0;  ///< The sum of the infinities and NaNs.
  bool lost = false;   ///< Something did not fit and there was no `wide_sum` to take it.

  /// Returns what could not be added. Unless that is zero, the sum is spoiled and the caller must go back to a copy.
  TW_FORMULA double try_add(double value) { return add_with_error(low, add_with_error(high, value)); }

  TW_FORMULA void add(double value, wide_sum* overflow) {
    short_sum attempt = *this;
    double rest = attempt.try_add(value);
    if (is_finite(rest)) {
      *this = attempt;
    } else if (is_finite(value)) {
      rest = value;
    } else {
      special += value;
      return;
    }
    if (rest == 0) return;
    if (overflow != nullptr) spill(*overflow, rest);
    lost |= overflow == nullptr;
  }

  TW_FORMULA void merge(const short_sum& other, wide_sum* overflow) {
    add(other.high, overflow);
    add(other.low, overflow);
    special += other.special;
    lost |= other.lost;
  }

  TW_FORMULA void flush(wide_sum& into) const {
    if (high != 0) spill(into, high);
    if (low != 0) spill(into, low);
    if (special != 0) spill(into, special);
  }

  /// One addition rounds once, so this is the correctly rounded sum unless something was lost.
  [[nodiscard]] TW_FORMULA double rounded() const { return special != 0 ? canonical(special) : high + low; }
};

}  // namespace tilewave::detail
