#include "kernels/variance.hpp"

#include <algorithm>
#include <array>

#include "cpu/filter_rows.hpp"
#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/variance.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// The deviations of as many windows as stay in registers.
struct deviation_block {
  static constexpr int size = 8;

  /// Calls `add(deviations&, i)` for each.
  template <class Add>
  HWY_INLINE void change(const double* centres, const Add& add) {
    TW_VECTOR_LOOP
    for (int i = 0; i < size; ++i) {
      const deviations changed = add(deviations{centres[i], sums[i], squares[i]}, i);
      sums[i] = changed.sum;
      squares[i] = changed.squares;
    }
  }

  double sums[size]{};
  double squares[size]{};
};

HWY_NOINLINE void sum_columns(const std::vector<const double*>& rows, const double* centres, i64 count,
                              double* __restrict sums, double* __restrict squares) {
  for (i64 at = 0; at < count; at += deviation_block::size) {
    deviation_block block;
    for (const double* const row : rows) {
      if (row == centres) continue;
      block.change(centres + at, [=](deviations each, int i) { return each.add(row[at + i]), each; });
    }
    std::ranges::copy(block.sums, sums + at);
    std::ranges::copy(block.squares, squares + at);
  }
}

template <spread_figure Figure>
HWY_NOINLINE void sum_across(const variance_kernel& kernel, const double* centres, const double* sums,
                             const double* squares, i64 count, double* __restrict results) {
  const auto height = static_cast<double>(kernel.deep.size * kernel.down.size);
  const spread_rule rule = kernel.rule;
  for (i64 at = 0; at < count; at += deviation_block::size) {
    const double* const own = centres + at + kernel.across.before * kernel.samples;
    deviation_block block;
    for (i64 x = at; x < at + kernel.across.size * kernel.samples; x += kernel.samples) {
      block.change(own, [=](deviations each, int i) {
        return each.add({centres[x + i], sums[x + i], squares[x + i]}, height), each;
      });
    }
    TW_VECTOR_LOOP
    for (int i = 0; i < deviation_block::size; ++i)
      results[at + i] = rule.of<Figure>({own[i], block.sums[i], block.squares[i]});
  }
}

void variance(const variance_kernel& kernel) {
  constexpr std::array for_figure{sum_across<spread_figure::variance>, sum_across<spread_figure::deviation>,
                                  sum_across<spread_figure::wiener>};
  filter_strip strip(kernel, filter_math::double_sum, std::max<i64>(kernel.deep.size * kernel.down.size + 3, 11),
                     64 * kib);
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
