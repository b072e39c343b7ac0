#include "operations/filter/footprint.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "kernels/footprint.hpp"

namespace tilewave::detail {
namespace {

/// The places of a piece's runs, by level.
using piece_runs = std::array<std::vector<i32>, footprint_piece::most_levels>;

/// Two runs that overlap serve an extreme, and a sum takes one for each bit of the length.
void add_runs(piece_runs& runs, i32 place, i32 length, bool may_overlap) {
  const auto top = static_cast<int>(std::bit_width(static_cast<u32>(length))) - 1;
  const i32 rest = length - (1 << top);
  runs.at(static_cast<std::size_t>(top)).push_back(place);
  if (rest == 0) return;
  if (may_overlap) return runs.at(static_cast<std::size_t>(top)).push_back(place + rest);
  add_runs(runs, place + (1 << top), rest, false);
}

std::map<std::array<i32, 3>, piece_runs> runs_by_corner(const window_samples& window, bool may_overlap) {
  constexpr i32 widest = footprint_piece::widest;
  std::map<std::array<i32, 3>, piece_runs> pieces;
  for (const chord& each : window.chords) {
    const i32 row = each.row % footprint_piece::tallest;
    for (i32 x = each.column, end = x + each.length; x < end; x += widest - x % widest) {
      add_runs(pieces[{each.depth, each.row - row, x - x % widest}], row * footprint_piece::pitch + x % widest,
               std::min(end - x, widest - x % widest), may_overlap);
    }
  }
  return pieces;
}

template <class... Items>
array table_of(const std::vector<Items>&... lists) {
  array table(dtype::i32, {static_cast<i64>(((lists.size() * sizeof(Items)) + ...) / sizeof(i32))});
  auto* next = static_cast<std::byte*>(table.data());
  ((std::memcpy(next, lists.data(), lists.size() * sizeof(Items)), next += lists.size() * sizeof(Items)), ...);
  return table;
}

}  // namespace

window_samples window_samples::of(const per_axis<i64>& size, const u8* inside) {
  window_samples window{stage_around(size).window};
  for (i32 row = 0; row < size[along_z] * size[along_y]; ++row) {
    const auto [z, y] = std::div(row, static_cast<i32>(size[along_y]));
    for (i32 x = 0; x < size[along_x]; ++x, ++inside) {
      if (*inside == 0) continue;
      if (x == 0 || inside[-1] == 0) window.chords.push_back({z, y, x, 0});
      ++window.chords.back().length;
      ++window.count;
    }
  }
  return window;
}

window_samples window_samples::ellipsoid(const per_axis<i64>& size) {
  const auto [depth, height, width] = size;
  // The sum of (offset / radius)^2 is compared with 1 in whole numbers.
  const auto squared = [](i64 side) { return std::max<i64>(side / 2 * (side / 2), 1); };
  const i64 whole = squared(depth) * squared(height) * squared(width);
  const auto term = [&](i64 at, i64 side) { return (at - side / 2) * (at - side / 2) * (whole / squared(side)); };
  std::vector<u8> inside;
  for (i64 i = 0; i < depth * height * width; ++i)
    inside.push_back(
        term(i / width / height, depth) + term(i / width % height, height) + term(i % width, width) <= whole ? 1 : 0);
  return of(size, inside.data());
}

window_samples window_samples::mirrored() const {
  window_samples turned = *this;
  for (reach& side : turned.box) side.before = side.size - 1 - side.before;
  const auto last = [&](std::size_t axis) { return static_cast<i32>(box.at(axis).size - 1); };
  for (chord& each : turned.chords)
    each = {last(along_z) - each.depth, last(along_y) - each.row, last(along_x) + 1 - each.column - each.length,
            each.length};
  return turned;
}

filter_stage footprint_stage(dtype type, const window_samples& window, std::optional<filter_math> keys) {
  std::vector<footprint_piece> pieces;
  std::vector<i32> places;
  i32 most_levels = 0;
  for (const auto& [corner, runs] : runs_by_corner(window, keys.has_value())) {
    const auto [z, y, x] = corner;
    footprint_piece piece{z,
                          y,
                          x,
                          static_cast<i32>(std::min<i64>(window.box[along_y].size - y, footprint_piece::tallest)),
                          static_cast<i32>(std::min<i64>(window.box[along_x].size - x, footprint_piece::widest)),
                          0,
                          {static_cast<i32>(places.size())}};
    for (i32 level = 0; const std::vector<i32>& of_level : runs) {
      places.insert(places.end(), of_level.begin(), of_level.end());
      piece.starts[++level] = static_cast<i32>(places.size());
      if (!of_level.empty()) piece.levels = level;
    }
    most_levels = std::max(most_levels, piece.levels);
    pieces.push_back(piece);
  }
  const auto terms = static_cast<double>(std::ssize(places) + 2 * most_levels * window.box[along_z].size);
  const filter_math math = keys.value_or(sum_for(type, terms));
  const i64 width = keys ? size_of(type) : math == filter_math::single_sum ? 4 : 8;
  return {.window = window.box,
          .cost = (20 + 2 * terms) * term_cost(math, type),
          .weights = table_of(pieces, places),
          .host_bytes =
              most_levels * window.box[along_z].size * window.box[along_y].size * 5 * window.box[along_x].size * width,
          .launch = [math, count = std::ssize(pieces), share = 1 / static_cast<double>(window.count)](
                        lane& on, const filter_frame& frame, const std::byte* table) {
            on.launch(footprint_kernel{frame, math, reinterpret_cast<const footprint_piece*>(table), count, share});
          }};
}

filter_stage footprint_median_stage(dtype type, const window_samples& window, bool skips_missing) {
  return {.window = window.box,
          .cost = static_cast<double>(8 * size_of(type) * window.count) * term_cost(filter_math::rising_keys, type),
          .weights = table_of(window.chords),
          .launch = [skips_missing, chords = std::ssize(window.chords), count = window.count](
                        lane& on, const filter_frame& frame, const std::byte* table) {
            on.launch(median_kernel{frame, skips_missing, reinterpret_cast<const chord*>(table), chords, count});
          }};
}

}  // namespace tilewave::detail
