#pragma once

#include <functional>

#include "engine/sink.hpp"

namespace tilewave::detail {

/// Room for a whole intermediate result: in memory if it fits the budget, and in a temporary file if not.
struct spool {
  std::shared_ptr<const sink> output;
  node_ptr contents;
};

/// `upstream` is the demand of the pass that will fill it. The spool stays on the GPU that runs that pass, if it can.
spool make_spool(context& call, dtype type, const shape& lengths, const demand& upstream);

/// Runs a pass that computes all of `input` into a spool. What is on workers stays there, here and below.
node_ptr spooled(context& call, const node_ptr& input);

/// How often a result is read.
struct rereading {
  double passes = 2;        ///< By its own consumers.
  double later_passes = 2;  ///< By all that follows it, if nothing more is kept.

  /// Nanoseconds of one core that go into computing its inputs again. These add up along a chain until something is
  /// kept, so that a long chain of cheap steps is not computed once for each of its measuring steps.
  double wasted = 0;
};

/// Room for `input`, if it cannot be read twice or keeping it costs less than computing it again. Otherwise it adds
/// that cost to `use`.
std::optional<spool> room_to_keep(context& call, const node_ptr& input, rereading& use);

/// `input`, or a copy in such room.
node_ptr for_rereading(context& call, const node_ptr& input, double passes = 2);

/// `input`, or a spooled copy if it is cheap only in tiles, as a filter of a volume or a transposition of a file is.
node_ptr for_reading_in_order(context& call, const node_ptr& input);

/// `input`, or a spooled copy if it cannot be read out of order. `in_rows` promises that runs of whole rows are read,
/// which a compressed file serves well enough.
node_ptr for_random_access(context& call, const node_ptr& input, bool in_rows = false);

}  // namespace tilewave::detail
