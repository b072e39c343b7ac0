#include "kernels/fault.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

__global__ void report_fault(const report_fault_kernel kernel) { kernel.run(); }

}  // namespace

void report_fault_kernel::on_cuda(cuda_launch& on) const { on.run(report_fault, 1, 1, 0, *this); }

}  // namespace tilewave::detail
