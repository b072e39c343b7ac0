#pragma once

#include <optional>

#include <tilewave/scalar.hpp>

#include "core/types.hpp"

namespace tilewave::detail {

/// The element of `type` at `address`, in host memory.
scalar load_scalar(dtype type, const void* address);

/// The bits of `value` converted to `type` by the rule of `cast`.
u64 cast_to_bits(const scalar& value, dtype type);

/// The element that `value` names in an array of `type`: the nearest float, or the equal integer if there is one.
std::optional<scalar> as_element(const scalar& value, dtype type);

/// `value` as an integer, if it is a whole number below 2^126.
std::optional<i128> whole_number(const scalar& value);

}  // namespace tilewave::detail
