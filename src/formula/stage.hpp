#pragma once

// Point steps as plain records, and what each does to one value.
//
// A pixel is held as a `V`: float for types of up to 16 bits and f32, double for the rest, and a 128-bit integer where
// 64-bit integers must stay exact. Every stage ends by rounding to its result's type, so a fused chain has the bits of
// its stages run one by one.

#include "formula/point_op.hpp"
#include "formula/stretch.hpp"

namespace tilewave::detail {

/// `whole` is `integer` for a gray whose weights keep it within range.
enum class rounding : u8 { none, whole, integer, f16, f32 };

template <class V>
struct stage {
  point_op op = point_op::keep;
  rounding result = rounding::none;
  bool in_double = false;  ///< Arithmetic that a float would round twice.
  i8 operand = -1;         ///< The kernel's operand array that takes the place of `value`.
  bool has_alpha = false;  ///< The last sample is left alone, but for `rescales_alpha`.
  bool rescales_alpha = false;
  bool has_nodata = false;
  bool has_operand_nodata = false;
  bool keeps_channels = false;

  V value = 0;    ///< The operand, the threshold, white for a light, or what a stretch adds to leave 0 for nodata.
  V lowest = 0;   ///< Of an integer result.
  V highest = 0;  ///< Of an integer result.
  V nodata = 0;
  V operand_nodata = 0;
  V result_nodata = 0;
  V weights[3]{};
  double wide_value = 0;
  V input_white = 1;
  V result_white = 1;
  double white_ratio = 1;

  stretch_terms<V> terms;
  const stretch_terms<V>* terms_table = nullptr;  ///< Takes the place of `terms` if they were measured on the device.
  i32 terms_plane_step = 0;
  i32 terms_sample_step = 0;
};

/// Nearest, ties to even, saturating; NaN becomes 0.
template <bool IsSigned, class W>
TW_FORMULA W to_integer(W exact, W lowest, W highest) {
  if constexpr (std::is_same_v<W, i128>) {
    return clamped(exact, lowest, highest);
  } else {
    return round_small(clamped(!IsSigned || exact == exact ? exact : W{0}, lowest, highest));
  }
}

/// `value * to / from` to nearest, ties to even, or a number past every type's range. All three fit 64 bits.
TW_RARE i128 rescaled(i128 value, i128 from, i128 to) {
  const u128 product = static_cast<u128>(value < 0 ? -value : value) * static_cast<u128>(to);
  u128 quotient = product / static_cast<u128>(from);
  quotient += 2 * (product - quotient * static_cast<u128>(from)) + (quotient & 1) > static_cast<u128>(from) ? 1 : 0;
  const auto bounded = static_cast<i128>(quotient >> 100 != 0 ? u128{1} << 100 : quotient);
  return value < 0 ? -bounded : bounded;
}

template <class V>
TW_FORMULA V gray_of(V red, V green, V blue, const V (&weights)[3]) {
  return multiply_add(blue, weights[2], multiply_add(green, weights[1], red * weights[0]));
}

/// Whether a chain on values of `V` can write elements of `T`; and read them.
template <class V, class T>
inline constexpr bool can_hold = !std::is_same_v<V, float> || sizeof(T) <= 2 || std::is_same_v<T, float>;

template <class V, class T>
inline constexpr bool can_read = can_hold<V, T> && !(std::is_same_v<V, i128> && is_real<T>);

/// Exact where `V` holds `T`. Placing the bits in a float's significand is quicker on a GPU than converting them.
template <class V, class T>
TW_FORMULA V to_held(T value) {
  if constexpr (std::is_same_v<V, float> && std::is_integral_v<T> && sizeof(T) <= 2) {
    constexpr float bias = 0x1p23F + (std::is_signed_v<T> ? sign_bit<T> : 0);
    return cast_bits<float>(0x4B000000U | to_key(value)) - bias;
  } else if constexpr (std::is_same_v<T, half>) {
    return static_cast<V>(to_float(value));
  } else {
    return static_cast<V>(value);
  }
}

/// `value` has been rounded to `T`, unless that is a 64-bit integer or `V` an integer.
template <class T, class V>
TW_FORMULA T from_held(V value) {
  if constexpr (std::is_same_v<V, i128>) {
    if constexpr (is_real<T>) return convert<T>(value);
    return cast_bits<T>(static_cast<bits_of<T>>(value));
  } else if constexpr (std::is_integral_v<T> && sizeof(T) < 8) {
    return static_cast<T>(cast_bits<bits_of<V>>(value + rounding_shift<V>));
  } else if constexpr (std::is_same_v<T, V>) {
    return value == value ? value : canonical_nan<V>();
  } else {
    return convert<T>(static_cast<double>(value));
  }
}

}  // namespace tilewave::detail
