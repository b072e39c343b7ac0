#pragma once

// A chain of point steps. Each warp stages a piece of a run in shared memory, which keeps many loads in flight at any
// type and alignment, and takes it through the chain a batch at a time.

#include "cuda/light.cuh"
#include "cuda/tile.cuh"
#include "formula/chain.hpp"
#include "kernels/map.hpp"

namespace tilewave::detail {

inline constexpr int most_map_warps = light_tile_height;

/// A thread holds pixels in groups of four neighbours, so a warp's group is 128 pixels.
inline constexpr int group_pixels = 4 * warp_threads;

/// The kernel comes in versions. The plain one leaves out what is rare and holds more pixels instead. The light one
/// leaves out the same and holds few, so that more warps fit to hide the loads of many spots.
enum class map_version : u8 { plain, light, general };

template <class V, int Channels, map_version Version>
inline constexpr int groups_in_a_batch = Version != map_version::plain     ? 1
                                         : Channels == 1 && sizeof(V) == 4 ? 4
                                                                           : 2;

/// Whether a plain version can mix red, green and blue of this type as it loads them, and so hold only one channel.
template <class T>
inline constexpr bool mixes_on_loading = std::is_same_v<T, u8> || std::is_same_v<T, u16> || std::is_same_v<T, float>;

/// How the pixels are shared out. Offsets are into a warp's shared memory.
struct map_layout {
  int piece = 0;  ///< Pixels for a warp.
  i64 pieces_in_a_run = 0;
  i64 bands_in_a_plane = 0;      ///< With a light, a block takes the same piece of a band of rows.
  bool shares_operands = false;  ///< Likewise if an operand repeats, which the block then loads once.
  int input_pixel = 0;           ///< Bytes.
  int output_pixel = 0;
  int operand_pixel[max_operands]{};
  int operand_offset[max_operands]{};
  int operand_shift[max_operands]{};  ///< `warp_bytes` if the block has one copy, after its warps' memory.
  int output_offset = 0;
  int gain_offset = 0;
  int warp_bytes = 0;
  light_lists lists{};
  int first_stage = 0;  ///< 1 if the first is a gray that the loading does.
};

template <class V, int Channels, map_version Version>
struct register_batch {
  using held = V;
  static constexpr int groups = groups_in_a_batch<V, Channels, Version>;
  static constexpr int capacity = 4 * groups;
  static constexpr int most_channels = Channels;
  static constexpr int block = 4;
  static constexpr bool is_plain = Version != map_version::general;

  const map_kernel<V>& kernel;
  const map_layout& layout;
  std::byte* shared;
  i64 plane;
  int first_band;
  int pixels;            ///< In the piece.
  bool is_flat = false;  ///< Every pixel has `flat_gain`.
  V flat_gain = 0;
  int first = 0;  ///< This thread's first pixel in the piece.
  int channels = Channels;
  V values[Channels][capacity];
  V opened[capacity];

  static __device__ constexpr int count() { return capacity; }
  [[nodiscard]] __device__ int pixel_of(int i) const { return first + i / 4 * group_pixels + i % 4; }
  [[nodiscard]] __device__ bool holds(int i) const { return pixel_of(i) < pixels; }
  [[nodiscard]] __device__ int bands() const { return Channels == 1 && !is_plain ? kernel.bands : 1; }
  [[nodiscard]] __device__ int band_of(int i) const {
    return static_cast<int>(static_cast<u32>(first_band + pixel_of(i)) % static_cast<u32>(kernel.bands));
  }

  /// Registers cannot be indexed, so a channel is copied out and back. That lets one copy of the code serve them all.
  __device__ __forceinline__ auto& open(int channel) {
    for (int k = 0; k < Channels; ++k) {
      for (int i = 0; i < capacity; ++i) opened[i] = k == 0 || k == channel ? values[k][i] : opened[i];
    }
    return opened;
  }

  __device__ __forceinline__ void close(int channel) {
    for (int k = 0; k < Channels; ++k) {
      for (int i = 0; i < capacity; ++i) values[k][i] = Channels == 1 || k == channel ? opened[i] : values[k][i];
    }
  }

  template <class T>
  static constexpr bool takes = !is_plain || !is_short_real<T>;

  /// A group's samples are `Count` packs of four, whatever the pixel's size.
  template <class T, int Count>
  __device__ __forceinline__ void load_group(const std::byte* from, int group, V (&samples)[4 * Count]) const {
    constexpr int step = sizeof(T) == 8 ? 2 : 4;
    for (int k = 0; k < 4 * Count; k += step) {
      const auto loaded = load_pack<T, step>(reinterpret_cast<const T*>(from) + pixel_of(4 * group) * Count + k);
      for (int j = 0; j < step; ++j) {
        if constexpr (std::is_same_v<T, u8> && std::is_same_v<V, float>) {
          samples[k + j] = byte_as_float(cast_bits<u32>(loaded), j);
        } else {
          samples[k + j] = to_held<V>(loaded.values[j]);
        }
      }
    }
  }

