// Four threads search together, each loading a quarter of a node, so that a node costs the cache one access. They take
// their four queries down the tree side by side, which keeps four loads in flight for each.

#include "kernels/search.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr int team = node_bytes / 16;

/// No GPU holds a tree of 2^32 nodes.
template <class Key>
__global__ void __launch_bounds__(usual_threads) search(const __grid_constant__ search_kernel kernel) {
  constexpr u32 fan_out = node_bytes / sizeof(Key);
  const i64 i = grid_thread();
  const int member = threadIdx.x % team;
  const auto own = static_cast<Key>(kernel.layout.key_of(kernel.queries, min(i, kernel.count - 1)));
  Key queries[team];
  for (int k = 0; k < team; ++k) queries[k] = shuffle_from(own, threadIdx.x % warp_threads - member + k);

  u32 nodes[team]{};
  for (int level = kernel.layout.levels - 1;; --level) {
    const auto* const quarters =
        reinterpret_cast<const uint4*>(kernel.tree) + kernel.layout.starts[level] * team + member;
    uint4 loaded[team];
    for (int k = 0; k < team; ++k) loaded[k] = __ldg(quarters + u64{nodes[k]} * team);
    // A byte for each query counts the entries below it.
    u32 below = 0;
    for (int k = 0; k < team; ++k) {
      for (const Key entry : cast_bits<pack<Key, per_vector<Key>>>(loaded[k]).values) {
        if (entry < queries[k]) below += 1U << (8 * k);
      }
    }
    below += __shfl_xor_sync(whole_warp, below, 1);
    below += __shfl_xor_sync(whole_warp, below, 2);
    if (level == 0) {
      u32 node = nodes[0];
      for (int k = 1; k < team; ++k) node = member == k ? nodes[k] : node;
      if (i < kernel.count) kernel.write(i, own, i64{node} * fan_out + (below >> (8 * member) & 0xFF));
      return;
    }
    for (int k = 0; k < team; ++k) nodes[k] = nodes[k] * fan_out + (below >> (8 * k) & 0xFF);
  }
}

}  // namespace

void search_kernel::on_cuda(cuda_launch& on) const {
  on.run(layout.key_bytes() == 8 ? search<u64> : search<u32>, divide_up(count, usual_threads), usual_threads, 0, *this);
}

void tree_keys_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, count); }
void fit_queries_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, count); }
void range_sum_kernel::on_cuda(cuda_launch& on) const { launch_each(on, *this, count); }

}  // namespace tilewave::detail
