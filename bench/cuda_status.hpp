#pragma once

#include <memory>

#include <cuda_runtime_api.h>

#include <tilewave/error.hpp>

namespace tilewave::bench {

inline void require(cudaError_t status) {
  if (status != cudaSuccess) throw device_error(cudaGetErrorString(status));
}

/// Waits for the legacy default stream, and so for every blocking one, and throws if anything since the last wait
/// failed.
inline void finish_gpu() {
  require(cudaStreamSynchronize(nullptr));
  require(cudaGetLastError());
}

inline std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  require(cudaStreamCreate(&stream));
  return {stream, cudaStreamDestroy};
}

}  // namespace tilewave::bench
