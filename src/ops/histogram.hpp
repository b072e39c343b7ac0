#pragma once

#include <string>
#include <vector>

#include <tilewave/scalar.hpp>

#include "core/check.hpp"
#include "engine/context.hpp"
#include "engine/node.hpp"
#include "kernels/histogram.hpp"

namespace tilewave::detail {

/// The widest digit, 8 or 16 bits, whose tables suit this type and budget.
int digit_bits_for(const context& call, dtype type);

/// One table of u64 for each prefix, counting the digit at `shift`: see `digit_histogram_kernel`.
temporary count_digits(context& call, const node_ptr& input, const value_filter& filter, int digit_bits, int shift,
                       const std::vector<u64>& prefixes, const std::string& name);

void check_bins(const checker& check, i64 bins, const interval& range);

/// The range that NumPy would use: `given`, widened if it is a single value, or 0 to 1 if it is empty.
interval histogram_range(const interval& given);

/// The finite extremes but for `nodata`, or an empty interval.
interval finite_range(context& call, const node_ptr& input, const std::optional<scalar>& nodata);

/// `bins` u64.
temporary count_bins(context& call, const node_ptr& input, const value_filter& filter, i64 bins, const interval& range);

}  // namespace tilewave::detail
