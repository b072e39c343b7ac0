#include "operations/tone/levels.hpp"

#include <cmath>

#include "core/scalar.hpp"
#include "engine/spool.hpp"
#include "kernels/otsu.hpp"
#include "operations/arrays/bound.hpp"
#include "operations/reduce/histogram.hpp"
#include "operations/reduce/reduce.hpp"
#include "operations/tone/bin_methods.hpp"

namespace tilewave::detail {
namespace {

using enum threshold_method;

constexpr int most_li_steps = 1000;

/// Li's iteration, on values less their minimum. `means_around` gives those of the values up to a level, and above it.
template <class Means>
double li_level(double start, double tolerance, const Means& means_around) {
  double level = start;
  double last = -2 * tolerance;
  for (int step = 0; step < most_li_steps && std::abs(level - last) > tolerance; ++step) {
    last = level;
    const auto [below, above] = means_around(level);
    if (!(below > 0 && above > below)) break;
    level = (below - above) / (std::log(below) - std::log(above));
  }
  return level;
}

double mean_of(context& call, const node_ptr& values, const value_filter& filter) {
  return reduced_whole(call, values, {statistic::mean, filter, {}, "mean"}).first.as<double>();
}

/// Where bins would not tell the values apart, each step takes two passes.
double li_level_of_values(context& call, const node_ptr& given, const value_filter& finite, double lowest) {
  const node_ptr values = for_rereading(call, given, 20);
  const double start = mean_of(call, values, finite);
  call.depend_on_values();
  if (call.is_dry()) return 0;
  return lowest + li_level(start - lowest, is_float(values->type()) ? 0 : 0.5, [&](double level) {
           const u64 key = with_type(values->type(), [&]<class T>(T) -> u64 {
             return to_key(cast_bits<T>(static_cast<bits_of<T>>(
                 cast_to_bits(greatest_at_most(lowest + level, values->type()), values->type()))));
           });
           value_filter below = finite;
           below.active = true;
           value_filter above = below;
           below.span = key - finite.first;
           above.first = key + 1;
           above.span = (is_float(values->type()) ? finite.span : ~u64{0} >> (64 - 8 * size_of(values->type()))) -
                        below.span - 1;
           return std::pair(mean_of(call, values, below) - lowest, mean_of(call, values, above) - lowest);
         });
}

/// ImageJ thresholds other types as it shows them, in 256 levels from their minimum to their maximum. This gives the
/// least value of its foreground.
double imagej_bound(bin_counts shown, threshold_method method, double span) {
  return static_cast<double>(std::min<std::size_t>((method == huang ? huang_bin(shown) : imagej_bin(shown)) + 1, 255)) /
         255 * span;
}

scalar imagej_level_of_integers(bin_counts counts, dtype type, i128 low, i128 width, threshold_method method) {
  std::vector<u64> shown(256);
  if (type == dtype::u8 || type == dtype::boolean) {
    std::ranges::copy(counts, shown.begin() + static_cast<int>(low));
    return method == huang ? huang_bin(shown) : imagej_bin(shown);
  }
  const double scale = 256 / static_cast<double>(counts.size());
  for (std::size_t bin = 0; bin < counts.size(); ++bin)
    shown[std::min<std::size_t>(static_cast<std::size_t>(std::lround(static_cast<double>(bin) * scale)), 255)] +=
        counts[bin];
  return low +
         std::max<i128>(std::llround(imagej_bound(shown, method, static_cast<double>(counts.size() - 1))), 1) * width -
         1;
}

temporary counted(context& call, const node_ptr& values, const std::optional<scalar>& nodata, i64 bins,
                  const interval& range) {
  return call.on_host(count_bins(call, values, make_filter(values->type(), skip::nothing, nodata), bins, range));
}

bin_counts counts_in(const temporary& counts, i64 bins) {
  return {reinterpret_cast<const u64*>(counts.bytes()), static_cast<std::size_t>(bins)};
}

scalar imagej_level_of_reals(context& call, const node_ptr& values, const std::optional<scalar>& nodata,
                             const interval& range, threshold_method method) {
  // Each level takes the nearer halves of two steps.
  const temporary halves = counted(call, values, nodata, 510, range);
  if (call.is_dry()) return 0;
  std::vector<u64> shown(256);
  for (std::size_t half_step = 1; const u64 count : counts_in(halves, 510)) shown[half_step++ / 2] += count;
  const double share = imagej_bound(shown, method, 1);
  return std::nextafter(std::lerp(range.low().as<double>(), range.high().as<double>(), share), -infinity<double>());
}

scalar level_of_counts(bin_counts counts, dtype type, const interval& range, threshold_method method) {
  if (method == otsu) return otsu_level_of(counts, type, range);
  const i128 low = is_float(type) ? 0 : range.low().as<i128>();
  const i128 width = is_float(type) ? 0 : (range.high().as<i128>() - low) / std::ssize(counts);
  const bool is_imagej = method == huang || method == imagej;
  if (is_imagej ? width == 0 : (method == mean || method == li) && width != 1)
    checker("threshold")
        .refuse(
            "in blocks, this method needs integers that span no more than 2^20 values. Use otsu, triangle, yen or "
            "isodata.");
  if (is_imagej) return imagej_level_of_integers(counts, type, low, width, method);
  if (method == mean || method == li) {
    double level = mean_bin(counts, 0, counts.size());
    if (method == li) {
      level = li_level(level, 0.5, [&](double at) {
        const std::size_t split = std::min(static_cast<std::size_t>(at) + 1, counts.size());
        return std::pair(mean_bin(counts, 0, split), mean_bin(counts, split, counts.size()));
      });
    }
    // A double would round a large integer's fraction away, and with it perhaps a whole level.
    return std::abs(to_double(low)) < 0x1p32 ? scalar(to_double(low) + level) : scalar(low + static_cast<i128>(level));
  }
  const std::size_t bin = method == triangle ? triangle_bin(counts)
                          : method == yen    ? yen_bin(counts)
                                             : isodata_bin(counts);
  if (!is_float(type)) return low + (i128{bin} + 1) * width - 1;
  const double centre = type == dtype::f64 ? rounded_centre<double>(range, counts.size(), bin)
                                           : rounded_centre<float>(range, counts.size(), bin);
  const double share = (static_cast<double>(bin) + 0.5) / static_cast<double>(counts.size());
  return std::isfinite(centre) ? centre : std::lerp(range.low().as<double>(), range.high().as<double>(), share);
}

temporary count_keys(context& call, const node_ptr& values, const std::optional<scalar>& nodata) {
  const dtype type = values->type();
  return count_digits(call, values,
                      {"histogram", make_filter(type, skip::nothing, nodata), digit_bits_for(call, type)});
}

}  // namespace

std::optional<temporary> otsu_terms_on_gpu(context& call, const node_ptr& values, const std::optional<scalar>& nodata) {
  const dtype type = values->type();
  if (is_float(type) || type == dtype::boolean || digit_bits_for(call, type) != 8 * size_of(type) ||
      values->count() > otsu_kernel::most_values || !values->survey_whole().data.gpu)
    return std::nullopt;
  const temporary counts = count_keys(call, values, nodata);
  temporary terms = call.allocate_zeros(sizeof(stretch_terms<float>), counts.where);
  call.launch_at(terms.where, otsu_kernel{type, reinterpret_cast<const u64*>(counts.bytes()), values->count(),
                                          reinterpret_cast<stretch_terms<float>*>(terms.bytes())});
  return terms;
}

scalar found_level(context& call, const node_ptr& values, const std::optional<scalar>& nodata,
                   threshold_method method) {
  const dtype type = values->type();
  if (!is_float(type) && counts_by_value(call, *values)) {
    const temporary keys = call.on_host(count_keys(call, values, nodata));
    const counted_span used = counted_span::of(reinterpret_cast<const u64*>(keys.bytes()), type);
    return used.counts.size() > 1 ? level_of_counts(used.counts, type, used.range, method) : used.range.low();
  }
  interval range = finite_range(call, values, nodata);
  if (call.is_dry()) range = {0, 255};
  if (range.low() == range.high()) return range.low();
  i64 bins = 256;
  i128 width = 0;
  if (!is_float(type)) {
    call.depend_on_values();
    const i128 low = range.low().as<i128>();
    const i128 span = range.high().as<i128>() - low;
    width = span / (i128{1} << 20) + 1;
    bins = static_cast<i64>(span / width + 1);
    range = {low, low + bins * width};
  }
  const value_filter finite = make_filter(type, skip::not_finite, nodata);
  if (width != 1 && method == mean) return mean_of(call, values, finite);
  if (width != 1 && method == li) return li_level_of_values(call, values, finite, range.low().as<double>());
  if (width == 0 && (method == huang || method == imagej))
    return imagej_level_of_reals(call, values, nodata, range, method);
  const temporary counts = counted(call, values, nodata, bins, range);
  return call.is_dry() ? 0 : level_of_counts(counts_in(counts, bins), type, range, method);
}

}  // namespace tilewave::detail
