#include "kernels/sequence.hpp"

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/sequence.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class T>
void write_sequence(const sequence_kernel& given) {
  constexpr i64 width = sizeof(T);
  constexpr i64 strip = 4096 / width;
  const sequence_kernel kernel = given;
  alignas(64) T values[strip];
  for (i64 first = 0; first < kernel.count; first += strip) {
    const i64 count = std::min(strip, kernel.count - first);
    if (first == 0 || kernel.step != 0) {
      TW_VECTOR_LOOP
      for (i64 i = 0; i < count; ++i) values[i] = kernel.at<T>(first + i);
    }
    copy_out(kernel.output + first * width, values, count * width, kernel.bypass_cache);
  }
  hwy::FlushStream();
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void sequence_kernel::on_cpu() const {
  with_storage([this]<class T>(T) { TW_DISPATCH(write_sequence<T>)(*this); });
}

}  // namespace tilewave::detail
#endif
