#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tilewave/file.hpp>
#include <tilewave/image.hpp>

#include "core/layout.hpp"

namespace tilewave::detail {

/// What a reader or writer may use.
struct io_limits {
  /// Bytes that it may hold, for all threads together. What is larger goes to a temporary file.
  i64 memory = 64 * mib;

  /// Throws if the caller has asked to stop. Call it, from any thread, at least every 100 ms of long work or waiting.
  std::function<void()> check_cancelled = [] {};

  /// For one of so many parts.
  [[nodiscard]] io_limits share(i64 parts) const { return {memory / parts, check_cancelled}; }
};

/// How a file's order of samples differs from the image's: Fortran order, planar samples, a turned photograph.
struct arrangement {
  shape stored;          ///< The lengths of the axes as `reader::read` delivers them.
  shape order;           ///< Axis `i` of the image is stored axis `order[i]`.
  unsigned flipped = 0;  ///< Bit `i` is set if axis `i` of the image runs against the stored one.
};

/// Where a file holds its samples as an array in memory would, so that it can be mapped.
struct raw_samples {
  i64 offset = 0;        ///< Of the first sample, in bytes.
  shape strides;         ///< Of the stored axes, in bytes.
  bool swapped = false;  ///< Whether the byte order is not the machine's.
};

/// A file, whatever name it goes by.
struct file_identity {
  dev_t device = 0;
  ino_t inode = 0;

  friend bool operator==(const file_identity&, const file_identity&) = default;
};

/// An open file of any format. Opening reads the header and refuses one that claims more than the file can hold.
class reader {
 public:
  enum class access : u8 {
    random,     ///< Any box costs only its own bytes.
    blocks,     ///< Any box can be read, at the cost of decoding the blocks that it touches.
    sequential  ///< Each box must be the next run of samples in the stored order, and one thread reads at a time.
  };

  struct header {
    std::string format;
    image_info image;
    access pattern = access::random;
    shape block;                            ///< For `blocks`, the extent of one along the stored axes. Else empty.
    bool is_chunked = false;                ///< Boxes should be whole blocks along every axis.
    i64 thread_memory = 0;                  ///< Bytes that `read` needs for each thread that calls it.
    std::optional<arrangement> rearranged;  ///< Empty if samples are stored in the image's own C order.
    std::vector<std::string> notes;         ///< What was left out, for the user.
    std::optional<raw_samples> raw;         ///< Empty if the samples need decoding.
    std::string unread;                     ///< A note on images that the file holds besides. Empty if it holds none.
    std::vector<series_info> series;        ///< This and `levels` are as in `file_info`.
    std::vector<shape> levels;
    std::vector<file_identity> other_files;  ///< Those that hold planes of the image too.

    /// Notes that the file holds more images than are read, so that a result must not replace it.
    void leave_out(std::string note) {
      if (unread.empty()) unread = note;
      notes.push_back(std::move(note));
    }
  };

  reader() = default;
  reader(const reader&) = delete;
  reader& operator=(const reader&) = delete;
  virtual ~reader() = default;

  /// Reading the last sample may add to `notes` and `unread`, which must not be looked at during a read.
  [[nodiscard]] virtual const header& describe() const = 0;

  /// Decodes a box of the stored axes into `into`, in C order and native byte order. Unless access is sequential, many
  /// threads may call at once. Reading the last sample also checks whatever follows it. Throws `file_error`.
  virtual void read(const box& region, std::byte* into) = 0;
};

/// The lengths of the axes as `reader::read` delivers them.
inline const shape& stored_shape(const reader::header& header) {
  return header.rearranged ? header.rearranged->stored : header.image.shape;
}

/// A reader that owns its file.
class file_reader : public reader {
 public:
  [[nodiscard]] virtual file_identity identity() const = 0;

  /// As it was opened. Empty if it has no place in the file system.
  [[nodiscard]] virtual std::filesystem::path path() const { return {}; }
};

/// Opens a file, a store or numbered files, or standard input for "-". The content decides the format. Of `options`, a
/// reader heeds those that choose which samples it delivers.
std::unique_ptr<file_reader> open_reader(const std::filesystem::path& path, const io_limits& limits,
                                         const image_options& options = {});

}  // namespace tilewave::detail
