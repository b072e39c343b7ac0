#pragma once

#include "formula/voxels.hpp"
#include "kernels/kernel.hpp"

namespace tilewave::detail {

template <class Formula>
using result_of_formula = std::invoke_result_t<Formula&, voxel, i64>;

/// Writes `formula(position, index)` for each element of a box, both counted from its corner. A thread has its own copy
/// of the formula. kernels/voxel_formulas.hpp lists those that are compiled.
template <class Formula>
struct each_voxel_kernel {
  Formula formula;
  voxel extent;
  result_of_formula<Formula>* output = nullptr;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
