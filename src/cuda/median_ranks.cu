// Large medians. A block sorts a tile with its halo once. Each column, row and plane of its results then has a set of
// ranks, as bits, of the samples that its windows cover. A window is where three of those meet, and its median is the
// middle bit there. So a result costs the same for any window that leaves the tile room.

#include "cuda/median_ranks.hpp"

#include <cmath>
#include <optional>

#include <cub/block/block_radix_sort.cuh>

#include "cuda/filter_tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int keys_a_thread = 16;
constexpr int most_results_along = 64;

/// Divides numbers under 2^13 by one of those.
struct small_divisor {
  explicit small_divisor(int by = 1) : divisor(by), inverse((1U << 26) / static_cast<u32>(by) + 1) {}

  /// Returns the remainder, and leaves the quotient.
  __device__ __forceinline__ int take_from(int& number) const {
    const int whole = number;
    number = static_cast<int>(__umulhi(static_cast<u32>(number) << 6, inverse));
    return whole - number * divisor;
  }

  int divisor;
  u32 inverse;
};

/// One axis of a tile.
struct tile_axis {
  small_divisor results;
  small_divisor inputs;
  u32 tiles = 1;
  int first_set = 0;     ///< Among the tile's sets of ranks.
  int first_offset = 0;  ///< Among the offsets in the source of its inputs, where the planes come first.
};

/// The axes are across, down and deep.
struct rank_tile {
  tile_axis axes[3];
  int inputs = 1;
  int results = 1;
  int sets = 0;
};

TW_FORMULA const filter_axis& axis_of(const filter_frame& frame, int axis) {
  return axis == 0 ? frame.across : axis == 1 ? frame.down : frame.deep;
}

/// Narrow keys are sorted with their places in one word.
template <class K, int Threads>
using tile_sort = cub::BlockRadixSort<register_for<K>, Threads, keys_a_thread,
                                      std::conditional_t<sizeof(K) <= 2, cub::NullType, u32>>;

/// Words from one set to the next. The four more put the vectors of neighbouring sets in different banks.
constexpr int set_pitch(int threads) { return threads * keys_a_thread / 32 + 4; }

/// The ranks of one window's samples.
struct window_ranks {
  [[nodiscard]] __device__ __forceinline__ pack<u32, 4> words_at(int first) const {
    pack<u32, 4> words = load_pack<u32, 4>(column + first);
    const pack<u32, 4> in_row = load_pack<u32, 4>(row + first);
    const pack<u32, 4> in_plane = plane != nullptr ? load_pack<u32, 4>(plane + first) : in_row;
    TW_UNROLL
    for (int i = 0; i < 4; ++i) words.values[i] &= in_row.values[i] & in_plane.values[i];
    return words;
  }

  [[nodiscard]] __device__ __forceinline__ int count_below(int rank) const {
    int count = 0;
    for (int i = 0; 32 * i < rank; ++i) {
      const u32 word = column[i] & row[i] & (plane != nullptr ? plane[i] : ~0U);
      count += __popc(word << max(32 * (i + 1) - rank, 0));
    }
    return count;
  }

  /// The one that has `before` others below it.
  [[nodiscard]] __device__ __forceinline__ int find(int before) const {
    int first = -4;
    pack<u32, 4> words;
    int counts[4];
    do {
      words = words_at(first += 4);
      TW_UNROLL
      for (int i = 0; i < 4; ++i) before -= counts[i] = __popc(words.values[i]);
    } while (before >= 0);
    u32 word = 0;
    int rank = 32 * (first + 4);
    TW_UNROLL
    for (int i = 3; i >= 0; --i) {
      if (before >= 0) continue;
      before += counts[i];
      word = words.values[i];
      rank -= 32;
    }
    TW_UNROLL
    for (int width = 16; width > 0; width /= 2) {
      const int count = __popc(word << (32 - width));
      if (count > before) continue;
      before -= count;
      word >>= width;
      rank += width;
    }
    return rank;
  }

