#pragma once

// What a scan combines, and in which order.
//
// The input is cut into tiles, a tile into groups and a group into runs, all by index alone. Each level adds its parts
// from left to right, and a result is `tiles before + (groups before + (runs before + prefix within the run))`. The
// last result of any part is then the very sum that the next part starts from, so float sums never step backwards.

#include "formula/number.hpp"

namespace tilewave::detail {

// These three fix the bits of a float scan.
inline constexpr int scan_run_bytes = 128;
inline constexpr int runs_in_a_group = 16;
inline constexpr int groups_in_a_tile = 24;
inline constexpr int runs_in_a_tile = runs_in_a_group * groups_in_a_tile;

/// Elements are held as one of four types while they are scanned. A minimum is the maximum of inverted keys.
enum class scan_kind : u8 { sum_u32, sum_u64, sum_f32, sum_f64, max_u32, max_u64 };

template <class Held, class Total, bool IsMax>
struct scan_rule {
  using held = Held;
  using total = Total;
  static constexpr int run = scan_run_bytes / sizeof(Held);
  static constexpr int group = run * runs_in_a_group;
  static constexpr int tile = run * runs_in_a_tile;
  static constexpr bool is_max = IsMax;
  static constexpr bool is_associative = std::is_integral_v<Held>;

  /// Zero is the identity of each.
  static TW_FORMULA Total combine(Total before, Total after) {
    if constexpr (IsMax) return before < after ? after : before;
    return before + after;
  }

  static TW_FORMULA Held finish(Total value) {
    const auto rounded = static_cast<Held>(value);
    if constexpr (is_real<Held>) return rounded == rounded ? rounded : canonical_nan<Held>();
    return rounded;
  }

  static TW_FORMULA Total from_bits(u64 bits) { return cast_bits<Total>(static_cast<bits_of<Total>>(bits)); }
  static TW_FORMULA u64 to_bits(Total value) { return cast_bits<bits_of<Total>>(value); }
};

template <class Function>
decltype(auto) with_scan_rule(scan_kind kind, Function&& function) {
  switch (kind) {
    case scan_kind::sum_u32: return function(scan_rule<u32, u32, false>{});
    case scan_kind::sum_u64: return function(scan_rule<u64, u64, false>{});
    case scan_kind::sum_f32: return function(scan_rule<float, double, false>{});
    case scan_kind::sum_f64: return function(scan_rule<double, double, false>{});
    case scan_kind::max_u32: return function(scan_rule<u32, u32, true>{});
    default: return function(scan_rule<u64, u64, true>{});
  }
}

/// Whether a scan by `Rule` ever reads or writes elements of `T`.
template <class Rule, class T>
inline constexpr bool scan_reads =
    Rule::is_max                                 ? (sizeof(T) == 8) == (sizeof(typename Rule::held) == 8)
    : std::is_same_v<typename Rule::held, float> ? std::is_same_v<T, float>
                                                 : is_real<typename Rule::held> || !is_real<T>;

template <class Rule, class T>
inline constexpr bool scan_writes = scan_reads<Rule, T> && (Rule::is_max || is_real<T> == is_real<typename Rule::held>);

/// The key of the value that every other beats or equals: where an exclusive maximum starts.
template <class T>
TW_FORMULA bits_of<T> least_key() {
  if constexpr (is_real<T>) return static_cast<bits_of<T>>(~to_key(infinity<T>()));
  return 0;
}

template <class Rule, class T>
TW_FORMULA typename Rule::held to_scanned(T value, bool inverted) {
  using held = typename Rule::held;
  if constexpr (Rule::is_max) {
    const auto key = static_cast<bits_of<T>>(inverted ? ~to_key(value) : to_key(value));
    return is_nan(value) ? ~held{0} : static_cast<held>(key - least_key<T>());
  } else if constexpr (is_real<held>) {
    return static_cast<held>(to_double(value));
  } else {
    return static_cast<held>(value);
  }
}

template <class Rule, class T>
TW_FORMULA T from_scanned(typename Rule::held value, bool inverted) {
  if constexpr (Rule::is_max) {
    const u64 key = u64{value} + least_key<T>();
    if constexpr (is_real<T>) {
      if (value + 1 == 0) return canonical_nan<T>();
    }
    return from_key<T>(inverted ? ~key : key);
  } else if constexpr (is_real<T>) {
    return convert<T>(static_cast<double>(value));
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace tilewave::detail
