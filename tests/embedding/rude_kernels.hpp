#pragma once

#include <cuda_runtime_api.h>

namespace tilewave::testing {

/// Holds up the stream until the pinned word is not zero, or for five seconds.
void stall(cudaStream_t stream, const int* released);

/// Writes through a null pointer, which breaks the context.
void crash(cudaStream_t stream);

}  // namespace tilewave::testing
