// Each row of the result is one sum down the input's rows, which is contiguous, and one across it, which gathers.

#include <vector>

#include "cpu/targets.hpp"
#include "kernels/resample.hpp"

#define HWY_TARGET_INCLUDE "cpu/resize.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// The sums across a row for some columns of the result.
template <class V>
class column_block {
 public:
  HWY_NOINLINE column_block(const resize_kernel& kernel, i64 left, i64 width)
      : first_pixel(kernel.spans[left].first), results(width * kernel.samples), padded_(round_up(results, 16)) {
    const resize_span* const spans = kernel.spans + left;
    for (i64 x = 0; x < width; ++x) {
      taps_ = std::max<i64>(taps_, spans[x].count);
      inputs = std::max(inputs, (spans[x].first + spans[x].count - first_pixel) * kernel.samples);
    }
    // A short span's spare taps read a zero past the line.
    line.resize(static_cast<std::size_t>(inputs + 1));
    sums.resize(static_cast<std::size_t>(padded_));
    indices_.resize(static_cast<std::size_t>(taps_ * padded_), static_cast<index>(inputs));
    weights_.resize(indices_.size());
    for (i64 x = 0; x < width; ++x) {
      const span_weights<V> across(spans[x], kernel.inner_across);
      for (int k = 0; k < across.count; ++k) {
        for (i64 s = 0; s < kernel.samples; ++s) {
          const auto at = static_cast<std::size_t>(k * padded_ + x * kernel.samples + s);
          indices_[at] = static_cast<index>((spans[x].first + k - first_pixel) * kernel.samples + s);
          weights_[at] = across[k];
        }
      }
    }
  }

  HWY_NOINLINE void sum_across() {
    const hn::ScalableTag<V> d;
    const hn::RebindToSigned<decltype(d)> index_d;
    for (i64 i = 0; i < padded_; i += lanes_of(d)) {
      auto sum = hn::Zero(d);
      for (i64 at = i; at < taps_ * padded_; at += padded_) {
        sum = sum + hn::LoadU(d, weights_.data() + at) *
                        hn::GatherIndex(d, line.data(), hn::LoadU(index_d, indices_.data() + at));
      }
      hn::StoreU(sum, d, sums.data() + i);
    }
  }

  i64 first_pixel;
  i64 inputs = 0;
  i64 results;
  std::vector<V> line;  ///< The sums down the input's columns.
  std::vector<V> sums;

 private:
  using index = hwy::MakeSigned<V>;

  i64 padded_;
  i64 taps_ = 0;
  std::vector<index> indices_;
  std::vector<V> weights_;
};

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

template <class T>
void resize_as(const resize_kernel& kernel) {
  using V = resize_real<T>;
  constexpr i64 block_samples = 1024;
  const rectangle& all = kernel.target;
  const i64 step = std::max<i64>(block_samples / kernel.samples / 64 * 64, 1 + block_samples / 16 / kernel.samples);
  for (i64 left = 0; left < all.width; left += step) {
    column_block<V> block(kernel, left, std::min(step, all.width - left));
    for (i64 row = 0; row < kernel.planes() * all.height; ++row) {
      const i64 plane = row / all.height;
      const i64 y = row % all.height;
      const resize_span lines = kernel.spans[all.width + y];
      const span_weights<V> down(lines, kernel.inner_down);
      std::ranges::fill(block.line, V{0});
      for (int k = 0; k < down.count; ++k) {
        add_row(kernel, kernel.source_pixel<T>(kernel.source_plane(plane), block.first_pixel, i64{lines.first} + k),
                down[k], block.inputs, block.line.data());
      }
      block.sum_across();
      if (kernel.alpha) unweigh_row<T>(kernel.samples, block.results, block.sums.data());
      kernel.with_result_rules<T>([&]<class R>(const sample_rules<R, V>& rules) {
        store_row(rules, block.sums.data(), block.results, kernel.target_pixel<R>(plane, all.x + left, all.y + y));
      });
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
