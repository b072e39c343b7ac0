#include "engine/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "engine/cutter.hpp"
#include "engine/gpu_gain.hpp"

namespace tilewave::detail {
namespace {

// Bytes that a chunk should touch.
constexpr i64 cache_chunk = 512 * kib;       // stays in a core's L2 cache between kernels
constexpr i64 file_chunk = 1 * mib;          // repays its system calls
constexpr i64 tiled_file_chunk = 64 * mib;   // has rows long enough to repay theirs
constexpr i64 tiled_store_chunk = 16 * mib;  // has a few of the store's chunks
constexpr i64 staged_chunk = 8 * mib;        // 4 MiB each way
constexpr i64 pinned_chunk = 32 * mib;       // hides the wait between a lane's chunks
constexpr i64 resident_buffers = 512 * mib;  // keeps launches rare beside the work
constexpr i64 largest_staging = 4 * mib;
constexpr i64 smallest_useful_lane = 64 * kib;
constexpr i64 smallest_useful_gpu_lane = 512 * kib;  // repays its launches, and the halos that cross the link

// Nanoseconds of arithmetic on one core.
constexpr double least_useful_arithmetic = 4e4;  // repays waking a thread
constexpr double hopeless_time = 1e11;           // is not worth starting on if nearly all of it is waste

i64 chunk_target(location worker, const demand& whole, i64 lanes) {
  if (whole.access.joins_chunks)
    return lanes == 1 ? max_array_bytes : std::max(whole.effort.traffic / (2 * lanes), mib);
  if (whole.access.chunks.is_set() && whole.access.prefers_tiles)
    return std::clamp(whole.effort.traffic / (4 * lanes), file_chunk, tiled_store_chunk);
  if (whole.data.has_files && whole.access.prefers_tiles) return tiled_file_chunk;
  if (!worker.is_gpu()) return whole.data.has_files || whole.data.is_out_of_reach ? file_chunk : cache_chunk;
  if (!whole.data.is_out_of_reach) return resident_buffers;
  // One thread stages far slower than the link carries, so a small job is shared out too.
  return whole.data.needs_staging ? std::clamp(whole.effort.traffic / lanes, staged_chunk / 4, staged_chunk)
                                  : pinned_chunk;
}

/// The most lanes that `budget` leaves a useful chunk each, and that repay merging their states one after another.
i64 most_lanes(location worker, const demand& whole, i64 budget) {
  const i64 fixed = whole.memory.state + whole.memory.codecs;
  const i64 useful =
      std::max(worker.is_gpu() ? smallest_useful_gpu_lane : smallest_useful_lane, whole.memory.state / 2);
  const i64 affordable = budget / (fixed + useful);
  const double merging = static_cast<double>(whole.memory.state + 1) / (2 * core_bandwidth);
  const auto repaid = static_cast<i64>(std::ceil(std::sqrt(whole.effort.time() / merging)));
  return std::clamp<i64>(repaid, 1, std::max<i64>(affordable, fixed <= budget / 4 ? 2 : 1));
}

/// Lanes for each device. Four keep both copy engines and the kernels busy; staging needs a thread for each.
i64 lanes_wanted(const resources& limits, const demand& whole) {
  const auto gpus = std::ssize(limits.gpus);
  if (gpus == 0) return limits.threads;
  if (!whole.data.is_out_of_reach && gpus == 1) return 1;
  return whole.data.needs_staging ? std::clamp<i64>(limits.threads / gpus, 3, most_lanes_on_a_gpu) : 4;
}

}  // namespace

box plan::chunk_at(i64 number, const shape& domain) const {
  box part{chunk, chunk};
  for (int axis = domain.rank() - 1; axis >= 0; --axis) {
    const i64 along = divide_up(domain[axis], chunk[axis]);
    part.origin[axis] = number % along * chunk[axis];
    part.extent[axis] = std::min(chunk[axis], domain[axis] - part.origin[axis]);
    number /= along;
  }
  return part;
}

plan make_plan(const job& work, const resources& limits) {
  const location worker = limits.gpus.empty() ? location::host() : location::on_gpu(limits.gpus[0]);
  return make_plan(work, limits, survey(work, work.domain, worker));
}

plan make_plan(const job& work, const resources& limits, const demand& whole) {
  const location worker = whole.worker;
  plan result{.gpus = limits.gpus, .chunk = work.domain, .one_chunk = whole};
  if (work.domain.count() == 0) return result;

  // A GPU that is named twice still has one budget.
  const i64 devices = std::max<i64>(std::ssize(limits.gpus), 1);
  const i64 sharing = std::max<i64>(std::count(limits.gpus.begin(), limits.gpus.end(), worker.gpu), 1);
  const i64 allowed = worker.is_gpu() ? limits.gpu_memory : limits.host_memory;
  const i64 budget = (allowed - whole.memory.tables) / sharing;
  i64 lanes = std::min(lanes_wanted(limits, whole), most_lanes(worker, whole, budget));
  const i64 fair_share = whole.effort.traffic / (4 * lanes * devices);
  // Where arithmetic takes the time, every thread needs some chunks however few bytes they have.
  const double arithmetic_share =
      lanes == 1 ? longest_uncancelled_time : whole.effort.arithmetic / static_cast<double>(4 * lanes);
  // The lanes of a GPU take turns on it, and a cancellation waits for them all.
  const double most_arithmetic = worker.is_gpu()
                                     ? longest_uncancelled_time * cores_in_a_gpu / static_cast<double>(lanes)
                                     : std::clamp(arithmetic_share, least_useful_arithmetic, longest_uncancelled_time);
  const cutter chunks(
      work, worker, whole,
      std::max(chunk_target(worker, whole, lanes * devices), std::min(whole.access.least_chunk, fair_share)),
      most_arithmetic);

  cutter::choice chosen = chunks.cut(budget / lanes);
  while ((!chosen.fits || chosen.repeats_work) && lanes > 1) {
    lanes /= 2;
    chosen = chunks.cut(budget / lanes);
  }
  // A codec's own memory cannot be cut, so it only limits the number of lanes.
  if (!chosen.fits && whole.memory.codecs > 0) chosen = chunks.cut(budget + whole.memory.codecs);
  if (!chosen.fits) {
    constexpr i64 room_for_speed = 256 * kib;  // The smallest chunk is a pixel or two.
    fail<out_of_memory>(
        "{}: the smallest chunk needs {} of working memory, and only {} is allowed or free{}. Allow {}K.", work.name,
        size_text(chosen.need.memory.buffers + whole.memory.tables), size_text(allowed),
        worker.is_gpu() ? " on the GPU" : "",
        divide_up(2 * (chosen.need.memory.buffers * sharing + whole.memory.tables), kib) + room_for_speed / kib);
  }

  if (chunks.total_time(chosen) > std::max(hopeless_time, 100 * whole.effort.time())) {
    i64 enough = 2 * budget;
    while (enough < max_array_bytes && chunks.total_time(chunks.cut(enough)) > 20 * whole.effort.time()) enough *= 2;
    if (enough < max_array_bytes) {
      fail<out_of_memory>(
          "{}: in the {} that is allowed or free{}, chunks are so small that the work would be done {:.0f} times over. "
          "Allow {}K.",
          work.name, size_text(allowed), worker.is_gpu() ? " on the GPU" : "",
          chunks.total_time(chosen) / whole.effort.time(),
          divide_up(2 * (enough * sharing + whole.memory.tables), kib));
    }
  }

  result.chunk = chosen.chunk;
  result.one_chunk = chosen.need;
  result.chunks = count_chunks(work.domain, chosen.chunk);
  result.lanes = static_cast<int>(std::min(lanes * devices, result.chunks));
  result.lane_memory = chosen.need.memory.buffers;
  result.staging =
      std::clamp(std::min(limits.host_memory / result.lanes, chosen.need.effort.traffic), 4 * kib, largest_staging);
  result.staging = static_cast<i64>(std::bit_floor(static_cast<u64>(result.staging)));
  return result;
}

}  // namespace tilewave::detail
