#pragma once

// A static B+ tree of keys (see `to_key`), in nodes of one 64-byte line. The lowest level is the sorted keys
// themselves. Entry i of any other level is the last entry of node i of the level below. Every level ends in entries of
// all ones.

#include "formula/exact_sum.hpp"
#include "kernels/fault.hpp"

namespace tilewave::detail {

inline constexpr int node_bytes = 64;
inline constexpr int max_tree_levels = 16;

/// Types narrower than 32 bits are widened.
template <class T>
using tree_key = std::conditional_t<sizeof(T) == 8, u64, u32>;

/// Both zeros have one key, and NaN sorts last.
template <class T>
TW_FORMULA tree_key<T> to_tree_key(T value) {
  if (is_nan(value)) return ~tree_key<T>{0};
  return is_real<T> && magnitude_bits(value) == 0 ? sign_bit<T> : to_key(value);
}

struct tree_layout {
  dtype type = dtype::u32;
  i64 count = 0;
  int levels = 0;
  i64 starts[max_tree_levels + 1]{};  ///< The first node of each level, from the lowest; then the number of nodes.

  [[nodiscard]] TW_FORMULA i64 key_bytes() const { return size_of(type) == 8 ? 8 : 4; }
  [[nodiscard]] TW_FORMULA i64 fan_out() const { return node_bytes / key_bytes(); }

  [[nodiscard]] TW_FORMULA u64 key_at(const std::byte* keys, i64 i) const {
    return key_bytes() == 8 ? reinterpret_cast<const u64*>(keys)[i] : reinterpret_cast<const u32*>(keys)[i];
  }

  [[nodiscard]] TW_FORMULA u64 key_of(const std::byte* values, i64 i) const {
    return with_type(type, [&]<class T>(T) -> u64 { return to_tree_key(reinterpret_cast<const T*>(values)[i]); });
  }
};

/// Turns values into keys and checks their order, or turns keys back into values.
struct tree_keys_kernel {
  dtype type = dtype::u32;
  bool to_values = false;
  const std::byte* input = nullptr;  ///< For values past the first, the one before is readable too.
  std::byte* output = nullptr;
  i64 first = 0;
  i64 count = 0;
  u64* fault_code = nullptr;

  template <class T>
  TW_FORMULA void convert_one(i64 i) const {
    if (to_values) {
      reinterpret_cast<T*>(output)[i] = from_key<T>(reinterpret_cast<const tree_key<T>*>(input)[i]);
      return;
    }
    const T* const value = reinterpret_cast<const T*>(input) + i;
    const tree_key<T> key = reinterpret_cast<tree_key<T>*>(output)[i] = to_tree_key(*value);
    if (is_nan(*value) || (first + i > 0 && key < to_tree_key(value[-1])))
      raise_fault(fault_code, fault::unsorted, first + i);
  }

