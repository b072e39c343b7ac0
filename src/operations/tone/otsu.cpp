#include "operations/tone/bin_methods.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/otsu.hpp"
#include "operations/reduce/binning.hpp"
#include "operations/reduce/histogram.hpp"

namespace tilewave::detail {
namespace {

/// The variance between the two classes, from exact moments.
class exact_variances {
 public:
  explicit exact_variances(bin_counts counts) : counts_(counts) {
    for (std::size_t bin = 0; bin < counts.size(); ++bin) add(all_, bin);
  }

  /// The first bin after which a split gives the most.
  [[nodiscard]] std::size_t best() const {
    std::size_t found = 0;
    double most = 0;
    exact_class so_far;
    for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
      if (counts_[bin] == 0) continue;
      add(so_far, bin);
      if (const double variance = variance_between(so_far, all_); variance > most) {
        found = bin;
        most = variance;
      }
    }
    return found;
  }

  [[nodiscard]] double after(std::size_t last) const {
    exact_class so_far;
    for (std::size_t bin = 0; bin <= last; ++bin) add(so_far, bin);
    return variance_between(so_far, all_);
  }

 private:
  void add(exact_class& to, std::size_t bin) const {
    to.count += counts_[bin];
    to.moment += u128{counts_[bin]} * bin;
  }

  bin_counts counts_;
  exact_class all_;
};

/// The best split as scikit-image's rounding finds it. Among the many bins of a 16-bit image the variance is so flat
/// that this decides the level.
template <class Real, class Centre>
std::size_t rounded_split(bin_counts counts, const Centre& centre) {
  using side = rounded_class<Real>;
  const auto with_bin = [&](side before, std::size_t bin) {
    const auto count = static_cast<float>(counts[bin]);
    return side{before.weight + count, before.moment + count * centre(bin)};
  };
  // The sums from above are kept only for the end of each block, and found again within it.
  constexpr std::size_t block = 4096;
  const std::size_t splits = counts.size() - 1;
  std::vector<side> above_blocks(splits / block + 1);
  side running;
  for (std::size_t bin = splits; bin > 0; --bin) {
    if (bin % block == 0) above_blocks[bin / block - 1] = running;
    running = with_bin(running, bin);
  }
  std::vector<side> above(block);
  side below;
  std::size_t best = 0;
  Real best_variance = 0;
  for (std::size_t first = 0; first < splits; first += block) {
    const std::size_t end = std::min(first + block, splits);
    running = above_blocks[first / block];
    for (std::size_t bin = end; bin > first; --bin) above[bin - 1 - first] = running = with_bin(running, bin);
    for (std::size_t bin = first; bin < end; ++bin) {
      below = with_bin(below, bin);
      if (const Real variance = variance_between(below, above[bin - first]); variance > best_variance) {
        best = bin;
        best_variance = variance;
      }
    }
  }
  return best;
}

}  // namespace

scalar otsu_level_of(bin_counts counts, dtype type, const interval& range) {
  const exact_variances variances(counts);
  const auto best = static_cast<i64>(variances.best());
  const auto is_sound = [&](std::size_t bin) {
    return is_sound_split(variances.after(bin), variances.after(static_cast<std::size_t>(best)));
  };

  if (!is_float(type)) {
    const i128 low = range.low().as<i128>();
    const i128 width = (range.high().as<i128>() - low) / std::ssize(counts);
    const std::size_t bin = rounded_split<double>(
        counts, [first = range.low().as<double>()](std::size_t index) { return first + static_cast<double>(index); });
    return low + (width == 1 && is_sound(bin) ? i128{bin} + 1 : best + 1) * width - 1;
  }
  const auto level_in = [&]<class Real>(Real) -> scalar {
    const auto centre = [&](std::size_t index) { return rounded_centre<Real>(range, counts.size(), index); };
    const std::size_t bin = rounded_split<Real>(counts, centre);
    if (is_sound(bin) && std::isfinite(centre(bin))) return centre(bin);
    const float_edges edges(range.low().as<double>(), range.high().as<double>(), std::ssize(counts));
    return edges[best] / 2 + edges[best + 1] / 2;
  };
  if (type == dtype::f16) return level_in(float{}).as<half>();
  if (type == dtype::bf16) return level_in(float{}).as<bfloat>();
  return type == dtype::f64 ? level_in(double{}) : level_in(float{});
}

void otsu_kernel::on_cpu() const {
  const counted_span used = counted_span::of(counts, type);
  put_level((used.counts.size() > 1 ? otsu_level_of(used.counts, type, used.range) : used.range.low()).as<double>());
}

}  // namespace tilewave::detail
