// Each result is a fold of whole rows. Where the inner axis is short, sums go along the lines if that is
// quick, and otherwise many lines are turned to make such rows.

#include "kernels/weigh_lines.hpp"

#include <algorithm>

#include "cpu/row_sums.hpp"
#include "kernels/copy.hpp"

namespace tilewave::detail {
namespace {

class line_weigher {
 public:
  explicit line_weigher(const weigh_lines_kernel& kernel)
      : kernel_(kernel),
        folds_(row_folds_for(kernel.math, kernel.source.type)),
        reader_(kernel.source, kernel.math, true),
        writer_(kernel.result, kernel.math, false) {}

  /// The rows of the source pass through a ring, in which each is converted once.
  void down_rows() {
    const i64 slots = kernel_.most_taps + 8;
    const i64 strip = std::min(kernel_.inner, std::clamp<i64>(32 * kib / slots / 64 * 64, 16, 2048));
    const scratch_rows ring(slots + 1, strip * folds_.width);
    std::vector<i64> held(static_cast<std::size_t>(slots));
    for (i64 line = 0; line < kernel_.outer; ++line) {
      for (i64 left = 0; left < kernel_.inner; left += strip) {
        const i64 width = std::min(strip, kernel_.inner - left);
        std::ranges::fill(held, -1);
        for (i64 at = 0; at < kernel_.count; ++at) {
          fold(at, width, ring[slots], [&](i64 tap) {
            if (std::exchange(held[static_cast<std::size_t>(tap % slots)], tap) != tap)
              reader_(source_at(line, tap) + left * reader_.from_width, width, ring[tap % slots]);
            return ring[tap % slots];
          });
          writer_(ring[slots], width, result_at(line, at) + left * writer_.to_width);
        }
      }
    }
  }

  template <class V>
  bool try_along_rows() {
    constexpr i64 step = 512;
    const std::span runs(kernel_.taps, static_cast<std::size_t>(kernel_.count));
    if (runs.empty() || !row_sums<V>::is_quick(runs, kernel_.inner)) return false;
    for (i64 first = 0; first < kernel_.count; first += step) {
      const row_sums<V> block(runs.subspan(first, std::min(step, kernel_.count - first)),
                              reinterpret_cast<const V*>(kernel_.weights) + first * kernel_.most_taps,
                              kernel_.most_taps, kernel_.inner);
      for (i64 top = 0; top < kernel_.outer; top += block.rows) {
        const i64 rows = std::min(block.rows, kernel_.outer - top);
        for (i64 y = 0; y < rows; ++y) reader_(source_at(top + y, block.first_pixel), block.inputs, block.lines[y]);
        block.add_up(true);
        for (i64 y = 0; y < rows; ++y) writer_(block.sums[y], block.results, result_at(top + y, first));
      }
    }
    return true;
  }

  void along_turned_rows() {
    const i64 inner = kernel_.inner;
    const i64 most_lines = std::max<i64>(kernel_.most_taps > 1024 ? 1 : 64 / inner, 1);
    const i64 most_results = 256;
    const i64 span = kernel_.most_taps + 256;
    const scratch_rows lines(most_lines, span * inner * folds_.width);
    const scratch_rows columns(span, most_lines * inner * folds_.width);
    const scratch_rows sums(most_results, most_lines * inner * folds_.width);
    for (i64 top = 0; top < kernel_.outer; top += most_lines) {
      const i64 height = std::min(most_lines, kernel_.outer - top);
      for (i64 first = 0, end = 0; first < kernel_.count; first = end) {
        i64 low = kernel_.taps[first].first;
        i64 high = low;
        for (; end < std::min(kernel_.count, first + most_results); ++end) {
          const auto [start, taps] = kernel_.taps[end];
          if (std::max<i64>(high, start + taps) - std::min<i64>(low, start) > span) break;
          low = std::min<i64>(low, start);
          high = std::max<i64>(high, start + taps);
        }
        for (i64 line = 0; line < height; ++line)
          reader_(source_at(top + line, low), (high - low) * inner, lines[line]);
        turn(lines, height, high - low, columns);
        for (i64 at = first; at < end; ++at)
          fold(at, height * inner, sums[at - first], [&](i64 tap) { return columns[tap - low]; });
        turn(sums, end - first, height, lines);
        for (i64 line = 0; line < height; ++line)
          writer_(lines[line], (end - first) * inner, result_at(top + line, first));
      }
    }
  }

 private:
  [[nodiscard]] const std::byte* source_at(i64 line, i64 position) const {
    return kernel_.from +
           (line * kernel_.source_count + position - kernel_.source_first) * kernel_.inner * reader_.from_width;
  }

  [[nodiscard]] std::byte* result_at(i64 line, i64 position) const {
    return kernel_.to + (line * kernel_.count + position) * kernel_.inner * writer_.to_width;
  }

  template <class RowOf>
  void fold(i64 at, i64 width, std::byte* into, const RowOf& row_of) {
    const auto [first, count] = kernel_.taps[at];
    rows_.clear();
    for (i64 tap = first; tap < first + count; ++tap) rows_.push_back(row_of(tap));
    folds_.many({rows_.data(), kernel_.weights + at * kernel_.most_taps * folds_.width, count}, width, into);
  }

  void turn(const scratch_rows& from, i64 rows, i64 cells, const scratch_rows& to) const {
    const dtype type = folds_.width == 4 ? dtype::f32 : dtype::f64;
    const shape extent{cells, rows, kernel_.inner};
    const i64 cell = kernel_.inner * folds_.width;
    copy_kernel::between(const_view(from[0], type, extent, {cell, from.pitch(), folds_.width}),
                         const_view(to[0], type, extent, {to.pitch(), cell, folds_.width}))
        .on_cpu();
  }

  const weigh_lines_kernel& kernel_;
  row_folds folds_;
  row_converter reader_;
  row_converter writer_;
  std::vector<const std::byte*> rows_;
};

}  // namespace

void weigh_lines_kernel::on_cpu() const {
  line_weigher lines(*this);
  if (inner >= 32) return lines.down_rows();
  const bool is_done = math == filter_math::single_sum ? lines.try_along_rows<float>() : lines.try_along_rows<double>();
  if (!is_done) lines.along_turned_rows();
}

}  // namespace tilewave::detail
