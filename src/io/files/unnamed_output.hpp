#pragma once

#include <string>

namespace tilewave::detail {

/// A file or a store that takes its name only when it is whole. Throws `file_fault`.
class unnamed_output {
 public:
  unnamed_output() = default;
  unnamed_output(const unnamed_output&) = delete;
  unnamed_output& operator=(const unnamed_output&) = delete;
  virtual ~unnamed_output() = default;

  /// Ends the writing. A stream has all its bytes after this.
  virtual void finish() {}

  /// Does all that is slow, or can be cancelled, on the way to `take_name`.
  virtual void prepare() = 0;

  /// After `prepare`, it may wait for its name without a descriptor.
  virtual void close() = 0;

  /// If `keep_old_file`, what had the name stays under a hidden one until one of the next two is called.
  virtual void take_name(bool keep_old_file) = 0;

  /// Undoes as much of `take_name` as was done. If that fails, returns a sentence that says what is where.
  [[nodiscard]] virtual std::string give_name_back() = 0;
  virtual void drop_old_file() = 0;
};

}  // namespace tilewave::detail
