#include "kernels/missing.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr i64 piece_length = 8 * usual_threads;

i64 blocks_for(i64 count) { return std::min<i64>(count / usual_threads + 1, 1 << 30); }

template <class T, class W>
__global__ void __launch_bounds__(usual_threads) show_pixels(const visible_kernel kernel) {
  for (i64 i = grid_thread(); i < kernel.pixels; i += grid_threads()) {
    const T* const from = reinterpret_cast<const T*>(kernel.from) + i * kernel.samples;
    W* const to = reinterpret_cast<W*>(kernel.to) + i * kernel.samples;
    const T alpha = from[kernel.samples - 1];
    for (i64 s = 0; s < kernel.samples; ++s) to[s] = kernel.shown<W>(from[s], alpha);
  }
}

/// A block takes pieces of rows, so that a thread divides only once for several samples.
template <class T, class Resampling>
__global__ void __launch_bounds__(usual_threads)
    repair_rows(const repair_kernel<Resampling> kernel, i64 pieces_in_a_row) {
  const Resampling& done = kernel.done;
  const sample_rules<T, double> rules(true, done.nodata);
  const i64 count = done.target.width * done.samples;
  for (i64 piece = blockIdx.x; piece < done.planes() * done.target.height * pieces_in_a_row; piece += gridDim.x) {
    const i64 line = piece / pieces_in_a_row;
    const i64 plane = line / done.target.height;
    const i64 row = line - plane * done.target.height;
    const i64 first = (piece - line * pieces_in_a_row) * piece_length;
    T* const samples = done.template target_pixel<T>(plane, done.target.x, done.target.y + row);
    for (i64 i = first + threadIdx.x; i < first + piece_length && i < count; i += usual_threads) {
      if (is_nan(kernel.value_of(rules, samples[i]))) kernel.repair(rules, plane, row, i, samples[i]);
    }
  }
}

}  // namespace

void visible_kernel::on_cuda(cuda_launch& on) const {
  with_types([&]<class T, class W>(T, W) { on.run(show_pixels<T, W>, blocks_for(pixels), usual_threads, 0, *this); });
}

template <class Resampling>
void repair_kernel<Resampling>::on_cuda(cuda_launch& on) const {
  const i64 pieces_in_a_row = divide_up(done.target.width * done.samples, piece_length);
  const i64 blocks = std::clamp<i64>(done.planes() * done.target.height * pieces_in_a_row, 1, 1 << 30);
  with_type(done.type,
            [&]<class T>(T) { on.run(repair_rows<T, Resampling>, blocks, usual_threads, 0, *this, pieces_in_a_row); });
}

template void repair_kernel<resize_kernel>::on_cuda(cuda_launch&) const;
template void repair_kernel<warp_kernel>::on_cuda(cuda_launch&) const;

}  // namespace tilewave::detail
