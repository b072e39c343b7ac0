#pragma once

#include <tilewave/custom/job.hpp>

#include "kernels/kernel.hpp"

namespace tilewave::detail {

/// A kernel that was compiled with the caller's functor, in the caller's program.
struct custom_kernel {
  custom::chunk part;
  custom::kernel code;
  const void* functor = nullptr;

  void on_cpu() const { code.on_cpu(functor, part); }
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
