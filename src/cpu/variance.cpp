#include "kernels/variance.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/filter_rows.hpp"
#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/variance.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// The compiler's own vector, which a formula can compute with.
using doubles = double __attribute__((vector_size(std::max(HWY_MAX_BYTES, 16))));
constexpr i64 lanes = sizeof(doubles) / sizeof(double);

HWY_INLINE doubles doubles_at(const double* from) {
  doubles values;
  std::memcpy(&values, from, sizeof values);
  return values;
}

HWY_INLINE void put(doubles values, double* to) { std::memcpy(to, &values, sizeof values); }

/// The windows of two vectors, so that an addition need not wait for the one before it.
struct deviation_block {
  static constexpr i64 size = 2 * lanes;

  HWY_INLINE explicit deviation_block(const double* centres)
      : left{doubles_at(centres), {}, {}}, right{doubles_at(centres + lanes), {}, {}} {}

  HWY_INLINE void store(double* sums, double* squares) const {
    put(left.sum, sums);
    put(right.sum, sums + lanes);
    put(left.squares, squares);
    put(right.squares, squares + lanes);
  }

  deviations_of<doubles> left;
  deviations_of<doubles> right;
};

HWY_NOINLINE void sum_columns(const std::vector<const double*>& rows, const double* centres, i64 count,
                              double* __restrict sums, double* __restrict squares) {
  for (i64 at = 0; at < count; at += deviation_block::size) {
    deviation_block block(centres + at);
    for (const double* const row : rows) {
      if (row == centres) continue;
      block.left.add(doubles_at(row + at));
      block.right.add(doubles_at(row + at + lanes));
    }
    block.store(sums + at, squares + at);
  }
}

template <spread_figure Figure>
HWY_NOINLINE void sum_across(const variance_kernel& kernel, const double* centres, const double* sums,
                             const double* squares, i64 count, double* __restrict results) {
  const auto height = static_cast<double>(kernel.deep.size * kernel.down.size);
  const spread_rule rule = kernel.rule;
  for (i64 at = 0; at < count; at += deviation_block::size) {
    const double* const own = centres + at + kernel.across.before * kernel.samples;
    deviation_block block(own);
    for (i64 x = at; x < at + kernel.across.size * kernel.samples; x += kernel.samples) {
      block.left.add({doubles_at(centres + x), doubles_at(sums + x), doubles_at(squares + x)}, height);
      block.right.add({doubles_at(centres + x + lanes), doubles_at(sums + x + lanes), doubles_at(squares + x + lanes)},
                      height);
    }
    double all_sums[deviation_block::size];
    double all_squares[deviation_block::size];
    block.store(all_sums, all_squares);
    TW_VECTOR_LOOP
    for (i64 i = 0; i < deviation_block::size; ++i)
      results[at + i] = rule.of<Figure>({own[i], all_sums[i], all_squares[i]});
  }
}

void variance(const variance_kernel& kernel) {
  constexpr std::array for_figure{sum_across<spread_figure::variance>, sum_across<spread_figure::deviation>,
                                  sum_across<spread_figure::wiener>};
  filter_strip strip(kernel, filter_math::double_sum, std::max<i64>(kernel.deep.size * kernel.down.size + 3, 11),
                     192 * kib);
  window_rows window(kernel, strip);
  const scratch_rows lines(3, strip.row_bytes());
  const auto line = [&](i64 number) { return reinterpret_cast<double*>(lines[number]); };
  std::vector<const double*> rows;
  while (strip.next()) {
    for (i64 row = 0; row < kernel.down.count; ++row) {
      window.move_to(row);
      window.list_rows(rows);
      const auto* const centres = reinterpret_cast<const double*>(window.rows(kernel.deep.before)[kernel.down.before]);
      sum_columns(rows, centres, strip.inputs(), line(0), line(1));
      for_figure.at(static_cast<std::size_t>(kernel.rule.figure))(kernel, centres, line(0), line(1), strip.results(),
                                                                  line(2));
      strip.write(lines[2]);
    }
  }
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void variance_kernel::on_cpu() const { TW_DISPATCH(variance)(*this); }

}  // namespace tilewave::detail
#endif
