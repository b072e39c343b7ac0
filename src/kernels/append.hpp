#pragma once

#include "kernels/copy.hpp"

namespace tilewave::detail {

/// Puts a chunk's results after those of the chunks before it, where only the device knows how many there are.
struct append_kernel {
  copy_kernel layout;  ///< From the chunk's results, to the whole output.
  i64 elements_each = 1;
  i64 most = 0;  ///< Results that the chunk has written, at most.
  const i64* count = nullptr;
  const i64* total_before = nullptr;
  i64* total_after = nullptr;

  [[nodiscard]] i64 tasks() const { return most * elements_each + 1; }

  TW_FORMULA void run(i64 element) const {
    if (element == 0) *total_after = *total_before + *count;
    const i64 position = *total_before * elements_each + element;
    if (element >= *count * elements_each || position >= layout.positions()) return;
    std::byte* to = nullptr;
    const std::byte* from = nullptr;
    layout.seek(position, to, from);
    from = layout.from + element * layout.width;
    if (!layout.swap_bytes && (reinterpret_cast<std::uintptr_t>(to) & (layout.width - 1)) == 0) {
      with_width(layout.width, [&]<class T>(T) { *reinterpret_cast<T*>(to) = *reinterpret_cast<const T*>(from); });
    } else {
      for (i64 i = 0; i < layout.width; ++i) to[i] = from[layout.swap_bytes ? layout.width - 1 - i : i];
    }
  }

  void on_cpu() const {
    for (i64 i = 0; i < tasks(); ++i) run(i);
  }
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
