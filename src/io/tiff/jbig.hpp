#pragma once

#include "io/tiff/codec.hpp"

namespace tilewave::detail {

/// Throws `file_fault` if a JBIG stream claims more pixels than a segment of `page` has. libtiff compares the two only
/// after decoding, which for a damaged stream takes minutes and gigabytes, and aborts if the memory is not there.
void check_jbig_size(const tiff_page& page, byte_supply stream);

}  // namespace tilewave::detail
