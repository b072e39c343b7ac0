#include "ops/otsu.hpp"

#include "ops/binning.hpp"
#include "ops/histogram.hpp"
#include "ops/tally.hpp"

namespace tilewave::detail {
namespace {

/// The last bin of the lower class, for the split whose classes' means lie furthest apart, weighted by their sizes.
i64 best_split(const u64* counts, i64 bins) {
  u128 total = 0;
  u128 total_moment = 0;
  for (i64 bin = 0; bin < bins; ++bin) {
    total += counts[bin];
    total_moment += u128{counts[bin]} * static_cast<u64>(bin);
  }
  u128 below = 0;
  u128 moment = 0;
  i64 best = 0;
  double best_variance = 0;
  for (i64 bin = 0; bin + 1 < bins; ++bin) {
    below += counts[bin];
    moment += u128{counts[bin]} * static_cast<u64>(bin);
    if (counts[bin] == 0 || below == total) continue;
    const double gap = to_double(total_moment * below - moment * total);
    const double variance = gap * gap / to_double(below * (total - below));
    if (variance <= best_variance) continue;
    best = bin;
    best_variance = variance;
  }
  return best;
}

}  // namespace

scalar otsu_level(context& call, const node_ptr& values, const std::optional<scalar>& nodata) {
  interval found = finite_range(call, values, nodata);
  if (call.is_dry()) found = {0, 255};
  if (found.low() == found.high()) return found.low();
  const bool is_real = is_float(values->type());
  const i128 low = is_real ? 0 : found.low().as<i128>();
  const i128 span = is_real ? 256 : found.high().as<i128>() - low + 1;
  const i128 width = (span - 1) / (i128{1} << 20) + 1;
  const auto bins = static_cast<i64>((span - 1) / width + 1);
  const value_filter filter = make_filter(values->type(), skip::nothing, nodata);
  const temporary counts =
      call.on_host(count_bins(call, values, filter, bins, is_real ? found : interval{low, low + bins * width}));
  const i64 bin = best_split(reinterpret_cast<const u64*>(counts.bytes()), bins);
  if (!is_real) return low + (bin + 1) * width - 1;
  const auto edge = [&](i64 index) {
    return bin_edge(found.low().as<double>(), found.high().as<double>(), bins, index);
  };
  return edge(bin) / 2 + edge(bin + 1) / 2;
}

}  // namespace tilewave::detail
