#pragma once

#include <vector>

#include "engine/job.hpp"

namespace tilewave::detail {

/// What a job may use.
struct resources {
  std::vector<int> gpus;  ///< Empty for the CPU.
  int threads = 1;
  i64 host_memory = 0;
  i64 gpu_memory = 0;  ///< On each.
};

/// How a job is cut and spread.
struct plan {
  std::vector<int> gpus;
  shape chunk;
  i64 chunks = 0;
  int lanes = 1;        ///< On all devices together.
  i64 lane_memory = 0;  ///< Bytes of buffers for each lane.
  i64 staging = 0;      ///< Bytes of pinned memory for each lane.
  demand one_chunk;
  double forgone_gain = 0;  ///< What a GPU would have gained, if `auto` has only spared itself the start of CUDA.

  /// All data is on the one GPU, so the calling thread only enqueues kernels.
  [[nodiscard]] bool is_resident() const { return gpus.size() == 1 && !one_chunk.data.is_out_of_reach; }

  /// The part of `domain` that is chunk `number`.
  [[nodiscard]] box chunk_at(i64 number, const shape& domain) const;
};

/// A pure function of the job's shapes and locations and of `limits`.
/// Throws `out_of_memory`, with the budget that would work, if not even the smallest chunk fits.
plan make_plan(const job& work, const resources& limits);

/// Likewise, given the demand of the whole job as one chunk on the first of those devices.
plan make_plan(const job& work, const resources& limits, const demand& whole);

}  // namespace tilewave::detail
