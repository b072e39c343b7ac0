// Sums and extremes of windows. Each is a fold of whole rows, shifted or not, so no value crosses between lanes.

#include "cpu/filter_rows.hpp"
#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/filter.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class V>
inline constexpr V neutral = is_real<V> ? V{0} : std::numeric_limits<V>::max();

/// Adds a weighted real, or keeps the lesser key.
template <class D>
HWY_INLINE hn::Vec<D> fold([[maybe_unused]] D d, hn::Vec<D> so_far, [[maybe_unused]] hn::Vec<D> weight,
                           hn::Vec<D> value) {
  if constexpr (!is_real<hn::TFromD<D>>) {
    return hn::Min(so_far, value);
  } else {
#if HWY_NATIVE_FMA
    return hn::MulAdd(weight, value, so_far);
#else
    lane_array sums(d, so_far);
    const lane_array values(d, value);
    for (i64 i = 0; i < lanes_of(d); ++i) {
      sums.lanes[i] = multiply_add(hn::GetLane(weight), values.lanes[i], sums.lanes[i]);
    }
    return hn::LoadU(d, sums.lanes);
#endif
  }
}

template <class D>
HWY_INLINE hn::Vec<D> weight_of(D d, const fold_terms& terms, i64 k) {
  using V = hn::TFromD<D>;
  return hn::Set(d, is_real<V> ? reinterpret_cast<const V*>(terms.weights)[k] : V{});
}

/// Folds as many vectors as there are indices, which stay in registers, from element `at` on.
template <class V, std::size_t... I>
HWY_INLINE void fold_vectors(fold_terms terms, i64 at, V* results, std::index_sequence<I...>) {
  const hn::ScalableTag<V> d;
  const auto lanes = hn::Lanes(d);
  hn::Vec<decltype(d)> so_far[] = {(static_cast<void>(I), hn::Set(d, neutral<V>))...};
  for (i64 k = 0; k < terms.count; ++k) {
    const V* const row = reinterpret_cast<const V*>(terms.rows[k]) + at;
    const auto weight = weight_of(d, terms, k);
    ((so_far[I] = fold(d, so_far[I], weight, hn::LoadU(d, row + I * lanes))), ...);
  }
  (hn::StoreU(so_far[I], d, results + at + I * lanes), ...);
}

template <class V>
HWY_NOINLINE void fold_rows(fold_terms terms, i64 count, std::byte* into) {
  const i64 lanes = lanes_of(hn::ScalableTag<V>{});
  V* const results = reinterpret_cast<V*>(into);
  i64 at = 0;
  for (; at + 6 * lanes < count; at += 8 * lanes) fold_vectors(terms, at, results, std::make_index_sequence<8>{});
  for (; at < count; at += 2 * lanes) fold_vectors(terms, at, results, std::make_index_sequence<2>{});
}

/// GCC would otherwise repeat the load in each instruction that uses it.
template <class D>
HWY_INLINE hn::Vec<D> load_once(D d, const hn::TFromD<D>* from) {
  auto values = hn::LoadU(d, from);
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  asm("" : "+v"(values.raw));
#endif
  return values;
}

/// Like `fold_vectors`, for two windows a row apart. Loads bound a fold, and here each serves both.
template <class V, std::size_t... I>
HWY_INLINE void fold_vector_pairs(fold_terms terms, i64 at, V* upper, V* lower, std::index_sequence<I...>) {
  const hn::ScalableTag<V> d;
  const auto lanes = hn::Lanes(d);
  const auto row = [&](i64 k) { return reinterpret_cast<const V*>(terms.rows[k]) + at; };
  auto weight = weight_of(d, terms, 0);
  hn::Vec<decltype(d)> first[] = {fold(d, hn::Set(d, neutral<V>), weight, hn::LoadU(d, row(0) + I * lanes))...};
  hn::Vec<decltype(d)> second[] = {(static_cast<void>(I), hn::Set(d, neutral<V>))...};
  for (i64 k = 1; k < terms.count; ++k) {
    const auto earlier = weight;
    weight = weight_of(d, terms, k);
    auto value = weight;
    ((value = load_once(d, row(k) + I * lanes), first[I] = fold(d, first[I], weight, value),
      second[I] = fold(d, second[I], earlier, value)),
     ...);
  }
  ((second[I] = fold(d, second[I], weight, hn::LoadU(d, row(terms.count) + I * lanes))), ...);
  (hn::StoreU(first[I], d, upper + at + I * lanes), ...);
  (hn::StoreU(second[I], d, lower + at + I * lanes), ...);
}

template <class V>
HWY_NOINLINE void fold_row_pairs(fold_terms terms, i64 count, std::byte* upper, std::byte* lower) {
  const i64 lanes = lanes_of(hn::ScalableTag<V>{});
  V* const first = reinterpret_cast<V*>(upper);
  V* const second = reinterpret_cast<V*>(lower);
  i64 at = 0;
  for (; at + 4 * lanes < count; at += 6 * lanes)
    fold_vector_pairs(terms, at, first, second, std::make_index_sequence<6>{});
  for (; at < count; at += 2 * lanes) fold_vector_pairs(terms, at, first, second, std::make_index_sequence<2>{});
}

