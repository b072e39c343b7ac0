#pragma once

#include <functional>

#include <tilewave/executor.hpp>

#include "no_wait.hpp"

namespace tilewave::python {

/// Runs `work` without the GIL, on `stream` and the executor that "device", "memory" and "threads" describe. A signal's
/// handler or "progress" may stop it, and its notes become warnings. Every other argument must have been read.
///
/// It waits until the work has finished, unless `no_wait` is in force and the result is "out" or a `library_array`.
void run_released(arguments& given, const library_stream& stream, const std::function<void(const executor&)>& work);

/// CUDA does not survive a fork, so that a child of a process that has loaded it must stay on the CPU.
void watch_for_forks();

}  // namespace tilewave::python
