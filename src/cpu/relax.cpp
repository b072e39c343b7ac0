#include "cpu/targets.hpp"
#include "kernels/relaxed_tile.hpp"

#define HWY_TARGET_INCLUDE "cpu/relax.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#ifndef TW_ONE_THREAD
#define TW_ONE_THREAD
namespace tilewave::detail {
namespace {

struct one_thread {
  template <class Work>
  TW_FORMULA void each(int count, const Work& work) const {
    for (int i = 0; i < count; ++i) work(i);
  }

  template <int Z, int Y, int X, class Work>
  TW_FORMULA u32 in_box(const Work& work) const {
    u32 bits = 0;
    for (int z = 0; z < Z; ++z) {
      for (int y = 0; y < Y; ++y) {
        for (int x = 0; x < X; ++x) bits |= work(z, y, x);
      }
    }
    return bits;
  }

  template <int, int B, class Work>
  TW_FORMULA u32 in_slice(int rows, int length, const Work& work) const {
    u32 bits = 0;
    for (int a = 0; a < rows; ++a) {
#pragma omp simd reduction(| : bits)
      for (int b = 0; b < length; ++b) bits |= work(a, b);
    }
    return bits;
  }

  static void meet() {}
  static u32 joined(u32 bits) { return bits; }
};

}  // namespace
}  // namespace tilewave::detail
#endif

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class Rule, bool IsDeep>
[[gnu::flatten]] void run_rounds(const relax_kernel kernel) {
  relaxed_tile<Rule, IsDeep> tile;
  u32 round = 0;
  for (; round == 0 || kernel.work->queued[round % 3] != 0; ++round) tile.run_round(kernel, one_thread{}, round, 0, 1);
  for (u32& count : kernel.work->queued) count = 0;
}

void relax(const relax_kernel& kernel) {
  kernel.with_rule([&]<class Rule>(Rule) HWY_ATTR {
    kernel.is_deep() ? run_rounds<Rule, true>(kernel) : run_rounds<Rule, false>(kernel);
  });
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void relax_kernel::on_cpu() const { TW_DISPATCH(relax)(*this); }

}  // namespace tilewave::detail
#endif
