// Random access waits for memory, not for arithmetic, so the work here is to ask for many cache lines at once.

#include "kernels/permute.hpp"

#include <algorithm>

#include "cpu/prefetch.hpp"

namespace tilewave::detail {
namespace {

template <class T, class Index>
void permute(const permute_kernel kernel) {
  constexpr i64 ahead = 48;
  const auto* const indices = reinterpret_cast<const Index*>(kernel.indices);
  const T* const window = reinterpret_cast<const T*>(kernel.window);
  const auto size = static_cast<u64>(kernel.window_size);
  // A negative index comes out as a huge one.
  const auto index_at = [indices](i64 i) { return static_cast<u64>(static_cast<i64>(indices[i])); };
  const auto slot_at = [&](i64 i) { return index_at(i) - static_cast<u64>(kernel.window_start); };
  for (i64 i = 0; i < kernel.count; ++i) {
    for (; kernel.what == permute_kernel::gather && i + ahead < kernel.count && slot_at(i) < size; ++i) {
      prefetch<cache_level::first>(window, static_cast<i64>(slot_at(i + ahead) * sizeof(T)));
      reinterpret_cast<T*>(kernel.chunk)[i] = window[slot_at(i)];
    }
    if (const u64 later = slot_at(std::min(i + ahead, kernel.count - 1)); later < size) {
      __builtin_prefetch(window + later);
      if (kernel.written != nullptr) __builtin_prefetch(kernel.written + later / 32, 1);
    }
    kernel.move<T>(i, index_at(i));
  }
}

void gather_rows(const permute_kernel kernel) {
  constexpr i64 ahead = 8;
  const i64 rows = divide_up(kernel.first_position % kernel.row + kernel.count, kernel.row);
  const auto start_of = [&](i64 number) {
    const u64 index = kernel.index_at(number);
    return index < static_cast<u64>(max_array_bytes / kernel.row) ? static_cast<i64>(index) * kernel.row
                                                                  : kernel.array_size;
  };
  for (i64 number = 0, i = -(kernel.first_position % kernel.row); number < rows; ++number, i += kernel.row) {
    if (const i64 later = start_of(std::min(number + ahead, rows - 1)) - kernel.window_start;
        later >= 0 && later < kernel.window_size)
      __builtin_prefetch(kernel.window + later * kernel.width);
    if (start_of(number) >= kernel.array_size) return kernel.move<u8>(std::max<i64>(i, 0), ~u64{0});
    const i64 slot = start_of(number) - kernel.window_start;
    const i64 first = std::max({-i, -slot, i64{0}});
    const i64 end = std::min({kernel.count - i, kernel.window_size - slot, kernel.row});
    if (first < end)
      std::copy_n(kernel.window + (slot + first) * kernel.width, (end - first) * kernel.width,
                  kernel.chunk + (i + first) * kernel.width);
  }
}

}  // namespace

void permute_kernel::on_cpu() const {
  if (row > 1) return gather_rows(*this);
  with_type(index_type, [this]<class Index>(Index) {
    if constexpr (std::is_integral_v<Index>) with_width(width, [this]<class T>(T) { permute<T, Index>(*this); });
  });
}

}  // namespace tilewave::detail
