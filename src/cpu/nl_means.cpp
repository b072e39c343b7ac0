#include "kernels/nl_means.hpp"

#include <algorithm>

#include "cpu/filter_rows.hpp"
#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/nl_means.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// Works on one tile after another, from a copy that has its halo and a plane for each colour.
class tile_denoiser {
 public:
  static constexpr i64 tile_rows = 32;
  static constexpr i64 tile_columns = 128;

  explicit tile_denoiser(const nl_means_kernel& kernel)
      : kernel_(kernel),
        source_(kernel.deep.size * kernel.colours * source_rows(), 4 * (tile_columns + kernel.across.size)),
        squares_(tile_rows + nl_means_kernel::longest_patch, 4 * (tile_columns + nl_means_kernel::longest_patch)),
        sums_((kernel.colours + 1) * tile_rows, 4 * tile_columns) {}

  /// `plane` is at the first of the colours.
  void denoise(const filter_plane& plane, i64 top, i64 left) {
    rows_ = std::min(tile_rows, kernel_.down.count - top);
    columns_ = std::min(tile_columns, kernel_.across.count - left);
    load(plane, top, left);
    std::fill(sums_[0], sums_[(kernel_.colours + 1) * tile_rows], std::byte{});
    const auto [deep, down, across] = kernel_.search;
    for (offset away{-deep}; away.z <= deep; ++away.z) {
      for (away.y = -down; away.y <= down; ++away.y) {
        for (away.x = -across; away.x <= across; ++away.x) {
          if (away.z == 0 && away.y == 0 && away.x == 0) continue;
          square_differences(away);
          for (i64 y = 0; y < rows_; ++y) add_row(away, y);
        }
      }
    }
    for (i64 i = 0; i < rows_ * kernel_.colours; ++i) {
      const i64 y = i / kernel_.colours;
      const i64 colour = i % kernel_.colours;
      auto* const to =
          reinterpret_cast<float*>(plane.to + (top + y) * kernel_.down.to_stride) + left * kernel_.samples + colour;
      const float* const own = sample({0, y, 0}, colour);
      for (i64 x = 0; x < columns_; ++x)
        to[x * kernel_.samples] = nl_means_kernel::result_of(own[x], sum(y, colour)[x], sum(y, kernel_.colours)[x]);
    }
  }

 private:
  /// So many sums stay in registers.
  static constexpr i64 block = 32;

  struct offset {
    i64 z = 0;
    i64 y = 0;
    i64 x = 0;
  };

  [[nodiscard]] i64 source_rows() const { return tile_rows + kernel_.down.size - 1; }

  /// From the tile's first result.
  [[nodiscard]] HWY_INLINE float* sample(const offset& at, i64 colour) const {
    const i64 plane = (at.z + kernel_.deep.before) * kernel_.colours + colour;
    return reinterpret_cast<float*>(source_[plane * source_rows() + at.y + kernel_.down.before]) + at.x +
           kernel_.across.before;
  }

  /// A colour's pulls, or after the last colour the weights.
  [[nodiscard]] HWY_INLINE float* sum(i64 y, i64 colour) const {
    return reinterpret_cast<float*>(sums_[colour * tile_rows + y]);
  }

  void load(const filter_plane& plane, i64 top, i64 left) {
    const i64 first = -kernel_.across.before;
    for (i64 z = 0; z < kernel_.deep.size; ++z) {
      for (i64 y = -kernel_.down.before; y < rows_ + kernel_.down.before; ++y) {
        const std::byte* const row = kernel_.seek(kernel_.seek(plane.from, kernel_.deep, plane.nearest + z),
                                                  kernel_.down, kernel_.down.first + top + y);
        for (i64 x = first; x < columns_ - first; ++x) {
          const auto* const pixel =
              reinterpret_cast<const float*>(kernel_.seek(row, kernel_.across, kernel_.across.first + left + x));
          for (i64 colour = 0; colour < kernel_.colours; ++colour)
            *sample({z - kernel_.deep.before, y, x}, colour) = pixel != nullptr ? pixel[colour] : 0;
        }
      }
    }
  }

