#pragma once

// Forms of operations that only Python needs, for Dask arrays and masked arrays.

#include <cstdint>
#include <vector>

#include <tilewave/lazy.hpp>
#include <tilewave/scan.hpp>
#include <tilewave/stretch.hpp>

namespace tilewave::detail {

/// The f64 total of each tile of a float sum that `scan` would compute with these options.
array scan_tile_totals(const const_view& input, const scan_options& options, const executor& on);

/// That sum over a part that starts at a tile. `carry` is the totals of the earlier tiles, added from left to right.
array scan_after(double carry, const const_view& input, const scan_options& options, const executor& on);

/// The means of lines of `count` values each, from `terms` whose exact sums down the first axis are those lines'.
array mean_of_terms(const const_view& terms, std::int64_t count, const executor& on);

/// `dot`, or without a second image `norm`, of the samples as they are.
scalar dot_of(const lazy& first, const std::optional<lazy>& second, const executor& on);

/// Stretches as if measuring had given `measured`: one range, or with `per_channel` one for each `c` and `s`, or with
/// `per` those that a finding has.
lazy stretch_measured(const lazy& input, const std::vector<interval>& measured, stretch_options options);

}  // namespace tilewave::detail