  __device__ __forceinline__ void load_gray() {
    const stage<V>& step = kernel.stages[0];
    with_type(kernel.input.type, [&]<class T>(T) {
      if constexpr (mixes_on_loading<T>) {
        for (int group = 0; group < groups; ++group) {
          V samples[12];
          load_group<T, 3>(shared, group, samples);
          for (int k = 0; k < 4; ++k)
            values[0][4 * group + k] =
                gray_of(samples[3 * k], samples[3 * k + 1], samples[3 * k + 2], step.gray.weights);
        }
      }
    });
    chain_runner<register_batch>::round_gray(step, values[0], capacity);
  }

  __device__ __forceinline__ void load_input() {
    if constexpr (is_plain && Channels == 1 && std::is_same_v<V, float>) {
      if (layout.first_stage != 0) return load_gray();
    }
    with_type(kernel.input.type, [&]<class T>(T) {
      if constexpr (takes<T> && can_read<V, T>) {
        for (int group = 0; group < groups; ++group) {
          V samples[4 * Channels];
          load_group<T, Channels>(shared, group, samples);
          for (int k = 0; k < 4 * Channels; ++k) values[k % Channels][4 * group + k / Channels] = samples[k];
        }
      }
    });
  }

  __device__ __forceinline__ void load_operand(int which, int channel, V (&into)[capacity]) const {
    const int warp = static_cast<int>(threadIdx.x / warp_threads);
    const std::byte* const from = shared + layout.operand_offset[which] - warp * layout.operand_shift[which];
    with_type(kernel.operands[which].type, [&]<class T>(T) {
      if constexpr (takes<T> && can_read<V, T> && Channels == 1) {
        for (int group = 0; group < groups; ++group) {
          V samples[4];
          load_group<T, 1>(from, group, samples);
          for (int k = 0; k < 4; ++k) into[4 * group + k] = samples[k];
        }
      } else if constexpr (takes<T> && can_read<V, T>) {
        for (int i = 0; i < capacity; ++i)
          into[i] = to_held<V>(reinterpret_cast<const T*>(from)[pixel_of(i) * Channels + channel]);
      }
    });
  }

  template <int Count>
  __device__ __forceinline__ void store_output() const {
    with_type(kernel.output_type, [&]<class T>(T) {
      if constexpr (takes<T> && can_hold<V, T>) {
        constexpr int step = sizeof(T) == 8 ? 2 : 4;
        for (int group = 0; group < groups; ++group) {
          T* const to = reinterpret_cast<T*>(shared + layout.output_offset) + pixel_of(4 * group) * Count;
          for (int k = 0; k < 4 * Count; k += step) {
            pack<T, step> packed;
            for (int j = 0; j < step; ++j)
              packed.values[j] = from_held<T>(values[(k + j) % Count][4 * group + (k + j) / Count]);
            store_pack(to + k, packed);
          }
        }
      }
    });
  }

