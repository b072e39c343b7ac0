#pragma once

#include "io/format.hpp"
#include "io/zarr/array.hpp"

namespace tilewave::detail {

/// Reads the array at `key`. `described` has its image, and gets how it is stored.
std::unique_ptr<reader> read_chunks(std::shared_ptr<const zarr_store> files, std::string key, zarr_array array,
                                    reader::header described, const io_limits& limits);

}  // namespace tilewave::detail
