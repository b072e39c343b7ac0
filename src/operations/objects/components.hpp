#pragma once

// Connected components at any size. This is the one place where objects are joined across chunks and workers.

#include "operations/objects/runs.hpp"

namespace tilewave::detail {

/// Objects count from 1 through all volumes, in the order of their first pixels.
struct components {
  packed_runs runs{};
  node_ptr of_runs{};  ///< A spool with each run's object.
  i64 count = 0;

  /// On workers, in place of the first two: the results of `objects` and `before_volumes`.
  node_ptr joined{};
  node_ptr starts{};

  [[nodiscard]] node_ptr objects() const { return joined ? joined : runs.painted(of_runs); }

  /// Volumes in which each object has its entry of a list of u8.
  [[nodiscard]] node_ptr painted(context& call, const checker& check, const node_ptr& list, u8 background) const;

  /// The objects before each volume, and then all of them, as i64.
  [[nodiscard]] node_ptr before_volumes(context& call) const;
};

components find_components(context& call, const checker& check, const node_ptr& volumes, const foreground_test& test,
                           joined_by rule, bool is_full);

/// The same for volumes on workers. `find` gives the components of a part.
components joined_components(context& call, const checker& check, const node_ptr& volumes,
                             const std::function<components(const node_ptr&)>& find);

}  // namespace tilewave::detail
