#include "cuda/map.cuh"

namespace tilewave::detail {

template <class V>
void map_kernel<V>::on_cuda(cuda_launch& on) const {
  if constexpr (!std::is_same_v<V, i128>) {
    if (try_plain_map(on, *this)) return;
  }
  launch_map<V, map_version::general>(on, *this);
}

template void map_kernel<float>::on_cuda(cuda_launch&) const;
template void map_kernel<double>::on_cuda(cuda_launch&) const;
template void map_kernel<i128>::on_cuda(cuda_launch&) const;

}  // namespace tilewave::detail
