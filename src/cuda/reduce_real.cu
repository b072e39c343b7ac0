#include "cuda/reduce.cuh"

namespace tilewave::detail {

void launch_real_reduction(cuda_launch& on, const reduce_kernel& kernel) {
  with_accumulator(kernel.what, kernel.input.type, [&](const auto& empty) {
    if constexpr (is_exact_sum<std::decay_t<decltype(empty)>>) launch_reduction(on, kernel, empty);
  });
}

}  // namespace tilewave::detail
