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
};

/// Writes a rectangle of the border.
struct pad_kernel : resample_frame {
  pad_axis across;
  pad_axis down;
  pad_rule rule = pad_rule::constant;
  u64 fill = 0;  ///< The bits of a sample.

  TW_FORMULA void run(i64 i) const {
    const i64 plane = i / target.width / target.height;
    const i64 x = target.x + i % target.width;
    const i64 y = target.y + i / target.width % target.height;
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
