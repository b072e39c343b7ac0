#pragma once

// Selection by radix: each pass counts the next digit of the keys that share the digits found so far. The searches stay
// where the counting ran, so the host need not wait between passes.

#include "kernels/histogram.hpp"

namespace tilewave::detail {

inline constexpr int most_searches = 32;  ///< In one kernel.

/// The value just below a percentile's position, or just above it.
struct wanted_rank {
  double percent = 0;
  bool is_above = false;
};

/// The least and the greatest value need no search above them.
constexpr bool lies_at_end(double percent) { return percent == 0 || percent == 100; }

struct rank_search {
  u64 total = 0;        ///< Of all the values that count.
  double fraction = 0;  ///< Of the way from the value below to the one above.
  u64 prefix = 0;
  u64 rank = 0;        ///< Among the values that start with `prefix`.
  u64 candidates = 0;  ///< How many those are.

  static TW_FORMULA rank_search among(u64 total, const wanted_rank& wanted) {
    const u64 last = total > 0 ? total - 1 : 0;
    const double position = static_cast<double>(last) * (wanted.percent / 100);
    const auto below = static_cast<u64>(position);
    return {.total = total,
            .fraction = position - ::floor(position),
            .rank = wanted.is_above && below < last ? below + 1 : below};
  }

  /// `before` values have a smaller digit, and `count` this one.
  [[nodiscard]] TW_FORMULA rank_search with_digit(int bits, u64 digit, u64 before, u64 count) const {
    return {total, fraction, prefix << bits | digit, rank - before, count};
  }
};

/// Searches with the same prefix share a table of counts. The tables are in the order of their first searches.
struct search_list {
  const rank_search* searches = nullptr;
  int size = 0;

  [[nodiscard]] TW_FORMULA int first_like(int index) const {
    int first = 0;
    while (searches[first].prefix != searches[index].prefix) ++first;
    return first;
  }

  [[nodiscard]] TW_FORMULA i64 tables_before(int index) const {
    i64 tables = 0;
    for (int i = 0; i < index; ++i) tables += first_like(i) == i ? 1 : 0;
    return tables;
  }

  [[nodiscard]] TW_FORMULA i64 table_of(int index) const { return tables_before(first_like(index)); }
};

/// Counts the next digit for each prefix of a list.
struct next_digits_kernel {
  digit_histogram_kernel common;  ///< Its `counts` are tables end to end, and its prefix is not used.
  search_list list;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Finds each search's next digit in its table.
struct narrowing_kernel {
  const u64* tables = nullptr;
  int digit_bits = 8;
  search_list before;  ///< For the first digit it has only a size, and there is one table.
  wanted_rank wanted[most_searches]{};
  rank_search* after = nullptr;

  [[nodiscard]] TW_FORMULA const u64* table_for(int index) const {
    return before.searches != nullptr ? tables + (before.table_of(index) << digit_bits) : tables;
  }

  /// `total` is that of its table.
  [[nodiscard]] TW_FORMULA rank_search search_at(int index, u64 total) const {
    return before.searches != nullptr ? before.searches[index] : rank_search::among(total, wanted[index]);
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
