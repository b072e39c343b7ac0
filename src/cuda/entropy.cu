#include "kernels/entropy.hpp"

#include "cuda/filter_tile.cuh"

namespace tilewave::detail {
namespace {

template <class Count>
constexpr int counting_threads = 128 / sizeof(Count);

/// Each thread slides a histogram down a column. All of its counts lie in one bank.
template <class Count>
__global__ void __launch_bounds__(counting_threads<Count>)
    slide_histograms(const __grid_constant__ entropy_kernel kernel, const no_options, const strip_grid grid) {
  constexpr u32 threads = counting_threads<Count>;
  constexpr u32 in_a_word = 4 / sizeof(Count);
  __shared__ u32 words[256 / in_a_word * threads];
  const strip at = grid.of_block(kernel);
  if (static_cast<int>(threadIdx.x) >= at.columns) return;
  for (u32 i = 0; i < 256 / in_a_word; ++i) words[i * threads + threadIdx.x] = 0;
  auto* const counts = reinterpret_cast<std::byte*>(words + threadIdx.x);

  const filter_axis& across = kernel.across;
  const auto width = static_cast<int>(across.size);
  const auto height = static_cast<int>(kernel.down.size);
  const i64 left = across.first - across.before + at.left + threadIdx.x;
  const bool is_inside = left >= 0 && left + width <= across.length;
  u32 sum = 0;
  const auto count_row = [&](int y, auto enters) {
    const auto count = [&](u32 level) {
      // A volatile access may alias the words that were cleared.
      auto* const place =
          reinterpret_cast<volatile Count*>(counts + level / in_a_word * threads * 4) + level % in_a_word;
      const u32 lower = *place - (enters ? 0 : 1);
      *place = static_cast<Count>(lower + (enters ? 1 : 0));
      sum += enters ? __ldg(kernel.steps + lower) : 0 - __ldg(kernel.steps + lower);
    };
    TW_ROLLED
    for (int z = 0; z < kernel.deep.size; ++z) {
      const std::byte* const row = kernel.seek(kernel.seek(at.plane.from, kernel.deep, at.plane.nearest + z),
                                               kernel.down, kernel.down.first - kernel.down.before + at.top + y);
      if (is_inside && row != nullptr) {
        const auto* next = reinterpret_cast<const u8*>(row) + (left - across.source_first) * across.from_stride;
#pragma unroll 4
        for (int x = 0; x < width; ++x, next += across.from_stride) count(__ldg(next));
        continue;
      }
      TW_ROLLED
      for (int x = 0; x < width; ++x) {
        const std::byte* const found = kernel.seek(row, across, left + x);
        count(found != nullptr ? static_cast<u32>(*found) : 0);
      }
    }
  };
  TW_ROLLED
  for (int y = 1 - height; y < at.rows; ++y) {
    count_row(y + height - 1, std::true_type{});
    if (y < 0) continue;
    *reinterpret_cast<float*>(at.corner(kernel, y) + threadIdx.x * across.to_stride) = kernel.entropy_of(sum);
    count_row(y, std::false_type{});
  }
}

template <class Count>
void launch_entropy(cuda_launch& on, const entropy_kernel& kernel) {
  strip_grid grid = strip_grid::filling(on, kernel, counting_threads<Count>,
                                        static_cast<int>(std::max<i64>(128, 4 * kernel.down.size)));
  grid.threads = counting_threads<Count>;
  grid.run(on, slide_histograms<Count>, kernel, no_options{});
}

}  // namespace

void entropy_kernel::on_cuda(cuda_launch& on) const {
  deep.size* down.size* across.size < 256 ? launch_entropy<u8>(on, *this) : launch_entropy<u16>(on, *this);
}

}  // namespace tilewave::detail
