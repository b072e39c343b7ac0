#include "operations/tone/bin_methods.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "core/scalar.hpp"
#include "formula/number.hpp"

namespace tilewave::detail {
namespace {

/// The first bin that is not empty, and the one after the last.
std::pair<std::size_t, std::size_t> filled_bins(bin_counts counts) {
  const auto is_filled = [](u64 count) { return count != 0; };
  return {std::ranges::find_if(counts, is_filled) - counts.begin(),
          counts.rend() - std::find_if(counts.rbegin(), counts.rend(), is_filled)};
}

}  // namespace

double mean_bin(bin_counts counts, std::size_t first, std::size_t end) {
  u64 total = 0;
  u128 moment = 0;
  for (std::size_t bin = first; bin < end; ++bin) {
    total += counts[bin];
    moment += u128{counts[bin]} * bin;
  }
  return total == 0 ? 0 : to_double(moment) / static_cast<double>(total);
}

counted_span counted_span::of(const u64* key_counts, dtype type) {
  const u64* end = key_counts + (i64{1} << (8 * size_of(type)));
  const u64* const first = std::find_if(key_counts, end, [](u64 count) { return count != 0; });
  if (first == end) return {};
  while (end[-1] == 0) --end;
  const i128 low = lowest_of(type) + (first - key_counts);
  return {{first, end}, {low, low + (end - first)}};
}

/// The bin that lies furthest below the line from the peak to the end of the longer tail.
std::size_t triangle_bin(bin_counts counts) {
  const auto peak = static_cast<std::size_t>(std::ranges::max_element(counts) - counts.begin());
  const std::size_t last = counts.size() - 1;
  const bool tail_is_above = peak < last - peak;
  const std::size_t tail = tail_is_above ? last - peak : peak;
  const double diagonal = std::sqrt(to_double(u128{counts[peak]} * counts[peak] + u128{tail} * tail));
  const double rise = static_cast<double>(counts[peak]) / diagonal;
  const double run = static_cast<double>(tail) / diagonal;
  std::size_t found = 0;
  double furthest = -infinity<double>();
  for (std::size_t steps = 0; steps < tail; ++steps) {
    const std::size_t bin = tail_is_above ? last - steps : steps;
    if (const double depth = rise * static_cast<double>(steps) - run * static_cast<double>(counts[bin]);
        depth > furthest) {
      found = bin;
      furthest = depth;
    }
  }
  return found;
}

/// In f32, whose rounding picks the bin where the criterion is flat.
std::size_t yen_bin(bin_counts counts) {
  const auto total = static_cast<float>(std::accumulate(counts.begin(), counts.end(), u64{0}));
  const auto share = [&](std::size_t bin) { return static_cast<float>(counts[bin]) / total; };
  std::vector<float> squares_from(counts.size() + 1);
  for (std::size_t bin = counts.size(); bin-- > 0;) squares_from[bin] = squares_from[bin + 1] + share(bin) * share(bin);
  std::size_t found = 0;
  float most = -infinity<float>();
  float below = 0;
  float squares = 0;
  u64 counted = 0;
  for (std::size_t bin = 0; bin + 1 < counts.size(); ++bin) {
    below += share(bin);
    squares += share(bin) * share(bin);
    counted += counts[bin];
    // Rounding would make a heavy share of a last few values.
    const double rest = 1 - static_cast<double>(counted) / total;
    if (std::abs(1 - below - rest) > rest / 2) continue;
    const float balance = below * (1 - below);
    if (const auto criterion =
            static_cast<float>(std::log(double{1 / (squares * squares_from[bin + 1]) * (balance * balance)}));
        criterion > most) {
      found = bin;
      most = criterion;
    }
  }
  return found;
}

/// The first bin that holds the point halfway between the means of the two sides.
std::size_t isodata_bin(bin_counts counts) {
  u64 count_above = 0;
  u128 moment_above = 0;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    count_above += counts[bin];
    moment_above += u128{counts[bin]} * bin;
  }
  u64 count = 0;
  u128 moment = 0;
  std::size_t bin = 0;
  for (; bin + 2 < counts.size(); ++bin) {
    count += counts[bin];
    moment += u128{counts[bin]} * bin;
    const double lower = to_double(moment) / static_cast<double>(count);
    const double higher = to_double(moment_above - moment) / static_cast<double>(count_above - count);
    if ((lower + higher) / 2 < static_cast<double>(bin + 1)) break;
  }
  return bin;
}

/// The split with the least entropy of each value's membership in its side.
std::size_t huang_bin(bin_counts counts) {
  const auto [first, end] = filled_bins(counts);
  const double steepness = 1 / static_cast<double>(end - 1 - first);
  std::size_t found = 0;
  double least = infinity<double>();
  for (std::size_t split = 0; split < counts.size(); ++split) {
    const double means[2]{mean_bin(counts, 0, split + 1), mean_bin(counts, split + 1, counts.size())};
    double entropy = 0;
    for (std::size_t bin = first; bin < end; ++bin) {
      const double belongs = 1 / (1 + steepness * std::abs(static_cast<double>(bin) - means[bin > split ? 1 : 0]));
      if (belongs <= 0.999999)
        entropy +=
            static_cast<double>(counts[bin]) * (-belongs * std::log(belongs) - (1 - belongs) * std::log(1 - belongs));
    }
    if (entropy < least) {
      found = split;
      least = entropy;
    }
  }
  return found;
}

/// A kind of isodata that lowers a dominant bin, and leaves out the two at the ends.
std::size_t imagej_bin(bin_counts counts) {
  std::vector<u64> used(counts.begin(), counts.end());
  u64& mode = *std::ranges::max_element(used);
  const u64 most = std::exchange(mode, 0);
  const u64 second = std::ranges::max(used);
  mode = second != 0 && most > 2 * second ? second + second / 2 : most;
  used.front() = used.back() = 0;
  const auto [first, end] = filled_bins(used);
  if (first + 1 >= end) {
    // The middle may leave all on one side, as it does a mask of 0 and 1.
    const auto [lowest, past] = filled_bins(counts);
    return std::clamp(counts.size() / 2, lowest, past - 2);
  }
  for (std::size_t split = first + 1;; ++split) {
    const double halfway = (mean_bin(used, first, split) + mean_bin(used, split, end)) / 2;
    if (static_cast<double>(split + 1) > halfway || split + 2 >= end)
      return static_cast<std::size_t>(std::lround(halfway));
  }
}

}  // namespace tilewave::detail