  const u32* column;
  const u32* row;
  const u32* plane;  ///< Null if the tile has one plane of results.
};

/// Where a block's tile lies.
struct tile_place {
  __device__ __forceinline__ tile_place(const median_kernel& kernel, const rank_tile& tile, int width) {
    u32 number = blockIdx.x;
    const auto take = [&](u32 count) {
      const u32 taken = number % count;
      number /= count;
      return i64{taken};
    };
    const i64 sample = take(static_cast<u32>(kernel.samples)) * width;
    TW_UNROLL
    for (int axis = 0; axis < 3; ++axis) corner[axis] = take(tile.axes[axis].tiles) * tile.axes[axis].results.divisor;
    const i64 inner = take(static_cast<u32>(kernel.stack[1]));
    from = kernel.from + number * kernel.from_stack[0] + inner * kernel.from_stack[1] + sample;
    to = kernel.to + number * kernel.to_stack[0] + inner * kernel.to_stack[1] + sample;
  }

  i64 corner[3];  ///< From the frame's first result.
  const std::byte* from;
  std::byte* to;
};

/// Fills the sets, given the places in the tile of this thread's ranks. A rank's bit is flipped in the first set that
/// has it and in the one after the last, and then each set takes up those before it.
template <int Threads>
__device__ __forceinline__ void fill_sets(const rank_tile& tile, const u32 (&places)[keys_a_thread], u32* sets) {
  constexpr int pitch = set_pitch(Threads);
  const auto thread = static_cast<int>(threadIdx.x);
  for (int i = 4 * thread; i < tile.sets * pitch; i += 4 * Threads) store_pack<u32, 4>(sets + i, {});
  __syncthreads();
  const int axes = tile.axes[2].results.divisor > 1 ? 3 : 2;
  TW_UNROLL
  for (int i = 0; i < keys_a_thread; ++i) {
    const int rank = thread * keys_a_thread + i;
    auto place = static_cast<int>(places[i]);
    if (place >= tile.inputs) continue;
    TW_UNROLL
    for (int axis = 0; axis < 3 && axis < axes; ++axis) {
      const tile_axis& along = tile.axes[axis];
      const int position = along.inputs.take_from(place);
      const int first = max(position + along.results.divisor - along.inputs.divisor, 0);
      u32* const words = sets + along.first_set * pitch + rank / 32;
      atomicXor(words + first * pitch, 1U << rank % 32);
      if (position + 1 < along.results.divisor) atomicXor(words + (position + 1) * pitch, 1U << rank % 32);
    }
  }
  __syncthreads();
  for (int task = thread; task < axes * (pitch - 4); task += Threads) {
    const tile_axis& along = tile.axes[task / (pitch - 4)];
    u32* const words = sets + along.first_set * pitch + task % (pitch - 4);
    u32 so_far = 0;
#pragma unroll 4
    for (int i = 0; i < along.results.divisor; ++i) words[i * pitch] = so_far ^= words[i * pitch];
  }
  __syncthreads();
}

