#include "kernels/footprint.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "cpu/filter_rows.hpp"

namespace tilewave::detail {
namespace {

/// A run, by its plane and level together, its row in the window, and the bytes before it in that.
struct footprint_term {
  i64 table;
  i64 row;
  i64 offset;
};

template <class V>
void fold_footprint(const footprint_kernel& kernel) {
  const row_folds folds = row_folds_for(kernel.math, kernel.source.type);
  const std::span pieces(kernel.pieces, static_cast<std::size_t>(kernel.piece_count));
  const i64 levels = std::ranges::max(pieces, {}, &footprint_piece::levels).levels;
  const i64 pixel = kernel.samples * folds.width;
  std::vector<footprint_term> terms;
  std::vector<V> weights;
  for (const footprint_piece& piece : pieces) {
    for (int level = 0; level < piece.levels; ++level) {
      for (int i = piece.starts[level]; i < piece.starts[level + 1]; ++i) {
        const auto [row, column] = std::div(kernel.places()[i], footprint_piece::pitch);
        terms.push_back({piece.depth * levels + level, piece.row + row, (piece.column + column) * pixel});
        weights.push_back(kernel.weight_of<V>(level));
      }
    }
  }

  const i64 height = kernel.down.size;
  filter_strip strip(kernel, kernel.math, std::min(std::ssize(terms), kernel.deep.size * height * levels), 192 * kib);
  const scratch_rows tables(kernel.deep.size * levels * height, strip.row_bytes());
  const scratch_rows line(1, strip.row_bytes());
  const std::array<V, 2> halves{static_cast<V>(0.5), static_cast<V>(0.5)};
  std::vector<const std::byte*> rows(terms.size());
  while (strip.next()) {
    for (i64 row = 0; row < kernel.down.count + height - 1; ++row) {
      for (i64 depth = 0; depth < kernel.deep.size; ++depth) {
        const auto table = [&](i64 level) { return tables[(depth * levels + level) * height + row % height]; };
        strip.read(depth, row, table(0));
        for (i64 level = 1; level < levels; ++level) {
          const std::array<const std::byte*, 2> parts{table(level - 1), table(level - 1) + (pixel << (level - 1))};
          folds.many({parts.data(), reinterpret_cast<const std::byte*>(halves.data()), 2},
                     strip.inputs() - ((i64{1} << level) - 1) * kernel.samples, table(level));
        }
      }
      if (row < height - 1) continue;
      const i64 top = (row + 1) % height;
      std::ranges::transform(terms, rows.begin(), [&](const footprint_term& term) {
        return tables[term.table * height + top + term.row - (top + term.row < height ? 0 : height)] + term.offset;
      });
      folds.many({rows.data(), reinterpret_cast<const std::byte*>(weights.data()), std::ssize(terms)}, strip.results(),
                 line[0]);
      strip.write(line[0]);
    }
  }
}

}  // namespace

void footprint_kernel::on_cpu() const {
  // Keys have no weights, so any type serves for those.
  math == filter_math::double_sum ? fold_footprint<double>(*this) : fold_footprint<float>(*this);
}

}  // namespace tilewave::detail
