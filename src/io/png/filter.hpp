#pragma once

// PNG's row filters. `step` is the bytes in a pixel, at least 1, and `above` is the row before, unfiltered.

#include "core/types.hpp"

namespace tilewave::detail {

enum class png_filter : u8 { none, sub, up, average, paeth };

void apply_filter(png_filter filter, const u8* row, const u8* above, i64 bytes, i64 step, u8* into);

/// `into` must not overlap the other rows. Throws `file_fault` for a filter that does not exist.
void undo_filter(png_filter filter, const u8* filtered, const u8* above, i64 bytes, i64 step, u8* into);

/// The filter that leaves the least entropy in a sample of `rows` rows.
png_filter choose_filter(const u8* first_row, i64 rows, i64 row_bytes, i64 step);

}  // namespace tilewave::detail
