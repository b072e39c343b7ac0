// A thread has one key. The first kernel adds up each block's keys, and the second weighs the split after each key.

#include "kernels/otsu.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr int otsu_threads = 256;
constexpr int otsu_warps = otsu_threads / warp_threads;

struct key_sums {
  u64 count = 0;
  u64 moment = 0;
  i64 rounded_moment = 0;  ///< Of the values, by counts that are rounded to f32.

  __device__ key_sums operator+(const key_sums& other) const {
    return {count + other.count, moment + other.moment, rounded_moment + other.rounded_moment};
  }
};

/// A split, and what it is chosen by. The first of the best wins.
struct split {
  double score = -1;
  double exact = 0;
  int key = 0;

  __device__ split operator+(const split& other) const {
    return other.score > score || (other.score == score && other.key < key) ? other : *this;
  }
};

struct best_splits {
  split exact;
  split rounded;

  __device__ best_splits operator+(const best_splits& other) const {
    return {exact + other.exact, rounded + other.rounded};
  }
};

struct otsu_room {
  key_sums sums[otsu_threads];  ///< For each block.
  best_splits splits[otsu_threads];
  u32 arrivals;
};

struct otsu_job {
  otsu_kernel kernel;
  int keys;
  int lowest;  ///< The value of key 0.
  otsu_room* room;

  /// For each key, the weight up to it and then the weight above it. Null if no weight is large enough to be rounded.
  float* weights;

  [[nodiscard]] __device__ key_sums sums_of(int key) const {
    const u64 count = kernel.counts[key];
    return {count, count * static_cast<u64>(key), static_cast<i64>(static_cast<float>(count)) * (lowest + key)};
  }
};

/// The total up to each thread's own value. Sets `all` to that of the block.
template <class T>
__device__ T running_total(T value, T& all) {
  __shared__ alignas(T) std::byte room[otsu_warps * sizeof(T)];
  auto* const of_warps = reinterpret_cast<T*>(room);
  const u32 lane = threadIdx.x % warp_threads;
  value = sum_up_to_lane(value);
  __syncthreads();
  if (lane == warp_threads - 1) of_warps[threadIdx.x / warp_threads] = value;
  __syncthreads();
  all = {};
  for (u32 warp = 0; warp < otsu_warps; ++warp) {
    if (warp == threadIdx.x / warp_threads) value = all + value;
    all = all + of_warps[warp];
  }
  return value;
}

/// Rounded weights depend on their order, so a warp adds them one by one, from the first key or from the last.
__device__ void add_weights(const otsu_job& job, bool from_last) {
  constexpr int in_flight = 8;
  const auto lane = static_cast<int>(threadIdx.x % warp_threads);
  const auto key_at = [&](int place) { return from_last ? job.keys - 1 - place : place; };
  float so_far = 0;
  TW_ROLLED
  for (int first = lane; first < job.keys; first += in_flight * warp_threads) {
    float counts[in_flight];
    TW_UNROLL
    for (int i = 0; i < in_flight; ++i)
      counts[i] = static_cast<float>(job.kernel.counts[key_at(first + i * warp_threads)]);
    TW_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      if (!__any_sync(whole_warp, counts[i] != 0)) continue;
      float before = 0;
      TW_UNROLL
      for (int other = 0; other < warp_threads; ++other) {
        if (other == lane) before = so_far;
        so_far += shuffle_from(counts[i], other);
      }
      job.weights[2 * key_at(first + i * warp_threads) + (from_last ? 1 : 0)] = from_last ? before : before + counts[i];
    }
  }
}

__global__ void __launch_bounds__(otsu_threads) add_up_keys(const __grid_constant__ otsu_job job) {
  if (grid_thread() >= job.keys) {
    if (threadIdx.x < 2 * warp_threads) add_weights(job, threadIdx.x >= warp_threads);
    return;
  }
  key_sums all;
  running_total(job.sums_of(static_cast<int>(grid_thread())), all);
  if (threadIdx.x == 0) job.room->sums[blockIdx.x] = all;
}

__global__ void __launch_bounds__(otsu_threads) choose_split(const __grid_constant__ otsu_job job) {
  __shared__ bool is_last;
  const auto key = static_cast<int>(grid_thread());
  const key_sums of_block = threadIdx.x < gridDim.x ? job.room->sums[threadIdx.x] : key_sums{};
  const key_sums own = job.sums_of(key);
  key_sums all;
  key_sums earlier;
  key_sums unused;
  running_total(of_block, all);
  running_total(threadIdx.x < blockIdx.x ? of_block : key_sums{}, earlier);
  const key_sums below = earlier + running_total(own, unused);

  best_splits mine;
  if (own.count > 0) {
    const double exact = variance_between(exact_class{below.count, below.moment}, {all.count, all.moment});
    const u64 above = all.count - below.count;
    const float lower = job.weights != nullptr ? job.weights[2 * key] : static_cast<float>(below.count);
    const float upper = job.weights != nullptr ? job.weights[2 * key + 1] : static_cast<float>(above);
    const double rounded =
        above == 0 ? 0
                   : variance_between(rounded_class<double>{lower, static_cast<double>(below.rounded_moment)},
                                      {upper, static_cast<double>(all.rounded_moment - below.rounded_moment)});
    mine = {{exact, exact, key}, {rounded, exact, key}};
  }
  best_splits best;
  running_total(mine, best);
  if (threadIdx.x == 0) {
    job.room->splits[blockIdx.x] = best;
    __threadfence();
    is_last = atomicAdd(&job.room->arrivals, 1) + 1 == gridDim.x;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  running_total(threadIdx.x < gridDim.x ? job.room->splits[threadIdx.x] : best_splits{}, best);
  const split& chosen = is_sound_split(best.rounded.exact, best.exact.exact) ? best.rounded : best.exact;
  if (threadIdx.x == 0) job.kernel.put_level(all.count > 0 ? job.lowest + chosen.key : 0);
}

}  // namespace

void otsu_kernel::on_cuda(cuda_launch& on) const {
  const int keys = 1 << (8 * size_of(type));
  const bool rounds = values > i64{1} << std::numeric_limits<float>::digits;
  const std::shared_ptr<std::byte> room = on.scratch(sizeof(otsu_room));
  const std::shared_ptr<std::byte> weights = rounds ? on.scratch(2 * i64{sizeof(float)} * keys, false) : nullptr;
  const otsu_job job{*this, keys, type == dtype::i8 || type == dtype::i16 ? -keys / 2 : 0,
                     reinterpret_cast<otsu_room*>(room.get()), reinterpret_cast<float*>(weights.get())};
  on.run(add_up_keys, keys / otsu_threads + (rounds ? 1 : 0), otsu_threads, 0, job);
  on.run(choose_split, keys / otsu_threads, otsu_threads, 0, job);
}

}  // namespace tilewave::detail
