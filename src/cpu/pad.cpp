#include "kernels/pad.hpp"

#include <algorithm>
#include <vector>

namespace tilewave::detail {

void pad_kernel::on_cpu() const {
  const bool lies_over_input = target.x >= across.before && target.right() <= across.before + across.length;
  std::vector<i64> columns;
  for (i64 i = 0; rule != pad_rule::constant && !lies_over_input && i < target.width * samples; ++i)
    columns.push_back((across.source_of(target.x + i / samples, rule) - source.x) * samples + i % samples);
  with_width(size_of(type), [&]<class K>(K) {
    for (i64 row = 0; row < planes() * target.height; ++row) {
      const i64 plane = row / target.height;
      const i64 y = row % target.height;
      K* const into = target_pixel<K>(plane, target.x, target.y + y);
      if (rule == pad_rule::constant) {
        std::fill_n(into, target.width * samples, static_cast<K>(fill));
      } else if (lies_over_input) {
        std::copy_n(source_pixel<K>(source_plane(plane), target.x - across.before, down.source_of(target.y + y, rule)),
                    target.width * samples, into);
      } else {
        const K* const pixels = source_pixel<K>(source_plane(plane), source.x, down.source_of(target.y + y, rule));
        std::ranges::transform(columns, into, [pixels](i64 column) { return pixels[column]; });
      }
    }
  });
}

}  // namespace tilewave::detail
