// Random access waits for memory, not for arithmetic, so the work here is to ask for many cache lines at once.

#include "kernels/permute.hpp"

#include <algorithm>
#include <array>

namespace tilewave::detail {
namespace {

template <class T>
void permute(const permute_kernel kernel) {
  constexpr i64 ahead = 32;
  std::array<u64, ahead> indices{};
  for (i64 i = 0; i < kernel.count + ahead; ++i) {
    u64& index = indices[static_cast<std::size_t>(i % ahead)];
    if (i >= ahead) kernel.move<T>(i - ahead, index);
    if (i >= kernel.count) continue;
    index = kernel.index_at(i);
    const u64 slot = index - static_cast<u64>(kernel.window_start);
    if (slot >= static_cast<u64>(kernel.window_size)) continue;
    __builtin_prefetch(kernel.window + slot * sizeof(T));
    if (kernel.written != nullptr) __builtin_prefetch(kernel.written + slot / 32, 1);
  }
}

}  // namespace

void permute_kernel::on_cpu() const {
  with_width(width, [this]<class T>(T) { permute<T>(*this); });
}

}  // namespace tilewave::detail
