// Each row of the result is one sum down the input's rows, which is contiguous, and one across it.

#include <vector>

#include "cpu/row_sums.hpp"
#include "cpu/targets.hpp"
#include "kernels/resample.hpp"

#define HWY_TARGET_INCLUDE "cpu/resize.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// Calls `function` with the number of samples, as a constant where that lets the compiler use vectors for a common
/// case.
template <class T, class Function>
HWY_INLINE void with_samples(i64 samples, const Function& function) {
  if constexpr (std::is_unsigned_v<T> && sizeof(T) <= 2) {
    if (samples == 4) return function(std::integral_constant<i64, 4>{});
  }
  function(samples);
}

template <class Samples, class Function>
HWY_INLINE void for_each_colour(Samples samples, const Function& function) {
  if constexpr (std::is_integral_v<Samples>) {
    for (i64 s = 0; s + 1 < samples; ++s) function(s);
  } else {
    function(0);
    function(1);
    function(2);
  }
}

template <class T, class V>
HWY_NOINLINE void add_row(const resize_kernel& kernel, const T* __restrict row, V weight, i64 count,
                          V* __restrict line) {
  const sample_rules<T, V> rules(kernel.has_nodata, kernel.nodata);
  if (!kernel.alpha) {
    TW_VECTOR_LOOP
    for (i64 i = 0; i < count; ++i) line[i] += weight * rules.colour(rules.widened(row[i]));
    return;
  }
  with_samples<T>(kernel.samples, [=](auto samples) __attribute__((always_inline)) {
    const i64 pixels = count / samples;
    TW_VECTOR_LOOP
    for (i64 x = 0; x < pixels; ++x) {
      const V opacity = rules.opacity(rules.widened(row[x * samples + samples - 1]));
      for_each_colour(samples, [=](i64 s) __attribute__((always_inline)) {
        line[x * samples + s] += weight * weighed(opacity, rules.colour(rules.widened(row[x * samples + s])));
      });
      line[x * samples + samples - 1] += weight * opacity;
    }
  });
}

template <class T, class V>
HWY_NOINLINE void unweigh_row(i64 pixel_samples, i64 count, V* sums) {
  with_samples<T>(pixel_samples, [=](auto samples) __attribute__((always_inline)) {
    const i64 pixels = count / samples;
    TW_VECTOR_LOOP
    for (i64 x = 0; x < pixels; ++x) {
      const V opacity = sums[x * samples + samples - 1];
      for_each_colour(samples, [=](i64 s) __attribute__((always_inline)) {
        sums[x * samples + s] = unweighed<T>(sums[x * samples + s], opacity);
      });
      // With no gap among them, the stores become whole vectors.
      sums[x * samples + samples - 1] = opacity + 0;
    }
  });
}

template <class R, class V>
HWY_NOINLINE void store_row(sample_rules<R, V> rules, const V* __restrict sums, i64 count, R* __restrict row) {
  for (i64 i = 0; i < count; ++i) row[i] = rules.result(sums[i]);
}

template <class D, class T>
HWY_INLINE hn::Vec<D> load_reals(D d, const T* from) {
  const auto samples = hn::LoadU(hn::Rebind<T, D>{}, from);
  if constexpr (is_real<T>) {
    return hn::PromoteTo(d, samples);
  } else {
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>{}, samples));
  }
}

/// Keeps the sums in registers for the commonest samples. Returns false for the others.
template <class T, class V>
HWY_INLINE bool try_summing_down(const resize_kernel& kernel, const std::byte* top, const span_weights<V>& down,
                                 i64 count, V* line) {
  if constexpr (std::is_same_v<T, u8> || std::is_same_v<T, u16> || std::is_same_v<T, float>) {
    const hn::ScalableTag<V> d;
    const i64 lanes = lanes_of(d);
    const i64 stride = kernel.from_row;
    if (kernel.alpha || kernel.has_nodata || count < lanes) return false;
    const auto first = hn::Set(d, down.first);
    const auto inner = hn::Set(d, down.inner);
    const auto last = hn::Set(d, down.last);
    for (i64 next = 0, rows = down.count; next < count; next += lanes) {
      const i64 i = std::min(next, count - lanes);
      const auto row = [&](i64 k) HWY_ATTR {
        const T* const from = reinterpret_cast<const T*>(top + k * stride) + i;
        prefetch<cache_level::second>(from, rows * stride);
        return load_reals(d, from);
      };
      auto sum = hn::Zero(d) + first * row(0);
      for (i64 k = 1; k + 1 < rows; ++k) sum = sum + inner * row(k);
      hn::StoreU(rows > 1 ? sum + last * row(rows - 1) : sum, d, line + i);
    }
    return true;
  }
  return false;
}

template <class V>
HWY_NOINLINE row_sums<V> sums_across(const resize_kernel& kernel, i64 left, i64 width) {
  const std::span spans(kernel.spans + left, static_cast<std::size_t>(width));
  const int most = std::ranges::max(spans, {}, &resize_span::count).count;
  std::vector<line_taps> runs;
  std::vector<V> weights(static_cast<std::size_t>(width * most));
  for (const resize_span& span : spans) {
    const span_weights<V> across(span, kernel.inner_across);
    for (int k = 0; k < across.count; ++k) weights[runs.size() * most + k] = across[k];
    runs.push_back({span.first, span.count});
  }
  return {runs, weights.data(), most, kernel.samples};
}

template <class T>
void resize_as(const resize_kernel& kernel) {
  using V = resize_real<T>;
  constexpr i64 block_samples = 1024;
  const rectangle& all = kernel.target;
  const i64 step = std::max<i64>(block_samples / kernel.samples / 64 * 64, 1 + block_samples / 16 / kernel.samples);
  for (i64 left = 0; left < all.width; left += step) {
    const row_sums<V> block = sums_across<V>(kernel, left, std::min(step, all.width - left));
    for (i64 plane = 0; plane < kernel.planes(); ++plane) {
      const std::byte* const input = kernel.source_plane(plane);
      for (i64 top = 0; top < all.height; top += block.rows) {
        const i64 rows = std::min(block.rows, all.height - top);
        for (i64 y = 0; y < rows; ++y) {
          const resize_span lines = kernel.spans[all.width + top + y];
          const span_weights<V> down(lines, kernel.inner_down);
          const auto row = [&](i64 k) { return kernel.source_pixel<T>(input, block.first_pixel, lines.first + k); };
          V* const line = reinterpret_cast<V*>(block.lines[y]);
          if (try_summing_down<T>(kernel, reinterpret_cast<const std::byte*>(row(0)), down, block.inputs, line))
            continue;
          std::fill_n(line, block.inputs, V{0});
          for (int k = 0; k < down.count; ++k) add_row(kernel, row(k), down[k], block.inputs, line);
        }
        block.add_up(false);
        for (i64 y = 0; y < rows; ++y) {
          V* const sums = reinterpret_cast<V*>(block.sums[y]);
          if (kernel.alpha) unweigh_row<T>(kernel.samples, block.results, sums);
          kernel.with_result_rules<T>([&]<class R>(const sample_rules<R, V>& rules) {
            store_row(rules, sums, block.results, kernel.target_pixel<R>(plane, all.x + left, all.y + top + y));
          });
        }
      }
    }
  }
}

void resize(const resize_kernel& kernel) {
  with_type(kernel.type, [&]<class T>(T) { resize_as<T>(kernel); });
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void resize_kernel::on_cpu() const { TW_DISPATCH(resize)(*this); }

}  // namespace tilewave::detail
#endif
