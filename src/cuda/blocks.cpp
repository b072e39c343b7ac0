#include "cuda/blocks.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace tilewave::detail {

std::byte* pin(i64 bytes) {
  void* memory = nullptr;
  const cudaError_t status =
      cudaHostAlloc(&memory, static_cast<std::size_t>(bytes), cudaHostAllocPortable | cudaHostAllocMapped);
  if (status != cudaSuccess) throw_cuda_error(status, fmt::format("pinning {} of host memory", size_text(bytes)));
  return static_cast<std::byte*>(memory);
}

block_pool::held block_pool::take(i64 bytes, std::optional<u64> stream, i64 most) {
  held taken;
  std::unique_lock lock(mutex_);
  const auto take_first = [&](const auto& suits) {
    const auto found = std::find_if(spare_.begin(), spare_.end(),
                                    [&](const block& each) { return each.bytes == bytes && suits(each); });
    if (found != spare_.end()) taken.splice(taken.end(), spare_, found);
    return !taken.empty();
  };
  if (take_first([&](const block& each) { return each.is_pending && each.stream == stream; }) ||
      take_first([](const block& each) { return !each.is_pending || cudaEventQuery(each.last_use) == cudaSuccess; })) {
    return taken;
  }
  if (total_bytes_ + bytes > most && take_first([](const block&) { return true; })) {
    lock.unlock();
    check_cuda(cudaEventSynchronize(taken.front().last_use), "running");
    return taken;
  }
  check_cuda(cudaEventCreateWithFlags(&taken.emplace_back().last_use, cudaEventDisableTiming), "creating an event");
  taken.front().bytes = bytes;
  total_bytes_ += bytes;
  return taken;
}

void block_pool::give_back(held& idle) noexcept {
  idle.front().is_pending = false;
  const std::scoped_lock lock(mutex_);
  spare_.splice(spare_.end(), idle);
}

void block_pool::give_back_after(held& busy, cudaStream_t stream, u64 stream_id) noexcept {
  // Without the event nobody could tell when the block is free, so it is dropped.
  if (cudaEventRecord(busy.front().last_use, stream) != cudaSuccess) return busy.clear();
  busy.front().is_pending = true;
  busy.front().stream = stream_id;
  const std::scoped_lock lock(mutex_);
  spare_.splice(spare_.end(), busy);
}

}  // namespace tilewave::detail
