#pragma once

// The kernels that turn runs into objects. A piece is what one chunk holds of an object.

#include "formula/run_links.hpp"
#include "kernels/kernel.hpp"

namespace tilewave::detail {

/// Joins the runs of a chunk, which is whole rows or lies within one, and counts its pieces.
struct find_pieces_kernel {
  /// A GPU ranks so many runs in one block.
  static constexpr i64 block_runs = 8192;

  run_grid grid;
  run_span span;
  i64 words = 0;
  i64 first_run = 0;
  i64 runs = 0;

  u32* forest = nullptr;  ///< One for each run. Only `number_pieces_kernel` can read it, and the next.
  u32* ranks = nullptr;   ///< Of `rank_words`. The first is the count.

  static constexpr i64 rank_words(i64 runs) {
    return 2 + divide_up(runs, block_runs) * (2 * block_runs / word_bits + 1);
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Gives each run the number of its piece, from `earlier + 1` in the order of their first runs.
struct number_pieces_kernel {
  find_pieces_kernel found;
  u32 earlier = 0;
  u32* pieces = nullptr;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Unites the pieces of some words with those of the chunks before theirs. It runs on the CPU, on many threads at once.
struct join_pieces_kernel {
  struct numbered_span : run_span {
    const u32* pieces = nullptr;
    i64 first_run = 0;
  };

  run_grid grid;
  numbered_span spans[5];  ///< The words' own, and one for each earlier row.
  i64 first_word = 0;
  i64 words = 0;
  i64 chunk_first_run = 0;
  u32* parents = nullptr;  ///< Of all pieces, from 0.

  void on_cpu() const;
};

/// Gives each pixel the value of its run, or the background.
struct paint_runs_kernel {
  run_grid grid;
  const u32* words = nullptr;
  const i64* firsts = nullptr;
  i64 rows = 0;
  i64 row_words = 0;
  int skipped = 0;  ///< Pixels of each row's first word.
  i64 length = 0;

  int width = 4;  ///< Of a value: 1 or 4 bytes.
  const std::byte* values = nullptr;
  i64 first_run = 0;  ///< The one that the first value belongs to.
  u32 background = 0;
  std::byte* output = nullptr;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
