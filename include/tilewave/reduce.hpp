#pragma once

// Reductions. Over a whole array they return a number: a `scalar`, or for a vector or span its own C++ type. Along an
// axis, which may be negative to count from the last, they return an array without that axis, or write into one.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <type_traits>
#include <utility>

#include <tilewave/array.hpp>
#include <tilewave/executor.hpp>
#include <tilewave/export.hpp>
#include <tilewave/lazy.hpp>
#include <tilewave/scalar.hpp>

namespace tilewave {

struct reduce_options {
  bool skip_nan = false;           ///< Without it, a NaN is the result.
  std::optional<scalar> nodata{};  ///< One more value to leave out.
  bool keepdims = false;           ///< A result that is an array keeps the axes that were reduced, with a length of 1.
};

/// Names the axis to reduce: `sum(values, axis{0})`.
struct axis {
  explicit constexpr axis(int given) : index(given) {}
  int index;
};

/// Several of them: `sum(values, axes{0, 2})`. An index then counts through those axes in C order.
struct axes {
  explicit axes(const shape& given) : indices(given) {}
  axes(std::initializer_list<std::int64_t> given) : indices(given) {}
  shape indices;
};

/// A result for each segment of the flattened input: `sum(values, segments{offsets})`. Segment i lies from `offsets[i]`
/// up to `offsets[i + 1]`, and an index counts through the whole input. An offset that falls or passes the end is an
/// `invalid_argument`.
struct segments {
  const_view offsets;

  /// The result for an empty segment. Without it a sum is 0, a mean or a deviation is NaN, and an extreme is an error.
  std::optional<scalar> empty{};
};

/// One of those three.
struct grouping {
  grouping(axis along) : indices{along.index} {}
  grouping(const axes& along) : indices(along.indices) {}
  grouping(const segments& given) : cut(given) {}

