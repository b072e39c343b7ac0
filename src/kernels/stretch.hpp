#pragma once

#include "formula/reduce.hpp"
#include "formula/stretch.hpp"
#include "kernels/percentiles.hpp"
#include "kernels/rank_search.hpp"

namespace tilewave::detail {

/// Turns measured extremes into a stretch's terms, on the device, so that the host need not wait between the passes.
template <class V>
struct stretch_terms_kernel {
  dtype type = dtype::u8;
  const tally* tallies = nullptr;
  i64 merged = 1;  ///< Tallies that make up each result.
  i64 count = 1;
  stretch_levels levels;
  stretch_terms<V>* terms = nullptr;

  TW_FORMULA void run(i64 i) const {
    using bound = std::conditional_t<std::is_same_v<V, i128>, i128, double>;
    tally all{};
    for (const tally* part = tallies + i * merged; part != tallies + (i + 1) * merged; ++part) {
      all.inverted_min_key =
          part->inverted_min_key > all.inverted_min_key ? part->inverted_min_key : all.inverted_min_key;
      all.max_key = part->max_key > all.max_key ? part->max_key : all.max_key;
    }
    const auto value_of = [&](u64 key) -> bound {
      if (!has_extremes(all)) return 0;
      return with_type(type, [key]<class T>(T) {
        if constexpr (is_real<T>) {
          return static_cast<bound>(std::is_same_v<V, i128> ? 0 : to_double(from_key<T>(key)));
        } else {
          return static_cast<bound>(from_key<T>(key));
        }
      });
    };
    terms[i] = stretch_terms<V>::between(value_of(~all.inverted_min_key), value_of(all.max_key), levels);
  }

  void on_cpu() const {
    for (i64 i = 0; i < count; ++i) run(i);
  }
  void on_cuda(cuda_launch& on) const;
};

/// Likewise from the searches for two percentiles, 0 and 100. If the two meet, the stretch takes the extremes.
template <class V>
struct percentile_terms_kernel {
  dtype type = dtype::u8;
  const rank_search* found = nullptr;
  double percents[2]{};
  stretch_levels levels;
  stretch_terms<V>* terms = nullptr;

  TW_FORMULA void run(i64) const {
    double bounds[4]{};
    const rank_search* below = found;
    for (int i = 0; i < 4 && found->total > 0; ++i) {
      const rank_search* const above = i >= 2 || lies_at_end(percents[i]) ? below : below + 1;
      bounds[i] = with_type(type, [&]<class T>(T) {
        return interpolated(from_key<T>(below->prefix), from_key<T>(above->prefix), below->fraction);
      });
      below = above + 1;
    }
    const int first = bounds[0] < bounds[1] ? 0 : 2;
    *terms = stretch_terms<V>::between(bounds[first], bounds[first + 1], levels);
  }

  void on_cpu() const { run(0); }
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
