#include "kernels/volume_warp.hpp"

#include <algorithm>

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/volume_warp.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

constexpr i64 longest_run = 64;

/// Voxels of one row of the result.
struct voxel_run {
  const std::byte* volume;
  in_space<i64> position;
  i64 count;
  std::byte* to;
};

/// Where the source would have the voxel at `position`.
HWY_INLINE const std::byte* address_of(const volume_warp_kernel& kernel, const std::byte* volume,
                                       const in_space<i64>& position) {
  const auto part = [](const filter_axis& axis, i64 at) {
    return ((at >> volume_map::bits) - axis.source_first) * axis.from_stride;
  };
  return volume + (part(kernel.deep, position[0]) + part(kernel.down, position[1]) + part(kernel.across, position[2]));
}

/// One sample of a run that lies within the input, in the planes before it or after it.
template <class T, class V>
HWY_NOINLINE void blend_planes(const volume_warp_kernel& kernel, const voxel_run& run, int next, i64 s,
                               V* __restrict blended) {
  const volume_map& map = kernel.map;
  const i64 right = kernel.samples;
  const i64 below = kernel.down.from_stride / i64{sizeof(T)};
  if (map.steps[0][2] == 0 && map.steps[1][2] == 0 && map.steps[2][2] == i64{1} << map.bits && right == 1) {
    const in_space<i64> at = map.in_plane(run.position, next);
    const T* const row = reinterpret_cast<const T*>(address_of(kernel, run.volume, at));
    const V across = map.fraction(at[2]);
    const V down = map.fraction(at[1]);
    TW_VECTOR_LOOP
    for (i64 i = 0; i < run.count; ++i) {
      blended[i] = volume_warp_kernel::between<T, true, V>(
          {real_of<V>(row[i]), real_of<V>(row[i + 1]), real_of<V>(row[below + i]), real_of<V>(row[below + i + 1])},
          across, down);
    }
    return;
  }
  T near[4][longest_run];
  u32 parts[2][longest_run];
  in_space<i64> position = run.position;
  const auto gather = [&](auto leans) __attribute__((always_inline)) {
    for (i64 i = 0; i < run.count; ++i, map.advance(position, 2)) {
      const in_space<i64> at = map.in_plane<leans>(position, next);
      const T* const corner = reinterpret_cast<const T*>(address_of(kernel, run.volume, at)) + s;
      for (int k = 0; k < 4; ++k) near[k][i] = corner[k / 2 * below + k % 2 * right];
      for (int k = 0; k < 2; ++k) parts[k][i] = static_cast<u32>(at[k + 1] >> map.spare_bits);
    }
  };
  map.leans() ? gather(std::true_type{}) : gather(std::false_type{});
  TW_VECTOR_LOOP
  for (i64 i = 0; i < run.count; ++i) {
    blended[i] = volume_warp_kernel::between<T, true, V>(
        {real_of<V>(near[0][i]), real_of<V>(near[1][i]), real_of<V>(near[2][i]), real_of<V>(near[3][i])},
        fraction_of(parts[1][i]), fraction_of(parts[0][i]));
  }
}

template <class T>
HWY_NOINLINE void warp_inner_run(const volume_warp_kernel& kernel, const voxel_run& run) {
  using V = warp_real<T>;
  T* const to = reinterpret_cast<T*>(run.to);
  const i64 samples = kernel.samples;
  if (kernel.nearest) {
    in_space<i64> position = run.position;
    for (i64 i = 0; i < run.count; ++i, kernel.map.advance(position, 2)) {
      const T* const pixel = reinterpret_cast<const T*>(address_of(kernel, run.volume, position));
      for (i64 s = 0; s < samples; ++s) to[i * samples + s] = pixel[s];
    }
    return;
  }
  const i64 start = run.position[0];
  const i64 step = kernel.map.steps[0][2];
  const bool is_on_a_plane = step == 0 && volume_map::fraction(start) == 0;
  V planes[2][longest_run];
  T results[longest_run];
  for (i64 s = 0; s < samples; ++s) {
    for (int next = 0; next < (is_on_a_plane ? 1 : 2); ++next) blend_planes<T>(kernel, run, next, s, planes[next]);
    const V* const after = planes[is_on_a_plane ? 0 : 1];
    T* const into = samples == 1 ? to : results;
    TW_VECTOR_LOOP
    for (i64 i = 0; i < run.count; ++i)
      into[i] = volume_warp_kernel::finished<T>(
          volume_warp_kernel::between<T, true, V>(planes[0][i], after[i], volume_map::fraction(start + i * step)));
    for (i64 i = 0; samples > 1 && i < run.count; ++i) to[i * samples + s] = results[i];
  }
}

template <class T>
HWY_NOINLINE void warp_any_run(const volume_warp_kernel& kernel, voxel_run run, bool is_beyond) {
  T* to = reinterpret_cast<T*>(run.to);
  for (i64 i = 0; i < (is_beyond ? 1 : run.count); ++i, kernel.map.advance(run.position, 2)) {
    for (i64 s = 0; s < kernel.samples; ++s) *to++ = kernel.warped<T>(run.volume, run.position, s);
  }
  if (is_beyond && kernel.samples == 1) std::fill_n(to, run.count - 1, to[-1]);
  for (i64 i = 0; is_beyond && kernel.samples > 1 && i < (run.count - 1) * kernel.samples; ++i)
    to[i] = to[i - kernel.samples];
}

/// Halves a run until it lies within the input or beyond it, or is short.
template <class T>
void warp_run(const volume_warp_kernel& kernel, voxel_run run) {
  bool is_within = true;
  bool is_beyond = false;
  for (int axis = 0; const filter_axis* const side : {&kernel.deep, &kernel.down, &kernel.across}) {
    const auto [first, count] = kernel.map.reach(axis++, run.position, {1, 1, run.count});
    is_within &= first >= 0 && first + count <= side->length;
    is_beyond |= kernel.is_beyond(*side, {first, count});
  }
  if (is_within && kernel.is_plain()) return warp_inner_run<T>(kernel, run);
  if (is_beyond || !kernel.is_plain() || run.count <= 8)
    return warp_any_run<T>(kernel, run, is_beyond && kernel.is_plain());
  const i64 half = run.count / 2;
  warp_run<T>(kernel, {run.volume, run.position, half, run.to});
  kernel.map.advance(run.position, 2, half);
  warp_run<T>(kernel, {run.volume, run.position, run.count - half, run.to + half * kernel.across.to_stride});
}

void warp_volume(const volume_warp_kernel& kernel) {
  const auto warp = with_type(kernel.source.type, []<class T>(T) { return &warp_run<T>; });
  for (i64 number = 0; number < kernel.planes(); ++number) {
    const filter_plane plane = kernel.plane(number);
    for (i64 y = 0; y < kernel.down.count; ++y) {
      for (i64 x = 0; x < kernel.across.count; x += longest_run) {
        warp(kernel, {plane.from, kernel.map.at({plane.nearest, kernel.down.first + y, kernel.across.first + x}),
                      std::min(longest_run, kernel.across.count - x),
                      plane.to + y * kernel.down.to_stride + x * kernel.across.to_stride});
      }
    }
  }
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void volume_warp_kernel::on_cpu() const { TW_DISPATCH(warp_volume)(*this); }

}  // namespace tilewave::detail
#endif
