#pragma once

#include "formula/reduce.hpp"
#include "kernels/kernel.hpp"

namespace tilewave::detail {

/// Values in `rows` contiguous runs of `length`, with `gap` bytes between them.
struct counted_values {
  const std::byte* data = nullptr;
  i64 rows = 1;
  i64 length = 0;
  i64 gap = 0;

  [[nodiscard]] i64 count() const { return rows * length; }

  template <class T>
  [[nodiscard]] TW_FORMULA const T* row(i64 number) const {
    return reinterpret_cast<const T*>(data + number * (length * i64{sizeof(T)} + gap));
  }
};

/// Counts values by one digit of their keys (see `to_key`), among those whose higher bits are `prefix`.
struct digit_histogram_kernel {
  dtype type = dtype::u8;
  counted_values input;
  value_filter filter;
  int digit_bits = 8;  ///< 8 or 16.
  int shift = 0;       ///< Of the digit.
  u64 prefix = 0;
  u64* counts = nullptr;  ///< Added to.

  /// Whether the digit is the whole key, so that values can be counted as they lie and sorted out afterwards.
  [[nodiscard]] TW_FORMULA bool is_whole_key() const { return digit_bits == 8 * size_of(type); }

  /// The bin of `value`, or -1.
  template <class T>
  [[nodiscard]] TW_FORMULA int bin_of(T value) const {
    return bin_under(prefix, value);
  }

  template <class T>
  [[nodiscard]] TW_FORMULA int bin_under(u64 higher_bits, T value) const {
    using word = std::conditional_t<sizeof(T) == 8, u64, u32>;
    const bits_of<T> key = to_key(value);
    const word bin = (word{key} >> shift) - static_cast<word>(higher_bits << digit_bits);
    return filter.keeps_key(key) && bin >> digit_bits == 0 ? static_cast<int>(bin) : -1;
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Equal bins, given exactly by the keys at which they start.
struct binning {
  const u64* starts = nullptr;  ///< Ascending. An empty bin starts where the next one does.
  i64 first_bin = 0;            ///< Bins outside these two lie beyond the type's range.
  i64 last_bin = -1;
  u64 last_key = 0;
  u64 first_key = 0;  ///< With no `starts`, each key from this one on has a bin of its own.

  /// These give a value's position, which is near its bin's number.
  double origin = 0;
  double scale = 0;

  /// No edge's position is further than this from its number. The position never falls as the value rises, so a value
  /// that is further from both edges needs no look at them.
  double doubt = 1;

  template <class T>
  [[nodiscard]] TW_FORMULA double position_of(T value) const {
    return (to_double(value) / 2 - origin) * scale;
  }

  /// The bin of `value`, or -1.
  template <class T>
  [[nodiscard]] TW_FORMULA i64 bin_of(T value) const {
    const u64 key = to_key(value);
    if (!is_real<T> && starts == nullptr) {
      const u64 bin = key - first_key;
      return key < first_key || key > last_key  ? -1
             : bin > static_cast<u64>(last_bin) ? last_bin
                                                : static_cast<i64>(bin);
    }
    if (last_bin < first_bin) return -1;
    const double estimate = position_of(value);
    const i64 guess =
        static_cast<int>(clamped(estimate, static_cast<double>(first_bin), static_cast<double>(last_bin)));
    if (const double part = estimate - static_cast<double>(guess); is_real<T> && part > doubt && 1 - part > doubt)
      return guess;
    if (key < starts[first_bin] || key > last_key) return -1;
    const bool is_before = key < starts[guess];
    if (!is_before && (guess == last_bin || key < starts[guess + 1])) return guess;
    i64 low = is_before ? first_bin : guess + 1;
    i64 high = is_before ? guess - 1 : last_bin;
    // The guess is nearly always off by one at most, so try its neighbour first.
    for (i64 middle = is_before ? high : low + 1; low < high; middle = (low + high + 1) / 2) {
      if (key < starts[middle]) {
        high = middle - 1;
      } else {
        low = middle;
      }
    }
    return low;
  }
};

struct bin_histogram_kernel {
  dtype type = dtype::u8;
  counted_values input;
  value_filter filter;
  binning bins;
  u64* counts = nullptr;  ///< Added to.

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Adds the count of every key of a narrow type to that key's bin.
struct rebin_kernel {
  dtype type = dtype::u8;
  const u64* key_counts = nullptr;
  binning bins;
  u64* counts = nullptr;

  [[nodiscard]] i64 keys() const { return i64{1} << (8 * size_of(type)); }

  TW_FORMULA void run(i64 key) const {
    if (key_counts[key] == 0) return;
    const i64 bin = with_type(
        type, [&]<class T>(T) { return sizeof(T) <= 2 ? bins.bin_of(from_key<T>(static_cast<u64>(key))) : -1; });
    if (bin >= 0) shared_add(counts[bin], key_counts[key]);
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
