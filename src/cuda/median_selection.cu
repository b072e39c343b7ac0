#include "cuda/median_network.cuh"

namespace tilewave::detail {
namespace {

constexpr int rows_at_once = 8;
constexpr int widest = 33;

TW_FORMULA i64 staged_rows(const median_kernel& kernel) {
  return round_up(tile_rows + kernel.down.size - 1, rows_at_once);
}

/// Where the window's sample of this number is staged, in bytes from its corner.
__device__ int place_of(const median_kernel& kernel, int tap, int rows) {
  const auto width = static_cast<int>(kernel.across.size);
  const auto height = static_cast<int>(kernel.down.size);
  chord found{tap / width / height, tap / width % height, tap % width, 1};
  for (const chord* each = kernel.chords; each != nullptr && tap >= 0; tap -= each++->length)
    found = {each->depth, each->row, each->column + tap, 1};
  return ((found.depth * rows + found.row) * tile_threads + found.column) * static_cast<int>(sizeof(u32));
}

/// A window with fewer than `Taps` samples is filled up with the least and the greatest key in turn.
template <class K, int Taps>
__global__ void __launch_bounds__(tile_threads, 2)
    median_by_selection(const __grid_constant__ median_kernel kernel, const __grid_constant__ key_coding<K> coding,
                        const strip_grid grid) {
  constexpr int tiles = tiles_in_word<K>;
  constexpr int operations = selection_of<Taps>.count;
  extern __shared__ u32 words[];
  __shared__ __align__(16) int places[Taps];
  const strip at = grid.of_block(kernel);
  const auto thread = static_cast<int>(threadIdx.x);
  const auto taps = static_cast<int>(kernel.taps());
  const auto rows = static_cast<int>(staged_rows(kernel));
  if (thread < Taps) places[thread] = thread < taps ? place_of(kernel, thread, rows) : 0;
  TW_ROLLED
  for (int z = 0; z < kernel.deep.size; ++z) {
    const column_reader<key_coding<K>> column(kernel, coding, at, z, thread);
    TW_ROLLED
    for (int top = 0; top < rows; top += rows_at_once) {
      u32 keys[2][rows_at_once];
      TW_UNROLL
      for (int half = 0; half < tiles; ++half) column.template read<rows_at_once>(top + half * tile_rows, keys[half]);
      TW_UNROLL
      for (int y = 0; y < rows_at_once; ++y) {
        words[(z * rows + top + y) * tile_threads + thread] =
            tiles == 2 ? __byte_perm(keys[0][y], keys[1][y], 0x5410) : keys[0][y];
      }
    }
  }
  __syncthreads();

  TW_ROLLED
  for (int y = 0; y < min(tile_rows, at.rows) && thread < at.columns; ++y) {
    const auto* const corner = reinterpret_cast<const std::byte*>(words + y * tile_threads + thread);
    const auto key_at = [&](int tap) { return *reinterpret_cast<const u32*>(corner + places[tap]); };
    u32 slots[Taps + operations];
    TW_UNROLL
    for (int i = 0; i < Taps; ++i) slots[i] = i < taps ? key_at(i) : i % 2 == 0 ? ~0U : 0;
    u32 least = ~0U;
    if (coding.code.can_miss()) {
      TW_UNROLL
      for (int i = 0; i < Taps; ++i) {
        if (i < taps) least = extreme_of<K, false>(least, slots[i]);
      }
    }
    operate<K, selection_of<Taps>>(slots);
    const u32 median = slots[constant<selection_of<Taps>.median>];
    coding.with_encoder([&](auto encode) {
      TW_UNROLL
      for (int half = 0; half < tiles; ++half) {
        if (y + half * tile_rows >= at.rows) break;
        *reinterpret_cast<K*>(at.corner(kernel, y + half * tile_rows) + thread * kernel.across.to_stride) =
            encode(K(least >> (16 * half)) == 0 ? 0 : K(median >> (16 * half)));
      }
    });
  }
}

}  // namespace

bool try_median_by_selection(cuda_launch& on, const median_kernel& kernel) {
  const i64 bytes = kernel.deep.size * staged_rows(kernel) * tile_threads * i64{sizeof(u32)};
  if (kernel.skips_missing || kernel.across.size > widest || bytes + kib > on.limits().shared_memory) return false;
  return with_width(size_of(kernel.source.type), [&]<class K>(K) {
    const auto attempt = [&]<int Taps>(std::integral_constant<int, Taps>) {
      if constexpr (sizeof(K) <= 4) {
        if (kernel.taps() > Taps) return false;
        strip_grid(kernel, static_cast<int>((tile_threads + 1 - kernel.across.size) / 8 * 8),
                   tiles_in_word<K> * tile_rows)
            .run(on, median_by_selection<K, Taps>, kernel, key_coding<K>(kernel, filter_math::rising_keys), bytes);
      }
      return sizeof(K) <= 4;
    };
    // The disks of 3 to 11 have these counts.
    return [&]<int... Taps>(std::integer_sequence<int, Taps...>) {
      return (attempt(std::integral_constant<int, Taps>{}) || ...);
    }(std::integer_sequence<int, 5, 13, 29, 49, 81>{});
  });
}

}  // namespace tilewave::detail
