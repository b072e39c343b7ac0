#include "embedding/rude_kernels.hpp"

namespace tilewave::testing {
namespace {

__global__ void wait_for(const volatile int* released) {
  for (int i = 0; i < 50000 && *released == 0; ++i) __nanosleep(100000);
}

__global__ void write_to(int* memory) { *memory = 1; }

}  // namespace

void stall(cudaStream_t stream, const int* released) { wait_for<<<1, 1, 0, stream>>>(released); }
void crash(cudaStream_t stream) { write_to<<<1, 1, 0, stream>>>(nullptr); }

}  // namespace tilewave::testing
