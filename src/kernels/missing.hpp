#pragma once

// Kernels for images in which some samples do not count.

#include "kernels/warp.hpp"

namespace tilewave::detail {

/// Copies pixels, but writes `marker` to every sample of one whose last sample, alpha, is not above zero.
struct visible_kernel {
  dtype type = dtype::u8;
  bool widens = false;  ///< The result is the signed integer of twice the size, which is at most 64 bits.
  u64 marker = 0;       ///< The bits of a sample of the result.
  i64 samples = 1;
  i64 pixels = 0;
  const std::byte* from = nullptr;
  std::byte* to = nullptr;

  /// Calls `function` with zeros of the input's type and of the result's.
  template <class Function>
  void with_types(const Function& function) const {
    with_type(type, [&]<class T>(T) {
      if constexpr (std::is_integral_v<T> && sizeof(T) < 8) {
        if (widens) return function(T{}, std::make_signed_t<bits_of_size<2 * sizeof(T)>>{});
      }
      function(T{}, T{});
    });
  }

  template <class W, class T>
  [[nodiscard]] TW_FORMULA W shown(T sample, T alpha) const {
    const auto hidden = cast_bits<W>(static_cast<bits_of<W>>(marker));
    if constexpr (is_short_real<T>) {
      return to_float(alpha) > 0 ? sample : hidden;
    } else {
      return alpha > 0 ? static_cast<W>(sample) : hidden;
    }
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// The weighted mean of the valid ones among the samples that make up one result.
struct valid_mean {
  double sum = 0;
  double weights = 0;
  bool touches_missing = false;
  bool has_valid_core = false;

  /// `value` is NaN if it is missing. The core is the samples that the result's pixel stands for, as opposed to those
  /// that it is only blended with.
  TW_FORMULA void add(double weight, double value, bool is_core) {
    const bool is_valid = value == value;
    has_valid_core |= is_valid && is_core;
    if (!(weight > 0)) return;
    touches_missing |= !is_valid;
    if (!is_valid) return;
    sum += weight * value;
    weights += weight;
  }

  [[nodiscard]] TW_FORMULA bool is_missing() const { return weights == 0 || (touches_missing && !has_valid_core); }
};

/// What a repair writes beside means.
struct repair_rule {
  u64 neighbour = 0;         ///< The bits of an integer that would otherwise be nodata.
  u32* has_moved = nullptr;  ///< If it is not null, it is set when that is written.

  template <class T>
  [[nodiscard]] TW_FORMULA T kept_off([[maybe_unused]] T nodata, T sample) const {
    if constexpr (!is_real<T>) {
      if (sample != nodata) return sample;
      if (has_moved != nullptr) *has_moved = 1;
      return static_cast<T>(neighbour);
    }
    return sample;
  }
};

/// Follows a kernel that resamples, and that has written nodata wherever it touched some. It computes those samples
/// again from the valid ones alone. Floats that stay missing become NaN.
template <class Resampling>
struct repair_kernel {
  Resampling done;
  repair_rule rule;

  template <class T>
  using rules_for = sample_rules<T, double>;

  template <class T>
  [[nodiscard]] static TW_FORMULA double value_of(const rules_for<T>& rules, T sample) {
    return rules.colour(rules.widened(sample));
  }

  /// Repairs sample `index` of a row of the target, which is nodata.
  template <class T>
  TW_FORMULA void repair(const rules_for<T>& rules, i64 plane, i64 row, i64 index, T& sample) const {
    const i64 s = index % done.samples;
    if (done.alpha && s == done.samples - 1) return;
    const valid_mean mean = mean_at(rules, done.source_plane(plane), index / done.samples, row, s);
    if (mean.is_missing()) {
      if constexpr (is_real<T>) sample = canonical_nan<T>();
      return;
    }
    sample = rule.kept_off(rules.nodata, rules.rounded(mean.sum / mean.weights));
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;

 private:
  /// `column` and `row` count from the target's corner.
  template <class T>
  [[nodiscard]] TW_FORMULA valid_mean mean_at(const rules_for<T>& rules, const std::byte* input, i64 column, i64 row,
                                              i64 s) const {
    valid_mean mean;
    const auto add = [&](double weight, T sample, T alpha, bool is_core) {
      mean.add(done.alpha ? weight * rules.opacity(rules.widened(alpha)) : weight, value_of(rules, sample), is_core);
    };
    const i64 last = done.samples - 1;
    if constexpr (std::is_same_v<Resampling, warp_kernel>) {
      const i64 u = done.map.u.at(done.target.x + column, done.target.y + row);
      const i64 v = done.map.v.at(done.target.x + column, done.target.y + row);
      const double across = fraction_of(static_cast<u32>(u));
      const double down = fraction_of(static_cast<u32>(v));
      const T fill = done.template fill_value<T>();
      for (int corner = 0; corner < 4; ++corner) {
        const bool right = corner % 2 == 1;
        const bool below = corner >= 2;
        const T* const found = done.template find_pixel<T>(input, (u >> position_bits) + (right ? 1 : 0),
                                                           (v >> position_bits) + (below ? 1 : 0));
        add((right ? across : 1 - across) * (below ? down : 1 - down), found != nullptr ? found[s] : fill,
            found != nullptr ? found[last] : fill, right == (across >= 0.5) && below == (down >= 0.5));
      }
    } else {
      const resize_span columns = done.spans[column];
      const resize_span lines = done.spans[done.target.width + row];
      const span_weights<double> across(columns, done.inner_across);
      const span_weights<double> down(lines, done.inner_down);
      for (int k = 0; k < lines.count; ++k) {
        const T* pixel = done.template source_pixel<T>(input, columns.first, i64{lines.first} + k);
        const bool is_core_line = is_in_core(lines, done.inner_down, k);
        for (int j = 0; j < columns.count; ++j, pixel += done.samples)
          add(down[k] * across[j], pixel[s], pixel[last], is_core_line && is_in_core(columns, done.inner_across, j));
      }
    }
    return mean;
  }

  /// All of a span along an axis that shrinks, and its nearest pixel along one that grows.
  static TW_FORMULA bool is_in_core(const resize_span& span, double inner_weight, int k) {
    return inner_weight <= 1 || k == (span.last_weight >= span.first_weight ? span.count - 1 : 0);
  }
};

}  // namespace tilewave::detail
