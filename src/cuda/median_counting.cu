// Large medians of bytes, from a histogram for each thread.

#include "cuda/median_counting.cuh"

namespace tilewave::detail {
namespace {

constexpr int counting_threads = 128;
constexpr int counting_rows = 8;  ///< Rows that enter the windows between two barriers.

/// A thread's histogram of bytes, in 16-bit counts that all lie in one bank. It follows their median.
class byte_counts {
 public:
  static constexpr int words = 128;

  __device__ explicit byte_counts(u32* mine) : mine_(mine) {
    for (int i = 0; i < words; ++i) mine_[i * counting_threads] = 0;
  }

  /// `Change` is 1 or -1. No other thread has these counts, but an atomic addition need not be waited for.
  template <int Change>
  __device__ __forceinline__ void count(const u8* keys, int width) {
    const auto count_one = [&](int key) {
      atomicAdd(mine_ + key / 2 * counting_threads, static_cast<u32>(Change) << (key % 2 * 16));
      below_ += key < median_ ? Change : 0;
    };
    int x = 0;
    for (; x + 4 <= width; x += 4) {
      const int some[] = {keys[x], keys[x + 1], keys[x + 2], keys[x + 3]};
      TW_UNROLL
      for (const int key : some) count_one(key);
    }
    for (; x < width; ++x) count_one(keys[x]);
  }

  [[nodiscard]] __device__ __forceinline__ int count_of(u32 key) const {
    return static_cast<int>(mine_[key / 2 * counting_threads] >> (key % 2 * 16) & 0xFFFF);
  }

  __device__ __forceinline__ u8 key_at(int rank) {
    while (below_ > rank) below_ -= count_of(--median_);
    for (int here = count_of(median_); below_ + here <= rank; here = count_of(++median_)) below_ += here;
    return static_cast<u8>(median_);
  }

 private:
  u32* mine_;
  int median_ = 0;
  int below_ = 0;
};

/// Each thread slides a histogram down a column. The block brings it the rows that enter and leave the window.
__global__ void __launch_bounds__(counting_threads)
    median_by_counting(const __grid_constant__ median_kernel kernel, const __grid_constant__ key_coding<u8> coding,
                       const strip_grid grid) {
  extern __shared__ u32 words[];
  u8* const rows = reinterpret_cast<u8*>(words + byte_counts::words * counting_threads);
  const strip at = grid.of_block(kernel);
  const auto column = static_cast<int>(threadIdx.x);
  const auto depth = static_cast<int>(kernel.deep.size);
  const auto height = static_cast<int>(kernel.down.size);
  const auto width = static_cast<int>(kernel.across.size);
  const int pitch = at.columns + width - 1;
  const int lines = at.rows + height - 1;
  const auto rank = static_cast<int>(kernel.taps() / 2);
  byte_counts window(words + column);
  TW_ROLLED
  for (int top = 0; top < lines; top += counting_rows) {
    // For each plane, the rows that enter and then those that leave.
    TW_ROLLED
    for (int part = 0; part < 2 * depth; ++part) {
      const int first = top - part % 2 * height;
      for (int left = 0; warp_is_within(pitch - left) && first + counting_rows > 0; left += counting_threads) {
        const int x = left + column;
        const column_reader<key_coding<u8>> reader(kernel, coding, at, part / 2, x);
        u32 keys[counting_rows];
        reader.read<counting_rows>(first, keys);
        if (x >= pitch) continue;
        TW_UNROLL
        for (int y = 0; y < counting_rows; ++y) rows[(part * counting_rows + y) * pitch + x] = static_cast<u8>(keys[y]);
      }
    }
    __syncthreads();
    TW_ROLLED
    for (int y = top; y < min(top + counting_rows, lines) && column < at.columns; ++y) {
      TW_ROLLED
      for (int z = 0; z < depth; ++z) {
        const u8* const entering = rows + (2 * z * counting_rows + y - top) * pitch + column;
        window.count<1>(entering, width);
        if (y >= height) window.count<-1>(entering + counting_rows * pitch, width);
      }
      if (y < height - 1) continue;
      const u8 median = window.key_at(rank);
      *reinterpret_cast<u8*>(at.corner(kernel, y - height + 1) + column * kernel.across.to_stride) =
          coding.code.can_miss() ? coding.code.bits_of_key(window.count_of(0) != 0 ? 0 : median)
                                 : median ^ coding.code.flip();
    }
    __syncthreads();
  }
}

}  // namespace

bool try_median_by_counting(cuda_launch& on, const median_kernel& kernel, const key_coding<u8>& coding) {
  const i64 bytes = byte_counts::words * counting_threads * i64{sizeof(u32)} +
                    2 * kernel.deep.size * counting_rows * (counting_threads + kernel.across.size - 1);
  if (kernel.down.size < 3 || kernel.taps() < 50 || kernel.taps() > 0xFFFF || bytes > on.limits().shared_memory)
    return false;
  const auto least_rows = static_cast<int>(round_up(kernel.down.size, 2 * tile_rows));
  strip_grid grid = strip_grid::filling(on, kernel, counting_threads, 8 * least_rows, least_rows);
  grid.threads = counting_threads;
  grid.run(on, median_by_counting, kernel, coding, bytes);
  return true;
}

}  // namespace tilewave::detail
