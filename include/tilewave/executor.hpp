#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tilewave/export.hpp>
#include <tilewave/finding.hpp>
#include <tilewave/shape.hpp>

namespace tilewave {

/// One pass over the data, as planned or as run.
struct pass_report {
  std::string name;         ///< What it does, such as "minmax" or "gray, light".
  std::string device;       ///< "cpu", "gpu:0" or "gpu:0,1".
  shape chunk;              ///< The lengths of one chunk.
  std::int64_t chunks = 0;  ///< How many chunks there are.
  int lanes = 0;            ///< How many chunks are in work at once.
  std::int64_t memory = 0;  ///< Bytes of working memory on each device.
  std::int64_t bytes = 0;   ///< Bytes read and written.
  double seconds = 0;       ///< Zero in a dry run.

  /// In a dry run: the pass depends on values that have not been read, such as how many a `select` keeps.
  bool is_estimate = false;
};

/// How far the current pass has come.
struct progress {
  std::string_view pass;
  std::int64_t done = 0;  ///< In bytes.
  std::int64_t total = 0;
};

/// The caller's source of GPU memory, such as a pool. Both functions are ordered on `stream`, a `cudaStream_t`, as
/// `cudaMallocAsync` and `cudaFreeAsync` are. They are called with `gpu` current, and from any thread.
struct gpu_allocator {
  /// Gives memory that is aligned to 256 bytes. If there is none, it returns null or throws.
  std::function<void*(std::size_t bytes, int gpu, void* stream)> allocate{};
  std::function<void(void* memory, std::size_t bytes, int gpu, void* stream)> deallocate{};
};

struct executor_options {
  /// "auto", "cpu", "gpu" (all usable ones) or a list such as "gpu:0,1". Empty means TILEWAVE_DEVICE, or else "auto".
  std::string device{};

  /// Bytes of working memory on the host and on each GPU. Zero means TILEWAVE_MEMORY, or else a quarter of the RAM
  /// that the process may use and 80% of a GPU's free memory. A job takes only what it needs.
  std::int64_t memory = 0;

  /// Zero means TILEWAVE_THREADS, or else every core that the process may use.
  int threads = 0;

  /// The caller's `cudaStream_t`. Work on GPU data is ordered on it. Without one, work is ordered after the legacy
  /// default stream.
  std::optional<void*> stream{};

  /// Gives the working memory and the new arrays on a GPU. By default they come from a pool of Tilewave's own.
  gpu_allocator allocator{};

  /// Called now and then on the calling thread. Returning false stops the call, which throws `cancelled`.
  std::function<bool(const progress&)> on_progress{};

  /// Called after each pass. Setting it makes every pass finish before the next starts, so that it can be timed.
  std::function<void(const pass_report&)> on_pass{};

  /// Told of what was left out without being an error, such as metadata that a format cannot hold.
  std::function<void(std::string_view)> on_note{};

  /// Told of the values that a step finds, such as Otsu's level. Setting it makes the call wait for them.
  std::function<void(const finding&)> on_found{};
};

/// Says where and with how much memory operations run. Copies share their state, and are safe from many threads.
class TILEWAVE_API executor {
 public:
  /// Throws `invalid_argument` for a malformed option, and `device_error` if a GPU that it names cannot be used.
  explicit executor(const executor_options& options = {});

  /// Waits for the work that was only enqueued, and throws the first error that it met.
  void wait() const;

  /// What the options come to, with their defaults: the CPU threads, and the working memory on the host.
  [[nodiscard]] int threads() const;
  [[nodiscard]] std::int64_t memory() const;

  struct state;  ///< Internal.

 private:
  std::shared_ptr<state> state_;
};

/// The executor with default options, used wherever none is given.
TILEWAVE_API const executor& default_executor();

struct device_info {
  std::string id;           ///< "cpu", "gpu:0" and so on.
  std::string name;         ///< The processor's or the card's model.
  std::string features;     ///< The SIMD instruction set in use, or the compute capability.
  int units = 0;            ///< Threads, or multiprocessors.
  std::int64_t memory = 0;  ///< Bytes in all.
  std::int64_t free_memory = 0;
};

/// The CPU, then every usable GPU.
TILEWAVE_API std::vector<device_info> devices();

/// Why no GPU can be used, or an empty string if one can.
TILEWAVE_API std::string why_no_gpu();

/// Reads a number of bytes such as "4096", "1M", "1.5G" or "256MiB". The units are powers of 1024.
TILEWAVE_API std::int64_t parse_size(std::string_view text);

/// The library's version, such as "0.2.0". <tilewave/version.hpp> has that of the headers.
TILEWAVE_API std::string_view version();

}  // namespace tilewave
