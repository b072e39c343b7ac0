#include "kernels/distance.hpp"

#include <algorithm>

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/distance.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// The first position from `at` on whose bit is `wanted`, or `length`.
HWY_INLINE i64 next_bit(const u32* words, i64 at, i64 length, bool wanted) {
  for (; at < length; at = (at | (word_bits - 1)) + 1) {
    const u32 bits = (wanted ? words[at / word_bits] : ~words[at / word_bits]) >> at % word_bits;
    if (bits != 0) return std::min(at + lowest_one(bits), length);
  }
  return length;
}

template <class D>
void along_rows(const row_distance_kernel kernel) {
  const i64 length = kernel.length;
  for (i64 row = 0; row < kernel.rows; ++row) {
    const u32* const words = kernel.words + row * divide_up(length, word_bits);
    D* const to = reinterpret_cast<D*>(kernel.output) + row * length;
    const u64 weight = kernel.weight_of(row);
    kernel.addends != nullptr ? void(std::copy_n(kernel.addends + row * length, length, to))
                              : void(std::fill_n(to, length, 0));
    for (i64 first = 0, end = 0; (first = next_bit(words, end, length, false)) < length;) {
      end = next_bit(words, first, length, true);
      const auto left = static_cast<i32>(first - 1);
      const auto right = static_cast<i32>(end < length ? end : -1);
      if (sizeof(D) == 4 && kernel.addends == nullptr && kernel.weights == nullptr) {
        const i32 before = left < 0 ? -(1 << 29) : left;
        const i32 after = right < 0 ? 1 << 29 : right;
        TW_VECTOR_LOOP
        for (auto x = static_cast<i32>(first); x < static_cast<i32>(end); ++x) {
          const i32 steps = std::min(x - before, after - x);
          to[x] = steps > 65535 ? out_of_reach<D>
                                : static_cast<D>(weight) * static_cast<u32>(steps) * static_cast<u32>(steps);
        }
        continue;
      }
      for (auto x = static_cast<i32>(first); x < end; ++x)
        to[x] = std::min(kernel.between<D>(row, weight, x, left), kernel.between<D>(row, weight, x, right));
    }
  }
}

constexpr i64 lines_together = 16;

/// Returns false once the search has taken longer than the envelopes would.
template <class D>
bool search_lines(const line_distance_kernel& kernel, const D* from, D* to) {
  const i64 length = kernel.length;
  const i64 stride = kernel.inner;
  const auto weight = static_cast<D>(kernel.scale.weight);
  const auto limit = static_cast<D>(kernel.scale.limit);
  i64 allowance = 8 * length + 4096;
  for (i64 at = 0; at < length; ++at) {
    HWY_ALIGN D best[lines_together];
    std::copy_n(from + at * stride, lines_together, best);
    const i64 furthest = std::min(kernel.scale.reach, std::max(at, length - 1 - at));
    allowance += 48;
    for (i64 steps = 1; steps <= furthest; ++steps) {
      const D way = weight * static_cast<D>(steps * steps);
      D can_improve = 0;
      for (const D each : best) can_improve |= each > way ? 1 : 0;
      if (can_improve == 0) break;
      if (--allowance < 0) return false;
      const D* const before = from + std::max<i64>(at - steps, 0) * stride;
      const D* const after = from + std::min(at + steps, length - 1) * stride;
      TW_VECTOR_LOOP
      for (i64 i = 0; i < lines_together; ++i) best[i] = std::min(best[i], std::min(before[i], after[i]) + way);
    }
    TW_VECTOR_LOOP
    for (i64 i = 0; i < lines_together; ++i) to[at * stride + i] = best[i] > limit ? out_of_reach<D> : best[i];
  }
  return true;
}

template <class D>
void along_lines(const line_distance_kernel kernel) {
  for (i64 plane = 0; plane < kernel.outer; ++plane) {
    for (i64 first = 0; first < kernel.inner; first += lines_together) {
      // The last group overlaps the one before it.
      const i64 count = std::min(lines_together, kernel.inner);
      const i64 start = plane * kernel.length * kernel.inner + std::min(first, kernel.inner - count);
      const D* const from = reinterpret_cast<const D*>(kernel.input) + start;
      D* const to = reinterpret_cast<D*>(kernel.output) + start;
      if (count == lines_together && search_lines(kernel, from, to)) continue;
      for (i64 line = 0; line < count; ++line) kernel.by_envelope(from + line, to + line, kernel.inner);
    }
  }
}

void row_distances(const row_distance_kernel& kernel) {
  kernel.scale.width == 4 ? along_rows<u32>(kernel) : along_rows<u64>(kernel);
}
void line_distances(const line_distance_kernel& kernel) {
  kernel.scale.width == 4 ? along_lines<u32>(kernel) : along_lines<u64>(kernel);
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void row_distance_kernel::on_cpu() const { TW_DISPATCH(row_distances)(*this); }
void line_distance_kernel::on_cpu() const { TW_DISPATCH(line_distances)(*this); }

}  // namespace tilewave::detail
#endif
