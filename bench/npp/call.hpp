#pragma once

#include <array>

struct npp_call {
  const char* task;
  int sample_bytes;  ///< 1 and 2 are unsigned, and 4 is a float.
  int samples;
  int width;
  int height;
  const void* input;
  void* output;
  std::array<double, 6> matrix;
};

/// Does the task and waits for it. Returns false if it has none for this type, or NPP fails.
extern "C" __attribute__((visibility("default"))) bool tilewave_run_npp(const npp_call* call);
