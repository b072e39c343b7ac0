#include "cpu/targets.hpp"
#include "kernels/voxel_formulas.hpp"

#define HWY_TARGET_INCLUDE "cpu/each_voxel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class Formula>
[[gnu::flatten]] void each_voxel(const each_voxel_kernel<Formula>& kernel) {
  Formula formula = kernel.formula;
  const voxel extent = kernel.extent;
  auto* HWY_RESTRICT const output = kernel.output;
  i64 start = 0;
  for (voxel row; row.volume < extent.volume; row.next_row(extent), start += extent.x) {
    for (i64 x = 0; x < extent.x; ++x) output[start + x] = formula({row.volume, row.z, row.y, x}, start + x);
  }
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
