#include "engine/lane.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "core/host.hpp"
#include "engine/cluster.hpp"
#include "kernels/copy.hpp"

namespace tilewave::detail {
namespace {

std::atomic<void (*)(buffer_account)> buffer_watcher{nullptr};

/// Copies between contiguous host memory and `part`, on a GPU that is not the lane's.
void visit_other_gpu(const const_view& part, location where, const gpu_allocator* allocator, std::byte* host,
                     bool to_gpu) {
  const gpu::lease device = require_gpu(where.gpu).lease_queue(allocator);
  const i64 bytes = part.size() * size_of(part.type());
  const auto packed = is_plain(part) ? nullptr : allocate_on(device.get(), bytes);
  std::byte* const dense = packed ? packed.get() : stored{part, where}.bytes();
  const const_view dense_view(dense, part.type(), part.shape());
  if (packed && !to_gpu) device->launch(erase(copy_kernel::between(part, dense_view)));
  device->copy(to_gpu ? dense : host, to_gpu ? host : dense, bytes);
  try {
    if (packed && to_gpu) device->launch(erase(copy_kernel::between(dense_view, part)));
  } catch (...) {
    device->finish();
    throw;
  }
  device->finish();
}

/// Zeros of any size, which take no memory until they are written.
std::shared_ptr<std::byte> address_space(i64 bytes) {
  const std::size_t size = to_size(bytes + 1);
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(start), [size](std::byte* memory) { munmap(memory, size); }};
}

/// Calls `visit(part, offset)` for the boxes that cover elements [first, first + count) of `region`.
template <class Visit>
void for_each_part(const box& region, i64 first, i64 count, Visit&& visit) {
  i64 offset = 0;
  for_each_box(first, count, region.extent, [&](const box& part) {
    visit(placed_in(region, part), offset);
    offset += part.count();
  });
}

}  // namespace

std::shared_ptr<std::byte> allocate_on(queue* device, i64 bytes) {
  return device != nullptr ? device->allocate(bytes) : allocate_host(bytes);
}

bool is_dense(const const_view& elements, const shape& extent, int dense_axes) {
  const i64 width = size_of(elements.type());
  auto misalignment = static_cast<i64>(reinterpret_cast<std::uintptr_t>(elements.data()));
  i64 expected = width;
  for (int axis = extent.rank() - 1; axis >= 0; --axis) {
    const i64 stride = elements.strides()[axis];
    if (elements.shape()[axis] > 1) misalignment |= stride;
    if (axis >= extent.rank() - dense_axes && extent[axis] > 1 && stride != expected) return false;
    expected *= extent[axis];
  }
  return (misalignment & (width - 1)) == 0 && !elements.is_byte_swapped();
}

bool can_copy_directly(const stored& memory, const shape& extent) {
  return memory.where == location::pinned() && is_dense(memory.elements, extent, max_rank);
}

void pass_state::retire(i64 chunk) {
  const std::scoped_lock lock(retiring);
  if (chunk != retired.position.load()) {
    retired_early.push_back(chunk);
    std::push_heap(retired_early.begin(), retired_early.end(), std::greater{});
    return;
  }
  for (++chunk; !retired_early.empty() && retired_early.front() == chunk; ++chunk) {
    std::pop_heap(retired_early.begin(), retired_early.end(), std::greater{});
    retired_early.pop_back();
  }
  members.advance(retired, chunk);
}

void watch_lane_buffers(void (*watcher)(buffer_account)) { buffer_watcher = watcher; }

lane::lane(pass_state& pass, const setup& given) : pass_(pass), given_(given) {
  if (given.memory > 0) arena_ = allocate_on(given.device, given.memory);
  if (given.state_bytes > 0) state_ = zeros(given.state_bytes);
}

lane::~lane() {
  if (const auto watcher = buffer_watcher.load()) watcher({given_.memory, most_taken_});
  // Queued copies may still use the staging memory, or the caller's, which may be freed as soon as the call throws.
  if (given_.device == nullptr || (given_.is_primary && staged_ == 0)) return;
  extras_.clear();
  arena_.reset();
  try {
    given_.device->finish();
  } catch (...) {  // NOLINT(bugprone-empty-catch): an earlier call has reported the failure, or a later one will
  }
}

