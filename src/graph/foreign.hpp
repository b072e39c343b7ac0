#pragma once

// Another library's array, as a graph's source or as its target.

#include <tilewave/lazy.hpp>

#include "engine/foreign_array.hpp"

namespace tilewave::detail {

lazy read_foreign(const foreign_array& array, std::function<void(const box&, std::byte*)> read);

/// The image must fit the array, and must not be made from it.
void write_foreign(const lazy& image, const foreign_array& array,
                   const std::function<void(const box&, const std::byte*)>& write, const executor& on);

}  // namespace tilewave::detail
