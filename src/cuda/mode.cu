#include "kernels/mode.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

template <class K>
struct each_mode {
  mode_kernel kernel;
  key_code<K> code;

  __device__ void run(i64 i) const {
    const i64 row = i / kernel.across.count;
    const i64 x = i - row * kernel.across.count;
    const i64 y = row % kernel.down.count;
    const filter_plane at = kernel.plane(row / kernel.down.count);
    kernel.write_pixel(code, at, kernel.cell_at(at, y, x),
                       reinterpret_cast<K*>(at.to + y * kernel.down.to_stride) + x * kernel.samples);
  }
};

}  // namespace

void mode_kernel::on_cuda(cuda_launch& on) const {
  with_width(size_of(source.type), [&]<class K>(K) {
    launch_each(on, each_mode<K>{*this, {source, false}}, planes() * down.count * across.count);
  });
}

}  // namespace tilewave::detail
