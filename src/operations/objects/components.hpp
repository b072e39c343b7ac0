#pragma once

// Connected components at any size. This is the one place where objects are joined across chunks.

#include "operations/objects/runs.hpp"

namespace tilewave::detail {

/// Objects count from 1 through all volumes, in the order of their first pixels.
struct components {
  packed_runs runs;
  node_ptr of_runs;  ///< A spool with each run's object.
  i64 count = 0;

  [[nodiscard]] node_ptr objects() const { return runs.painted(of_runs); }

  /// The objects before each volume, and then all of them, as i64.
  [[nodiscard]] node_ptr before_volumes(context& call) const;
};

components find_components(context& call, const checker& check, const node_ptr& volumes, const foreground_test& test,
                           joined_by rule, bool is_full);

}  // namespace tilewave::detail
