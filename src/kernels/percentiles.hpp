#pragma once

#include "kernels/reduce.hpp"
#include "kernels/segments.hpp"

namespace tilewave::detail {

/// NumPy's formula, but for infinities, where it gives NaN needlessly.
template <class T>
TW_FORMULA double interpolated(T below, T above, double fraction) {
  const double low = to_double(below);
  const double high = to_double(above);
  double gap = high - low;
  if constexpr (!is_real<T>)
    gap =
        static_cast<double>(static_cast<u64>(above) - static_cast<u64>(below));  // NOLINT(bugprone-signed-char-misuse)
  if (fraction == 0 || gap == 0 || (is_real<T> && low == high)) return low;
  if (!is_finite(gap)) return canonical(low * (1 - fraction) + high * fraction);
  return fraction < 0.5 ? low + gap * fraction : high - gap * (1 - fraction);
}

/// Where a percentile lies among `count` sorted values, of which there is at least one.
struct percentile_ranks {
  TW_FORMULA percentile_ranks(i64 count, double percent)
      : position(static_cast<double>(count - 1) * (percent / 100)),
        below(static_cast<i64>(position)),
        above(below + 1 < count ? below + 1 : below) {}

  /// From the values of those two ranks. Equal zeros may come in any order, so their sign means nothing.
  template <class T>
  [[nodiscard]] TW_FORMULA double between(T low, T high) const {
    return interpolated(low, high, position - static_cast<double>(below)) + 0.0;
  }

  double position;
  i64 below;
  i64 above;
};

/// Finds one percentile of each short line without sorting it: the keys of its two ranks, from their highest bit down.
struct line_percentiles_kernel {
  static constexpr i64 longest = 1024;

  reduction_input input;
  double percent = 50;
  double missing = 0;  ///< The result for a line whose values are all skipped.
  double* output = nullptr;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Reads one percentile off each sorted segment, at whose end are its NaNs and nodata.
struct percentile_kernel {
  dtype type = dtype::u8;
  const std::byte* sorted = nullptr;
  segmentation segments;
  value_filter filter;
  double percent = 50;
  double empty = 0;    ///< The result for an empty segment.
  double missing = 0;  ///< And for one whose values are all skipped.
  double* output = nullptr;

  template <class T>
  [[nodiscard]] TW_FORMULA double of(const T* values, i64 length) const {
    if (length == 0) return empty;
    const auto is_last = [&](i64 i) { return is_nan(values[i]) || !filter.keeps(values[i]); };
    i64 count = length;
    for (i64 low = is_last(length - 1) ? 0 : length; low < count;) {
      const i64 middle = (low + count) / 2;
      is_last(middle) ? count = middle : low = middle + 1;
    }
    for (i64 i = count; is_real<T> && filter.span == ~u64{0} && i < length; ++i) {
      if (is_nan(values[i])) return canonical_nan<double>();
    }
    if (count == 0) return missing;
    const percentile_ranks ranks(count, percent);
    return ranks.between(values[ranks.below], values[ranks.above]);
  }

  TW_FORMULA void run(i64 segment) const {
    if (segments.fault_code != nullptr && *segments.fault_code != 0) return;
    output[segment] = with_type(type, [&]<class T>(T) {
      return of(reinterpret_cast<const T*>(sorted) + segments.start(segment), segments.length(segment));
    });
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
