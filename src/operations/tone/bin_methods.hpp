#pragma once

// Thresholds from a histogram. Those that give a bin give the last one of the background.

#include <span>

#include <tilewave/scalar.hpp>

#include "core/types.hpp"

namespace tilewave::detail {

/// There are several, and the first and the last are not empty.
using bin_counts = std::span<const u64>;

/// The part of a table of keys from the least value that was counted to the greatest.
struct counted_span {
  /// `type` is an integer of up to 16 bits.
  static counted_span of(const u64* key_counts, dtype type);

  bin_counts counts;  ///< It may have one, or none.
  interval range;     ///< It ends after the last.
};

/// A bin's centre as NumPy computes it for samples of type `Real`.
template <class Real>
Real rounded_centre(const interval& range, std::size_t bins, std::size_t bin) {
  const auto low = range.low().as<Real>();
  const auto high = range.high().as<Real>();
  const auto edge = [&](std::size_t index) {
    return index == bins ? high : static_cast<Real>(index) * ((high - low) / static_cast<Real>(bins)) + low;
  };
  return (edge(bin) + edge(bin + 1)) / 2;
}

scalar otsu_level_of(bin_counts counts, dtype type, const interval& range);

// As in scikit-image.
std::size_t triangle_bin(bin_counts counts);
std::size_t yen_bin(bin_counts counts);
std::size_t isodata_bin(bin_counts counts);

// As in ImageJ, from 256 counts that may have empty ends.
std::size_t huang_bin(bin_counts counts);
std::size_t imagej_bin(bin_counts counts);

/// The mean position of the values in the bins [first, end).
double mean_bin(bin_counts counts, std::size_t first, std::size_t end);

}  // namespace tilewave::detail
