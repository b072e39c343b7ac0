#include "kernels/pad.hpp"

#include <algorithm>
#include <vector>

namespace tilewave::detail {
namespace {

template <class K>
void write_part(const pad_kernel& kernel, const rectangle& part, bool lies_over_columns) {
  const i64 samples = kernel.samples;
  std::vector<i64> columns;
  for (i64 i = 0; kernel.rule != pad_rule::constant && !lies_over_columns && i < part.width * samples; ++i)
    columns.push_back((kernel.across.source_of(part.x + i / samples, kernel.rule) - kernel.source.x) * samples +
                      i % samples);
  for (i64 row = 0; row < kernel.planes() * part.height; ++row) {
    const i64 plane = row / part.height;
    const i64 y = part.y + row % part.height;
    K* const into = kernel.target_pixel<K>(plane, part.x, y);
    const auto source_at = [&](i64 x) {
      return kernel.source_pixel<K>(kernel.source_plane(plane), x, kernel.down.source_of(y, kernel.rule));
    };
    if (kernel.rule == pad_rule::constant) {
      std::fill_n(into, part.width * samples, static_cast<K>(kernel.fill));
    } else if (lies_over_columns) {
      std::copy_n(source_at(part.x - kernel.across.before), part.width * samples, into);
    } else {
      std::ranges::transform(columns, into,
                             [pixels = source_at(kernel.source.x)](i64 column) { return pixels[column]; });
    }
  }
}

}  // namespace

void pad_kernel::on_cpu() const {
  for (int i = 0; i < 9; ++i) {
    const rectangle own = part(i % 3, i / 3);
    if (i == 4 || own.width == 0 || own.height == 0) continue;
    with_width(size_of(type), [&]<class K>(K) { write_part<K>(*this, own, i % 3 == 1); });
  }
}

}  // namespace tilewave::detail
