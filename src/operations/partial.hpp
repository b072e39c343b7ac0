#pragma once

// For work on one part of an array whose other parts are on other machines. Only tilewave.dask uses these.

#include <cstdint>
#include <span>
#include <vector>

#include <tilewave/scan.hpp>
#include <tilewave/stretch.hpp>
#include <tilewave/tone.hpp>

namespace tilewave::detail {

/// The f64 total of each tile of a float sum that `scan` would compute with these options.
array scan_tile_totals(const const_view& input, const scan_options& options, const executor& on);

/// That sum over a part that starts at a tile. `carry` is the totals of the earlier tiles, added from left to right.
array scan_after(double carry, const const_view& input, const scan_options& options, const executor& on);

/// The means of lines of `count` values each, from `terms` whose exact sums down the first axis are those lines'.
array mean_of_terms(const const_view& terms, std::int64_t count, const executor& on);

/// Stretches as if measuring had given `measured`: one range, or with `per_channel` one for each `c` and `s`, or with
/// `per` those that a finding has.
image stretch_measured(const image_view& input, const std::vector<interval>& measured, stretch_options options,
                       const executor& on);

/// The threshold for samples of `type`, from their counts in equal bins over `range`. See operations/tone/levels.hpp
/// for the bins. It refuses a method that needs the values themselves.
scalar level_of_counts(std::span<const std::uint64_t> counts, dtype type, const interval& range,
                       threshold_method method);

}  // namespace tilewave::detail
