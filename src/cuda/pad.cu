#include "kernels/pad.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {

void pad_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, planes() * pixels_in_a_plane()); }

}  // namespace tilewave::detail
