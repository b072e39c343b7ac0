#pragma once

// The usual passes over what `is_on_workers`.

#include "engine/cluster.hpp"

namespace tilewave::detail {

/// For parts that read the same box of each of these, of which the first gives the domain. Null ones are left out.
part_rules parts_of(std::string name, std::vector<node_ptr> inputs);

/// The same elements, computed once.
node_ptr staged(context& call, const node_ptr& input);

/// `work` takes a part with whole lines along `axis`, and gives its shape. Unless it `keeps_axis`, it drops that.
node_ptr staged_in_lines(context& call, const std::string& name, const node_ptr& input, int axis, dtype type,
                         bool keeps_axis, const std::function<node_ptr(const node_ptr&, const box&)>& work);

/// A fold whose parts each fill a state of zeros on the host. The zeros that are left do not travel.
temporary fold_across(context& call, const part_rules& parts, i64 state_bytes,
                      const std::function<void(const box&, std::byte* state)>& fill,
                      const std::function<void(std::byte* total, const std::byte* part)>& merge);

/// Elements of 64 bits; and a list with a copy of those.
message message_of(context& call, const node& elements);
node_ptr list_node(dtype type, std::span<const i64> elements);

}  // namespace tilewave::detail
