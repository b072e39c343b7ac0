#include "kernels/components.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/components.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <bool HasLinks, class SpanOf, class Join>
void visit_words(const run_grid grid, i64 first, i64 count, const SpanOf& span_of, const Join& join) {
  voxel at = grid.words.position_of(first);
  for (i64 word = first; word < first + count; at.x = 0, at.next_row(grid.words)) {
    for (const i64 end = std::min(first + count, word + grid.words.x - at.x); word < end; ++word, ++at.x)
      for_each_link<HasLinks>(grid, word, at, span_of, join);
  }
}

template <class SpanOf, class Join>
void visit_links(const run_grid& grid, i64 first, i64 count, const SpanOf& span_of, const Join& join) {
  grid.has_links ? visit_words<true>(grid, first, count, span_of, join)
                 : visit_words<false>(grid, first, count, span_of, join);
}

void find_pieces(const find_pieces_kernel& kernel) {
  const run_span span = kernel.span;
  std::iota(kernel.forest, kernel.forest + kernel.runs, 0);
  visit_links(
      kernel.grid, span.first_word, kernel.words, [&](int) -> const run_span& { return span; },
      [forest = kernel.forest, first = kernel.first_run](i64 run, int, i64 other)
          HWY_ATTR { unite<false>(forest, static_cast<u32>(run - first), static_cast<u32>(other - first)); });
  kernel.ranks[0] = number_trees(kernel.forest, kernel.runs);
}

void join_pieces(const join_pieces_kernel& kernel) {
  const auto piece_of = [&](int row, i64 run) {
    return kernel.spans[row + 1].pieces[run - kernel.spans[row + 1].first_run] - 1;
  };
  visit_links(
      kernel.grid, kernel.first_word, kernel.words, [&](int row) -> const run_span& { return kernel.spans[row + 1]; },
      [&](i64 run, int row, i64 other) HWY_ATTR {
        if (other < kernel.chunk_first_run) unite(kernel.parents, piece_of(-1, run), piece_of(row, other));
      });
}

/// `values` starts at the word's first run.
template <class T>
HWY_INLINE void paint_word(u32 inside, u32 starts, const T* values, T background, T* HWY_RESTRICT pixels) {
  if (count_ones(starts) > 4) {
    i64 run = -1;
    for (int bit = 0; bit < word_bits; ++bit) {
      run += starts >> bit & 1;
      const T value = values[std::max<i64>(run, 0)];
      pixels[bit] = static_cast<T>(background ^ ((value ^ background) & (0 - (inside >> bit & 1))));
    }
    return;
  }
  HWY_ALIGN static constexpr auto bits = [] {
    std::array<u32, word_bits> each{};
    for (std::size_t bit = 0; bit < word_bits; ++bit) each[bit] = 1U << bit;
    return each;
  }();
  HWY_ALIGN u32 painted[word_bits];
  for (u32& each : painted) each = background;
  for (; starts != 0; starts &= starts - 1) {
    const u32 rest = inside & (0 - (starts & (0 - starts)));
    const u32 value = *values++;
    TW_VECTOR_LOOP
    for (std::size_t bit = 0; bit < word_bits; ++bit) painted[bit] = (rest & bits[bit]) != 0 ? value : painted[bit];
  }
  TW_VECTOR_LOOP
  for (int bit = 0; bit < word_bits; ++bit) pixels[bit] = static_cast<T>(painted[bit]);
}

template <class T>
void paint_rows(const paint_runs_kernel kernel) {
  const auto background = static_cast<T>(kernel.background);
  const int planes = kernel.grid.planes();
  for (i64 row = 0, word = 0; row < kernel.rows; ++row) {
    T* const pixels = reinterpret_cast<T*>(kernel.output) + row * kernel.length;
    for (i64 x = -kernel.skipped; x < kernel.length; x += word_bits, ++word) {
      const u32* const own = kernel.words + word * planes;
      const bool is_whole = x >= 0 && x + word_bits <= kernel.length;
      T part[word_bits];
      T* const into = is_whole ? pixels + x : part;
      if (own[0] == 0) {
        TW_VECTOR_LOOP
        for (int bit = 0; bit < word_bits; ++bit) into[bit] = background;
      } else {
        paint_word(own[0], kernel.grid.starts_in(own),
                   reinterpret_cast<const T*>(kernel.values) + (kernel.firsts[word] - kernel.first_run), background,
                   into);
      }
      if (!is_whole)
        std::copy(part + std::max<i64>(-x, 0), part + std::min<i64>(word_bits, kernel.length - x),
                  pixels + std::max<i64>(x, 0));
    }
  }
}

void paint_runs(const paint_runs_kernel& kernel) {
  kernel.width == 1 ? paint_rows<u8>(kernel) : paint_rows<u32>(kernel);
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void find_pieces_kernel::on_cpu() const { TW_DISPATCH(find_pieces)(*this); }
void join_pieces_kernel::on_cpu() const { TW_DISPATCH(join_pieces)(*this); }
void paint_runs_kernel::on_cpu() const { TW_DISPATCH(paint_runs)(*this); }

void number_pieces_kernel::on_cpu() const {
  std::transform(found.forest, found.forest + found.runs, pieces, [first = earlier](u32 own) { return first + own; });
}

}  // namespace tilewave::detail
#endif