template <class V>
HWY_NOINLINE void fold_row(const std::byte* so_far, double weight, const std::byte* row, i64 count, std::byte* into) {
  const hn::ScalableTag<V> d;
  const auto weights = hn::Set(d, static_cast<V>(weight));
  for (i64 i = 0; i < count; i += lanes_of(d)) {
    hn::StoreU(fold(d, hn::LoadU(d, reinterpret_cast<const V*>(so_far) + i), weights,
                    hn::LoadU(d, reinterpret_cast<const V*>(row) + i)),
               d, reinterpret_cast<V*>(into) + i);
  }
}

row_folds folds_for(filter_math math, dtype type) {
  row_folds found{};
  with_held_type(math, type, [&]<class V>(V) { found = {sizeof(V), fold_rows<V>, fold_row_pairs<V>, fold_row<V>}; });
  return found;
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

row_folds row_folds_for(filter_math math, dtype type) { return TW_DISPATCH(folds_for)(math, type); }

void separable_kernel::on_cpu() const {
  const row_folds folds = row_folds_for(math, source.type);
  // The L2 cache keeps up with folds in pairs, and wider strips are quicker at the memory.
  filter_strip strip(*this, math, down.size + 3, 64 * kib);
  window_rows window(*this, strip, 1);
  const scratch_rows lines(3, strip.row_bytes());
  std::vector<const std::byte*> shifted;
  for (i64 line = 0; line < 2; ++line) {
    for (i64 x = 0; x < across.size; ++x) shifted.push_back(lines[line] + x * samples * folds.width);
  }
  const std::byte* const weights_across = is_sum(math) ? weights.data() + down.size * folds.width : nullptr;
  while (strip.next()) {
    for (i64 row = 0; row < down.count; row += 2) {
      if (row > 0) window.move_to(row - 1);
      window.move_to(row);
      folds.pair({window.rows(0), weights.data(), down.size}, strip.inputs(), lines[0], lines[1]);
      for (i64 line = 0; line < 2 && row + line < down.count; ++line) {
        if (across.size > 1)
          folds.many({shifted.data() + line * across.size, weights_across, across.size}, strip.results(), lines[2]);
        strip.write(lines[across.size > 1 ? 2 : line]);
      }
    }
  }
}

void sliding_kernel::on_cpu() const {
  const row_folds folds = row_folds_for(math, source.type);
  const i64 size = down.size;
  const i64 longest = std::min(size, down.count);
  const double weight = 1 / static_cast<double>(size);
  filter_strip strip(*this, math, longest + 4);
  const scratch_rows tails(longest, strip.row_bytes());
  const scratch_rows lines(3, strip.row_bytes());
  std::byte* const line = lines[0];
  std::byte* const running = lines[1];
  std::byte* const nothing = lines[2];
  folds.many({}, strip.row_bytes() / folds.width, nothing);
  while (strip.next()) {
    const i64 count = strip.results();
    for (i64 top = 0, cut = size - down.first % size; top < down.count; top = cut, cut += size) {
      const i64 bottom = std::min(cut, down.count);
      const std::byte* so_far = nothing;
      for (i64 row = cut - 1; row >= top; --row) {
        std::byte* const tail = row < bottom ? tails[row - top] : running;
        strip.read(0, row, line, top == 0 ? -1 : 0);
        folds.one(std::exchange(so_far, tail), weight, line, count, tail);
      }
      so_far = nothing;
      for (i64 row = cut - size; row < bottom; ++row) {
        if (row > cut - size) {
          strip.read(0, row + size - 1, line);
          folds.one(std::exchange(so_far, running), weight, line, count, running);
        }
        if (row < top) continue;
        folds.one(tails[row - top], 1, so_far, count, line);
        strip.write(line);
      }
    }
  }
}

void correlation_kernel::on_cpu() const {
  const row_folds folds = row_folds_for(math, source.type);
  struct tap {
    i64 depth;
    i64 row;
    i64 offset;
  };
  std::vector<tap> taps;
  std::vector<std::byte> kept;
  for (i64 i = 0; i < deep.size * across.size * down.size; ++i) {
    const std::byte* const weight = weights.data() + i * folds.width;
    if (math == filter_math::single_sum ? *reinterpret_cast<const float*>(weight) == 0
                                        : *reinterpret_cast<const double*>(weight) == 0) {
      continue;
    }
    taps.push_back({i / down.size / across.size, i % down.size, i / down.size % across.size * samples * folds.width});
    kept.insert(kept.end(), weight, weight + folds.width);
  }

  filter_strip strip(*this, math, deep.size * down.size + 2);
  window_rows window(*this, strip);
  const scratch_rows line(1, strip.row_bytes());
  std::vector<const std::byte*> rows(taps.size());
  while (strip.next()) {
    for (i64 row = 0; row < down.count; ++row) {
      window.move_to(row);
      std::ranges::transform(taps, rows.begin(),
                             [&](const tap& at) { return window.rows(at.depth)[at.row] + at.offset; });
      folds.many({rows.data(), kept.data(), std::ssize(taps)}, strip.results(), line[0]);
      strip.write(line[0]);
    }
  }
}

}  // namespace tilewave::detail
#endif
