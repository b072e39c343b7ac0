#pragma once

#include <optional>
#include <string>

#include <tilewave/reduce.hpp>

#include "engine/segments.hpp"
#include "engine/sink.hpp"
#include "operations/reduce/tally.hpp"

namespace tilewave::detail {

struct reduction {
  statistic what = statistic::sum;
  value_filter filter{};
  std::optional<scalar> missing{};  ///< The result where every value is skipped, if not the statistic's own.
  std::string name{};
  i64 divisor = 0;  ///< See `result_writer`.
  i64 first_index = 0;
};

reduction reduction_of(statistic what, const char* name, dtype type, const reduce_options& options);

/// All of `input` as a number, twice; but for `min` and `max` it gives both extremes.
std::pair<scalar, scalar> reduced_whole(context& call, const node_ptr& input, const reduction& how);

dtype result_type(statistic what, dtype input);

/// The tallies of [outer, length, inner] from which `what` can be finished.
tally_set gather_for(context& call, const node_ptr& input, statistic what, tally_request request);

/// `input` reduced along `axis`, or over all of it if that is empty. A few long lines are reduced at once, in a pass of
/// their own; many lines are reduced as the node is read.
node_ptr reduced(context& call, const node_ptr& input, std::optional<int> axis, const reduction& how);

/// Writes the same to `output`, in as few launches as it can.
void store_reduced(context& call, const node_ptr& input, std::optional<int> axis, const reduction& how,
                   const const_view& output);

/// An input whose groups each lie along one axis, or are all of it.
struct grouped_input {
  node_ptr values;
  std::optional<int> axis;
  shape kept;  ///< The shape of the result.

  /// The axes may come in any order, and be negative.
  grouped_input(context& call, const checker& check, const node_ptr& input, const shape& axes, bool keepdims);
};

/// The shape of a reduction's result.
shape grouped_shape(const checker& check, const shape& input, const grouping& along, bool keepdims);

/// A result for each segment of `flat`, into a spool or a sink.
node_ptr reduced_segments(context& call, const node_ptr& flat, const segment_list& list, const reduction& how,
                          const std::optional<scalar>& empty = {});
void store_reduced_segments(context& call, const node_ptr& flat, const segment_list& list, const reduction& how,
                            const std::optional<scalar>& empty, const sink& output);

// The parts of a kernel that reduces so.

result_writer writer_for(const reduction& how, dtype input);
bool can_fault(const reduction& how, dtype input, i64 length);
gathering measure_for(statistic what, dtype type);

}  // namespace tilewave::detail
