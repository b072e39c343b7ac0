#pragma once

// TIFF's predictors, on one row of `count` values of `width` bytes, with `step` values in a pixel.

#include "io/bytes.hpp"

namespace tilewave::detail {

/// Predictor 2. Values are in the machine's byte order.
void take_differences(const std::byte* row, i64 count, i64 width, i64 step, std::byte* into);
void add_up_differences(std::byte* row, i64 count, i64 width, i64 step);

/// Predictor 3, which stores the differences of the highest bytes first. `row` is spoilt.
void undo_float_predictor(std::byte* row, i64 count, i64 width, i64 step, std::byte* into);

}  // namespace tilewave::detail
