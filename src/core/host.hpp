#pragma once

#include <memory>
#include <string>

#include "core/types.hpp"

namespace tilewave::detail {

/// The cores that this process may use, by its affinity and its control group's quota.
int usable_cores();

/// The RAM that this process may use, by the machine's size, its control group and its resource limits.
i64 usable_memory();

/// The RAM that the system could give out now.
i64 available_memory();

std::string processor_name();

/// Unset memory, aligned to a cache line. Throws `out_of_memory`.
std::shared_ptr<std::byte> allocate_host(i64 bytes);

/// Large allocations are aligned to this, and ask for pages of this size.
inline constexpr i64 huge_page = 2 * mib;

}  // namespace tilewave::detail
