#include "kernels/nl_means.hpp"

#include "cuda/filter_tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int own_rows = 8;
constexpr int compared_rows = own_rows + nl_means_kernel::longest_patch - 1;

using floats = plain_coding<float>;

/// For each offset a thread sums the squared differences down a column, and then its neighbours' sums.
template <int Colours>
__global__ void __launch_bounds__(tile_threads, 2)
    denoise(const __grid_constant__ nl_means_kernel kernel, const __grid_constant__ floats coding,
            const strip_grid grid) {
  __shared__ float columns[2][own_rows][tile_threads];
  const strip at = grid.of_block(kernel);
  const auto thread = static_cast<int>(threadIdx.x);
  const auto [deep, down, across] = kernel.patch;
  const auto middle = static_cast<int>(kernel.down.before);
  const auto of_colour = [&](int colour) {
    strip moved = at;
    moved.plane.from += colour * sizeof(float);
    moved.plane.to += colour * sizeof(float);
    return moved;
  };
  const auto column_at = [&](int colour, int z, int x) {
    return column_reader<floats>(kernel, coding, of_colour(colour), kernel.deep.before + z,
                                 kernel.across.before + thread + x);
  };
  float own[Colours][own_rows];
  float pulls[Colours][own_rows]{};
  float weights[own_rows]{};
  TW_UNROLL
  for (int colour = 0; colour < Colours; ++colour) column_at(colour, 0, 0).template read<own_rows>(middle, own[colour]);

  int turn = 0;
  const auto add = [&](int dz, int dy, int dx) {
    float squares[compared_rows]{};
    TW_ROLLED
    for (int layer = 0; layer < (2 * deep + 1) * Colours; ++layer) {
      float here[compared_rows];
      float there[compared_rows];
      const int z = layer / Colours - deep;
      const float gain = kernel.gain_in_plane(z);
      column_at(layer % Colours, z, -across)
          .template read<compared_rows, own_rows>(middle - down, here, own_rows + 2 * down);
      column_at(layer % Colours, z + dz, dx - across)
          .template read<compared_rows, own_rows>(middle - down + dy, there, own_rows + 2 * down);
      TW_UNROLL
      for (int i = 0; i < compared_rows; ++i) squares[i] += (here[i] - there[i]) * gain * ((here[i] - there[i]) * gain);
    }
    float sums[own_rows]{};
    TW_UNROLL
    for (int k = 0; k < nl_means_kernel::longest_patch; ++k) {
      if (k > 2 * down) break;
      TW_UNROLL
      for (int i = 0; i < own_rows; ++i) sums[i] += kernel.share_at(k - down, down) * squares[i + k];
    }
    turn ^= 1;
    TW_UNROLL
    for (int i = 0; i < own_rows; ++i) columns[turn][i][thread] = std::exchange(sums[i], 0.0F);
    __syncthreads();
    TW_ROLLED
    for (int x = thread; x <= thread + 2 * across && thread < at.columns; ++x) {
      TW_UNROLL
      for (int i = 0; i < own_rows; ++i) sums[i] += kernel.share_at(x - thread - across, across) * columns[turn][i][x];
    }
    TW_UNROLL
    for (int i = 0; i < own_rows; ++i) weights[i] += sums[i] = nl_means_kernel::weight_of(sums[i]);
    TW_UNROLL
    for (int colour = 0; colour < Colours; ++colour) {
      float other[own_rows];
      column_at(colour, dz, dx).template read<own_rows>(middle + dy, other);
      TW_UNROLL
      for (int i = 0; i < own_rows; ++i)
        pulls[colour][i] += nl_means_kernel::pull_of(sums[i], other[i], own[colour][i]);
    }
  };
  TW_ROLLED
  for (int dz = -kernel.search[0]; dz <= kernel.search[0]; ++dz) {
    TW_ROLLED
    for (int dy = -kernel.search[1]; dy <= kernel.search[1]; ++dy) {
      TW_ROLLED
      for (int dx = -kernel.search[2]; dx <= kernel.search[2]; ++dx) {
        if (dz != 0 || dy != 0 || dx != 0) add(dz, dy, dx);
      }
    }
  }
  TW_UNROLL
  for (int colour = 0; colour < Colours; ++colour) {
    TW_UNROLL
    for (int i = 0; i < own_rows; ++i)
      own[colour][i] = nl_means_kernel::result_of(own[colour][i], pulls[colour][i], weights[i]);
    store_column(kernel, coding, of_colour(colour), thread, 0, own[colour]);
  }
}

}  // namespace

void nl_means_kernel::on_cuda(cuda_launch& on) const {
  // A block has all the colours of its pixels.
  nl_means_kernel kernel = *this;
  kernel.samples /= colours;
  strip_grid(kernel, tile_threads - 2 * patch[2], own_rows)
      .run(on, colours == 1 ? denoise<1> : denoise<3>, kernel, floats{});
}

}  // namespace tilewave::detail
