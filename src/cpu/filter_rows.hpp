#pragma once

// How rows go in and out of the CPU's filters, which see only reals or keys. A filter takes one strip of columns at a
// time, narrow enough that the rows of a window stay in the cache.

#include <tuple>
#include <vector>

#include "kernels/filter.hpp"

namespace tilewave::detail {

/// Zeroed rows that start on a cache line. Whole vectors may run up to `slack` bytes past the end of each.
class scratch_rows {
 public:
  static constexpr i64 slack = 128;

  scratch_rows(i64 rows, i64 bytes);

  [[nodiscard]] i64 pitch() const { return pitch_; }
  [[nodiscard]] std::byte* operator[](i64 row) const { return first_ + row * pitch_; }

 private:
  i64 pitch_;
  std::vector<std::byte> memory_;
  std::byte* first_;
};

/// Converts elements of one form to or from what a filter holds.
struct row_converter {
  using function = void(const row_converter&, const std::byte* from, i64 count, std::byte* to);

  row_converter(const sample_form& samples, filter_math math, bool reads);
  void operator()(const std::byte* from, i64 count, std::byte* to) const;

  sample_form form;
  std::tuple<key_code<u8>, key_code<u16>, key_code<u32>, key_code<u64>> codes;
  function* convert = nullptr;  ///< Null where a copy does it.
  i64 from_width;
  i64 to_width;
};

/// The terms of a sum or a minimum: a row for each, and for a sum a weight.
struct fold_terms {
  const std::byte* const* rows = nullptr;
  const std::byte* weights = nullptr;
  i64 count = 0;
};

/// Sums or minima of `count` elements of `scratch_rows`, for one held type.
struct row_folds {
  i64 width;
  void (*many)(fold_terms terms, i64 count, std::byte* into);

  /// Likewise for two windows. The lower one starts a row later, so there is one more row than there are terms.
  void (*pair)(fold_terms terms, i64 count, std::byte* upper, std::byte* lower);

  /// Adds one term. `into` may be either row.
  void (*one)(const std::byte* so_far, double weight, const std::byte* row, i64 count, std::byte* into);
};

row_folds row_folds_for(filter_math math, dtype type);

/// The state of a filter's walk down one strip of one plane after another.
class filter_strip {
 public:
  /// `rows_in_cache` rows of a strip are in use at once, and should take about `cache_bytes`.
  filter_strip(const filter_frame& frame, filter_math math, i64 rows_in_cache, i64 cache_bytes = 24 * kib);

  /// Moves to the next strip, or first of all to the first. False if there is none.
  bool next();

  /// Elements in a row of the strip's results, and of its source with the halo.
  [[nodiscard]] i64 results() const { return pixels_ * frame_.samples; }
  [[nodiscard]] i64 inputs() const { return (pixels_ + frame_.across.size - 1) * frame_.samples; }

  /// Bytes in the longest row of inputs, as held.
  [[nodiscard]] i64 row_bytes() const;

  /// Reads row `row` of the windows, counted from the top of the first, in plane `depth` of them. The next row read is
  /// likely to be `step` further on, or in the cache if that is 0.
  void read(i64 depth, i64 row, std::byte* into, i64 step = 1);

  /// Writes the next row of results.
  void write(const std::byte* held);

 private:
  void read_border(const std::byte* row, i64 first, i64 pixels, std::byte* into);

  const filter_frame& frame_;
  row_converter reader_;
  row_converter writer_;
  i64 widest_;
  std::vector<std::byte> border_;
  scratch_rows unturned_;

  i64 number_ = -1;
  filter_plane plane_{};
  i64 left_ = 0;
  i64 pixels_ = 0;
  i64 written_ = 0;
};

/// The rows of a whole window, as it moves down a strip.
class window_rows {
 public:
  /// It holds `ahead` more rows below the window.
  window_rows(const filter_frame& frame, filter_strip& strip, i64 ahead = 0);

  /// Reads what the window of result `row` lacks. Rows come in order from 0.
  void move_to(i64 row);

  /// The window's rows in its plane `depth`, from the top.
  [[nodiscard]] const std::byte* const* rows(i64 depth) const { return &ring_[2 * depth * height_ + top_]; }

  /// Those of all planes.
  template <class T>
  void list_rows(std::vector<const T*>& into) const {
    into.clear();
    for (i64 i = 0; i < depth_ * height_; ++i)
      into.push_back(reinterpret_cast<const T*>(rows(i / height_)[i % height_]));
  }

 private:
  filter_strip& strip_;
  i64 depth_;
  i64 height_;
  scratch_rows memory_;
  std::vector<const std::byte*> ring_;  ///< Each plane's rows twice over, so that any rotation is a run.
  i64 top_ = 0;
};

}  // namespace tilewave::detail
