#include "kernels/object_tallies.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr int in_flight = 4;

/// A thread goes down this many rows of four pixels, so it mostly stays within one object.
constexpr int thread_rows = 16;
constexpr int block_objects = 128;

template <class K, int Each>
__global__ void __launch_bounds__(usual_threads) mark_labels(const __grid_constant__ mark_labels_kernel kernel) {
  const i64 packs = kernel.count / Each;
  K most = 0;
  K last = 0;
  for (i64 first = i64{blockIdx.x} * usual_threads * in_flight + threadIdx.x; first < packs;
       first += grid_threads() * in_flight) {
    pack<K, Each> loaded[in_flight];
    for (int k = 0; k < in_flight; ++k)
      loaded[k] = load_pack<K, Each>(reinterpret_cast<const K*>(kernel.labels) +
                                     min(first + k * usual_threads, packs - 1) * Each);
    TW_UNROLL
    for (const pack<K, Each>& some : loaded) {
      TW_UNROLL
      for (const K label : some.values) {
        if (label == 0 || label == last) continue;
        kernel.mark(last = label);
        most = max(most, label);
      }
    }
  }
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) most = max(most, shuffle_down(most, distance));
  if (threadIdx.x % warp_threads == 0) atomic_max(*kernel.greatest, most);
}

/// Objects that many threads would add to at once get tallies in their block's shared memory, while there is room. The
/// others go straight to the table, whose atomics are quicker.
template <class Tally>
struct block_tallies {
  u32 objects[block_objects];
  Tally tallies[block_objects];

  __device__ __noinline__ void add(u32 object, const Tally own, Tally* totals, bool are_few) {
    const bool is_crowded = are_few || __popc(__match_any_sync(__activemask(), object)) > 8;
    const u32 owner = is_crowded ? atomicCAS(objects + object % block_objects, 0, object) : ~0U;
    if (owner == 0 || owner == object) {
      own.add_to(tallies[object % block_objects]);
    } else {
      own.add_to(totals[object - 1]);
    }
  }
};

template <class Gatherer>
__global__ void __launch_bounds__(usual_threads) gather(const __grid_constant__ tally_objects_kernel kernel,
                                                        const __grid_constant__ Gatherer gatherer, voxel columns) {
  using tally = Gatherer::tally;
  __shared__ block_tallies<tally> block;
  tally* const totals = reinterpret_cast<tally*>(kernel.tallies);
  if (threadIdx.x < block_objects) block.objects[threadIdx.x] = 0, block.tallies[threadIdx.x] = {};
  __syncthreads();

  // A block takes 64 columns of four times as many rows, where there are so many.
  const i64 thread = grid_thread();
  const voxel place = columns.position_of(min(thread, columns.count() - 1));
  const i64 length = kernel.extent.x;
  const i64 x = 4 * (place.z * columns.x + place.x);
  const i64 first_row = (place.volume * columns.y + place.y) * thread_rows;
  const i64 rows = thread < columns.count() && x < length ? min(i64{thread_rows}, kernel.extent.rows() - first_row) : 0;
  const bool is_packed = length % 4 == 0 && is_aligned(kernel.objects, 16);
  voxel at = kernel.extent.position_of(rows > 0 ? first_row * length : 0);
  for (int row = in_flight; row < rows; ++row)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(kernel.objects + (first_row + row) * length + x));
  u32 current = 0;
  decltype(gatherer.begin(0)) known{};
  tally own{};
  TW_ROLLED
  for (int done = 0; done < rows; done += in_flight) {
    const i64 first = (first_row + done) * length + x;
    pack<u32, 4> loaded[in_flight]{};
    TW_UNROLL
    for (int k = 0; k < in_flight; ++k) {
      if (done + k >= rows) break;
      const u32* const from = kernel.objects + first + k * length;
      if (is_packed) loaded[k] = load_pack<u32, 4>(from);
      TW_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (!is_packed && x + i < length) loaded[k].values[i] = from[i];
      }
    }
    const auto is_empty = [&](int k) {
      return (loaded[k].values[0] | loaded[k].values[1] | loaded[k].values[2] | loaded[k].values[3]) == 0;
    };
    if constexpr (requires { gatherer.values; }) {
      TW_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        if (!is_empty(k)) asm volatile("prefetch.global.L1 [%0];" ::"l"(gatherer.values + first + k * length));
      }
    }
    TW_UNROLL
    for (int k = 0; k < in_flight; ++k, at.next_row(kernel.extent)) {
      if (is_empty(k)) continue;
      TW_UNROLL
      for (int i = 0; i < 4; ++i) {
        const u32 object = loaded[k].values[i];
        if (object == 0) continue;
        if (object != current) {
          if (current != 0) block.add(current, own, totals, kernel.count <= 4 * block_objects);
          current = object;
          known = gatherer.begin(object - 1);
          own = {};
        }
        gatherer.add(own, known, {0, kernel.origin.z + at.z, kernel.origin.y + at.y, kernel.origin.x + x + i},
                     first + k * length + i, 1);
      }
    }
  }
  if (current != 0) block.add(current, own, totals, kernel.count <= 4 * block_objects);
  __syncthreads();
  if (threadIdx.x < block_objects && block.objects[threadIdx.x] != 0)
    block.tallies[threadIdx.x].add_to(totals[block.objects[threadIdx.x] - 1]);
}

}  // namespace

void mark_labels_kernel::on_cuda(cuda_launch& on) const {
  with_width(width, [&]<class K>(K) {
    const i64 vectors = is_aligned(labels, 16) ? count / per_vector<K> : 0;
    if (vectors > 0)
      on.run_resident(mark_labels<K, per_vector<K>>, divide_up(vectors, usual_threads * in_flight), usual_threads, 0,
                      *this);
    mark_labels_kernel rest = *this;
    rest.labels += 16 * vectors;
    rest.count -= vectors * per_vector<K>;
    if (rest.count > 0)
      on.run_resident(mark_labels<K, 1>, divide_up(rest.count, usual_threads * in_flight), usual_threads, 0, rest);
  });
}

void tally_objects_kernel::on_cuda(cuda_launch& on) const {
  const i64 across = divide_up(extent.x, 4);
  const i64 down = divide_up(extent.rows(), thread_rows);
  const i64 wide = std::min<i64>(across, 64);
  const i64 high = std::min<i64>(down, 4);
  const voxel columns{divide_up(down, high), divide_up(across, wide), high, wide};
  with_gatherer([&]<class Gatherer>(const Gatherer& gatherer) {
    on.run(gather<Gatherer>, divide_up(columns.count(), usual_threads), usual_threads, 0, *this, gatherer, columns);
  });
}

}  // namespace tilewave::detail
