#pragma once

// The hottest chains on 8-bit samples, which go from memory to memory through registers alone.

#include "core/types.hpp"

namespace tilewave::detail {

struct byte_run {
  const u8* from = nullptr;
  u8* to = nullptr;
  i64 count = 0;  ///< Of results.
  bool bypass_cache = false;
};

/// A table that only rises in a straight line, as a stretch's does, is quicker than another.
/// `low` and `range` are a guess at where it rises, or zeros.
void look_up_bytes(const byte_run& run, const u8 (&table)[256], int low, int range);

/// `gray_of` on packed pixels of three samples, with weights that keep it within range.
void mix_bytes(const byte_run& run, const float (&weights)[3]);

}  // namespace tilewave::detail
