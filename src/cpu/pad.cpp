#include "kernels/pad.hpp"

#include <algorithm>

namespace tilewave::detail {

void pad_kernel::on_cpu() const {
  const bool lies_over_input = target.x >= across.before && target.right() <= across.before + across.length;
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
        for (i64 x = 0; x < target.width; ++x) write_pixel<K>(plane, x, y);
      }
    }
  });
}

}  // namespace tilewave::detail
