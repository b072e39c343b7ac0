#include "operations/reduce/binning.hpp"

#include <algorithm>
#include <cmath>

#include "core/check.hpp"
#include "core/scalar.hpp"

namespace tilewave::detail {
namespace {

template <class T>
void bin_reals(binning& result, i64 bins, double low, double high, u64* starts) {
  // Either zero must fall in the same bin as the other.
  const auto key_of = [](double edge, double zero) {
    const T rounded = convert<T>(edge);
    return u64{to_key(to_double(rounded) == 0 ? convert<T>(zero) : rounded)};
  };
  const u64 last_finite = to_key(infinity<T>()) - 1U;
  const u64 first_finite = static_cast<bits_of<T>>(~last_finite);
  const float_edges edges(low, high, bins);
  for (i64 i = 0; i < bins; ++i) starts[i] = std::max(key_of(edges[i], -0.0), first_finite);
  result.last_bin = bins - 1;
  result.last_key = std::min(key_of(high, 0.0), last_finite);
  result.doubt = 0;
  for (i64 i = 0; i <= bins; ++i) {
    const double off =
        std::abs(result.position_of(from_key<T>(i < bins ? starts[i] : result.last_key)) - static_cast<double>(i));
    if (!(off <= result.doubt)) result.doubt = off <= 1 ? off : 1;
  }
}

/// Works in units of 2^-fraction, the finest for which `bins` times either bound fits 128 bits.
void bin_integers(binning& result, dtype type, i64 bins, const interval& range, u64* starts) {
  const double reach = std::max({std::abs(range.low().as<double>()), std::abs(range.high().as<double>()), 1.0});
  const int fraction = 99 - exponent_of(reach);
  if (fraction < 0) checker("histogram").refuse("the range for integers must lie within 2^100.");
  const auto in_units = [&](const scalar& bound) {
    return bound.is_integer() ? bound.as<i128>() * (i128{1} << fraction)
                              : static_cast<i128>(std::ceil(std::ldexp(bound.as<double>(), fraction)));
  };
  const i128 low = in_units(range.low());
  const i128 high = in_units(range.high());
  const i128 lowest = lowest_of(type);
  const i128 last = std::min(high >> fraction, highest_of(type));
  if (last < lowest) return;
  result.last_key = static_cast<u64>(last - lowest);

  // Edge i is low + i * (high - low) / bins. Stepping its quotient and remainder spares a long division for each.
  const i128 step = (high - low) / bins;
  const i128 step_rest = high - low - step * bins;
  i128 edge = low;
  i128 rest = 0;
  for (i64 i = 0; i < bins; ++i) {
    const i128 start = -(-(edge + (rest > 0 ? 1 : 0)) >> fraction);
    if (start > last) break;
    if (start <= lowest) result.first_bin = i;
    starts[i] = static_cast<u64>(std::max(start, lowest) - lowest);
    result.last_bin = i;
    rest += step_rest;
    edge += step + (rest >= bins ? 1 : 0);
    if (rest >= bins) rest -= bins;
  }
}

}  // namespace

std::optional<binning> unit_binning(dtype type, i64 bins, const interval& range) {
  const std::optional<i128> low = whole_number(range.low());
  if (is_float(type) || !low || *low < lowest_of(type) || *low > highest_of(type) ||
      range.high() != scalar(*low + bins))
    return std::nullopt;
  return binning{.last_bin = bins - 1,
                 .last_key = static_cast<u64>(std::min(*low + bins, highest_of(type)) - lowest_of(type)),
                 .first_key = static_cast<u64>(*low - lowest_of(type))};
}

binning make_binning(dtype type, i64 bins, const interval& range, u64* starts) {
  const auto low = range.low().as<double>();
  const auto high = range.high().as<double>();
  binning result{.starts = starts, .origin = low / 2, .scale = static_cast<double>(bins) / (high / 2 - low / 2)};
  with_type(type, [&]<class T>(T) {
    if constexpr (is_real<T>) {
      bin_reals<T>(result, bins, low, high, starts);
    } else {
      bin_integers(result, dtype_of<T>, bins, range, starts);
    }
  });
  return result;
}

}  // namespace tilewave::detail
