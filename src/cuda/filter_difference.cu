// What a top-hat has left of its input.

#include "cuda/filter_tile.cuh"

namespace tilewave::detail {
namespace {

/// A thread has `Count` neighbouring samples of each row.
template <class T, int Count>
__global__ void __launch_bounds__(tile_threads)
    subtract(const __grid_constant__ difference_kernel kernel, const T missing, const strip_grid grid) {
  const strip at = grid.of_block(kernel);
  const auto left = static_cast<int>(threadIdx.x) * Count;
  if (left >= at.columns) return;
  const std::byte* const from = kernel.source_row(at.plane, at.top) + (at.left + left) * sizeof(T);
  std::byte* const to = at.corner(kernel, 0) + left * sizeof(T);
  constexpr int batch = Count > 1 ? 4 : 8;
  TW_ROLLED
  for (int top = 0; top < at.rows; top += batch) {
    pack<T, Count> results[batch];
    TW_UNROLL
    for (int i = 0; i < batch; ++i) {
      const int row = min(top + i, at.rows - 1);
      const auto samples = load_pack<T, Count>(reinterpret_cast<const T*>(from + row * kernel.down.from_stride));
      const auto grounds = load_pack<T, Count>(reinterpret_cast<const T*>(to + row * kernel.down.to_stride));
      TW_UNROLL
      for (int k = 0; k < Count; ++k)
        results[i].values[k] =
            above_background(samples.values[k], grounds.values[k], kernel.source.has_nodata, missing);
    }
    TW_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (top + i < at.rows) store_pack(reinterpret_cast<T*>(to + (top + i) * kernel.down.to_stride), results[i]);
    }
  }
}

/// Whether every row on both sides is whole aligned runs of 8 bytes.
bool is_in_runs(const difference_kernel& kernel) {
  i64 misalignment = (kernel.across.count * size_of(kernel.source.type)) | kernel.down.from_stride |
                     kernel.down.to_stride | kernel.deep.from_stride | kernel.deep.to_stride;
  for (int axis = 0; axis < 2; ++axis) misalignment |= kernel.from_stack[axis] | kernel.to_stack[axis];
  return kernel.samples == 1 && misalignment % 8 == 0 && is_aligned(kernel.from, 8) && is_aligned(kernel.to, 8);
}

}  // namespace

void difference_kernel::on_cuda(cuda_launch& on) const {
  with_type(source.type, [&]<class T>(T) {
    constexpr int run = 8 / sizeof(T);
    const bool has_runs = is_in_runs(*this);
    strip_grid::filling(on, *this, tile_threads * (has_runs ? run : 1), 32)
        .run(on, has_runs ? subtract<T, run> : subtract<T, 1>, *this, source.missing<T>());
  });
}

}  // namespace tilewave::detail
