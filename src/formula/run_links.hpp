#pragma once

// Which runs of foreground touch. A run is a stretch of joined pixels within one word, and runs are numbered in C
// order.

#include "formula/atomic.hpp"
#include "formula/bits.hpp"
#include "formula/voxels.hpp"

namespace tilewave::detail {

/// Each word of foreground is followed by those of its links, unless all neighbours in the foreground are joined. A
/// link has a bit for each pixel that is joined to its neighbour in one direction: first to the left, and then in each
/// earlier row straight, and if `is_full` to the left and to the right.
struct run_grid {
  voxel words;  ///< The lengths, with x in words.
  bool is_full = true;
  bool has_links = false;

  [[nodiscard]] TW_FORMULA int earlier_rows() const { return words.z == 1 ? 1 : is_full ? 4 : 2; }
  [[nodiscard]] TW_FORMULA int links_in_a_row() const { return is_full ? 3 : 1; }
  [[nodiscard]] TW_FORMULA int planes() const { return has_links ? 2 + earlier_rows() * links_in_a_row() : 1; }

  static TW_FORMULA int dz_of(int row) { return row == 0 ? 0 : -1; }
  static TW_FORMULA int dy_of(int row) { return row == 1 ? 0 : row == 3 ? 1 : -1; }
  static TW_FORMULA int dx_of(int link) { return link == 0 ? 0 : link == 1 ? -1 : 1; }
  [[nodiscard]] TW_FORMULA i64 offset_of(int row) const { return (dz_of(row) * words.y + dy_of(row)) * words.x; }

  [[nodiscard]] TW_FORMULA u32 starts_in(const u32* word) const {
    return word[0] & ~(has_links ? word[1] & ~1U : word[0] << 1);
  }
};

/// Consecutive words, and the number of the first run in each.
struct run_span {
  const u32* words = nullptr;
  const i64* firsts = nullptr;
  i64 first_word = 0;
};

/// Calls `join(run, row, other)` for enough of the links from one word to earlier ones that all its objects hold
/// together. `row` is -1 within the word's own. `span_of(row)` has that row's words, from one before to one after,
/// unless they come before its first: those are left out.
template <bool HasLinks, class SpanOf, class Join>
TW_FORMULA void for_each_link(const run_grid& grid, i64 word, const voxel& at, const SpanOf& span_of,
                              const Join& join) {
  const int planes = HasLinks ? grid.planes() : 1;
  const run_span& span = span_of(-1);
  const u32* const own = span.words + (word - span.first_word) * planes;
  const u32 inside = own[0];
  if (inside == 0) return;
  const bool has_left = at.x > 0 && word > span.first_word;
  const u32 joined = HasLinks ? own[1] : inside & (inside << 1 | (has_left ? own[-1] >> 31 : 0));
  const u32 starts = inside & ~(joined & ~1U);
  const i64 before = span.firsts[word - span.first_word] - 1;
  if (has_left && (joined & 1) != 0) join(before + 1, -1, before);

  u32 covered = 0;  // The pixels whose links to the plane before follow from others.
  u32 above = 0;
  TW_UNROLL
  for (int row = 0; row < 4; ++row) {
    if (row >= grid.earlier_rows()) break;
    const run_span& earlier = span_of(row);
    const i64 place = word + grid.offset_of(row) - earlier.first_word;
    const i64 y = at.y + run_grid::dy_of(row);
    if (place < 0 || y < 0 || y >= grid.words.y || at.z + run_grid::dz_of(row) < 0) continue;
    const u32 open = inside & ~(row == 2 ? covered | above : covered);
    if (open == 0) continue;
    const u32* const other = earlier.words + place * planes;
    const u32* const links = own + (HasLinks ? 2 + row * grid.links_in_a_row() : 0);
    const u32 other_joined = HasLinks ? other[1] : other[0] & other[0] << 1;
    const u32 other_starts = other[0] & ~(other_joined & ~1U);
    const u32 straight = HasLinks ? links[0] : inside & other[0];

    // A link is needless if the pixel to the left has it too.
    u32 needed = open & straight & ~(straight << 1 & joined & other_joined);
    u32 leftward = 0;
    u32 rightward = 0;
    if constexpr (HasLinks) {
      if (grid.is_full) leftward = links[1];
      if (grid.is_full) rightward = links[2];
    } else {
      const u32 other_left = at.x > 0 && place > 0 ? other[-1] >> 31 : 0;
      needed &= ~(joined & other_left);
      // So is one to the plane before, if the row above has it.
      if (row == 1 && above != 0 && place >= grid.words.x) needed &= ~(above & other[-grid.words.x]);
      if (grid.is_full) leftward = other[0] << 1 | other_left;
      if (grid.is_full) rightward = other[0] >> 1 | (at.x + 1 < grid.words.x ? other[1] << 31 : 0);
    }
    leftward &= open & ~straight & ~joined;
    rightward &= open & ~straight & ~(joined >> 1);
    if (row == 0) above = straight;
    if (row == 1) covered = straight;
    if ((needed | leftward | rightward) == 0) continue;

    const i64 other_before = earlier.firsts[place] - 1;
    TW_ROLLED
    while ((needed | leftward | rightward) != 0) {
      const int dx = needed != 0 ? 0 : leftward != 0 ? -1 : 1;
      const int bit = lowest_one(dx == 0 ? needed : dx < 0 ? leftward : rightward);
      needed &= dx == 0 ? needed - 1 : ~0U;
      leftward &= dx < 0 ? leftward - 1 : ~0U;
      rightward &= dx > 0 ? rightward - 1 : ~0U;
      const auto through = static_cast<u32>((u64{1} << (bit + dx + 1)) - 1);
      join(before + count_ones(starts & bits_through(bit)), row,
           other_before + count_ones(other_starts & through) + (bit + dx == word_bits ? 1 : 0));
    }
  }
}

/// In a forest in which no parent is above its child. Other threads may change it meanwhile.
TW_FORMULA u32 root_of(u32* parents, u32 member) {
  for (u32 parent = atomic_load(parents[member]); parent != member;) {
    const u32 next = atomic_load(parents[parent]);
    if (next == parent) return parent;
    atomic_store(parents[member], next);
    member = parent;
    parent = next;
  }
  return member;
}

template <bool IsShared = true>
TW_FORMULA void unite(u32* parents, u32 first, u32 second) {
  while (first != second) {
    first = root_of(parents, first);
    second = root_of(parents, second);
    if (first == second) return;
    const u32 high = first < second ? second : first;
    second = first < second ? first : second;
    if constexpr (!IsShared) {
      parents[high] = second;
      return;
    }
    first = atomic_replace(parents[high], high, second);
    if (first == high) return;
  }
}

/// Replaces each parent by the number of its tree, from 1 in the order of the roots. Returns how many there are.
inline u32 number_trees(u32* parents, i64 count) {
  u32 trees = 0;
  for (i64 i = 0; i < count; ++i) parents[i] = parents[i] == i ? ++trees : parents[parents[i]];
  return trees;
}

}  // namespace tilewave::detail
