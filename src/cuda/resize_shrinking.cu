// Shrinks that read each sample about once, straight from memory.

#include "cuda/resize.hpp"

#include "cuda/common.cuh"
#include "formula/stage.hpp"

namespace tilewave::detail {
namespace {

constexpr int shrink_threads = 256;
constexpr int halved_rows = 2;  ///< Of the result, for each thread.

/// A thread's words of each row of the result, which hold whole pixels.
constexpr int halved_words(i64 samples) { return samples == 3 ? 3 : 2; }

/// The weights are halves, so the sums in f32 are exact, and those of integers give the same bits.
template <class T, int Samples>
__global__ void __launch_bounds__(shrink_threads)
    halve(const __grid_constant__ resize_kernel kernel, u32 across, u32 down) {
  constexpr int words = halved_words(Samples);
  constexpr int count = 4 * words / sizeof(T);
  const u32 task = blockIdx.x * shrink_threads + threadIdx.x;
  const u32 plane = task / across / down;
  if (plane >= kernel.planes()) return;
  const rectangle& all = kernel.target;
  const i64 x = all.x + i64{task % across} * (count / Samples);
  const i64 top = all.y + i64{task / across % down} * halved_rows;
  const std::byte* const input = kernel.source_plane(plane);

  pack<uint2, words> loaded[2 * halved_rows];
  TW_UNROLL
  for (int y = 0; y < 2 * halved_rows; ++y) {
    const T* const first = kernel.source_pixel<T>(input, 2 * x, min(2 * top + y, 2 * all.bottom() - 1));
    TW_UNROLL
    for (int i = 0; i < words; ++i) loaded[y].values[i] = __ldg(reinterpret_cast<const uint2*>(first) + i);
  }
  TW_UNROLL
  for (int y = 0; y < halved_rows && top + y < all.bottom(); ++y) {
    const auto sample = [&](int row, int i) -> int {
      const uint2 pair = loaded[2 * y + row].values[i * sizeof(T) / 8];
      return static_cast<T>((i * sizeof(T) % 8 < 4 ? pair.x : pair.y) >> (i * sizeof(T) % 4 * 8));
    };
    u32 results[words]{};
    TW_UNROLL
    for (int i = 0; i < count; ++i) {
      const int left = i + i / Samples * Samples;
      const int sum = sample(0, left) + sample(1, left) + sample(0, left + Samples) + sample(1, left + Samples);
      const auto nearest = static_cast<bits_of<T>>((sum + 1 + (sum >> 2 & 1)) >> 2);
      results[i * sizeof(T) / 4] |= u32{nearest} << (i * sizeof(T) % 4 * 8);
    }
    auto* const output = reinterpret_cast<u32*>(kernel.target_pixel<T>(plane, x, top + y));
    TW_UNROLL
    for (int i = 0; i < words; ++i) output[i] = results[i];
  }
}

template <class T, int Samples>
bool try_halving_pixels(cuda_launch& on, const resize_kernel& kernel) {
  constexpr i64 pixels = 4 * halved_words(Samples) / sizeof(T) / Samples;
  const rectangle& all = kernel.target;
  if (kernel.samples != Samples || all.width % pixels != 0) return false;
  const i64 across = all.width / pixels;
  const i64 down = divide_up(all.height, halved_rows);
  const i64 tasks = across * down * kernel.planes();
  const bool is_in_words =
      is_aligned(kernel.source_pixel<T>(kernel.from, 2 * all.x, 2 * all.y), 8) && is_aligned(kernel.to, 4) &&
      (kernel.from_row | kernel.from_stack[0] | kernel.from_stack[1] | kernel.from_stack[2]) % 8 == 0 &&
      (kernel.to_row | kernel.to_plane) % 4 == 0;
  if (!is_in_words || tasks >> 31 != 0) return false;
  on.run(halve<T, Samples>, divide_up(tasks, shrink_threads), shrink_threads, 0, kernel, static_cast<u32>(across),
         static_cast<u32>(down));
  return true;
}

/// A block makes `width` pixels of one row. Each thread sums down a vector of columns into a line, and then one sample
/// across that.
template <class T>
__global__ void __launch_bounds__(shrink_threads)
    resize_line(const __grid_constant__ resize_kernel kernel, int width, u32 across) {
  using V = resize_real<T>;
  constexpr int count = per_vector<T>;
  constexpr int pitch = shrink_threads + 1;  // A thread's columns lie this far apart, so that none shares a bank.
  __shared__ V line[count * pitch];
  const rectangle& all = kernel.target;
  const auto samples = static_cast<int>(kernel.samples);
  const auto thread = static_cast<int>(threadIdx.x);
  const u32 y = blockIdx.x / across % static_cast<u32>(all.height);
  const u32 plane = blockIdx.x / across / static_cast<u32>(all.height);
  const i64 left = i64{blockIdx.x % across} * width;
  const auto pixels = static_cast<int>(min(i64{width}, all.width - left));
  const resize_span* const columns = kernel.spans + left;
  const resize_span rows = kernel.spans[all.width + y];
  const int x = columns[0].first;
  const int length = (columns[pixels - 1].first + columns[pixels - 1].count - x) * samples;

  const T* const corner = kernel.source_pixel<T>(kernel.source_plane(plane), x, rows.first);
  const auto lead = static_cast<int>(reinterpret_cast<std::uintptr_t>(corner) % 16 / sizeof(T));
  if (const int first = thread * count - lead; first < length) {
    const span_weights<V> down(rows, kernel.inner_down);
    const i64 in_row = (x - kernel.source.x) * samples + first;
    const bool is_whole = kernel.from_row % 16 == 0 && in_row >= 0 && in_row + count <= kernel.source.width * samples;
    V sums[count]{};
    const auto add_rows = [&](auto load) {
      constexpr int in_flight = 4;
      TW_ROLLED
      for (int top = 0; top < down.count; top += in_flight) {
        pack<T, count> loaded[in_flight];
        TW_UNROLL
        for (int k = 0; k < in_flight; ++k) {
          const auto* const row =
              reinterpret_cast<const std::byte*>(corner) + min(top + k, down.count - 1) * kernel.from_row;
          loaded[k] = load(reinterpret_cast<const T*>(row));
        }
        TW_UNROLL
        for (int k = 0; k < in_flight && top + k < down.count; ++k) {
          TW_UNROLL
          for (int i = 0; i < count; ++i) sums[i] += down[top + k] * to_held<V>(loaded[k].values[i]);
        }
      }
    };
    if (is_whole) {
      add_rows([&](const T* row) { return load_pack<T, count>(row + first); });
    } else {
      add_rows([&](const T* row) {
        pack<T, count> some;
        TW_UNROLL
        for (int i = 0; i < count; ++i) some.values[i] = row[clamped(first + i, 0, length - 1)];
        return some;
      });
    }
    TW_UNROLL
    for (int i = 0; i < count; ++i) line[i * pitch + thread] = sums[i];
  }
  __syncthreads();

  std::byte* const output = kernel.to + plane * kernel.to_plane + y * kernel.to_row;
  for (int i = thread; i < pixels * samples; i += shrink_threads) {
    const resize_span span = columns[i / samples];
    const span_weights<V> weights(span, kernel.inner_across);
    auto at = static_cast<u32>(lead + (span.first - x) * samples + i % samples);
    V sum = 0;
    for (int k = 0; k < weights.count; ++k, at += samples) sum += weights[k] * line[at % count * pitch + at / count];
    kernel.with_result_rules<T>([&]<class R>(const sample_rules<R, V>& rules) {
      reinterpret_cast<R*>(output)[left * samples + i] = rules.result(sum);
    });
  }
}

template <class T>
bool try_lines(cuda_launch& on, const resize_kernel& kernel) {
  const i64 pixels = (shrink_threads - 1) * per_vector<T> / kernel.samples - 3;
  const auto widest = static_cast<i64>(static_cast<double>(pixels) * kernel.inner_across);
  if (widest < 1) return false;
  const i64 across = divide_up(kernel.target.width, widest);
  const i64 blocks = across * kernel.target.height * kernel.planes();
  if (blocks >> 31 != 0) return false;
  on.run(resize_line<T>, blocks, shrink_threads, 0, kernel, static_cast<int>(divide_up(kernel.target.width, across)),
         static_cast<u32>(across));
  return true;
}

bool is_plain(const resize_kernel& kernel) { return !kernel.alpha && !kernel.has_nodata && !kernel.result_has_nodata; }

}  // namespace

bool try_halving(cuda_launch& on, const resize_kernel& kernel) {
  if (!is_plain(kernel) || kernel.result_type != kernel.type || kernel.inner_across != 0.5 || kernel.inner_down != 0.5)
    return false;
  const auto attempt = [&]<class T>(T) {
    return kernel.type == dtype_of<T> && (try_halving_pixels<T, 1>(on, kernel) ||
                                          try_halving_pixels<T, 3>(on, kernel) || try_halving_pixels<T, 4>(on, kernel));
  };
  return attempt(u8{}) || attempt(u16{}) || attempt(i16{});
}

bool try_resize_by_lines(cuda_launch& on, const resize_kernel& kernel) {
  // A narrow image would leave most of a block's threads without a column.
  const i64 row_bytes = kernel.source.width * kernel.samples * size_of(kernel.type);
  if (!is_plain(kernel) || kernel.inner_down > 0.25 || kernel.inner_across > 1 || row_bytes < kib) return false;
  const auto attempt = [&]<class T>(T) { return kernel.type == dtype_of<T> && try_lines<T>(on, kernel); };
  return attempt(u8{}) || attempt(u16{}) || attempt(i16{}) || attempt(float{});
}

}  // namespace tilewave::detail
