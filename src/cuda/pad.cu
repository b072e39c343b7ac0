#include "kernels/pad.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {

void pad_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, planes() * target.height * target.width); }

}  // namespace tilewave::detail
