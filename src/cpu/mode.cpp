#include "kernels/mode.hpp"

#include <utility>
#include <vector>

namespace tilewave::detail {

void mode_kernel::on_cpu() const {
  std::vector<voxel_range> columns;
  for (i64 x = 0; x < across.count; ++x) columns.push_back(cell_of(across.first + x, across.length, lengths[2]));
  with_width(size_of(source.type), [&]<class K>(K) {
    const key_code<K> code(source, false);
    for (i64 row = 0; row < planes() * down.count; ++row) {
      const filter_plane at = plane(row / down.count);
      in_space<voxel_range> cell = cell_at(at, row % down.count, 0);
      for (auto* pixel = reinterpret_cast<K*>(at.to + row % down.count * down.to_stride);
           const voxel_range& column : columns) {
        cell[2] = column;
        write_pixel(code, at, cell, std::exchange(pixel, pixel + samples));
      }
    }
  });
}

}  // namespace tilewave::detail
