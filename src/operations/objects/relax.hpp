#pragma once

#include "engine/spool.hpp"
#include "kernels/relax.hpp"

namespace tilewave::detail {

/// Runs `relax_kernel` on volumes until no state changes, and returns a spool of those. `fields` is a spool.
node_ptr relaxed(context& call, const std::string& name, relax_rule rule, bool is_full, const node_ptr& states,
                 const node_ptr& fields);

}  // namespace tilewave::detail
