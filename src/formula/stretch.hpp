#pragma once

// The contrast stretch, `(p - low) * white / (high - low)`.

#include "formula/number.hpp"

namespace tilewave::detail {

/// What the stretch writes, and what it reads where the range is empty.
struct stretch_levels {
  bool integer_input = false;
  bool integer_output = false;
  double input_white = 1;
  double white = 1;  ///< Less one if 0 is kept for nodata.
  u64 exact_input_white = 1;
  u64 exact_white = 1;
};

/// The constants of one channel's stretch, for pixels held as `V`.
template <class V>
struct stretch_terms {
  enum method : u32 { quick, corrected, divided };

  // Distances from `low` are scaled by a power of two that brings the range near 1, so that none overflows or vanishes.
  V scale = 1;
  V low = 0;
  V low_rest = 0;  ///< What `V` could not hold of `low`; for `quick`, the nudge that takes halves up.
  V range = 1;
  V slope = 1;
  V white = 1;
  method how = divided;

  static TW_FORMULA stretch_terms between(double low, double high, const stretch_levels& levels) {
    if (!(low < high)) {
      low = 0;
      high = levels.input_white;
    }
    stretch_terms terms{.white = static_cast<V>(levels.white)};
    const bool whole_numbers = levels.integer_input && low == ::rint(low) && high == ::rint(high);
    if (levels.integer_output && whole_numbers && (high - low) * levels.white < 0x1p20 && ::fabs(low) < 0x1p22) {
      // Results lie 1 / (2 * range) or more from a half unless they are one, and rounding moves them under half of
      // that.
      terms.how = quick;
      terms.low = static_cast<V>(low);
      terms.range = static_cast<V>(high - low);
      terms.low_rest = static_cast<V>(0.25 / (high - low));
    } else {
      constexpr int most = sizeof(V) == 4 ? 126 : 1022;
      const int exponent = exponent_of(high / 2 - low / 2);
      const double scale = power_of_two(exponent > most ? -most : exponent < -most ? most : -exponent);
      terms.how = levels.integer_output && levels.white < 0x1p50 ? corrected : divided;
      terms.scale = static_cast<V>(scale);
      terms.low = static_cast<V>(low * scale);
      terms.low_rest = static_cast<V>(low * scale - terms.low);
      // Measured as a pixel's distance is, so that the brightest pixel gives white itself.
      const auto top = static_cast<V>(high);
      terms.range = top == high ? terms.distance(top) : static_cast<V>(high * scale - low * scale);
    }
    terms.slope = terms.white / terms.range;
    return terms;
  }

  [[nodiscard]] TW_FORMULA V distance(V value) const { return multiply_add(value, scale, -low) - low_rest; }

  [[nodiscard]] TW_FORMULA V apply_quick(V value) const {
    return round_small(multiply_add(clamped(value - low, V{0}, range), slope, low_rest));
  }

  /// Estimates the quotient from below, and rounds it by its exact remainder. NaN gives 0.
  [[nodiscard]] TW_FORMULA V apply_corrected(V value) const {
    const V part = clamped(distance(value), V{0}, range);
    const V quotient = round_small(multiply_add(part, slope, V{-0.5}));
    const V product = part * white;
    const V remainder = multiply_add(-quotient, range, product) + multiply_add(part, white, -product);
    return quotient + (remainder + remainder >= range ? V{1} : V{0});
  }

  /// NaN stays NaN. Adding zero settles the sign of a zero.
  [[nodiscard]] TW_FORMULA V apply_divided(V value) const {
    const V result = clamped(distance(value), V{0}, range) / range * white + V{0};
    return value == value ? result : value;
  }

  [[nodiscard]] TW_FORMULA V apply(V value) const {
    return how == quick ? apply_quick(value) : how == corrected ? apply_corrected(value) : apply_divided(value);
  }
};

/// For 64-bit integers, which no float holds.
template <>
struct stretch_terms<i128> {
  i128 low = 0;
  u64 range = 1;
  u64 white = 1;

  static TW_FORMULA stretch_terms between(i128 low, i128 high, const stretch_levels& levels) {
    if (low < high) return {low, static_cast<u64>(high - low), levels.exact_white};
    return {0, levels.exact_input_white, levels.exact_white};
  }

  [[nodiscard]] TW_RARE i128 apply(i128 value) const {
    const u128 product = static_cast<u128>(clamped<i128>(value - low, 0, range)) * white;
    const u128 quotient = product / range;
    return static_cast<i128>(quotient + (2 * (product - quotient * range) >= range ? 1 : 0));
  }
};

}  // namespace tilewave::detail
