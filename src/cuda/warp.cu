// A block stages its tile's part of the input in shared memory, with the border, and interpolates from there.

#include <cuda_pipeline_primitives.h>

#include <array>
#include <utility>

#include "cuda/common.cuh"
#include "kernels/warp.hpp"

namespace tilewave::detail {
namespace {

constexpr int warping_threads = 128;
constexpr int block_warps = warping_threads / warp_threads;
constexpr int longest_side = warp_tiling::longest_side;
constexpr int tallest_tile = 2 * longest_side;
constexpr i64 stage_bytes = 44 * kib;

struct tile_grid {
  int width;
  int height;
  u32 across;
  u32 down;

  /// Equal to the input's stride modulo 16, so that every row can be copied in aligned vectors.
  int pitch;
  int row_vectors;
  int vectors_at_once;  ///< The threads stage so many vectors of so many rows side by side.
  int rows_at_once;
};

/// Layouts of a pixel that have a kernel of their own.
enum class pixel_form : u8 { gray, rgb, rgba, any };

template <pixel_form Form>
__device__ __forceinline__ int samples_of(const warp_kernel& kernel) {
  if constexpr (Form == pixel_form::any) return static_cast<int>(kernel.samples);
  return Form == pixel_form::gray ? 1 : (Form == pixel_form::rgb ? 3 : 4);
}

/// The conversion from 32 bits is four times as fast as those from 8 and 16, which the compiler would choose.
template <class T>
__device__ __forceinline__ float load_widened(const T* sample) {
  if constexpr (is_real<T>) {
    return *sample;
  } else {
    float widened = 0;
    asm("cvt.rn.f32.s32 %0, %1;" : "=f"(widened) : "r"(i32{*sample}));
    return widened;
  }
}

/// What all threads of a block need to know of its tile. One of them works it out.
struct tile_plan {
  i64 output;              ///< From the kernel's `to`.
  const std::byte* input;  ///< Its plane.
  const std::byte* from;   ///< The corner of `staged`.
  staged_pixels staged;
  u32 first_u;  ///< The position of the corner of its reach.
  u32 first_v;

