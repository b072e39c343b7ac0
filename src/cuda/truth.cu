#include "kernels/truth.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

__global__ void __launch_bounds__(usual_threads) write_truth(const truth_kernel kernel, i64 vectors) {
  for (i64 i = grid_thread(); i < vectors; i += grid_threads()) {
    pack<u32, 4> words = load_pack<u32, 4>(reinterpret_cast<const u32*>(kernel.from) + 4 * i);
    for (u32& word : words.values) word = __vsetne4(word, 0);
    store_pack(reinterpret_cast<u32*>(kernel.to) + 4 * i, words);
  }
  for (i64 i = 16 * vectors + grid_thread(); i < kernel.count; i += grid_threads()) kernel.to[i] = kernel.from[i] != 0;
}

}  // namespace

void truth_kernel::on_cuda(cuda_launch& on) const {
  const i64 vectors = is_aligned(from, 16) && is_aligned(to, 16) ? count / 16 : 0;
  on.run(write_truth, std::min<i64>(count / (16 * usual_threads) + 1, 1 << 30), usual_threads, 0, *this, vectors);
}

}  // namespace tilewave::detail
