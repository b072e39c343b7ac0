#include "kernels/stretch.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {

template <class V>
void stretch_terms_kernel<V>::on_cuda(cuda_launch& on) const {
  launch_each(on, *this, count);
}

template <class V>
void percentile_terms_kernel<V>::on_cuda(cuda_launch& on) const {
  launch_each(on, *this, 1);
}

template struct percentile_terms_kernel<float>;
template struct percentile_terms_kernel<double>;
template struct stretch_terms_kernel<float>;
template struct stretch_terms_kernel<double>;
template struct stretch_terms_kernel<i128>;

}  // namespace tilewave::detail
