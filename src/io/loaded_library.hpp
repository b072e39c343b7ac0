#pragma once

// Libraries for rare codecs are loaded at first use, since loading one takes about as long as a small image's whole
// job.

#include <dlfcn.h>

#include "io/fault.hpp"

namespace tilewave::detail {

/// A function of the library in `file`, which stays loaded until the process ends. Throws `file_fault`.
template <class Function>
Function* find_function(const char* file, const char* title, const char* name) {
  void* const library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) refuse("it needs {} ({}), which is not installed", title, file);
  return reinterpret_cast<Function*>(function);
}

}  // namespace tilewave::detail
