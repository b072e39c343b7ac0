#pragma once

// Calls that only enqueue, within `with tilewave.no_wait()`.

#include <vector>

#include <tilewave/array.hpp>
#include <tilewave/executor.hpp>

#include "arguments.hpp"

namespace tilewave::python {

/// A stream, and how the library that it belongs to makes arrays in its order.
struct library_stream {
  void* handle = nullptr;  ///< Null for the legacy default stream.
  nb::object owner{};      ///< Keeps it alive.
  int gpu = 0;

  /// Takes a shape, a type's name and a GPU's number, and gives an array with its address, or None if there is no room.
  /// Null unless every GPU array of the call is used and freed in the order of this stream.
  nb::object new_array{};
};

/// What the calls in one block have enqueued. Everything here needs the GIL.
class enqueued_work {
 public:
  /// That of this thread's innermost block, or null.
  static enqueued_work* current();

  void enter();

  /// Waits for what the block has enqueued, unless that is being captured.
  void leave();

  /// Waits for every stream that it has used, and throws the first error that their work has met.
  void wait();

  void add(const executor& on, const library_stream& stream);

 private:
  struct use {
    executor on;
    library_stream stream;
    bool is_pending = true;
  };

  void wait_for_pending();

  std::vector<use> uses_;
};

/// An array that `stream.new_array` has made. It takes the GIL.
array library_array(const library_stream& stream, dtype type, const shape& lengths, int gpu);

/// Whether that has made the memory of `result`; and the Python object, if `result` is all of it as it was made.
bool is_in_library_array(const array& result);
nb::object whole_library_array(const array& result);

void bind_no_wait(nb::module_& module);

}  // namespace tilewave::python
