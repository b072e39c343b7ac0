#include "kernels/custom.hpp"

#include "cuda/launch.hpp"

namespace tilewave::detail {

void custom_kernel::on_cuda(cuda_launch& on) const {
  // The caller may have been compiled to read a null stream as its thread's own.
  const int status = code.on_gpu(functor, part, on.stream() != nullptr ? on.stream() : cudaStreamLegacy);
  check_cuda(static_cast<cudaError_t>(status), "launching the functor's kernel");
}

}  // namespace tilewave::detail
