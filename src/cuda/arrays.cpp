#include "cuda/arrays.hpp"

#include <utility>

#include "cuda/capture.hpp"

namespace tilewave::detail {
namespace {

/// cudaDeviceEnablePeerAccess does not reach a pool, so without this a peer's kernel could not read an array.
void open_to_peers(cudaMemPool_t pool, int owner) {
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count), "looking for its peers");
  for (int peer = 0; peer < count; ++peer) {
    int can_reach = 0;
    if (peer != owner) check_cuda(cudaDeviceCanAccessPeer(&can_reach, peer, owner), "looking for its peers");
    const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, peer}, cudaMemAccessFlagsProtReadWrite};
    // A card can have only so many peers, and Tilewave itself needs none.
    if (can_reach != 0 && cudaMemPoolSetAccess(pool, &access, 1) != cudaSuccess) static_cast<void>(cudaGetLastError());
  }
}

}  // namespace

array_pool::array_pool(int gpu_number) : number_(gpu_number) {
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "starting");
  // A pool of our own leaves the settings of the caller's alone.
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, number_};
  check_cuda(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
  open_to_peers(pool_, number_);
  spare_bytes_ = static_cast<i64>(total / 16);
  count(0);
}

// The pool's threshold counts memory in use too, so large arrays would leave it nothing to keep.
void array_pool::count(i64 bytes) noexcept {
  const std::scoped_lock lock(counting_);
  array_bytes_ += bytes;
  auto wanted = static_cast<u64>(spare_bytes_ + round_up(array_bytes_, 32 * mib));
  if (std::exchange(threshold_, wanted) == wanted) return;
  const device_guard guard(number_);
  static_cast<void>(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &wanted));
}

std::shared_ptr<std::byte> array_pool::adopt(std::byte* memory, i64 bytes) {
  // Graphs hold this share too, and letting go of it makes no CUDA call.
  std::shared_ptr<std::byte> share(memory, [this](const std::byte* owned) { mark_unused(owned); });
  {
    const std::scoped_lock lock(mutex_);
    used_[memory] = {bytes, share};
  }
  count(bytes);
  return {memory, [this, share = std::move(share)](const std::byte*) mutable {
            share.reset();
            free_unused();
          }};
}

void array_pool::mark_unused(const std::byte* memory) noexcept {
  const std::scoped_lock lock(mutex_);
  unused_.insert(used_.extract(memory));
  has_unused_ = true;
}

void array_pool::free_unused() noexcept {
  if (!has_unused_) return;
  const device_guard guard(number_);
  if (is_legacy_stream_barred()) return;
  std::unique_lock lock(mutex_);
  const records taken = std::exchange(unused_, {});
  has_unused_ = false;
  lock.unlock();
  i64 bytes = 0;
  for (const auto& [memory, each] : taken) {
    static_cast<void>(cudaFreeAsync(const_cast<std::byte*>(memory), cudaStreamLegacy));
    bytes += each.bytes;
  }
  count(-bytes);
}

void array_pool::lend_to_graph(cudaStream_t stream, std::span<const std::byte* const> addresses) {
  const capture current(stream);
  const auto share_of = [&](const std::byte* address) -> std::shared_ptr<std::byte> {
    const std::scoped_lock lock(mutex_);
    auto found = used_.upper_bound(address);
    if (found == used_.begin()) return nullptr;
    auto& [memory, each] = *--found;
    if (!std::less{}(address, memory + each.bytes)) return nullptr;
    return std::exchange(each.last_capture, current.id()) == current.id() ? nullptr : each.share.lock();
  };
  for (const std::byte* const address : addresses) {
    if (std::shared_ptr<std::byte> share = share_of(address)) current.keep(std::move(share));
  }
}

}  // namespace tilewave::detail