  __device__ __forceinline__ void load_gains(V (&into)[capacity]) const {
    for (int group = 0; group < groups; ++group) {
      V gains[4] = {flat_gain, flat_gain, flat_gain, flat_gain};
      if (!is_flat) load_group<V, 1>(shared + layout.gain_offset, group, gains);
      for (int k = 0; k < 4; ++k) into[4 * group + k] = gains[k];
    }
  }
};

template <class V, int Channels, map_version Version>
inline constexpr int map_blocks_in_an_sm =
    Version == map_version::light || (Channels == 1 && sizeof(V) == 4 && Version == map_version::plain) ? 4
    : sizeof(V) == 4 || Channels == 1                                                                   ? 3
                                                                                                        : 2;

template <class V, int Channels, map_version Version>
__global__ void __launch_bounds__(most_map_warps* warp_threads, map_blocks_in_an_sm<V, Channels, Version>)
    map_pixels(const __grid_constant__ map_kernel<V> kernel, const __grid_constant__ map_layout layout) {
  extern __shared__ uint4 map_memory[];
  using batch_type = register_batch<V, Channels, Version>;
  const int map_warps = blockDim.x / warp_threads;
  const int lane = threadIdx.x % warp_threads;
  const int warp = threadIdx.x / warp_threads;
  std::byte* const shared = reinterpret_cast<std::byte*>(map_memory) + warp * layout.warp_bytes;

  i64 run = 0;
  i64 piece = i64{blockIdx.x} * map_warps + warp;
  i64 plane = 0;
  i64 band_in_plane = 0;
  light_lists::requested own_list;
  bool is_idle = piece >= kernel.runs * layout.pieces_in_a_run;
  if (kernel.has_light) {
    const u32 band = blockIdx.x / static_cast<u32>(layout.pieces_in_a_run);
    piece = blockIdx.x % static_cast<u32>(layout.pieces_in_a_run);
    plane = band / static_cast<u32>(layout.bands_in_a_plane);
    band_in_plane = band - plane * layout.bands_in_a_plane;
    own_list = layout.lists.request(static_cast<u32>(piece), static_cast<u32>(band_in_plane));
    const i64 row = band_in_plane * map_warps + warp;
    run = plane * kernel.runs_in_a_plane + row;
    is_idle = row >= kernel.runs_in_a_plane;
  } else if (layout.shares_operands) {
    piece = blockIdx.x % static_cast<u32>(layout.pieces_in_a_run);
    run = i64{blockIdx.x / static_cast<u32>(layout.pieces_in_a_run)} * map_warps + warp;
    if (kernel.planes > 1) plane = run / kernel.runs_in_a_plane;
    is_idle = run >= kernel.runs;
  } else if (kernel.runs > 1) {
    run = piece / layout.pieces_in_a_run;
    if (kernel.planes > 1) plane = run / kernel.runs_in_a_plane;
    piece -= run * layout.pieces_in_a_run;
  }
  const i64 piece_start = piece * layout.piece;
  const i64 start = run * kernel.run_length + piece_start;
  const int width = static_cast<int>(min(i64{layout.piece}, kernel.run_length - piece_start));
  const int pixels = is_idle ? 0 : width;

  const std::byte* const input = kernel.input.data + start * layout.input_pixel + run * kernel.input.gap;
  std::byte* const output = kernel.output + start * layout.output_pixel + run * kernel.output_gap;
  for (int k = 0; k < kernel.operand_count; ++k) {
    const typed_pointer& operand = kernel.operands[k];
    const bool is_shared = layout.operand_shift[k] != 0;
    load_tile(shared + layout.operand_offset[k] - warp * layout.operand_shift[k],
              operand.data + start * layout.operand_pixel[k] + run * operand.gap,
              (is_shared ? width : pixels) * layout.operand_pixel[k], is_shared ? static_cast<int>(threadIdx.x) : lane,
              is_shared ? static_cast<int>(blockDim.x) : warp_threads);
  }
  const auto load = [&] { load_tile(shared, input, pixels * layout.input_pixel, lane, warp_threads); };
  // Loads return in order, so those of the spots would wait for the pixels. A prefetch holds nothing up.
  const bool loads_late = can_prefetch && layout.lists.lists != nullptr;
  if (!loads_late) load();
  if (loads_late && lane == 0) prefetch_tile(input, pixels * layout.input_pixel, 0, pixels * layout.input_pixel);
  const bool has_bands = !batch_type::is_plain && kernel.bands > 1;
  batch_type batch{kernel,
                   layout,
                   shared,
                   kernel.first_plane + (kernel.planes > 1 ? plane % kernel.planes : 0),
                   has_bands ? static_cast<int>(piece_start % kernel.bands) : 0,
                   pixels};
  if constexpr (!std::is_same_v<V, i128>) {
    if (kernel.has_light) {
      const light_tile tile{
          .left = static_cast<u32>(kernel.first_x + (has_bands ? piece_start / kernel.bands : piece_start)),
          .top = static_cast<u32>(kernel.first_y + band_in_plane * map_warps),
          .width = width,
          .bands = has_bands ? static_cast<u32>(kernel.bands) : 1,
          .first_band = static_cast<u32>(batch.first_band)};
      const auto near = light_lists::near(kernel.lights, tile, own_list);
      batch.is_flat = light_up(kernel.lights, near, tile, reinterpret_cast<std::byte*>(map_memory) + layout.gain_offset,
                               layout.warp_bytes, batch.flat_gain);
    }
  }
  if (loads_late) load();
  wait_for_copies();
  layout.shares_operands ? __syncthreads() : __syncwarp();

  for (int done = 0; done < pixels; done += batch_type::groups * group_pixels) {
    batch.first = done + 4 * lane;
    batch.channels = Channels;
    batch.load_input();
#pragma unroll 1
    for (int i = layout.first_stage; i < kernel.stage_count; ++i)
      chain_runner<batch_type>::run(kernel.stages[i], batch);
    if (Channels < 3 || batch.channels == Channels) {
      batch.template store_output<Channels>();
    } else if (Channels == 4 && batch.channels == 2) {
      batch.template store_output<std::min(Channels, 2)>();
    } else {
      batch.template store_output<1>();
    }
  }
  __syncwarp();
  store_tile(output, shared + layout.output_offset, pixels * layout.output_pixel, lane, warp_threads);
}

template <class V, int Channels, map_version Version>
void launch_map(cuda_launch& on, const map_kernel<V>& kernel) {
  map_layout layout{.input_pixel = kernel.channels * static_cast<int>(size_of(kernel.input.type)),
                    .output_pixel = kernel.output_channels * static_cast<int>(size_of(kernel.output_type)),
                    .first_stage = kernel.channels == Channels ? 0 : 1};
  const auto is_shared = [&](int k) {
    return !kernel.has_light && kernel.runs >= most_map_warps &&
           kernel.operands[k].gap == -kernel.run_length * layout.operand_pixel[k];
  };
  int read_bytes = layout.input_pixel;
  int shared_bytes = 0;
  for (int k = 0; k < kernel.operand_count; ++k) {
    layout.operand_pixel[k] = Channels * static_cast<int>(size_of(kernel.operands[k].type));
    (is_shared(k) ? shared_bytes : read_bytes) += layout.operand_pixel[k];
  }
  // A result of the input's size replaces it, since each thread writes just what it has read.
  const bool in_place = layout.output_pixel == layout.input_pixel;
  const int gain_bytes = kernel.has_light ? sizeof(V) : 0;
  const int pixel_bytes = read_bytes + (in_place ? 0 : layout.output_pixel) + gain_bytes;
  constexpr int batch = groups_in_a_batch<V, Channels, Version> * group_pixels;
  const int room = on.limits().shared_memory - static_cast<int>(sizeof(tile_spots));
  const int most = std::min((kernel.has_light ? 8 : 6) * 1024, room / 2 / most_map_warps);
  // Short pieces keep memory busiest, but those that take much arithmetic for their size must repay their set-up.
  const int moved = size_of(kernel.input.type) > 1 && sizeof(V) == 4 && !kernel.has_light ? 2048 : 4096;
  // A small image needs short pieces to fill the GPU.
  const i64 filling = kernel.runs * kernel.run_length / (32 * on.limits().multiprocessors);
  const auto wanted =
      static_cast<int>(std::min<i64>({most / pixel_bytes, moved / std::max(read_bytes, layout.output_pixel), filling}));
  layout.shares_operands = shared_bytes > 0;
  layout.piece = std::max(wanted / batch, 1) * batch;
  if (kernel.has_light) layout.piece = std::min(layout.piece, light_tile_width);
  layout.piece = static_cast<int>(std::min<i64>(layout.piece, round_up(kernel.run_length, batch)));
  layout.warp_bytes = layout.piece * pixel_bytes;
  const int map_warps = std::min(most_map_warps, (room - layout.piece * shared_bytes) / layout.warp_bytes);
  layout.pieces_in_a_run = divide_up(kernel.run_length, layout.piece);
  layout.bands_in_a_plane = divide_up(kernel.runs_in_a_plane, map_warps);

  int offset = layout.piece * layout.input_pixel;
  int block_bytes = map_warps * layout.warp_bytes;
  for (int k = 0; k < kernel.operand_count; ++k) {
    int& next = is_shared(k) ? block_bytes : offset;
    layout.operand_offset[k] = next;
    layout.operand_shift[k] = is_shared(k) ? layout.warp_bytes : 0;
    next += layout.piece * layout.operand_pixel[k];
  }
  layout.output_offset = in_place ? 0 : offset;
  layout.gain_offset = layout.warp_bytes - layout.piece * gain_bytes;
  std::shared_ptr<std::byte> lists;
  if (kernel.has_light && kernel.bands == 1) {
    const light_grid tiles{kernel.first_x, kernel.first_y,         layout.piece,
                           map_warps,      layout.pieces_in_a_run, layout.bands_in_a_plane};
    lists = layout.lists.make(on, kernel.lights, tiles);
  }
  const i64 blocks = kernel.has_light
                         ? kernel.runs / kernel.runs_in_a_plane * layout.bands_in_a_plane * layout.pieces_in_a_run
                     : layout.shares_operands ? divide_up(kernel.runs, map_warps) * layout.pieces_in_a_run
                                              : divide_up(kernel.runs * layout.pieces_in_a_run, map_warps);
  on.run(map_pixels<V, Channels, Version>, blocks, map_warps * warp_threads, block_bytes, kernel, layout);
}

template <class V, map_version Version>
void launch_map(cuda_launch& on, const map_kernel<V>& kernel) {
  if constexpr (!std::is_same_v<V, i128>) {
    if (kernel.channels == 3) return launch_map<V, 3, Version>(on, kernel);
    if (kernel.channels == 4) return launch_map<V, 4, Version>(on, kernel);
  }
  launch_map<V, 1, Version>(on, kernel);
}

/// Enqueues a plain version, unless the chain needs the general one.
bool try_plain_map(cuda_launch& on, const map_kernel<float>& kernel);
bool try_plain_map(cuda_launch& on, const map_kernel<double>& kernel);

}  // namespace tilewave::detail
