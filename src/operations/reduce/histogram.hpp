#pragma once

#include <string>

#include <tilewave/histogram.hpp>
#include <tilewave/scalar.hpp>

#include "core/check.hpp"
#include "engine/context.hpp"
#include "engine/node.hpp"
#include "kernels/histogram.hpp"

namespace tilewave::detail {

/// The widest digit, 8 or 16 bits, whose tables suit this type and budget.
int digit_bits_for(const context& call, dtype type);

/// One digit of the keys to count: see `digit_histogram_kernel`.
struct digit_request {
  std::string name;
  value_filter filter;
  int digit_bits = 8;
  int shift = 0;
};

/// A table of u64 for the keys' first digit.
temporary count_digits(context& call, const node_ptr& input, const digit_request& request);

/// The tables of a later digit for `size` of `searches`, from `first` on: see `search_list`.
temporary count_next_digits(context& call, const node_ptr& input, const digit_request& request, const stored& searches,
                            i64 first, int size);

void check_bins(const checker& check, i64 bins, const interval& range);

/// The range that NumPy would use: `given`, widened if it is a single value, or 0 to 1 if it is empty.
interval histogram_range(const interval& given);

/// The finite extremes but for `nodata`, or an empty interval.
interval finite_range(context& call, const node_ptr& input, const std::optional<scalar>& nodata);

/// Whether `count_bins` counts each value of a narrow type, which is quickest, and sorts those into bins afterwards.
bool counts_by_value(const context& call, const node& input);

/// `bins` u64.
temporary count_bins(context& call, const node_ptr& input, const value_filter& filter, i64 bins, const interval& range);

/// The counts of the public `histogram`. Sets `range` to the one that they are over.
temporary counts_of(context& call, const node_ptr& input, const histogram_options& options, interval& range);

}  // namespace tilewave::detail