template <class K, int Threads>
__global__ void __launch_bounds__(Threads, sizeof(K) == 8 ? 1 : 768 / Threads)
    median_by_ranks(const __grid_constant__ median_kernel kernel, const __grid_constant__ key_coding<K> coding,
                    const __grid_constant__ rank_tile tile) {
  using key = register_for<K>;
  const key_code<K>& code = coding.code;
  extern __shared__ uint4 memory[];
  __shared__ int differing_bits;
  __shared__ int missing_keys;
  K* const sorted = reinterpret_cast<K*>(memory);
  void* const room = sorted + Threads * keys_a_thread;  // For the offsets, then for the sort, and then for the sets.
  const auto thread = static_cast<int>(threadIdx.x);
  const tile_place at(kernel, tile, sizeof(K));

  auto* const offsets = static_cast<i64*>(room);
  TW_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const filter_axis& along = axis_of(kernel, axis);
    TW_ROLLED
    for (int i = thread; i < tile.axes[axis].inputs.divisor; i += Threads) {
      offsets[tile.axes[axis].first_offset + i] =
          source_offset(kernel, along, along.first - along.before + at.corner[axis] + i);
    }
  }
  if (thread == 0) differing_bits = missing_keys = 0;
  __syncthreads();

  // All loads are under way before the first is used. The last is of the sample that every thread compares with.
  key keys[keys_a_thread];
  u32 places[keys_a_thread];
  const auto bits_at = [&](int place) -> key {
    const int x = tile.axes[0].inputs.take_from(place);
    const int y = tile.axes[1].inputs.take_from(place);
    const i64 offset = offsets[tile.axes[0].first_offset + x] + offsets[tile.axes[1].first_offset + y] + offsets[place];
    const K bits = __ldg(reinterpret_cast<const K*>(at.from + (is_in_source(offset) ? offset : 0)));
    return is_in_source(offset) ? bits : static_cast<K>(kernel.outside);
  };
  TW_UNROLL
  for (int i = 0; i < keys_a_thread; ++i) {
    places[i] = static_cast<u32>(i * Threads + thread);
    keys[i] = bits_at(min(i * Threads + thread, tile.inputs - 1));
  }
  const key first_bits[] = {bits_at(0)};
  key first_key = 0;
  coding.decode(first_bits, &first_key);
  coding.decode(keys, keys);
  key differing = 1;
  int missing = 0;
  TW_UNROLL
  for (const key each : keys) {
    differing |= each ^ first_key;
    missing += each == 0 ? 1 : 0;
  }
  atomicMax(&differing_bits, 64 - leading_zeros(u64{differing}));
  if (code.can_miss() && missing > 0) atomicAdd(&missing_keys, missing);
  __syncthreads();

  tile_sort<K, Threads> sort(*static_cast<tile_sort<K, Threads>::TempStorage*>(room));
  if constexpr (sizeof(K) <= 2) {
    TW_UNROLL
    for (int i = 0; i < keys_a_thread; ++i) keys[i] = keys[i] << 16 | places[i];
    sort.Sort(keys, 16, 16 + differing_bits);
    TW_UNROLL
    for (int i = 0; i < keys_a_thread; ++i) {
      places[i] = keys[i] & 0xFFFF;
      keys[i] >>= 16;
    }
  } else {
    sort.Sort(keys, places, 0, differing_bits);
  }
  // Each thread's keys lie a row apart, where its neighbours' stores meet no bank twice.
  TW_UNROLL
  for (int i = 0; i < keys_a_thread; ++i) sorted[i * Threads + thread] = static_cast<K>(keys[i]);
  __syncthreads();
  auto* const sets = static_cast<u32*>(room);
  fill_sets<Threads>(tile, places, sets);

  const auto taps = static_cast<int>(kernel.taps());
  TW_ROLLED
  for (int result = thread; result < tile.results; result += Threads) {
    const u32* chosen[3];
    std::byte* to = at.to;
    bool is_wanted = true;
    int rest = result;
    TW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int position = tile.axes[axis].results.take_from(rest);
      chosen[axis] = sets + (tile.axes[axis].first_set + position) * set_pitch(Threads);
      to += (at.corner[axis] + position) * axis_of(kernel, axis).to_stride;
      is_wanted &= at.corner[axis] + position < axis_of(kernel, axis).count;
    }
    if (!is_wanted) continue;
    const auto median_in = [&](const window_ranks& window) {
      const int absent = window.count_below(missing_keys);
      if (absent > (kernel.skips_missing ? taps - 1 : 0)) return K{0};
      const int rank = window.find((taps + absent) / 2);
      return sorted[rank % keys_a_thread * Threads + rank / keys_a_thread];
    };
    const K median = tile.axes[2].results.divisor > 1 ? median_in({chosen[0], chosen[1], chosen[2]})
                                                      : median_in({chosen[0], chosen[1], nullptr});
    *reinterpret_cast<K*>(to) = code.can_miss() ? code.bits_of_key(median) : static_cast<K>(median ^ code.flip());
  }
}

