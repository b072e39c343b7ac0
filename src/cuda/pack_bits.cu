#include "kernels/pack_bits.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

template <class K>
struct bit_packer {
  const pack_bits_kernel& kernel;
  K set = 0;
  K clear = 0;

  __device__ __forceinline__ bool take(K sample) {
    const bool is_inside = kernel.test.holds(sample);
    set |= is_inside ? sample : 0;
    clear |= is_inside ? ~sample : 0;
    return is_inside != kernel.marks_background;
  }

  /// All threads of a warp call it.
  __device__ __forceinline__ void report() const {
    if (kernel.seen == nullptr) return;
    u64 found[2]{set, clear};
    for (int i = 0; i < 2; ++i) {
      if (!__any_sync(whole_warp, (found[i] & ~kernel.seen[i]) != 0)) continue;
      for (int distance = warp_threads / 2; distance > 0; distance /= 2) found[i] |= shuffle_down(found[i], distance);
      if (threadIdx.x % warp_threads == 0) atomicOr(reinterpret_cast<unsigned long long*>(kernel.seen + i), found[i]);
    }
  }
};

/// For aligned rows of whole words. A thread takes 16 bytes at a time, and those of one word put their bits together.
template <class K>
__global__ void __launch_bounds__(usual_threads)
    pack_vectors(const __grid_constant__ pack_bits_kernel kernel, i64 vectors) {
  constexpr int each = per_vector<K>;
  constexpr int team = word_bits / each;
  constexpr int in_flight = 4;
  bit_packer<K> packer{kernel};
  const i64 first = i64{blockIdx.x} * usual_threads * in_flight + threadIdx.x;
  pack<K, each> loaded[in_flight];
  for (int k = 0; k < in_flight; ++k)
    loaded[k] = load_pack<K, each>(reinterpret_cast<const K*>(kernel.samples) +
                                   min(first + k * usual_threads, vectors - 1) * each);
  TW_UNROLL
  for (int k = 0; k < in_flight; ++k) {
    u32 bits = 0;
    TW_UNROLL
    for (int i = 0; i < each; ++i) bits |= packer.take(loaded[k].values[i]) ? 1U << i : 0;
    bits <<= threadIdx.x % team * each;
    for (int distance = 1; distance < team; distance *= 2) bits |= __shfl_xor_sync(whole_warp, bits, distance);
    if (threadIdx.x % team == 0 && first + k * usual_threads < vectors)
      kernel.words[(first + k * usual_threads) / team] = bits;
  }
  packer.report();
}

/// A warp votes on some words, one after another.
template <class K>
__global__ void __launch_bounds__(usual_threads)
    pack_any_rows(const __grid_constant__ pack_bits_kernel kernel, voxel words) {
  constexpr int in_flight = 8;
  const int lane = threadIdx.x % warp_threads;
  const i64 first = grid_thread() / warp_threads * in_flight;
  if (first >= words.count()) return;
  bit_packer<K> packer{kernel};
  voxel at = words.position_of(first);
  K loaded[in_flight];
  bool exists[in_flight];
  TW_UNROLL
  for (int k = 0; k < in_flight; ++k) {
    const i64 x = at.x * word_bits + lane;
    exists[k] = x < kernel.length && at.y < kernel.rows;
    loaded[k] = exists[k] ? reinterpret_cast<const K*>(kernel.samples)[at.y * kernel.length + x] : 0;
    if (++at.x == words.x) at = {.y = at.y + 1};
  }
  u32 own = 0;
  TW_UNROLL
  for (int k = 0; k < in_flight; ++k) {
    const u32 bits = __ballot_sync(whole_warp, packer.take(loaded[k]) & exists[k]);
    own = lane == k ? bits : own;
  }
  if (lane < in_flight && first + lane < words.count()) kernel.words[first + lane] = own;
  packer.report();
}

template <class K>
__global__ void __launch_bounds__(usual_threads)
    pack_links(const __grid_constant__ pack_links_kernel kernel, voxel words) {
  const int lane = threadIdx.x % warp_threads;
  const int planes = kernel.grid.planes();
  for (i64 word = grid_thread() / warp_threads; word < words.count(); word += grid_threads() / warp_threads) {
    voxel at = words.position_of(word);
    at.x = at.x * word_bits + lane;
    const K* const sample = kernel.samples.place_of<K>(at);
    const K value = at.x < kernel.extent.x ? *sample : 0;
    const bool is_inside = kernel.test.holds(value);
    const u32 inside = __ballot_sync(whole_warp, is_inside);
    u32 own = lane == 0 ? inside : 0;
    for (int plane = 1; plane < planes && inside != 0; ++plane) {
      const voxel way = kernel.direction_of(plane);
      const u32 bits = __ballot_sync(whole_warp, is_inside && kernel.samples.has(at, way.z, way.y, way.x) &&
                                                     sample[kernel.samples.step(way.z, way.y, way.x)] == value);
      own = lane == plane ? bits : own;
    }
    if (lane < planes) kernel.words[word * planes + lane] = own;
  }
}

}  // namespace

void pack_bits_kernel::on_cuda(cuda_launch& on) const {
  with_width(test.width, [&]<class K>(K) {
    const i64 vectors = rows * length / per_vector<K>;
    if (length % word_bits == 0 && is_aligned(samples, 16))
      return on.run(pack_vectors<K>, divide_up(vectors, 4 * usual_threads), usual_threads, 0, *this, vectors);
    const voxel all{1, 1, rows, divide_up(length, word_bits)};
    on.run(pack_any_rows<K>, divide_up(all.count(), 8 * usual_threads / warp_threads), usual_threads, 0, *this, all);
  });
}

void pack_links_kernel::on_cuda(cuda_launch& on) const {
  const voxel all{extent.volume, extent.z, extent.y, divide_up(extent.x, word_bits)};
  with_width(test.width, [&]<class K>(K) {
    on.run_resident(pack_links<K>, divide_up(all.count(), usual_threads / warp_threads), usual_threads, 0, *this, all);
  });
}

}  // namespace tilewave::detail
