#pragma once

#include <array>
#include <optional>
#include <vector>

#include <tilewave/view.hpp>

#include "core/types.hpp"

namespace tilewave::detail {

/// A view whose location has been looked up.
struct stored {
  const_view elements;
  location where;

  static stored find(const const_view& elements) {
    return {elements, elements.size() == 0 ? location::host() : locate(elements.data())};
  }
  [[nodiscard]] std::byte* bytes() const { return static_cast<std::byte*>(const_cast<void*>(elements.data())); }
};

/// Whether kernels that run at `worker` can use memory at `data` where it lies.
constexpr bool is_within_reach(location data, location worker) {
  return worker.is_gpu() ? data == worker : !data.is_gpu();
}

/// Bytes that one core moves in a nanosecond.
inline constexpr double core_bandwidth = 10;

/// The bytes that a chunk holds while it runs.
struct memory_use {
  i64 buffers = 0;  ///< Of the lane's own memory.
  i64 state = 0;    ///< The part of those that is the same for a chunk of any size.
  i64 tables = 0;   ///< Shared by all lanes of a device.
  i64 codecs = 0;   ///< On the host, for each lane.

  void add_buffer(i64 bytes) { buffers += round_up(bytes, 256); }

  /// A buffer that cutting the chunk would not shrink, such as a histogram's counts.
  void add_state(i64 bytes) {
    add_buffer(bytes);
    state += round_up(bytes, 256);
  }

  [[nodiscard]] i64 growing_buffers() const { return buffers - state; }
};

/// What a chunk spends its time on.
struct chunk_effort {
  i64 traffic = 0;        ///< Bytes read from sources and written to sinks.
  double arithmetic = 0;  ///< Nanoseconds on one CPU core, beyond that traffic.
  double seeking = 0;     ///< Nanoseconds spent in getting from one piece of a file to the next.

  /// Nanoseconds for all of it on one core.
  [[nodiscard]] double time() const { return arithmetic + seeking + static_cast<double>(traffic) / core_bandwidth; }

  /// Counts what has been added since `before` so many `times`.
  void repeat_since(const chunk_effort& before, double times) {
    traffic = before.traffic + static_cast<i64>(static_cast<double>(traffic - before.traffic) * times);
    arithmetic = before.arithmetic + (arithmetic - before.arithmetic) * times;
    seeking = before.seeking + (seeking - before.seeking) * times;
  }
};

/// Where a chunk's sources and sinks lie, seen from its worker.
struct data_placement {
  std::optional<int> gpu{};  ///< One that holds some of the data.
  bool has_files = false;
  bool is_out_of_reach = false;  ///< Some of it must be moved.
  bool needs_staging = false;    ///< Some of that cannot be copied directly, and needs a host thread.
  bool needs_cpu = false;        ///< Something that is read at random does not fit a GPU.
  bool is_on_workers = false;    ///< Some of it is on other machines. See engine/cluster.hpp.
};

/// A codec works on `step` positions at a time of an axis of `axis_length`.
struct codec_block {
  i64 axis_length = 0;
  i64 step = 1;
  i64 bytes = 0;  ///< Of a compressed source.
};

/// The chunks of a store, along the last of `max_rank` axes. They count for an axis of a job that has the same length.
struct store_grid {
  std::array<i64, max_rank> lengths{};
  std::array<i64, max_rank> steps{};

  [[nodiscard]] bool is_set() const { return steps.back() > 0; }

  [[nodiscard]] i64 step_along(const shape& domain, int axis) const {
    const int place = max_rank - domain.rank() + axis;
    return lengths.at(place) == domain[axis] ? steps.at(place) : 1;
  }

  /// Of two stores, the larger steps count.
  void add(const shape& array, const shape& chunk) {
    for (int axis = 0; axis < array.rank(); ++axis) {
      const int place = max_rank - array.rank() + axis;
      if (chunk[axis] <= steps.at(place)) continue;
      lengths.at(place) = array[axis];
      steps.at(place) = chunk[axis];
    }
  }
};

/// A step takes `length` samples at once: a pixel's, or a float scan's tile. A source that is read only once cannot
/// serve chunks that cut between them, so chunks start at multiples of it along `axis`.
struct chunk_granule {
  i64 length = 1;
  int axis = -1;
};

/// The chunks that the sources, steps and sinks of a job allow, and those that they serve best.
struct access_rules {
  bool reads_once = false;       ///< A source goes only from its start to its end.
  bool decodes_blocks = false;   ///< A source decodes a whole block for any sample of it.
  bool writes_in_order = false;  ///< A sink must get its chunks nearly in order.
  bool prefers_tiles = false;    ///< Square chunks cost less than runs of rows.
  bool joins_chunks = false;     ///< Every cut makes more work, so chunks should be few.
  i64 least_chunk = 0;           ///< Bytes below which a chunk's reads are too short to be fast.
  codec_block block{};
  store_grid chunks{};
  chunk_granule granule{};

  [[nodiscard]] bool allows_tiles() const { return !reads_once && !writes_in_order; }
};

struct shared_part;

/// A node with several consumers that a survey has counted already, for boxes up to `extent`. See engine/shared.hpp.
struct counted_part {
  const shared_part* part = nullptr;
  shape extent;
  bool is_on_loan = false;
};

/// What one chunk of a job would take on one device. Every source, step and sink of the job adds its share.
struct demand {
  location worker;  ///< Where the chunk would run; given by the planner.
  memory_use memory{};
  chunk_effort effort{};
  data_placement data{};
  access_rules access{};
  std::vector<counted_part> counted{};
  bool is_trial = false;  ///< It surveys another box for comparison, and starts no more trials.

  /// Notes that `bytes` of `array` are read or written.
  void touch(const stored& array, i64 bytes) {
    effort.traffic += bytes;
    if (array.where.is_gpu() && !data.gpu) data.gpu = array.where.gpu;
    data.is_out_of_reach |= !is_within_reach(array.where, worker) && array.elements.size() > 0;
  }

  /// Notes that `bytes` of a file of `lengths` are read or written, in blocks of `block` samples.
  void touch_file(i64 bytes, const shape& lengths, i64 block) {
    effort.traffic += bytes;
    data.has_files = true;
    data.is_out_of_reach |= worker.is_gpu();
    data.needs_staging |= worker.is_gpu();
    int axis = lengths.rank() - 1;
    for (; axis > 0 && lengths[axis] > 0 && block >= lengths[axis]; --axis) block /= lengths[axis];
    if (axis >= 0 && block > access.block.step) {
      access.block.axis_length = lengths[axis];
      access.block.step = block;
    }
  }
};

}  // namespace tilewave::detail
