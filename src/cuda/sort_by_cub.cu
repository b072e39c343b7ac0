// The namespace keeps these kernels apart from those of another CUB in the caller's program.
#define CUB_WRAPPED_NAMESPACE tilewave_own
#define CCCL_DISABLE_NVTX
#include <cub/device/device_radix_sort.cuh>

#include "cuda/sort.cuh"

namespace tilewave::detail {

namespace {

template <class K>
bool sort_as(cuda_launch& on, const sort_kernel& kernel) {
  using radix = tilewave_own::cub::DeviceRadixSort;
  const auto* const keys = reinterpret_cast<const K*>(kernel.keys);
  auto* const sorted = reinterpret_cast<K*>(kernel.sorted_keys);
  const auto count = static_cast<int>(kernel.segments.elements);
  std::size_t bytes = 0;
  const auto call = [&](void* scratch) {
    check_cuda(kernel.payload.width > 0
                   ? radix::SortPairs(scratch, bytes, keys, sorted, reinterpret_cast<const u32*>(kernel.values),
                                      reinterpret_cast<u32*>(kernel.sorted_values), count, 0, 32, on.stream())
                   : radix::SortKeys(scratch, bytes, keys, sorted, count, 0, 32, on.stream()),
               "sorting");
  };
  call(nullptr);
  if (std::cmp_greater(bytes, kernel.scratch_bytes)) return false;
  call(kernel.scratch);
  return true;
}

}  // namespace

bool try_sort_by_cub(cuda_launch& on, const sort_kernel& kernel) {
  const segmentation& all = kernel.segments;
  if (kernel.order.width != 4 || kernel.order.is_of_reals() || kernel.order.has_nodata || all.offsets != nullptr ||
      all.count != 1 || all.elements < 64 * kib || !std::in_range<int>(all.elements) || kernel.sorted_keys == nullptr ||
      kernel.sorted_keys == kernel.keys ||
      (kernel.payload.width > 0 && (kernel.values == nullptr || kernel.payload.result_width != 4))) {
    return false;
  }
  // A rising order flips no bit of u32, and the sign of i32.
  if (kernel.order.flip == 0) return sort_as<u32>(on, kernel);
  return kernel.order.flip == sign_bit<u32> && sort_as<i32>(on, kernel);
}

}  // namespace tilewave::detail