std::byte* lane::buffer(i64 bytes) {
  bytes = round_up(bytes, 256);
  if (given_.only_traces) return extras_.emplace_back(address_space(bytes)).get();
  taken_ += bytes;
  most_taken_ = std::max(most_taken_, taken_);
  if (arena_ && used_ + bytes <= given_.memory) return arena_.get() + std::exchange(used_, used_ + bytes);
  // A chunk at an edge can need a buffer where the surveyed one did not.
  return extras_.emplace_back(allocate_on(given_.device, bytes)).get();
}

void lane::zero(std::byte* memory, i64 bytes) {
  if (given_.device != nullptr) {
    given_.device->zero(memory, bytes);
  } else if (!given_.only_traces) {
    std::memset(memory, 0, static_cast<std::size_t>(bytes));
  }
}

std::byte* lane::zeros(i64 bytes) {
  // A GPU has a few words that are zero already, which saves a launch.
  if (given_.is_primary && bytes <= 256) return extras_.emplace_back(given_.device->allocate(bytes, true)).get();
  std::byte* const memory = buffer(bytes);
  zero(memory, bytes);
  return memory;
}

bool lane::should_bypass_cache(const std::byte* memory) const {
  const auto offset = reinterpret_cast<std::uintptr_t>(memory) - reinterpret_cast<std::uintptr_t>(arena_.get());
  return pass_.is_large && offset >= static_cast<std::uintptr_t>(given_.memory) && extras_.empty();
}

const std::byte* lane::table(const stored& source) {
  if (is_within_reach(source.where, where())) return source.bytes();
  const std::scoped_lock lock(pass_.mutex);
  std::shared_ptr<std::byte>& copy = pass_.tables[{where().is_gpu() ? where().gpu : -1, source.bytes()}];
  if (!copy) {
    const i64 bytes = source.elements.size() * size_of(source.elements.type());
    // Other lanes outlive this one's queue, unless it is the only one.
    auto fresh = where().is_gpu() && !given_.is_primary ? given_.device->allocate_lasting(bytes)
                                                        : allocate_on(given_.device, bytes);
    try {
      if (where().is_gpu() && source.where == location::host()) {
        upload(fresh.get(), source.bytes(), bytes);
      } else {
        load(source, whole(source.elements.shape()), fresh.get());
      }
    } catch (...) {
      finish();
      throw;
    }
    if (!given_.is_primary) finish();
    copy = std::move(fresh);
  }
  return copy.get();
}

void lane::load(const stored& source, const box& region, std::byte* into) {
  const dtype type = source.elements.type();
  const const_view part = part_of(source.elements, region);
  if (is_within_reach(source.where, where())) {
    copy_kernel copy = copy_kernel::between(part, const_view(into, type, region.extent));
    copy.bypass_cache = should_bypass_cache(into);
    launch(copy);
  } else if (where().is_gpu() && can_copy_directly(source, region.extent)) {
    given_.device->copy(into, static_cast<const std::byte*>(part.data()), region.count() * size_of(type));
  } else {
    bring(type, region, into, [&](const box& piece, std::byte* host) {
      const const_view from = part_of(source.elements, piece);
      if (source.where.is_gpu()) return visit_other_gpu(from, source.where, given_.allocator, host, false);
      copy_kernel copy = copy_kernel::between(from, const_view(host, type, piece.extent));
      copy.bypass_cache = pass_.is_large;
      copy.on_cpu();
    });
  }
}

