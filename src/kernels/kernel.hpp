#pragma once

// A kernel is a struct of plain arguments with two member functions: `on_cpu`, in src/cpu, does the work on the calling
// thread; `on_cuda`, in src/cuda, enqueues it. Both give the same bits. Pointers are to memory of the device that runs
// it, aligned to their element type and no further.

#include "core/types.hpp"

namespace tilewave::detail {

class cuda_launch;

}  // namespace tilewave::detail
