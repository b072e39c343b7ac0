#include "cuda/filter_tile.cuh"
#include "cuda/median_counting.cuh"
#include "cuda/median_network.cuh"
#include "cuda/median_ranks.hpp"

namespace tilewave::detail {
namespace {

/// Runs a step, and moves what it carries to the first slots.
template <class K, const auto& Network, int N, std::size_t... Carried>
__device__ __forceinline__ void step_network(u32 (&slots)[N], u32 (&medians)[2], u32 (&least)[2],
                                             std::index_sequence<Carried...>) {
  operate<K, Network>(slots);
  medians[0] = slots[constant<Network.median[0]>];
  medians[1] = slots[constant<Network.median[1]>];
  least[0] = slots[constant<Network.least[0]>];
  least[1] = slots[constant<Network.least[1]>];
  const u32 carried[] = {slots[constant<Network.carry[Carried]>]...};
  ((slots[Carried] = carried[Carried]), ...);
}

/// The block brings a tile of keys with its halo into shared memory, and each thread runs the network down a column.
template <class K, int Depth, int Side>
__global__ void __launch_bounds__(tile_threads, Depth * Side * Side <= 27   ? 3
                                                : Depth * Side * Side <= 49 ? 2
                                                                            : 1)
    median_by_network(const __grid_constant__ median_kernel kernel, const __grid_constant__ key_coding<K> coding,
                      const strip_grid grid) {
  using network = median_network<Side, Depth * Side>;
  constexpr int operations = network_for<Side, Depth * Side>.count;
  constexpr int rows = tile_rows + Side - 1;
  constexpr int tiles = tiles_in_word<K>;
  extern __shared__ u32 words[];
  u32* const mine = words + threadIdx.x;
  const strip at = grid.of_block(kernel);
  TW_ROLLED
  for (int top = 0; top < at.rows; top += tiles * tile_rows) {
    TW_ROLLED
    for (int z = 0; z < Depth && warp_is_within(at.columns + Side - 1); ++z) {
      const column_reader<key_coding<K>> column(kernel, coding, at, z, threadIdx.x);
      u32 keys[rows + tile_rows];
      column.template read<rows>(top, keys);
      if constexpr (tiles == 2) column.template read<tile_rows>(top + rows, keys + rows);
      TW_UNROLL
      for (int y = 0; y < rows; ++y) {
        mine[(y * Depth + z) * tile_threads] = tiles == 2 ? __byte_perm(keys[y], keys[y + tile_rows], 0x5410) : keys[y];
      }
    }
    __syncthreads();

    u32 slots[network::inputs + operations]{};
    std::byte* to = at.corner(kernel, top) + threadIdx.x * kernel.across.to_stride;
    const i64 tile_stride = tile_rows * kernel.down.to_stride;
    TW_ROLLED
    for (int y = 0; y < rows && static_cast<int>(threadIdx.x) < at.columns; y += 2) {
      TW_UNROLL
      for (int i = 0; i < 2 * Depth * Side; ++i) {
        slots[network::carried + i] = mine[(y * Depth + i / Side) * tile_threads + i % Side];
      }
      u32 medians[2];
      u32 least[2];
      step_network<K, network_for<Side, Depth * Side>>(slots, medians, least,
                                                       std::make_index_sequence<network::carried>{});
      if (y < Side - 1) continue;
      const int left = at.rows - (top + y - Side + 1);
      const auto store = [&](auto result) {
        TW_UNROLL
        for (int i = 0; i < 2; ++i, to += kernel.down.to_stride) {
          TW_UNROLL
          for (int half = 0; half < tiles; ++half) {
            const K sample = result(K(medians[i] >> (16 * half)), K(least[i] >> (16 * half)));
            if (i + half * tile_rows < left) *reinterpret_cast<K*>(to + half * tile_stride) = sample;
          }
        }
      };
      if (coding.code.can_miss()) {
        store([&](K median, K lowest) { return coding.code.bits_of_key(lowest == 0 ? 0 : median); });
      } else {
        store([&](K median, K) { return K(median ^ coding.code.flip()); });
      }
    }
    __syncthreads();
  }
}

// A block of the search has 32 x 32 results, and a thread four of a column, which share most of what they read.
constexpr int patch_side = warp_threads;
constexpr int patch_rows = patch_side * patch_side / tile_threads;

template <class K>
__device__ __noinline__ K key_at(const median_kernel& kernel, const key_coding<K>& coding, const strip& at, int z,
                                 int y, int x) {
  const std::byte* sample = kernel.seek(at.plane.from, kernel.deep, at.plane.nearest + z);
  sample = kernel.seek(sample, kernel.down, kernel.down.first - kernel.down.before + at.top + y);
  sample = kernel.seek(sample, kernel.across, kernel.across.first - kernel.across.before + at.left + x);
  const K bits = sample == nullptr ? static_cast<K>(kernel.outside) : *reinterpret_cast<const K*>(sample);
  return coding.code.can_miss() ? coding.code.key_of(bits) : bits ^ coding.code.flip();
}

/// Finds the greatest key that has no more than half of the window below it, bit by bit. `Shared` says that the
/// patch's windows fit shared memory.
template <class K, bool Shared>
__global__ void __launch_bounds__(tile_threads)
    median_by_search(const __grid_constant__ median_kernel kernel, const __grid_constant__ key_coding<K> coding,
                     const strip_grid grid) {
  using key = register_for<K>;
  extern __shared__ u64 memory[];
  K* const patch = reinterpret_cast<K*>(memory);
  const strip at = grid.of_block(kernel);
  const auto depth = static_cast<int>(kernel.deep.size);
  const auto height = static_cast<int>(kernel.down.size);
  const auto width = static_cast<int>(kernel.across.size);
  const int pitch = patch_side + width - 1;
  const int lines = patch_side + height - 1;
  if constexpr (Shared) {
    for (int i = static_cast<int>(threadIdx.x); i < depth * lines * pitch; i += tile_threads) {
      patch[i] = key_at(kernel, coding, at, i / pitch / lines, i / pitch % lines, i % pitch);
    }
    __syncthreads();
  }
  const int left = static_cast<int>(threadIdx.x) % patch_side;
  const int top = static_cast<int>(threadIdx.x) / patch_side * patch_rows;
  if (left >= at.columns || top >= at.rows) return;

  // Calls `visit(i, key)` for each key in the window of each of the thread's results.
  const auto for_each_key = [&](auto visit) {
    const auto visit_row = [&](int z, int y, auto is_in_window) {
      const K* const row = patch + (z * lines + top + y) * pitch + left;
#pragma unroll 4
      for (int x = 0; x < width; ++x) {
        const key found = Shared ? row[x] : key_at(kernel, coding, at, z, top + y, left + x);
        TW_UNROLL
        for (int i = 0; i < patch_rows; ++i) {
          if (is_in_window(i)) visit(i, found);
        }
      }
    };
    TW_ROLLED
    for (const chord* each = kernel.chords; each != kernel.chords + kernel.chord_count; ++each) {
      const auto [z, y, first, length] = *each;
      const K* const row = patch + (z * lines + top + y) * pitch + left;
      TW_ROLLED
      for (int x = first; x < first + length; ++x) {
        TW_UNROLL
        for (int i = 0; i < patch_rows; ++i)
          visit(i, Shared ? row[i * pitch + x] : key_at(kernel, coding, at, z, top + y + i, left + x));
      }
    }
    TW_ROLLED
    for (int z = 0; z < depth && kernel.chords == nullptr; ++z) {
      TW_ROLLED
      for (int y = 0; y < height + patch_rows - 1; ++y) {
        if (Shared && y >= patch_rows - 1 && y < height) {
          visit_row(z, y, [](int) { return true; });
        } else {
          visit_row(z, y, [&](int i) { return y >= i && y < height + i; });
        }
      }
    }
  };

  key least[patch_rows];
  key medians[patch_rows]{};
  TW_UNROLL
  for (key& lowest : least) lowest = ~key{0};
  for_each_key([&](int i, key found) {
    least[i] = min(least[i], found);
    medians[i] = max(medians[i], found);
  });

  int ranks[patch_rows];
  TW_UNROLL
  for (int& rank : ranks) rank = static_cast<int>(kernel.taps());
  if (kernel.skips_missing) {
    // What is missing has the key 0, so each two of those move the middle of the others up by one.
    TW_UNROLL
    for (key& lowest : least) lowest = static_cast<K>(~K{0});
    for_each_key([&](int i, key found) {
      ranks[i] += found == 0 ? 1 : 0;
      least[i] = found == 0 ? least[i] : min(least[i], found);
    });
  }
  TW_UNROLL
  for (int& rank : ranks) rank /= 2;

  // The bits that a whole window shares need no search.
  u64 differing = 0;
  TW_UNROLL
  for (int i = 0; i < patch_rows; ++i) differing |= least[i] ^ medians[i];
  const auto unknown = static_cast<key>(differing == 0 ? 0 : ~u64{0} >> leading_zeros(differing));
  TW_UNROLL
  for (key& median : medians) median &= ~unknown;
  TW_ROLLED
  for (key bit = unknown ^ (unknown >> 1); bit != 0; bit >>= 1) {
    int below[patch_rows]{};
    for_each_key([&](int i, key found) {
      if (found < (medians[i] | bit)) ++below[i];
    });
    TW_UNROLL
    for (int i = 0; i < patch_rows; ++i) medians[i] |= below[i] <= ranks[i] ? bit : 0;
  }

  TW_UNROLL
  for (int i = 0; i < patch_rows; ++i) medians[i] = coding.code.can_miss() && least[i] == 0 ? 0 : medians[i];
  store_column(kernel, coding, at, left, top, medians);
}

template <class K>
void launch_median(cuda_launch& on, const median_kernel& kernel) {
  const key_coding<K> coding(kernel, filter_math::rising_keys);
  const bool is_plain = !kernel.skips_missing && kernel.chords == nullptr;
  if constexpr (sizeof(K) <= 4) {
    const auto run = [&]<int Depth, int Side>(std::integer_sequence<int, Depth, Side>) {
      constexpr int rows = tiles_in_word<K> * tile_rows;
      strip_grid::filling(on, kernel, tile_threads - 8, 4 * rows, rows)
          .run(on, median_by_network<K, Depth, Side>, kernel, coding,
               Depth * (tile_rows + Side - 1) * tile_threads * i64{sizeof(u32)});
    };
    if (is_plain && with_network(kernel.deep.size, kernel.down.size, kernel.across.size, run)) return;
  }
  if constexpr (sizeof(K) == 1) {
    if (is_plain && try_median_by_counting(on, kernel, coding)) return;
  }
  if (try_median_by_selection(on, kernel) || try_median_by_ranks(on, kernel)) return;
  const i64 bytes =
      kernel.deep.size * (patch_side + kernel.down.size - 1) * (patch_side + kernel.across.size - 1) * i64{sizeof(K)};
  const bool fits = bytes <= on.limits().shared_memory;
  strip_grid(kernel, patch_side, patch_side)
      .run(on, fits ? median_by_search<K, true> : median_by_search<K, false>, kernel, coding, fits ? bytes : 0);
}

}  // namespace

void median_kernel::on_cuda(cuda_launch& on) const {
  with_width(size_of(source.type), [&]<class K>(K) { launch_median<K>(on, *this); });
}

}  // namespace tilewave::detail
