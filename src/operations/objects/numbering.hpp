#pragma once

// Between the labels of each volume and the objects of all.

#include "engine/cluster.hpp"
#include "operations/arrays/sequence.hpp"
#include "operations/objects/tables.hpp"

namespace tilewave::detail {

/// The labels that occur, by volume and then by value. Its nodes can be read any number of times.
struct labelled_objects {
  node_ptr objects;
  i64 count = 0;
  node_ptr labels;
  node_ptr volumes;  ///< As i64.
};

/// `passes` says how often the objects will be read.
labelled_objects objects_of(context& call, const checker& check, const node_ptr& labels, int passes);

/// The labels that occur in what `is_on_workers`, in order, as i64 or as the bits of u64.
message labels_on_workers(context& call, const checker& check, const node_ptr& labels);

/// Objects that count from 1 again in each volume. `before` gives the objects before each, and then all of them.
node_ptr counted_in_volumes(context& call, const checker& check, const node_ptr& objects, i64 count,
                            const std::function<node_ptr()>& before, dtype type, std::string_view remedy);

}  // namespace tilewave::detail
