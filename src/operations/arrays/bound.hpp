#pragma once

// Where a number of any type falls among the values of an element type, so that comparing with it is exact.

#include <tilewave/scalar.hpp>

#include "core/types.hpp"

namespace tilewave::detail {

/// The keys (see `to_key`) of the first value that is not less than a bound and of the last that is not greater. For an
/// integer type they may lie outside the type's keys.
struct bound_keys {
  i128 at_least;
  i128 at_most;

  [[nodiscard]] bool include_the_bound() const { return at_least <= at_most; }
};

/// `bound` is not NaN.
bound_keys keys_around(const scalar& bound, dtype type);

/// The greatest value of `type` that is not above `bound`, or one less than an integer type's lowest if there is none.
scalar greatest_at_most(const scalar& bound, dtype type);

}  // namespace tilewave::detail
