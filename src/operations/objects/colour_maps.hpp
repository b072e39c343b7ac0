#pragma once

#include <array>

#include <tilewave/objects.hpp>

#include "core/types.hpp"

namespace tilewave::detail {

/// Red, green and blue of 256 colours, for any map but `labels`.
std::array<u8, 768> colours_of(colour_map map);

}  // namespace tilewave::detail