/// The tile of up to `keys` inputs with the most results, whose sides are in proportion to the halos.
std::optional<rank_tile> tile_for(const median_kernel& kernel, int keys) {
  if (kernel.taps() > keys) return std::nullopt;
  const auto halo = [&](int axis) { return static_cast<double>(std::max<i64>(axis_of(kernel, axis).size - 1, 1)); };
  rank_tile tile;
  i64 later_taps = kernel.taps();
  double later_halos = halo(0) * halo(1) * halo(2);
  int offsets = 0;
  for (int axis = 2; axis >= 0; --axis) {
    const filter_axis& along = axis_of(kernel, axis);
    const int room = keys / tile.inputs;
    later_taps /= along.size;
    const i64 fair =
        axis == 2 && along.size == 1 ? 1 : std::llround(halo(axis) * std::pow(room / later_halos, 1.0 / (axis + 1)));
    later_halos /= halo(axis);
    const i64 most = std::clamp<i64>(std::min(fair, room / later_taps) - along.size + 1, 1, most_results_along);
    const i64 tiles = divide_up(along.count, most);
    const auto results = static_cast<int>(divide_up(along.count, tiles));
    const int inputs = results + static_cast<int>(along.size) - 1;
    tile.axes[axis] = {small_divisor(results), small_divisor(inputs), static_cast<u32>(tiles), tile.sets, offsets};
    tile.inputs *= inputs;
    tile.results *= results;
    tile.sets += results;
    offsets += inputs;
  }
  return tile;
}

template <class K>
bool try_for_keys(cuda_launch& on, const median_kernel& kernel) {
  // Costs are a thread's instructions for each result. The search reads a window once for each bit.
  double least_cost = 3.0 * static_cast<double>(kernel.taps()) * (8 * sizeof(K) + 1);
  std::function<void()> launch;
  const auto consider = [&]<int Threads>(std::integral_constant<int, Threads>) {
    constexpr int keys = Threads * keys_a_thread;
    const std::optional<rank_tile> tile = tile_for(kernel, keys);
    if (!tile) return;
    i64 blocks = kernel.stack[0] * kernel.stack[1] * kernel.samples;
    for (int axis = 0; axis < 3; ++axis)
      blocks *= divide_up(axis_of(kernel, axis).count, tile->axes[axis].results.divisor);
    const tile_axis& last = tile->axes[0];
    const i64 bytes = keys * i64{sizeof(K)} + std::max({(last.first_offset + last.inputs.divisor) * i64{sizeof(i64)},
                                                        i64{sizeof(typename tile_sort<K, Threads>::TempStorage)},
                                                        i64{tile->sets} * set_pitch(Threads) * i64{sizeof(u32)}});
    const double cost = (120.0 + 100 * sizeof(K)) * keys / tile->results + keys / 8.0 + 160;
    if (cost >= least_cost || bytes + kib > on.limits().shared_memory || blocks >> 31 != 0) return;
    least_cost = cost;
    launch = [&, blocks, bytes, chosen = *tile] {
      on.run(median_by_ranks<K, Threads>, blocks, Threads, static_cast<int>(bytes), kernel,
             key_coding<K>(kernel, filter_math::rising_keys), chosen);
    };
  };
  consider(std::integral_constant<int, 256>{});
  if constexpr (sizeof(K) == 2 || sizeof(K) == 4) {
    consider(std::integral_constant<int, 128>{});
    consider(std::integral_constant<int, 512>{});
  }
  if (launch) launch();
  return launch != nullptr;
}

}  // namespace

bool try_median_by_ranks(cuda_launch& on, const median_kernel& kernel) {
  return kernel.chords == nullptr &&
         with_width(size_of(kernel.source.type), [&]<class K>(K) { return try_for_keys<K>(on, kernel); });
}

}  // namespace tilewave::detail
