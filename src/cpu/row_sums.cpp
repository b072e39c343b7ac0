#include "cpu/row_sums.hpp"

#include <algorithm>

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/row_sums.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class V>
i64 lanes_for() {
  return lanes_of(hn::ScalableTag<V>{});
}

bool has_fused_vectors() { return HWY_NATIVE_FMA && HWY_TARGET != HWY_SCALAR; }

template <class V, bool IsFused, std::size_t... Row>
HWY_NOINLINE void add_up_rows(const row_sums<V>& table, std::index_sequence<Row...>) {
  const hn::ScalableTag<V> d;
  const hn::RebindToSigned<decltype(d)> index_d;
  const i64 lanes = lanes_of(d);
  const i64 taps = table.taps;
  const i64 reach = table.pieces * lanes;
  const V* const lines[] = {reinterpret_cast<const V*>(table.lines[Row])...};
  V* const results[] = {reinterpret_cast<V*>(table.sums[Row])...};
  const i64 samples = table.pixel_samples;
  const V* weights = table.weights.data();
  const auto exceed = [&](auto numbers, i64 limit) HWY_ATTR {
    return hn::RebindMask(d, hn::Gt(numbers, hn::Set(index_d, static_cast<row_sums<V>::index>(limit))));
  };
  for (i64 i = 0; const i64 start : table.starts) {
    const auto places = hn::LoadU(index_d, table.indices.data() + i);
    const auto counts = hn::LoadU(index_d, table.counts.data() + i);
    const auto within = hn::IndicesFromVec(d, hn::And(places, hn::Set(index_d, lanes - 1)));
    hn::Vec<decltype(d)> sums[] = {(static_cast<void>(Row), hn::Zero(d))...};
    for (i64 k = 0, at = start; k < taps; ++k, at += samples, weights += lanes) {
      const auto permuted = [&](const V* line, i64 piece)
                                HWY_ATTR { return hn::TableLookupLanes(hn::LoadU(d, line + at + piece), within); };
      hn::Vec<decltype(d)> values[] = {permuted(lines[Row], 0)...};
      if (reach > row_sums<V>::most_pieces * lanes) {
        ((values[Row] = hn::GatherIndex(d, lines[Row] + at, places)), ...);
      } else {
        for (i64 piece = lanes; piece < reach; piece += lanes)
          ((values[Row] = hn::IfThenElse(exceed(places, piece - 1), permuted(lines[Row], piece), values[Row])), ...);
      }
      const auto weight = hn::LoadU(d, weights);
      ((values[Row] = IsFused ? hn::MulAdd(weight, values[Row], sums[Row]) : sums[Row] + weight * values[Row]), ...);
      ((sums[Row] = hn::IfThenElse(exceed(counts, k), values[Row], sums[Row])), ...);
    }
    (hn::Store(sums[Row], d, results[Row] + i), ...);
    i += lanes;
  }
}

template <class V>
void add_up_taps(const row_sums<V>& table, bool is_fused) {
  const std::make_index_sequence<row_sums<V>::rows> rows;
  is_fused ? add_up_rows<V, true>(table, rows) : add_up_rows<V, false>(table, rows);
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {
namespace {

i64 start_of(std::span<const line_taps> runs) { return std::ranges::min(runs, {}, &line_taps::first).first; }

i64 end_of(std::span<const line_taps> runs) {
  i64 end = 0;
  for (const line_taps& run : runs) end = std::max(end, i64{run.first} + run.count);
  return end;
}

}  // namespace

template <class V>
row_sums<V>::row_sums(std::span<const line_taps> runs, const V* all_weights, i64 most_taps, i64 samples)
    : first_pixel(start_of(runs)),
      inputs((end_of(runs) - first_pixel) * samples),
      results(std::ssize(runs) * samples),
      pixel_samples(samples),
      taps(std::ranges::max(runs, {}, &line_taps::count).count),
      lanes(TW_DISPATCH(lanes_for<V>)()),
      // What lies past a run is read, and then left out.
      lines(rows, (inputs + taps * samples + most_pieces * lanes) * i64{sizeof(V)}),
      sums(rows, results * i64{sizeof(V)}),
      starts(static_cast<std::size_t>(divide_up(results, lanes))),
      indices(static_cast<std::size_t>(round_up(results, lanes))),
      counts(indices.size()),
      weights(indices.size() * static_cast<std::size_t>(taps)) {
  const i64 width = lanes;
  const line_taps* run = runs.data();
  for (i64 vector = 0, sample = 0; vector < std::ssize(starts); ++vector) {
    const std::span places(indices.data() + vector * width, std::min(width, results - vector * width));
    index* count = counts.data() + vector * width;
    V* column = weights.data() + vector * taps * width;
    for (index& place : places) {
      place = static_cast<index>((run->first - first_pixel) * samples + sample);
      *count++ = run->count;
      for (i64 k = 0; k < run->count; ++k) column[k * width] = all_weights[k];
      ++column;
      if (++sample < samples) continue;
      sample = 0;
      ++run;
      all_weights += most_taps;
    }
    const auto [low, high] = std::ranges::minmax(places);
    for (index& place : places) place -= low;
    starts[vector] = low;
    while (pieces * width <= high - low) ++pieces;
  }
}

template <class V>
bool row_sums<V>::is_quick(std::span<const line_taps> runs, i64 samples) {
  return TW_DISPATCH(has_fused_vectors)() && samples <= 4 &&
         runs.back().first - runs.front().first < (most_pieces - 1) * std::ssize(runs) &&
         std::ranges::max(runs, {}, &line_taps::count).count <= 32;
}

template <class V>
void row_sums<V>::add_up(bool is_fused) const {
  TW_DISPATCH(add_up_taps<V>)(*this, is_fused);
}

template struct row_sums<float>;
template struct row_sums<double>;

}  // namespace tilewave::detail
#endif