void lane::store(const std::byte* from, const box& region, const stored& target) {
  const dtype type = target.elements.type();
  const auto unpack = [&](const box& piece, const std::byte* dense) {
    copy_kernel copy = copy_kernel::between(const_view(dense, type, piece.extent), part_of(target.elements, piece));
    copy.bypass_cache = pass_.is_large;
    return copy;
  };
  if (is_within_reach(target.where, where())) {
    launch(unpack(region, from));
  } else if (where().is_gpu() && can_copy_directly(target, region.extent)) {
    given_.device->copy(unpack(region, from).to, from, region.count() * size_of(type));
  } else {
    send(type, region, from, [&](const box& piece, const std::byte* host) {
      if (!target.where.is_gpu()) return unpack(piece, host).on_cpu();
      visit_other_gpu(part_of(target.elements, piece), target.where, given_.allocator, const_cast<std::byte*>(host),
                      true);
    });
  }
}

std::byte* lane::idle_staging_memory(i64 bytes) {
  queue& device = *given_.device;
  if (staged_ + bytes > device.staging_bytes) {
    if (staged_ > 0) finish();
    if (bytes > device.staging_bytes) {
      device.staging_bytes = 0;
      device.staging.reset();
      const i64 capacity = std::max(given_.staging, bytes);
      device.staging = current_platform().allocate_pinned(capacity);
      device.staging_bytes = capacity;
    }
  }
  return device.staging.get() + std::exchange(staged_, staged_ + round_up(bytes, 64));
}

void lane::bring(dtype type, const box& region, std::byte* into,
                 const std::function<void(const box&, std::byte*)>& fill) {
  if (given_.only_traces) return;
  if (given_.device == nullptr) return fill(region, into);
  const i64 width = size_of(type);
  for (i64 first = 0, total = region.count(); first < total; first += given_.staging / width) {
    const i64 count = std::min(given_.staging / width, total - first);
    std::byte* const host = idle_staging_memory(count * width);
    for_each_part(region, first, count, [&](const box& part, i64 offset) { fill(part, host + offset * width); });
    given_.device->copy(into + first * width, host, count * width);
  }
}

void lane::send(dtype type, const box& region, const std::byte* from,
                const std::function<void(const box&, const std::byte*)>& drain) {
  if (given_.only_traces) refuse_whole_on_workers("");
  if (given_.device == nullptr) return drain(region, from);
  const i64 width = size_of(type);
  for (i64 first = 0, total = region.count(); first < total; first += given_.staging / width) {
    const i64 count = std::min(given_.staging / width, total - first);
    // The download comes after the uploads in the queue, so it may overwrite what they read.
    if (count * width <= given_.device->staging_bytes) staged_ = 0;
    std::byte* const host = idle_staging_memory(count * width);
    given_.device->download(host, from + first * width, count * width);
    staged_ = 0;
    for_each_part(region, first, count, [&](const box& part, i64 offset) { drain(part, host + offset * width); });
  }
}

void lane::download(void* to, const std::byte* from, i64 bytes) {
  send(dtype::u8, whole({bytes}), from, [&](const box& part, const std::byte* host) {
    std::memcpy(static_cast<std::byte*>(to) + part.origin[0], host, static_cast<std::size_t>(part.count()));
  });
}

void lane::upload(std::byte* to, const void* from, i64 bytes) {
  // The queue keeps the pinned memory of such a copy, so a large one is staged where waiting does no harm.
  if (given_.is_primary && bytes <= (given_.only_enqueues ? queue::largest_upload : mib))
    return given_.device->upload(to, static_cast<const std::byte*>(from), bytes);
  bring(dtype::u8, whole({bytes}), to, [&](const box& part, std::byte* host) {
    std::memcpy(host, static_cast<const std::byte*>(from) + part.origin[0], static_cast<std::size_t>(part.count()));
  });
}

void lane::note_if(const u32* flag, const std::string& text) {
  if (flag == nullptr || given_.only_traces || read<u32>(flag) == 0) return;
  const std::scoped_lock lock(pass_.mutex);
  pass_.notes.insert(text);
}

void lane::in_order(const std::function<void()>& link) {
  if (given_.only_traces) refuse_whole_on_workers("");
  pass_.members.wait_for(pass_.carry, chunk_);
  link();
  pass_.members.advance(pass_.carry, chunk_ + 1);
}

void lane::finish() {
  if (given_.device != nullptr) given_.device->finish();
  staged_ = 0;
}

}  // namespace tilewave::detail