  TW_FORMULA void run(i64 i) const {
    with_type(type, [&]<class T>(T) { convert_one<T>(i); });
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// How a query stands to the first value of the keys' type that is not less than it. NaN is past them all.
enum class query_fit : u8 { equal, below, past_all };

/// Replaces each query of another type by that value, which has the same lower bound.
struct fit_queries_kernel {
  dtype query_type = dtype::u32;
  dtype key_type = dtype::u32;
  const std::byte* queries = nullptr;
  i64 count = 0;
  std::byte* values = nullptr;
  query_fit* fits = nullptr;

  /// Holds an element without loss.
  template <class T>
  static TW_FORMULA auto widened(T value) {
    if constexpr (is_real<T>) {
      return to_double(value);
    } else {
      return i128{value};
    }
  }

  /// The sign of `a - b`, for widened elements that are not NaN.
  template <class A, class B>
  static TW_FORMULA int order_of(A a, B b) {
    if constexpr (std::is_same_v<A, B>) {
      return a < b ? -1 : a > b ? 1 : 0;
    } else if constexpr (std::is_same_v<A, double>) {
      return -order_of(b, a);
    } else {
      // Rounding keeps order, so only equal doubles need a closer look.
      if (const int rounded = order_of(to_double(a), b); rounded != 0) return rounded;
      return b == 0x1p64 ? -1 : order_of(a, b < 0 ? i128{static_cast<i64>(b)} : i128{static_cast<u64>(b)});
    }
  }

  template <class T, class Wide>
  TW_FORMULA void fit_one(i64 i, Wide query) const {
    const T nearest = convert<T>(query);
    const int order = query == query ? order_of(widened(nearest), query) : -1;
    const bool is_past = query != query || (order < 0 && to_key(nearest) == static_cast<bits_of<T>>(~u64{0}));
    reinterpret_cast<T*>(values)[i] = order < 0 ? from_key<T>(u64{to_key(nearest)} + 1) : nearest;
    fits[i] = is_past ? query_fit::past_all : order == 0 ? query_fit::equal : query_fit::below;
  }

  template <class Wide>
  TW_FORMULA void fit(i64 i, Wide query) const {
    with_type(key_type, [&]<class T>(T) { fit_one<T>(i, query); });
  }

  TW_FORMULA void run(i64 i) const {
    double real = 0;
    i128 whole = 0;
    with_type(query_type, [&]<class T>(T) {
      const auto query = widened(reinterpret_cast<const T*>(queries)[i]);
      if constexpr (is_real<T>) {
        real = query;
      } else {
        whole = query;
      }
    });
    is_float(query_type) ? fit(i, real) : fit(i, whole);
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Writes each query's lower bound as an i64, or whether it is a key as a boolean.
struct search_kernel {
  tree_layout layout;
  const std::byte* tree = nullptr;
  const std::byte* queries = nullptr;
  i64 count = 0;
  bool tests_presence = false;
  std::byte* output = nullptr;
  const query_fit* fits = nullptr;  ///< If the queries stand for those of another type.

  template <class Key>
  TW_FORMULA void write(i64 i, Key query, i64 position) const {
    const query_fit fit = fits != nullptr ? fits[i] : query_fit::equal;
    if (position > layout.count || fit == query_fit::past_all) position = layout.count;
    if (tests_presence) {
      reinterpret_cast<u8*>(output)[i] =
          fit == query_fit::equal && position < layout.count && reinterpret_cast<const Key*>(tree)[position] == query
              ? 1
              : 0;
    } else {
      reinterpret_cast<i64*>(output)[i] = position;
    }
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Exact sums of ranges of keys, from running totals at every node of the lowest level.
///
/// The totals are of whole numbers: an integer's key, or a float's significand. Sorted floats of one sign and exponent
/// lie together, so a range is a few such stretches, each scaled by its power of two. A total is kept in three limbs of
/// 22 bits, each of which has room for the longest array.
struct range_sum_kernel {
  static constexpr int limbs = 3;
  static constexpr int limb_bits = 22;

  tree_layout layout;
  const std::byte* tree = nullptr;

  /// Running totals, as [limbs, nodes]. Without them, the kernel instead writes those nodes' own totals, for flat
  /// positions from `first_index`.
  const u64* totals = nullptr;

  /// For each sign and exponent, where its stretch ends and the total before there, in three words. With `totals` but
  /// no `firsts`, the kernel writes these.
  const u64* stretches = nullptr;

  const i64* firsts = nullptr;
  const i64* lasts = nullptr;
  i64 count = 0;
  std::byte* output = nullptr;
  i64 first_index = 0;
  u64* fault_code = nullptr;

  [[nodiscard]] TW_FORMULA int fraction_bits() const {
    return layout.type == dtype::f16 ? 10 : layout.type == dtype::bf16 ? 7 : layout.type == dtype::f32 ? 23 : 52;
  }

  [[nodiscard]] i64 stretch_words() const { return i64{3} << (8 * size_of(layout.type) - fraction_bits()); }

  /// A float key's bits without the sign.
  [[nodiscard]] TW_FORMULA u64 magnitude_of(u64 key) const {
    const u64 sign = u64{1} << (8 * size_of(layout.type) - 1);
    return ((key & sign) != 0 ? key : ~key) & (sign - 1);
  }

  [[nodiscard]] TW_FORMULA u64 weight_at(i64 i) const {
    const u64 key = layout.key_at(tree, i);
    if (!is_float(layout.type)) return key;
    const u64 implicit = u64{1} << fraction_bits();
    return magnitude_of(key) < implicit ? magnitude_of(key) : magnitude_of(key) % implicit + implicit;
  }

  [[nodiscard]] TW_RARE u128 weight_before(i64 position) const {
    const i64 node = position / layout.fan_out();
    u128 total = 0;
    for (int limb = 0; limb < limbs; ++limb) {
      const u64* const running = totals + limb * layout.starts[1];
      total += u128{running[node] - running[0]} << (limb * limb_bits);
    }
    for (i64 i = node * layout.fan_out(); i < position; ++i) total += weight_at(i);
    return total;
  }

  [[nodiscard]] TW_FORMULA u64 stretch_word(i64 index) const {
    i64 end = layout.count;
    for (i64 low = 0; low < end;) {
      const i64 middle = low + (end - low) / 2;
      if (static_cast<i64>(layout.key_at(tree, middle) >> fraction_bits()) <= index / 3) {
        low = middle + 1;
      } else {
        end = middle;
      }
    }
    return index % 3 == 0 ? static_cast<u64>(end) : static_cast<u64>(weight_before(end) >> (index % 3 - 1) * 64);
  }

  template <int Lowest, int Digits>
  [[nodiscard]] TW_FORMULA double real_sum(fixed_sum<Lowest, Digits>& sum, i64 first, i64 last) const {
    const int fraction = fraction_bits();
    const int exponent_bits = static_cast<int>(8 * size_of(layout.type)) - 1 - fraction;
    const u128 before_last = weight_before(last);
    for (u128 after = weight_before(first); first < last;) {
      const u64 key = layout.key_at(tree, first);
      const u64* const stretch = stretches + 3 * (key >> fraction);
      const u128 before = after;
      first = static_cast<i64>(stretch[0]);
      after = first < last ? u128{stretch[2]} << 64 | stretch[1] : before_last;
      const bool negative = key >> (fraction + exponent_bits) == 0;
      const auto exponent = static_cast<int>(magnitude_of(key) >> fraction);
      if (exponent + 1 == 1 << exponent_bits) {
        sum.template add<false>(negative ? -infinity<double>() : infinity<double>());
        continue;
      }
      const int position = (exponent == 0 ? 1 : exponent) - ((1 << (exponent_bits - 1)) - 1) - fraction - Lowest;
      u128 rest = (after - before) << position % wide_sum::digit_bits;
      for (u64* digit = sum.digits + position / wide_sum::digit_bits; rest != 0; rest >>= wide_sum::digit_bits) {
        const u64 part = static_cast<u64>(rest) & wide_sum::digit_mask;
        *digit++ += negative ? 0 - part : part;
      }
    }
    return sum.rounded();
  }

  TW_FORMULA void run(i64 i) const {
    if (totals == nullptr) {
      const i64 limb = (first_index + i) / layout.starts[1];
      const i64 first = (first_index + i) % layout.starts[1] * layout.fan_out();
      u64 total = 0;
      for (i64 k = first; k < first + layout.fan_out() && k < layout.count; ++k)
        total += (weight_at(k) >> (limb * limb_bits)) % (1U << limb_bits);
      reinterpret_cast<u64*>(output)[i] = total;
      return;
    }
    if (firsts == nullptr) {
      reinterpret_cast<u64*>(output)[i] = stretch_word(first_index + i);
      return;
    }
    const i64 last = lasts[i] < firsts[i] ? firsts[i] : lasts[i];
    if (is_float(layout.type)) {
      const auto sum_in = [&](auto sum) { return real_sum(sum, firsts[i], last); };
      // Clearing and rounding a sum take as long as it is wide.
      reinterpret_cast<double*>(output)[i] =
          layout.type == dtype::f64 ? sum_in(wide_sum{}) : sum_in(fixed_sum<-149, 18>{});
      return;
    }
    const i128 sum =
        static_cast<i128>(weight_before(last) - weight_before(firsts[i])) + lowest_of(layout.type) * (last - firsts[i]);
    const dtype result = is_signed_integer(layout.type) ? dtype::i64 : dtype::u64;
    if (sum < lowest_of(result) || sum > highest_of(result))
      raise_fault(fault_code, fault::sum_overflow, first_index + i);
    reinterpret_cast<u64*>(output)[i] = static_cast<u64>(sum);
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
