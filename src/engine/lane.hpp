#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "core/device.hpp"
#include "core/layout.hpp"
#include "engine/crew.hpp"
#include "engine/demand.hpp"

namespace tilewave::detail {

/// Memory of a queue's GPU, or of the host if there is no queue. It is freed in the queue's order.
std::shared_ptr<std::byte> allocate_on(queue* device, i64 bytes);

/// What the lanes of one pass share.
struct pass_state {
  explicit pass_state(std::function<void()> poll) : members(std::move(poll)) {}

  /// Marks a chunk as done. `retired` stands at the first chunk that is not.
  void retire(i64 chunk);

  crew members;
  gate carry;
  gate retired;
  std::mutex retiring;
  std::vector<i64> retired_early;
  bool is_large = false;  ///< The pass moves more than the caches hold.
  std::mutex mutex;
  std::map<std::pair<int, const void*>, std::shared_ptr<std::byte>> tables;
  std::set<std::string> notes;  ///< What kernels have found, for the user.
};

/// The bytes of buffers that a lane was planned to have, and the most that it held at once.
struct buffer_account {
  i64 planned = 0;
  i64 taken = 0;
};

/// For tests that hold surveys against the work: each lane calls `watcher`, unless that is null, as it ends.
void watch_lane_buffers(void (*watcher)(buffer_account));

/// One thread's way onto one device, for one chunk after another.
///
/// On the CPU a kernel runs at once. On a GPU everything is enqueued on the lane's own queue, so the uploads, kernels
/// and downloads of different lanes overlap.
class lane {
 public:
  struct setup {
    location where;
    queue* device = nullptr;  ///< Null on the CPU.
    const gpu_allocator* allocator = nullptr;
    bool is_primary = false;     ///< The queue is the call's own, and outlives the pass.
    bool only_enqueues = false;  ///< The call should not wait for it.
    bool takes_notes = false;    ///< Someone listens for them.
    bool only_traces = false;    ///< It runs nothing, and shows which boxes the sources are asked for.
    i64 memory = 0;
    i64 staging = 0;
    i64 state_bytes = 0;
  };

  lane(pass_state& pass, const setup& given);
  lane(const lane&) = delete;
  lane& operator=(const lane&) = delete;
  ~lane();

  [[nodiscard]] location where() const { return given_.where; }
  [[nodiscard]] bool is_primary() const { return given_.is_primary; }
  [[nodiscard]] crew& members() const { return pass_.members; }

  template <class Kernel>
  void launch(const Kernel& kernel) {
    if (given_.device != nullptr) {
      given_.device->launch(erase(kernel));
    } else if (!given_.only_traces) {
      kernel.on_cpu();
    }
  }

  /// Unset memory of the device, aligned to 64 bytes, until the chunk or the enclosing `scope` ends.
  std::byte* buffer(i64 bytes);
  std::byte* zeros(i64 bytes);
  void zero(std::byte* memory, i64 bytes);

  /// See `job::state_bytes`.
  [[nodiscard]] std::byte* state() const { return state_; }

  /// Hands back the buffers that were taken during its life.
  class scope {
   public:
    explicit scope(lane& owner)
        : owner_(owner), used_(owner.used_), taken_(owner.taken_), extras_(owner.extras_.size()) {}
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    ~scope() {
      owner_.used_ = used_;
      owner_.taken_ = taken_;
      owner_.extras_.resize(extras_);
    }

   private:
    lane& owner_;
    i64 used_;
    i64 taken_;
    std::size_t extras_;
  };

  /// A box of a shared node that lies contiguously in a buffer. See engine/shared.hpp.
  struct loan {
    const shared_part* part = nullptr;
    box region;
    const std::byte* data = nullptr;
  };
  std::vector<loan>& loans() { return loans_; }

  /// Whether a kernel that writes to `memory` should go around the CPU's caches.
  [[nodiscard]] bool should_bypass_cache(const std::byte* memory) const;

  /// A contiguous array that every chunk reads, brought to each device once.
  const std::byte* table(const stored& source);

  /// Copies `region` of `source` into contiguous memory of the device; and the reverse.
  void load(const stored& source, const box& region, std::byte* into);
  void store(const std::byte* from, const box& region, const stored& target);

  /// Fills `into` with `region` from a function that writes parts of it to host memory, in order; and the reverse.
  void bring(dtype type, const box& region, std::byte* into, const std::function<void(const box&, std::byte*)>& fill);
  void send(dtype type, const box& region, const std::byte* from,
            const std::function<void(const box&, const std::byte*)>& drain);

  /// Copies device memory to the host, after all work so far.
  void download(void* to, const std::byte* from, i64 bytes);

  /// Copies host memory that is free again as soon as this returns. A call that only enqueues does not wait for it.
  void upload(std::byte* to, const void* from, i64 bytes);

  template <class T>
  T read(const void* from) {
    T value{};
    download(&value, static_cast<const std::byte*>(from), sizeof value);
    return value;
  }

  /// Whether it is worth finding out if a note is due. On a GPU that takes a wait.
  [[nodiscard]] bool takes_notes() const { return given_.takes_notes && !given_.only_enqueues; }

  /// Tells the user `text`, once and when the pass ends, if a kernel has set `flag`. That may be null.
  void note_if(const u32* flag, const std::string& text);

  /// Calls `link` after it has returned for every earlier chunk. A job that uses it must do so once in every chunk.
  void in_order(const std::function<void()>& link);

  void wait_for_earlier_chunks() { pass_.members.wait_for(pass_.retired, chunk_); }
  void begin_chunk(i64 number) { chunk_ = number; }

  /// Waits for the work so far.
  void finish();

 private:
  std::byte* idle_staging_memory(i64 bytes);

  pass_state& pass_;
  setup given_;
  std::shared_ptr<std::byte> arena_;
  i64 used_ = 0;   ///< Of the arena.
  i64 taken_ = 0;  ///< With the buffers that did not fit it.
  i64 most_taken_ = 0;
  std::vector<std::shared_ptr<std::byte>> extras_;
  std::vector<loan> loans_;
  std::byte* state_ = nullptr;
  i64 staged_ = 0;
  i64 chunk_ = 0;
};

/// Whether a copy engine can move a box of `extent` in `memory` with no help from a host thread.
bool can_copy_directly(const stored& memory, const shape& extent);

/// Whether the last `dense_axes` axes of a box of `extent` in `elements` are contiguous, aligned and in native order.
bool is_dense(const const_view& elements, const shape& extent, int dense_axes);

}  // namespace tilewave::detail