  /// The staged pixels that aligned vectors bring, because those stay inside the source's rows.
  int left, right, top, bottom;
  bool is_blank;
  bool is_whole;  ///< All of its reach is staged.
};

template <class T>
__device__ __forceinline__ tile_plan plan_tile(const warp_kernel& kernel, int samples, i64 plane, i64 x, i64 y,
                                               const rectangle& reach) {
  const rectangle& source = kernel.source;
  const staged_pixels staged = kernel.to_stage(reach);
  const std::byte* const input = kernel.source_plane(plane);
  const int pixel_bytes = samples * static_cast<int>(sizeof(T));
  const int margin = (14 + pixel_bytes) / pixel_bytes;
  const auto left = static_cast<int>(clamped<i64>(source.x + margin - staged.x, 0, staged.width));
  const auto top = static_cast<int>(clamped<i64>(source.y - staged.y, 0, staged.height));
  return {.output = reinterpret_cast<std::byte*>(kernel.target_pixel<T>(plane, x, y)) - kernel.to,
          .input = input,
          .from = reinterpret_cast<const std::byte*>(kernel.source_pixel<T>(input, staged.x, staged.y)),
          .staged = staged,
          .first_u = static_cast<u32>(reach.x) << position_bits,
          .first_v = static_cast<u32>(reach.y) << position_bits,
          .left = left,
          .right = static_cast<int>(clamped<i64>(source.right() - margin - staged.x, left, staged.width)),
          .top = top,
          .bottom = static_cast<int>(clamped<i64>(source.bottom() - staged.y, top, staged.height)),
          .is_blank = kernel.is_blank(reach),
          .is_whole = staged.skipped_x == 0 && staged.skipped_y == 0 && staged.width == reach.width &&
                      staged.height == reach.height};
}

/// Copies the staged pixels to shared memory, and returns where their corner is.
template <class T>
__device__ __forceinline__ std::byte* stage_tile(const warp_kernel& kernel, const tile_grid& grid, int samples,
                                                 const tile_plan& plan, std::byte* stage) {
  const rectangle& staged = plan.staged;
  const int pixel_bytes = samples * static_cast<int>(sizeof(T));
  const auto width = static_cast<int>(staged.width);
  const auto height = static_cast<int>(staged.height);
  const std::byte* const from = plan.from;
  const auto lead = static_cast<int>(reinterpret_cast<std::uintptr_t>(from) % 16);
  const int left = plan.left;
  const int right = plan.right;
  const int top = plan.top;
  const int bottom = plan.bottom;
  const int own_row = static_cast<int>(threadIdx.x) / grid.vectors_at_once;
  const int end = left < right && own_row < grid.rows_at_once ? bottom : 0;
  const int stage_step = grid.rows_at_once * grid.pitch;
  const i64 source_step = grid.rows_at_once * kernel.from_row;
  TW_ROLLED
  for (int vector = static_cast<int>(threadIdx.x) - own_row * grid.vectors_at_once; vector < grid.row_vectors;
       vector += grid.vectors_at_once) {
    int start = lead + (top + own_row) * grid.pitch;
    const std::byte* source = from + (top + own_row) * kernel.from_row;
    TW_ROLLED
    for (; start < lead + end * grid.pitch; start += stage_step, source += source_step) {
      const int byte = ((start + left * pixel_bytes + 16 * vector) & ~15) - start;
      if (byte < right * pixel_bytes) __pipeline_memcpy_async(stage + start + byte, source + byte, 16);
    }
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();

  // The ring around them goes pixel by pixel: its whole rows, and then both ends of the others.
  const int ends = width - (right - left);
  const int in_whole_rows = (height - (bottom - top)) * width;
  const int ring = in_whole_rows + (bottom - top) * ends;
  if (ring == 0) return stage + lead;
  TW_ROLLED
  for (auto i = static_cast<int>(threadIdx.x); i < ring; i += warping_threads) {
    const bool is_end = i >= in_whole_rows;
    int y = is_end ? top + (i - in_whole_rows) / ends : i / width;
    int x = is_end ? (i - in_whole_rows) % ends : i % width;
    if (is_end && x >= left) x += right - left;
    if (!is_end && y >= top) y += bottom - top;
    const T* const found = kernel.find_pixel<T>(plan.input, staged.x + x, staged.y + y);
    T* const pixel = reinterpret_cast<T*>(stage + lead + y * grid.pitch + x * pixel_bytes);
    for (int s = 0; s < samples; ++s) pixel[s] = found != nullptr ? found[s] : kernel.fill_value<T>();
  }
  __syncthreads();
  return stage + lead;
}

/// Eight bytes at any address, in fewer loads than they would take one by one.
struct staged_bytes {
  __device__ explicit staged_bytes(const std::byte* first) {
    const auto address = static_cast<u32>(__cvta_generic_to_shared(first));
    const auto* const aligned = static_cast<const u32*>(__cvta_shared_to_generic(address & ~3U));
    words[0] = __funnelshift_r(aligned[0], aligned[1], address * 8);
    words[1] = __funnelshift_r(aligned[1], aligned[2], address * 8);
  }

  __device__ float operator[](int i) const { return byte_as_float(words[i / 4], i % 4); }
  [[nodiscard]] __device__ u32 bits(int i) const { return __byte_perm(words[i / 4], 0, 0x4440 + i % 4); }

  u32 words[2];
};

template <class T>
struct staged_samples {
  __device__ explicit staged_samples(const std::byte* first) : samples(reinterpret_cast<const T*>(first)) {}
  __device__ float operator[](int i) const { return load_widened(samples + i); }
  [[nodiscard]] __device__ u32 bits(int i) const { return samples[i]; }

  const T* samples;
};

/// The rounded `bilinear` of unsigned samples, which need no converting: their bits are floats in units of 2^-149. The
/// fractions count in units of the position, so every step is the formula's, times a power of two, and none underflows.
__device__ __forceinline__ u32 rounded_bilinear(const neighbours<u32>& near, float across, float down) {
  const auto between = [](float a, float b, float part) {
    return multiply_add(a, float{1 << position_bits}, part * (b - a));
  };
  const float top = between(__uint_as_float(near.top_left), __uint_as_float(near.top_right), across);
  const float bottom = between(__uint_as_float(near.bottom_left), __uint_as_float(near.bottom_right), across);
  static_assert(149 - 2 * position_bits == 105);
  return __float_as_uint(multiply_add(between(top, bottom, down), 0x1p105F, rounding_shift<float>));
}

/// `nearest` is the top left neighbour of position (u, v).
template <class T, pixel_form Form>
__device__ __forceinline__ void interpolate(const warp_kernel& kernel, const std::byte* nearest, int pitch, u32 u,
                                            u32 v, T* pixel) {
  constexpr bool in_words = sizeof(T) == 1 && (Form == pixel_form::rgb || Form == pixel_form::rgba);
  using row = std::conditional_t<in_words, staged_bytes, staged_samples<T>>;
  using rules = sample_rules<T, float>;
  const int samples = samples_of<Form>(kernel);
  const row top(nearest);
  const row bottom(nearest + pitch);
  const auto around = [&](int s) {
    return neighbours<float>{top[s], top[samples + s], bottom[s], bottom[samples + s]};
  };
  const float across = fraction_of(u);
  const float down = fraction_of(v);
  if constexpr (Form == pixel_form::gray || Form == pixel_form::rgb) {
    T blended[3];
    TW_UNROLL
    for (int s = 0; s < samples; ++s) {
      if constexpr (std::is_unsigned_v<T>) {
        constexpr u32 fraction = (1U << position_bits) - 1;
        blended[s] = static_cast<T>(
            rounded_bilinear({top.bits(s), top.bits(samples + s), bottom.bits(s), bottom.bits(samples + s)},
                             static_cast<float>(u & fraction), static_cast<float>(v & fraction)));
      } else {
        blended[s] = rules::rounded(bilinear<T, true>(around(s), across, down));
      }
    }
    TW_UNROLL
    for (int s = 0; s < samples; ++s) pixel[s] = blended[s];
  } else if constexpr (Form == pixel_form::rgba) {
    const neighbours<float> opacity = opacities_of(rules(false, 0), around(3));
    const neighbours<float> weights = alpha_weights(opacity, across, down);
    pack<T, 4> blended;
    TW_UNROLL
    for (int s = 0; s < 3; ++s) blended.values[s] = rules::rounded(weighted_mean<T, true>(around(s), weights));
    blended.values[3] = rules::rounded(bilinear<T, true>(opacity, across, down));
    store_pack(pixel, blended);
  } else if (kernel.nearest) {
    TW_ROLLED
    for (int s = 0; s < samples; ++s) pixel[s] = top.samples[s];
  } else {
    blend_pixel(kernel.rules<T>(), samples, kernel.alpha, across, down, around, pixel);
  }
}

template <class T, pixel_form Form>
__global__ void __launch_bounds__(warping_threads)
    warp_tiles(const __grid_constant__ warp_kernel kernel, const tile_grid grid) {
  extern __shared__ __align__(16) std::byte stage[];
  __shared__ uint2 column_terms[longest_side];  // Their low halves.
  __shared__ uint2 row_terms[tallest_tile];
  __shared__ longlong2 ends[4];  // The whole terms of the first and the last column, and then of those rows.
  __shared__ alignas(tile_plan) std::byte plan_room[sizeof(tile_plan)];
  auto& plan = *reinterpret_cast<tile_plan*>(plan_room);

  const u32 tile_row = blockIdx.x / grid.across;
  const u32 plane = tile_row < grid.down ? 0 : tile_row / grid.down;
  const i64 left = kernel.target.x + i64{blockIdx.x - tile_row * grid.across} * grid.width;
  const i64 top = kernel.target.y + i64{tile_row - plane * grid.down} * grid.height;
  const auto width = static_cast<int>(std::min<i64>(grid.width, kernel.target.right() - left));
  const auto height = static_cast<int>(std::min<i64>(grid.height, kernel.target.bottom() - top));
  const auto thread = static_cast<int>(threadIdx.x);
  const auto keep = [](double u, double v, int index, int count, uint2* terms, longlong2* own_ends) {
    const longlong2 term{static_cast<i64>(u), static_cast<i64>(v)};
    terms[index] = {static_cast<u32>(term.x), static_cast<u32>(term.y)};
    if (index == 0) own_ends[0] = term;
    if (index == count - 1) own_ends[1] = term;
  };
  if (thread < width)
    keep(kernel.map.u.column_term(left + thread), kernel.map.v.column_term(left + thread), thread, width, column_terms,
         ends);
  static_assert(tallest_tile <= warping_threads);
  if (const int row = warping_threads - 1 - thread; row < height)
    keep(kernel.map.u.row_term(top + row), kernel.map.v.row_term(top + row), row, height, row_terms, ends + 2);
  __syncthreads();

  const int samples = samples_of<Form>(kernel);
  if (thread == 0) {
    // The extremes lie at the corners that the signs point to.
    const auto corner = [&](const warp_axis& axis, bool is_highest, long long longlong2::* term) {
      return (ends[(axis.along_x > 0) == is_highest ? 1 : 0].*term +
              ends[(axis.along_y > 0) == is_highest ? 3 : 2].*term) >>
             position_bits;
    };
    rectangle reach{corner(kernel.map.u, false, &longlong2::x), corner(kernel.map.v, false, &longlong2::y)};
    reach.width = corner(kernel.map.u, true, &longlong2::x) - reach.x + 2;
    reach.height = corner(kernel.map.v, true, &longlong2::y) - reach.y + 2;
    plan = plan_tile<T>(kernel, samples, plane, left, top, reach);
  }
  __syncthreads();

  const int lane = thread % warp_threads;
  const int first_row = thread / warp_threads;
  std::byte* output = kernel.to + plan.output + first_row * kernel.to_row;
  if (plan.is_blank) {
    const T blank = kernel.blank_value<T>();
    for (int row = first_row; row < height; row += block_warps, output += block_warps * kernel.to_row) {
      for (int i = lane; i < width * samples; i += warp_threads) reinterpret_cast<T*>(output)[i] = blank;
    }
    return;
  }
  const std::byte* const first_pixel = stage_tile<T>(kernel, grid, samples, plan, stage);

  // A lane has two columns. Where the tile lacks one, the lane's position in it is never used.
  constexpr int columns = longest_side / warp_threads;
  u32 column_u[columns];
  u32 column_v[columns];
  TW_UNROLL
  for (int k = 0; k < columns; ++k) {
    const uint2 term = column_terms[min(lane + k * warp_threads, width - 1)];
    column_u[k] = term.x - plan.first_u;
    column_v[k] = term.y - plan.first_v;
  }
  const auto run_rows = [&]<bool Inner>(std::bool_constant<Inner>) {
    const staged_pixels staged = plan.staged;
    auto* pixels = output + lane * samples * int{sizeof(T)};
#ifdef __CUDA_ARCH__  // clang, which only lints this, crashes on it.
#pragma unroll(Inner&& Form == pixel_form::gray ? 4 : 1)
#endif
    for (int row = first_row; row < height; row += block_warps, pixels += block_warps * kernel.to_row) {
      const uint2 term = row_terms[row];
      TW_UNROLL
      for (int k = 0; k < columns; ++k) {
        if (!Inner && lane + k * warp_threads >= width) break;
        const u32 u = column_u[k] + term.x;
        const u32 v = column_v[k] + term.y;
        auto x = static_cast<int>(u >> position_bits);
        auto y = static_cast<int>(v >> position_bits);
        if constexpr (!Inner) {
          x = min(max(x - staged.skipped_x, 0), static_cast<int>(staged.width) - 2);
          y = min(max(y - staged.skipped_y, 0), static_cast<int>(staged.height) - 2);
        }
        interpolate<T, Form>(kernel, first_pixel + y * grid.pitch + x * samples * int{sizeof(T)}, grid.pitch, u, v,
                             reinterpret_cast<T*>(pixels) + k * warp_threads * samples);
      }
    }
  };
  if (Form != pixel_form::any && width == longest_side && plan.is_whole) {
    run_rows(std::true_type{});
  } else {
    run_rows(std::false_type{});
  }
}

template <class T>
__global__ void warp_pixels(const __grid_constant__ warp_kernel kernel, i64 count) {
  const rectangle& all = kernel.target;
  for (i64 i = grid_thread(); i < count; i += grid_threads()) {
    const i64 row = i / all.width;
    kernel.warp_pixel<T>(row / all.height, all.x + i % all.width, all.y + row % all.height);
  }
}

template <class T>
auto* tile_kernel_for(const warp_kernel& kernel) {
  if (!kernel.nearest && !kernel.has_nodata) {
    if (kernel.samples == 1) return warp_tiles<T, pixel_form::gray>;
    if (kernel.samples == 3 && !kernel.alpha) return warp_tiles<T, pixel_form::rgb>;
    if (kernel.samples == 4 && kernel.alpha && is_aligned(kernel.to, 4 * sizeof(T)))
      return warp_tiles<T, pixel_form::rgba>;
  }
  return warp_tiles<T, pixel_form::any>;
}

/// The turns that shared memory takes to serve a few warps, each of which reads a slanted line of pixels.
int bank_turns(const warp_kernel& kernel, i64 pitch) {
  const i64 pixel_bytes = kernel.samples * size_of(kernel.type);
  int turns = 0;
  for (const double start : {1024.1, 1025.35, 1026.6, 1027.85}) {
    std::array<int, warp_threads> words_in_bank{};
    for (i64 lane = 0, last = -1; lane < warp_threads; ++lane) {
      const auto x = static_cast<i64>(start + kernel.map.u.along_x * static_cast<double>(lane));
      const auto y = static_cast<i64>(3 * start + kernel.map.v.along_x * static_cast<double>(lane));
      const i64 word = (y * pitch + x * pixel_bytes) / 4;
      if (std::exchange(last, word) != word) ++words_in_bank[word % warp_threads];
    }
    turns += *std::max_element(words_in_bank.begin(), words_in_bank.end());
  }
  return turns;
}

/// A taller tile repays its set-up better, if many still fit a multiprocessor and there are enough to fill the GPU.
warp_tiling tallest(const cuda_launch& on, const warp_kernel& kernel, const warp_tiling& usual) {
  const warp_tiling tall{usual.width, tallest_tile, kernel.map.widest_reach(usual.width, tallest_tile)};
  const i64 row = tall.reach.width * kernel.samples * size_of(kernel.type) + warp_tiling::row_padding;
  const i64 tiles = kernel.target.width / tall.width * (kernel.target.height / tall.height) * kernel.planes();
  const bool suits = usual.height == longest_side && row * tall.reach.height <= stage_bytes * 2 / 3 &&
                     std::max(tall.reach.width, tall.reach.height) < 1 << (32 - position_bits) &&
                     tiles >= 8 * on.limits().multiprocessors;
  return suits ? tall : usual;
}

tile_grid grid_for(const warp_kernel& kernel, const warp_tiling& tiling) {
  const i64 vectors = divide_up(tiling.reach.width * kernel.samples * size_of(kernel.type) + 15, 16);
  const i64 narrowest = vectors * 16 + (kernel.from_row & 15);

  // Which pitch avoids bank conflicts depends on the slant. Finding it is worth the host's time only for a large image.
  i64 pitch = narrowest;
  if (kernel.target.width * kernel.target.height * kernel.planes() >= 4 * mib) {
    int fewest = std::numeric_limits<int>::max();
    for (i64 wider = narrowest; wider < narrowest + 128 && wider * tiling.reach.height <= stage_bytes; wider += 16) {
      if (const int turns = bank_turns(kernel, wider); turns < fewest) {
        fewest = turns;
        pitch = wider;
      }
    }
  }
  const auto at_once = static_cast<int>(std::min<i64>(vectors, warping_threads));
  return {.width = tiling.width,
          .height = tiling.height,
          .across = static_cast<u32>(divide_up(kernel.target.width, tiling.width)),
          .down = static_cast<u32>(divide_up(kernel.target.height, tiling.height)),
          .pitch = static_cast<int>(pitch),
          .row_vectors = static_cast<int>(vectors),
          .vectors_at_once = at_once,
          .rows_at_once = warping_threads / at_once};
}

}  // namespace

void warp_kernel::on_cuda(cuda_launch& on) const {
  if (std::optional<warp_tiling> tiles = tiling(stage_bytes)) {
    tiles = tallest(on, *this, *tiles);
    const tile_grid grid = grid_for(*this, *tiles);
    const i64 blocks = i64{grid.across} * grid.down * planes();
    const auto run_tiles = [&]<class T>(T) {
      on.run(tile_kernel_for<T>(*this), blocks, warping_threads,
             static_cast<int>(tiles->reach.height) * grid.pitch + 32, *this, grid);
      return true;
    };
    if (blocks < i64{1} << 31 && with_tuned_type(run_tiles)) return;
  }
  const i64 count = target.width * target.height * planes();
  with_type(type, [&]<class T>(T) {
    on.run(warp_pixels<T>, std::min<i64>(divide_up(count, warping_threads), 1 << 20), warping_threads, 0, *this, count);
  });
}

}  // namespace tilewave::detail
