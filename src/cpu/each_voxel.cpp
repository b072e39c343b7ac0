#include <algorithm>

#include "cpu/targets.hpp"
#include "kernels/voxel_formulas.hpp"

#define HWY_TARGET_INCLUDE "cpu/each_voxel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class Formula, class Result>
HWY_INLINE void fill_row(Formula& formula, voxel row, i64 start, i64 width, Result* HWY_RESTRICT output) {
  for (i64 x = 0; x < width; ++x) output[x] = formula({row.volume, row.z, row.y, x}, start + x);
}

/// Between the ends of a row, the lowest neighbours come from whole rows, with no branch for each pixel.
template <class K>
HWY_INLINE void fill_row(find_tops<K>& formula, voxel row, i64 start, i64 width, u8* HWY_RESTRICT output) {
  constexpr i64 block = 512;
  const surroundings& levels = formula.levels;
  for (i64 left = 1; left + 1 < width; left += block) {
    const i64 count = std::min(block, width - 1 - left);
    const voxel first{row.volume, row.z, row.y, left};
    const K* const own = levels.place_of<K>(first);
    const K* const wanted = formula.wanted + start + left;
    K lowest[block];
    for (i64 i = 0; i < count; ++i) lowest[i] = std::min(own[i - 1], own[i + 1]);
    levels.for_each_neighbour(first, true, [&](int dz, int dy, int dx) HWY_ATTR {
      if (dx != 0) return;
      const K* const other = own + levels.step(dz, dy, 0);
      for (i64 i = 0; i < count; ++i)
        lowest[i] = std::min(std::min(lowest[i], other[i]), std::min(other[i - 1], other[i + 1]));
    });
    for (i64 i = 0; i < count; ++i) {
      const K level = own[i];
      const int marks =
          top::is_top | (lowest[i] == level ? top::is_flat : 0) | (wanted[i] == level ? top::may_peak : 0);
      output[left + i] = static_cast<u8>((level == unreached<K>) | (lowest[i] < level) ? 0 : marks);
    }
  }
  for (i64 x = 0; x < width; x += std::max<i64>(width - 1, 1))
    output[x] = formula({row.volume, row.z, row.y, x}, start + x);
}

template <class Formula>
[[gnu::flatten]] void each_voxel(const each_voxel_kernel<Formula>& kernel) {
  Formula formula = kernel.formula;
  const voxel extent = kernel.extent;
  i64 start = 0;
  for (voxel row; row.volume < extent.volume; row.next_row(extent), start += extent.x)
    fill_row(formula, row, start, extent.x, kernel.output + start);
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

template <class Formula>
void each_voxel_kernel<Formula>::on_cpu() const {
  TW_DISPATCH(each_voxel<Formula>)(*this);
}

#define TW_COMPILE(formula) template void each_voxel_kernel<formula>::on_cpu() const;
TW_FOR_EACH_VOXEL_FORMULA(TW_COMPILE)

}  // namespace tilewave::detail
#endif
