#include "cuda/common.cuh"
#include "kernels/voxel_formulas.hpp"

namespace tilewave::detail {
namespace {

/// The formulas of tables are long, and run on few elements.
template <class Formula>
constexpr int in_flight = requires { Formula::is_of_table; } ? 1 : 4;

template <class Formula>
__global__ void __launch_bounds__(usual_threads)
    each_voxel(const __grid_constant__ each_voxel_kernel<Formula> kernel, i64 count) {
  Formula formula = kernel.formula;
  const i64 first = i64{blockIdx.x} * usual_threads * in_flight<Formula> + threadIdx.x;
  result_of_formula<Formula> results[in_flight<Formula>];
  voxel at{.x = kernel.extent.x};
  TW_UNROLL
  for (int k = 0; k < in_flight<Formula>; ++k, at.x += usual_threads) {
    const i64 index = min(first + k * usual_threads, count - 1);
    if (at.x >= kernel.extent.x) at = kernel.extent.position_of(index);
    results[k] = formula(at, index);
  }
  TW_UNROLL
  for (int k = 0; k < in_flight<Formula>; ++k) {
    if (first + k * usual_threads < count) kernel.output[first + k * usual_threads] = results[k];
  }
}

}  // namespace

template <class Formula>
void each_voxel_kernel<Formula>::on_cuda(cuda_launch& on) const {
  on.run(each_voxel<Formula>, divide_up(extent.count(), usual_threads * in_flight<Formula>), usual_threads, 0, *this,
         extent.count());
}

#define TW_COMPILE(formula) template void each_voxel_kernel<formula>::on_cuda(cuda_launch&) const;
TW_FOR_EACH_VOXEL_FORMULA(TW_COMPILE)

}  // namespace tilewave::detail
