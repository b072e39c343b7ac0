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

/// `significand` times 2^`exponent`, rounded once, also into the subnormals. `significand` is zero or at least 2^55,
/// and its last bit says whether anything lay below it.
TW_FORMULA double nearest_double(u128 significand, int exponent) {
  if (significand == 0) return 0;
  const auto upper = static_cast<u64>(significand >> 64);
  const int length = upper != 0 ? 128 - leading_zeros(upper) : 64 - leading_zeros(static_cast<u64>(significand));
  const int dropped = length - 53 > -1074 - exponent ? length - 53 : -1074 - exponent;
  const u128 just_under_half = (u128{1} << (dropped - 1)) - 1;
  const auto kept = static_cast<u64>((significand + just_under_half + (significand >> dropped & 1)) >> dropped);
  // Two factors keep each exponent in range.
  exponent += dropped;
  return static_cast<double>(kept) * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

/// The six highest digits of a fixed-point number. The last bit says whether anything lies below them.
struct leading_digits {
  u128 size = 0;
  int exponent = 0;
  bool is_negative = false;
};

/// A fixed-point number whose first digit weighs 2^`Lowest`. All zero bytes is zero.
///
/// A digit holds 21 bits in a 64-bit word, so it takes the 2^42 additions of the largest array without a carry.
template <int Lowest, int Digits>
struct fixed_sum {
  static constexpr int digit_bits = 21;
  static constexpr int digit_count = Digits;
  static constexpr u64 digit_mask = (u64{1} << digit_bits) - 1;

  u64 digits[digit_count];  ///< Signed, in two's complement.
  u64 positive_infinities;  ///< A NaN counts as one of each.
  u64 negative_infinities;

  /// Adds `value * times * 2^scale`. With `Shared`, other GPU threads may add at the same time.
  template <bool Shared = true>
  TW_FORMULA void add(double value, u64 times = 1, int scale = 0) {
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
    const u32 above_least = exponent == 0 ? 0 : exponent - 1;
    const u64 significand = bits - (u64{above_least} << 52);
    const u32 position = above_least + static_cast<u32>(scale - 1074 - Lowest);
    const u32 shift = position % digit_bits;
    u64* const first = digits + position / digit_bits;
    for (u32 i = 0; i < 4; ++i) {
      const u64 digit = (i == 0 ? significand << shift : significand >> (i * digit_bits - shift)) & digit_mask;
      increase(first[i], (value < 0 ? 0 - digit : digit) * times);
    }
  }

  TW_FORMULA void merge(const fixed_sum& other) {
    for (int i = 0; i < digit_count; ++i) digits[i] += other.digits[i];
    positive_infinities += other.positive_infinities;
    negative_infinities += other.negative_infinities;
  }

  [[nodiscard]] TW_FORMULA double rounded() const { return over(1); }

  /// The sum over `count`, rounded once. Also right where the sum itself is past the range of a double.
  [[nodiscard]] TW_RARE double over(i64 count) const {
    if (count == 0) return canonical_nan<double>();
    if (special() != 0) return special();
    const leading_digits top = leading();
    const u128 quotient = count == 1 ? top.size : top.size / static_cast<u64>(count);
    const bool has_remainder = quotient * static_cast<u64>(count) != top.size;
    const double magnitude = nearest_double(quotient | (has_remainder ? 1 : 0), top.exponent);
    return top.is_negative ? -magnitude : magnitude;
  }

  /// The sum if it is an infinity or NaN, and else 0.
  [[nodiscard]] TW_FORMULA double special() const {
    if (positive_infinities != 0) return negative_infinities != 0 ? canonical_nan<double>() : infinity<double>();
    return negative_infinities != 0 ? -infinity<double>() : 0;
  }

  [[nodiscard]] TW_FORMULA leading_digits leading() const {
    i64 carry = 0;
    for (const u64 digit : digits) carry = (carry + static_cast<i64>(digit)) >> digit_bits;
    const bool negative = carry < 0;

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
    return {top, (top_digit - 5) * digit_bits + Lowest, negative};
  }
};

/// It spans all doubles.
using wide_sum = fixed_sum<-1074, 103>;

/// Takes `count` times its `mean` off the sum, and rounds what is left. A copy would outgrow a GPU thread's stack.
TW_FORMULA double excess_of(wide_sum& sum, double mean, i64 count) {
  sum.add<false>(-mean, static_cast<u64>(count));
  return sum.rounded();
}

/// An exact sum as its nearest double and the rest. Unless the rest is zero, it is from 2^-800 to 2^1000.
struct paired_sum {
  double nearest = 0;
  double rest = 0;

  /// Of up to 106 bits.
  static TW_FORMULA paired_sum of(i128 sum) {
    const auto low = static_cast<i64>(sum & ((i64{1} << 53) - 1));
    paired_sum pair{static_cast<double>(static_cast<i64>(sum >> 53)) * 0x1p53};
    pair.rest = add_with_error(pair.nearest, static_cast<double>(low));
    return pair;
  }

  [[nodiscard]] TW_FORMULA double rounded() const { return nearest; }

  /// The sum over `count`, rounded once.
  [[nodiscard]] TW_FORMULA double over(i64 count) const {
    const auto divisor = static_cast<double>(count);
    const double quotient = nearest / divisor;
    if (rest == 0) return canonical(quotient);
    const double remainder = multiply_add(-quotient, divisor, nearest);
    const double correction = (remainder + rest) / divisor;
    const double nearer = quotient + correction * (1 - 0x1p-40);
    const double further = quotient + correction * (1 + 0x1p-40);
    if (nearer == further) return nearer;
    // The mean is close to halfway between those two, and this tells exactly on which side.
    const double halfway = ((nearer - quotient) + (further - quotient)) / 2;
    const double beyond = multiply_add(-halfway, divisor, remainder) + rest;
    return beyond == 0 ? quotient + halfway : (beyond > 0) == (halfway > 0) ? further : nearer;
  }
};

TW_FORMULA double excess_of(const paired_sum& sum, double mean, i64 count) {
  return multiply_add(-mean, static_cast<double>(count), sum.nearest) + sum.rest;
}

TW_RARE void spill(wide_sum& into, double value) { into.add(value); }

/// A sum held in two doubles, which is exact for nearly all real data. What does not fit goes to a `wide_sum`.
struct short_sum {
  double high = 0;
  double low = 0;
  double special = 0;  ///< The sum of the infinities and NaNs.
  double lost = 0;     ///< The magnitudes of what did not fit, where there was no `wide_sum` to take it.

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
    if (overflow == nullptr) lost += ::fabs(rest);
  }

  TW_FORMULA void merge(const short_sum& other, wide_sum* overflow) {
    add(other.high, overflow);
    add(other.low, overflow);
    special += other.special;
    lost += other.lost;
  }

  TW_FORMULA void flush(wide_sum& into) const {
    if (high != 0) spill(into, high);
    if (low != 0) spill(into, low);
    if (special != 0) spill(into, special);
  }

  /// Whether `paired` can stand for this sum. If not, its values must be added again, in a `wide_sum`.
  [[nodiscard]] TW_FORMULA bool can_pair() const {
    const double size = ::fabs(high + low);
    return special != 0 || (lost == 0 && size < 0x1p1000 && (size > 0x1p-800 || low == 0));
  }

  [[nodiscard]] TW_FORMULA paired_sum paired() const {
    if (special != 0) return {canonical(special)};
    paired_sum pair{high};
    pair.rest = add_with_error(pair.nearest, low);
    return pair;
  }

  /// Whether what was lost is too small to change `paired().over(count)`.
  [[nodiscard]] TW_FORMULA bool is_settled_over(i64 count) const {
    const auto [nearest, rest] = paired();
    const double margin = 2 * lost + ::fabs(nearest) * 0x1p-100;
    return ::fabs(nearest) > 0x1p-800 && ::fabs(nearest) < 0x1p1000 &&
           nearest + (rest - margin) == nearest + (rest + margin) &&
           paired_sum{nearest, rest - margin}.over(count) == paired_sum{nearest, rest + margin}.over(count);
  }
};

}  // namespace tilewave::detail