  HWY_NOINLINE void square_differences(const offset& away) {
    const auto [deep, down, across] = kernel_.patch;
    const i64 count = round_up(columns_ + 2 * across, 16);
    for (i64 z = -deep; z <= deep; ++z) {
      const float gain = kernel_.gain_in_plane(z);
      for (i64 colour = 0; colour < kernel_.colours; ++colour) {
        const bool is_first = z == -deep && colour == 0;
        for (i64 y = -down; y < rows_ + down; ++y) {
          const float* const own = sample({z, y, -across}, colour);
          const float* const other = sample({z + away.z, y + away.y, away.x - across}, colour);
          auto* const squares = reinterpret_cast<float*>(squares_[y + down]);
          const auto square = [=](i64 x) { return (own[x] - other[x]) * gain * ((own[x] - other[x]) * gain); };
          if (is_first) {
            TW_VECTOR_LOOP
            for (i64 x = 0; x < count; ++x) squares[x] = square(x);
          } else {
            TW_VECTOR_LOOP
            for (i64 x = 0; x < count; ++x) squares[x] += square(x);
          }
        }
      }
    }
  }

  /// Sums the runs of a block that a patch has along one axis, and that lie `step` apart.
  static HWY_INLINE void sum_runs(const float* first, i64 step, int radius, float* into) {
    const hwy::HWY_NAMESPACE::CappedTag<float, 16> d;
    constexpr auto lanes = static_cast<i64>(MaxLanes(d));
    const auto outermost = Set(d, nl_means_kernel::share_at(radius, radius));
    const auto each = [](const auto& action) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (i64 i = 0; i < block / lanes; ++i) action(i);
    };
    decltype(Zero(d)) sums[block / lanes];
    each([&](i64 i) { sums[i] = outermost * LoadU(d, first + i * lanes); });
    for (i64 k = 1; k < 2 * radius; ++k)
      each([&](i64 i) { sums[i] = sums[i] + LoadU(d, first + k * step + i * lanes); });
    if (radius > 0)
      each([&](i64 i) { sums[i] = sums[i] + outermost * LoadU(d, first + 2 * radius * step + i * lanes); });
    each([&](i64 i) { StoreU(sums[i], d, into + i * lanes); });
  }

  HWY_NOINLINE void add_row(const offset& away, i64 y) {
    const auto [deep, down, across] = kernel_.patch;
    const i64 count = round_up(columns_, block);
    alignas(64) float columns[tile_columns + block];
    alignas(64) float weights[tile_columns];
    for (i64 x = 0; x <= count; x += block)
      sum_runs(reinterpret_cast<const float*>(squares_[y]) + x, squares_.pitch() / 4, down, columns + x);
    for (i64 x = 0; x < count; x += block) sum_runs(columns + x, 1, across, weights + x);
    float* const totals = sum(y, kernel_.colours);
    TW_VECTOR_LOOP
    for (i64 x = 0; x < count; ++x) totals[x] += weights[x] = nl_means_kernel::weight_of(weights[x]);
    for (i64 colour = 0; colour < kernel_.colours; ++colour) {
      const float* const own = sample({0, y, 0}, colour);
      const float* const other = sample({away.z, y + away.y, away.x}, colour);
      float* const pulls = sum(y, colour);
      TW_VECTOR_LOOP
      for (i64 x = 0; x < count; ++x) pulls[x] += nl_means_kernel::pull_of(weights[x], other[x], own[x]);
    }
  }

  const nl_means_kernel& kernel_;
  scratch_rows source_;
  scratch_rows squares_;
  scratch_rows sums_;
  i64 rows_ = 0;
  i64 columns_ = 0;
};

void denoise(const nl_means_kernel& kernel) {
  tile_denoiser tiles(kernel);
  for (i64 number = 0; number < kernel.planes(); ++number) {
    const filter_plane plane = kernel.plane(number);
    for (i64 top = 0; top < kernel.down.count; top += tile_denoiser::tile_rows) {
      for (i64 left = 0; left < kernel.across.count; left += tile_denoiser::tile_columns) {
        for (i64 s = 0; s < kernel.samples; s += kernel.colours)
          tiles.denoise({plane.from + 4 * s, plane.to + 4 * s, plane.nearest}, top, left);
      }
    }
  }
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void nl_means_kernel::on_cpu() const { TW_DISPATCH(denoise)(*this); }

}  // namespace tilewave::detail
#endif
