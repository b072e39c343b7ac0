#pragma once

#include "formula/reduce.hpp"
#include "formula/stretch.hpp"
#include "kernels/kernel.hpp"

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

}  // namespace tilewave::detail
