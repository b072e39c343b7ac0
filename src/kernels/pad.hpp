#pragma once

#include "kernels/resample.hpp"

namespace tilewave::detail {

/// Those of `pad_border`, and a mirror image that does not repeat the edge (d c b | a b c d).
enum class pad_rule : u8 { constant, edge, reflect, mirror };

struct pad_axis {
  i64 before = 0;
  i64 length = 1;  ///< Of the input.

  /// Where the input has a position of the result, or -1 beyond a constant border.
  [[nodiscard]] TW_FORMULA i64 source_of(i64 position, pad_rule rule) const {
    position -= before;
    if (position >= 0 && position < length) return position;
    if (rule == pad_rule::constant) return -1;
    if (rule == pad_rule::edge || length == 1) return position < 0 ? 0 : length - 1;
    const i64 repeats = rule == pad_rule::reflect ? 1 : 0;
    const i64 period = 2 * (length - 1 + repeats);
    position = (position < 0 ? -position - repeats : position) % period;
    return position < length ? position : period - repeats - position;
  }

  /// Of the four ends of the three parts of some positions: before the input, over it, and after it.
  [[nodiscard]] TW_FORMULA i64 cut(int which, i64 first, i64 end) const {
    return which == 0 ? first : which == 3 ? end : clamped(before + (which - 1) * length, first, end);
  }
};

/// Writes the pixels of `target` that lie around the input.
struct pad_kernel : resample_frame {
  pad_axis across;
  pad_axis down;
  pad_rule rule = pad_rule::constant;
  u64 fill = 0;  ///< The bits of a sample.

  /// One of three by three parts of `target`, of which the middle one lies over the input. Any may be empty.
  [[nodiscard]] TW_FORMULA rectangle part(int column, int row) const {
    const i64 x = across.cut(column, target.x, target.right());
    const i64 y = down.cut(row, target.y, target.bottom());
    return {x, y, across.cut(column + 1, target.x, target.right()) - x,
            down.cut(row + 1, target.y, target.bottom()) - y};
  }

  [[nodiscard]] TW_FORMULA i64 pixels_in_a_plane() const {
    return target.width * target.height - part(1, 1).width * part(1, 1).height;
  }

  /// A plane's whole rows come first, and then both ends of the others.
  TW_FORMULA void run(i64 i) const {
    const rectangle middle = part(1, 1);
    const i64 plane = i / pixels_in_a_plane();
    const i64 in_whole_rows = target.width * (target.height - middle.height);
    const bool is_end = i % pixels_in_a_plane() >= in_whole_rows;
    const i64 place = i % pixels_in_a_plane() - (is_end ? in_whole_rows : 0);
    const i64 width = target.width - (is_end ? middle.width : 0);
    i64 x = target.x + place % width;
    i64 y = (is_end ? middle.y : target.y) + place / width;
    if (is_end && x >= middle.x) x += middle.width;
    if (!is_end && y >= middle.y) y += middle.height;
    const i64 column = across.source_of(x, rule);
    const i64 row = down.source_of(y, rule);
    with_width(size_of(type), [&]<class K>(K) {
      const K* const pixel = column < 0 || row < 0 ? nullptr : source_pixel<K>(source_plane(plane), column, row);
      K* const into = target_pixel<K>(plane, x, y);
      for (i64 s = 0; s < samples; ++s) into[s] = pixel != nullptr ? pixel[s] : static_cast<K>(fill);
    });
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