  shape indices{};
  std::optional<segments> cut{};
};

/// The type of a sum of `T`: u64, i64 or f64.
template <element T>
using sum_type = std::conditional_t<std::is_integral_v<T>,
                                    std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>, double>;

/// The exact sum of integers, or the exact sum of floats rounded once to a double. An integer sum is never wrapped: a
/// `scalar` holds it whole, and a 64-bit result that cannot throws `overflow_error`.
TILEWAVE_API scalar sum(const const_view& input, const reduce_options& options = {},
                        const executor& on = default_executor());

/// The exact sum, as a double, over the count. NaN if there are no values.
TILEWAVE_API double mean(const const_view& input, const reduce_options& options = {},
                         const executor& on = default_executor());

/// Divides by n. NaN if there are no values.
TILEWAVE_API double stddev(const const_view& input, const reduce_options& options = {},
                           const executor& on = default_executor());

/// -0 counts as less than +0. An empty array is an error. If every value is skipped, the result is nodata, or else NaN.
TILEWAVE_API std::pair<scalar, scalar> minmax(const const_view& input, const reduce_options& options = {},
                                              const executor& on = default_executor());
TILEWAVE_API scalar min(const const_view& input, const reduce_options& options = {},
                        const executor& on = default_executor());
TILEWAVE_API scalar max(const const_view& input, const reduce_options& options = {},
                        const executor& on = default_executor());

/// The lowest flat index of the extreme, or of a NaN that is not skipped. Having no values is an error.
TILEWAVE_API std::int64_t argmin(const const_view& input, const reduce_options& options = {},
                                 const executor& on = default_executor());
TILEWAVE_API std::int64_t argmax(const const_view& input, const reduce_options& options = {},
                                 const executor& on = default_executor());

template <element_range Range>
sum_type<element_of<Range>> sum(const Range& input, const reduce_options& options = {},
                                const executor& on = default_executor()) {
  return sum(const_view(input), options, on).template as<sum_type<element_of<Range>>>();
}

template <element_range Range>
std::pair<element_of<Range>, element_of<Range>> minmax(const Range& input, const reduce_options& options = {},
                                                       const executor& on = default_executor()) {
  const auto [low, high] = minmax(const_view(input), options, on);
  return {low.template as<element_of<Range>>(), high.template as<element_of<Range>>()};
}

template <element_range Range>
element_of<Range> min(const Range& input, const reduce_options& options = {}, const executor& on = default_executor()) {
  return minmax(input, options, on).first;
}

template <element_range Range>
element_of<Range> max(const Range& input, const reduce_options& options = {}, const executor& on = default_executor()) {
  return minmax(input, options, on).second;
}

// Along axes or by segments. Sums are u64, i64 or f64; means and deviations f64; indices i64.

TILEWAVE_API array sum(const const_view& input, const grouping& along, const reduce_options& options = {},
                       const executor& on = default_executor());
TILEWAVE_API array mean(const const_view& input, const grouping& along, const reduce_options& options = {},
                        const executor& on = default_executor());
TILEWAVE_API array stddev(const const_view& input, const grouping& along, const reduce_options& options = {},
                          const executor& on = default_executor());
TILEWAVE_API array min(const const_view& input, const grouping& along, const reduce_options& options = {},
                       const executor& on = default_executor());
TILEWAVE_API array max(const const_view& input, const grouping& along, const reduce_options& options = {},
                       const executor& on = default_executor());
TILEWAVE_API array argmin(const const_view& input, const grouping& along, const reduce_options& options = {},
                          const executor& on = default_executor());
TILEWAVE_API array argmax(const const_view& input, const grouping& along, const reduce_options& options = {},
                          const executor& on = default_executor());
TILEWAVE_API std::pair<array, array> minmax(const const_view& input, const grouping& along,
                                            const reduce_options& options = {},
                                            const executor& on = default_executor());

// Of a lazy image, whose missing samples are left out. A number is computed at once. It takes no segments or
// `keepdims`.

TILEWAVE_API scalar sum(const lazy& input, const reduce_options& options = {}, const executor& on = default_executor());
TILEWAVE_API double mean(const lazy& input, const reduce_options& options = {},
                         const executor& on = default_executor());
TILEWAVE_API double stddev(const lazy& input, const reduce_options& options = {},
                           const executor& on = default_executor());
TILEWAVE_API std::pair<scalar, scalar> minmax(const lazy& input, const reduce_options& options = {},
                                              const executor& on = default_executor());
TILEWAVE_API scalar min(const lazy& input, const reduce_options& options = {}, const executor& on = default_executor());
TILEWAVE_API scalar max(const lazy& input, const reduce_options& options = {}, const executor& on = default_executor());
TILEWAVE_API std::int64_t argmin(const lazy& input, const reduce_options& options = {},
                                 const executor& on = default_executor());
TILEWAVE_API std::int64_t argmax(const lazy& input, const reduce_options& options = {},
                                 const executor& on = default_executor());

TILEWAVE_API lazy sum(const lazy& input, const grouping& along, const reduce_options& options = {});
TILEWAVE_API lazy mean(const lazy& input, const grouping& along, const reduce_options& options = {});
TILEWAVE_API lazy stddev(const lazy& input, const grouping& along, const reduce_options& options = {});
TILEWAVE_API lazy min(const lazy& input, const grouping& along, const reduce_options& options = {});
TILEWAVE_API lazy max(const lazy& input, const grouping& along, const reduce_options& options = {});
TILEWAVE_API lazy argmin(const lazy& input, const grouping& along, const reduce_options& options = {});
TILEWAVE_API lazy argmax(const lazy& input, const grouping& along, const reduce_options& options = {});

// Into the caller's array, which only enqueues on the caller's stream. With no axis, the output has one element.

TILEWAVE_API void sum(const const_view& input, const std::optional<grouping>& along, const view& output,
                      const reduce_options& options = {}, const executor& on = default_executor());
TILEWAVE_API void mean(const const_view& input, const std::optional<grouping>& along, const view& output,
                       const reduce_options& options = {}, const executor& on = default_executor());
TILEWAVE_API void stddev(const const_view& input, const std::optional<grouping>& along, const view& output,
                         const reduce_options& options = {}, const executor& on = default_executor());
TILEWAVE_API void min(const const_view& input, const std::optional<grouping>& along, const view& output,
                      const reduce_options& options = {}, const executor& on = default_executor());
TILEWAVE_API void max(const const_view& input, const std::optional<grouping>& along, const view& output,
                      const reduce_options& options = {}, const executor& on = default_executor());
TILEWAVE_API void argmin(const const_view& input, const std::optional<grouping>& along, const view& output,
                         const reduce_options& options = {}, const executor& on = default_executor());
TILEWAVE_API void argmax(const const_view& input, const std::optional<grouping>& along, const view& output,
                         const reduce_options& options = {}, const executor& on = default_executor());
TILEWAVE_API void minmax(const const_view& input, const std::optional<grouping>& along, const view& least,
                         const view& greatest, const reduce_options& options = {},
                         const executor& on = default_executor());

}  // namespace tilewave
