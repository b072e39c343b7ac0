#pragma once

#include <tilewave/executor.hpp>
#include <tilewave/export.hpp>
#include <tilewave/scalar.hpp>
#include <tilewave/view.hpp>

namespace tilewave {

/// Sets every element to `value`. A float type takes the nearest, and an integer type must hold it exactly.
TILEWAVE_API void fill(const view& output, const scalar& value, const executor& on = default_executor());

struct iota_options {
  scalar start = 0;
  scalar step = 1;
};

/// Sets the element at flat index i to `start + i * step`. Floats compute that in f64. For integers it is exact, and a
/// sequence that leaves the type's range is an `overflow_error`.
TILEWAVE_API void iota(const view& output, const iota_options& options = {}, const executor& on = default_executor());

}  // namespace tilewave
