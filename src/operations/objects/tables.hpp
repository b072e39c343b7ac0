#pragma once

// Tables with an entry for each object. They lie whole on one device, on top of the budget. Objects are u32 that count
// from 1 through all volumes, and 0 is the background.

#include "core/check.hpp"
#include "kernels/object_tallies.hpp"
#include "operations/volumes/voxel_node.hpp"

namespace tilewave::detail {

inline constexpr i64 most_objects = (i64{1} << 32) - 2;

/// Throws `out_of_memory` if they would take more than both the budget and 256 MiB.
void check_room(const context& call, const checker& check, i64 objects, i64 bytes_each);

/// The device that would run a pass over it.
location worker_for(const context& call, const node& input);

/// A list in contiguous memory.
temporary whole_list(context& call, const checker& check, const node_ptr& list, location where);

/// Each object's entry of a list, and 0 for the background.
node_ptr looked_up(context& call, const checker& check, const node_ptr& objects, const node_ptr& list);

struct label_marks {
  temporary marks;  ///< For each label from 1, a u8 that is 1 if it occurs.
  u64 greatest = 0;
};

/// Of several inputs together, whose integers count as unsigned.
label_marks marked_labels(context& call, const checker& check, const std::vector<node_ptr>& inputs, i64 capacity);

struct tally_order {
  tally_kind kind = tally_kind::shapes;
  node_ptr values{};  ///< Of their `tallied_type`.
  value_filter filter{};
  std::optional<temporary> first_tallies{};
  std::optional<temporary> means{};
};

/// One pass, at `where`. Each table is u64 of [count, words].
std::vector<temporary> tallied_objects(context& call, const checker& check, const node_ptr& objects, i64 count,
                                       location where, const std::vector<tally_order>& orders);

/// The box of an object that has pixels, through all of these volumes.
box bounds_of(const shape_tally& object, const shape& volumes);

/// The entries of a table for a box of its objects.
template <class T>
const T* rows_of(needs need, const temporary& table, const box& objects) {
  box rows = whole(table.elements.shape());
  rows.origin[0] = objects.origin[0];
  rows.extent[0] = objects.extent[0];
  return read_as<T>(need, *memory_node(table), rows);
}

}  // namespace tilewave::detail
