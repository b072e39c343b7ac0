// Medians of keys: by a network for the commonest windows, by histograms for large windows of narrow keys, and
// otherwise bit by bit.

#include <span>

#include "cpu/filter_rows.hpp"
#include "cpu/targets.hpp"
#include "formula/median_network.hpp"

#define HWY_TARGET_INCLUDE "cpu/median.cpp"
#include <hwy/foreach_target.h>

#include "cpu/median_histograms-inl.hpp"
#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// A window that holds the key of what is missing gives that key.
template <class D>
HWY_INLINE hn::Vec<D> unless_missing(D d, hn::Vec<D> median, hn::Vec<D> least) {
  return hn::IfThenZeroElse(hn::Eq(least, hn::Zero(d)), median);
}

/// One step of the network for each vector of a strip. `fresh` has the upper row's planes, and then the lower row's.
template <class K, int Depth, int Side, std::size_t... Carried, std::size_t... Fresh, std::size_t... Operation>
HWY_NOINLINE void network_step(const scratch_rows& fresh, i64 samples, i64 count, bool can_miss, K* state,
                               const scratch_rows& results, std::index_sequence<Carried...>,
                               std::index_sequence<Fresh...>, std::index_sequence<Operation...>) {
  static constexpr auto& network = network_for<Side, Depth * Side>;
  const hn::ScalableTag<K> d;
  const auto lanes = hn::Lanes(d);
  const K* const rows = reinterpret_cast<const K*>(fresh[0]);
  const i64 pitch = fresh.pitch() / i64{sizeof(K)};
  K* const upper = reinterpret_cast<K*>(results[0]);
  K* const lower = reinterpret_cast<K*>(results[1]);
  for (i64 i = 0; i < count; i += lanes_of(d), state += network.carried * lanes) {
    hn::Vec<decltype(d)> slots[network.inputs + network.count];
    ((slots[Carried] = hn::Load(d, state + Carried * lanes)), ...);
    ((slots[network.carried + Fresh] = hn::LoadU(d, rows + Fresh / Side * pitch + Fresh % Side * samples + i)), ...);
    ((slots[network.inputs + Operation] =
          network.operations[Operation].is_max
              ? hn::Max(slots[network.operations[Operation].first], slots[network.operations[Operation].second])
              : hn::Min(slots[network.operations[Operation].first], slots[network.operations[Operation].second])),
     ...);
    (hn::Store(slots[network.carry[Carried]], d, state + Carried * lanes), ...);
    hn::Store(slots[network.median[0]], d, upper + i);
    hn::Store(slots[network.median[1]], d, lower + i);
    if (!can_miss) continue;
    hn::Store(unless_missing(d, slots[network.median[0]], slots[network.least[0]]), d, upper + i);
    hn::Store(unless_missing(d, slots[network.median[1]], slots[network.least[1]]), d, lower + i);
  }
}

template <class K, int Depth, int Side>
void by_network(const median_kernel& kernel, bool can_miss) {
  static constexpr auto& network = network_for<Side, Depth * Side>;
  filter_strip strip(kernel, filter_math::rising_keys, network.carried + 2 * Depth + 2);
  const scratch_rows fresh(2 * Depth, strip.row_bytes());
  const scratch_rows results(2, strip.row_bytes());
  const scratch_rows state(1, network.carried * results.pitch());
  const i64 rows = kernel.down.count + Side - 1;
  while (strip.next()) {
    for (i64 row = 0; row < rows; row += 2) {
      for (i64 i = 0; i < 2 * Depth && row + i / Depth < rows; ++i) strip.read(i % Depth, row + i / Depth, fresh[i]);
      network_step<K, Depth, Side>(fresh, kernel.samples, strip.results(), can_miss, reinterpret_cast<K*>(state[0]),
                                   results, std::make_index_sequence<network.carried>{},
                                   std::make_index_sequence<2 * Depth * Side>{},
                                   std::make_index_sequence<network.count>{});
      for (i64 i = 0; i < 2 && row >= Side - 1 && row + i < rows; ++i) strip.write(results[i]);
    }
  }
}

/// The median is the greatest key that has no more than half of the window below it. `K` can count the taps.
template <class K, bool SkipsMissing>
HWY_NOINLINE void bit_by_bit(const std::vector<const K*>& taps, i64 count, bool can_miss, K* results) {
  const hn::ScalableTag<K> d;
  const i64 lanes = lanes_of(d);
  const auto one = hn::Set(d, 1);
  const auto below = [&](const K* keys, auto trial) { return hn::VecFromMask(d, hn::Lt(hn::LoadU(d, keys), trial)); };
  // Less one, the key of what is missing is the greatest.
  const auto lowering = SkipsMissing ? one : hn::Zero(d);
  for (i64 i = 0; i < count; i += lanes) {
    auto least = hn::Not(hn::Zero(d));
    auto greatest = hn::Zero(d);
    auto missing = hn::Zero(d);
    for (const K* const tap : taps) {
      least = hn::Min(least, hn::Sub(hn::LoadU(d, tap + i), lowering));
      greatest = hn::Max(greatest, hn::LoadU(d, tap + i));
      if constexpr (SkipsMissing) missing = hn::Sub(missing, below(tap + i, one));
    }
    least = hn::Add(least, lowering);
    const auto valid = hn::Sub(hn::Set(d, static_cast<K>(taps.size())), missing);
    const auto too_many = hn::Add(hn::Add(missing, hn::ShiftRight<1>(valid)), one);
    // The bits that a whole window shares need no search.
    K bit = sign_bit<K>;
    while (bit != 0 && hn::AllTrue(d, hn::Lt(hn::Xor(least, greatest), hn::Set(d, bit)))) bit >>= 1;
    auto median = bit == 0 ? least : hn::AndNot(hn::Set(d, static_cast<K>(bit | (bit - 1))), least);
    for (; bit != 0; bit >>= 1) {
      const auto trial = hn::Or(median, hn::Set(d, bit));
      auto even = hn::Zero(d);
      auto odd = taps.size() % 2 == 0 ? even : hn::Sub(even, below(taps.back() + i, trial));
      for (std::size_t k = 0; k + 1 < taps.size(); k += 2) {
        even = hn::Sub(even, below(taps[k] + i, trial));
        odd = hn::Sub(odd, below(taps[k + 1] + i, trial));
      }
      median = hn::IfThenElse(hn::Lt(hn::Add(even, odd), too_many), trial, median);
    }
    hn::StoreU(can_miss && !SkipsMissing ? unless_missing(d, median, least) : median, d, results + i);
  }
}

/// Calls `find(rows, count, results)` with the rows of the window for each row of results.
template <class K, class Find>
void for_each_window(const median_kernel& kernel, const Find& find) {
  filter_strip strip(kernel, filter_math::rising_keys, kernel.deep.size * kernel.down.size + 1);
  window_rows window(kernel, strip);
  const scratch_rows results(1, strip.row_bytes());
  std::vector<const K*> rows;
  while (strip.next()) {
    for (i64 row = 0; row < kernel.down.count; ++row) {
      window.move_to(row);
      window.list_rows(rows);
      find(rows, strip.results(), reinterpret_cast<K*>(results[0]));
      strip.write(results[0]);
    }
  }
}

template <class K>
HWY_INLINE K median_of(sliding_histogram<K>& window, const median_kernel& kernel, bool can_miss) {
  const i64 missing = can_miss ? window.zeros() : 0;
  return missing > (kernel.skips_missing ? kernel.taps() - 1 : 0) ? K{0} : window.key_at((kernel.taps() + missing) / 2);
}

template <class K>
void by_histogram(const median_kernel& kernel, bool can_miss) {
  sliding_histogram<K> window;
  const i64 step = kernel.samples;
  const i64 span = (kernel.across.size - 1) * step;
  for_each_window<K>(kernel, [&](const std::vector<const K*>& rows, i64 count, K* results) {
    for (i64 s = 0; s < step; ++s) {
      for (i64 i = s - span; i < count + span; i += step) {
        if (i < count) window.count(rows, i + span, 1);
        if (i >= 0 && i < count) results[i] = median_of(window, kernel, can_miss);
        if (i >= 0) window.count(rows, i, -1);
      }
    }
  });
}

/// Lists the samples of the window of a row's first result.
template <class K>
void list_taps(const median_kernel& kernel, const std::vector<const K*>& rows, std::vector<const K*>& taps) {
  taps.clear();
  const auto add = [&](const K* row, i64 first, i64 length) {
    for (i64 x = first; x < first + length; ++x) taps.push_back(row + x * kernel.samples);
  };
  for (const chord& each : std::span(kernel.chords, static_cast<std::size_t>(kernel.chord_count)))
    add(rows[static_cast<std::size_t>(each.depth * kernel.down.size + each.row)], each.column, each.length);
  for (std::size_t i = 0; kernel.chords == nullptr && i < rows.size(); ++i) add(rows[i], 0, kernel.across.size);
}

/// Only the ends of a footprint's chords change as it moves.
template <class K>
void by_chords(const median_kernel& kernel, bool can_miss) {
  sliding_histogram<K> window;
  const i64 step = kernel.samples;
  std::vector<const K*> taps;
  std::vector<const K*> firsts(static_cast<std::size_t>(kernel.chord_count));
  std::vector<const K*> lasts = firsts;
  for_each_window<K>(kernel, [&](const std::vector<const K*>& rows, i64 count, K* results) {
    list_taps(kernel, rows, taps);
    for (std::size_t i = 0, tap = 0; i < firsts.size(); ++i) {
      firsts[i] = taps[tap];
      tap += static_cast<std::size_t>(kernel.chords[i].length);
      lasts[i] = taps[tap - 1];
    }
    for (i64 s = 0; s < step; ++s) {
      window.count(taps, s, 1);
      for (i64 i = s; i < count; i += step) {
        if (i > s) window.count(lasts, i, 1);
        results[i] = median_of(window, kernel, can_miss);
        window.count(i + step < count ? firsts : taps, i, -1);
      }
    }
  });
}

void by_columns(const median_kernel& kernel, bool can_miss) {
  // Counts take far more of the cache than rows do, so the strips are as narrow as for a tall window.
  filter_strip strip(kernel, filter_math::rising_keys, 256);
  window_rows window(kernel, strip);
  const column_histograms columns(kernel, strip.row_bytes());
  const scratch_rows results(1, strip.row_bytes());
  const i64 height = kernel.down.size;
  const auto keys = [&](i64 depth, i64 y) { return reinterpret_cast<const u8*>(window.rows(depth)[y]); };
  while (strip.next()) {
    const i64 count = strip.results();
    columns.clear();
    for (i64 row = 0; row < kernel.down.count; ++row) {
      window.move_to(row);
      for (i64 depth = 0; depth < kernel.deep.size; ++depth) {
        for (i64 y = row == 0 ? 0 : height - 1; y < height; ++y) columns.count<true>(keys(depth, y), count);
      }
      for (i64 s = 0; s < kernel.samples; ++s) columns.find(s, count, can_miss, reinterpret_cast<u8*>(results[0]));
      for (i64 depth = 0; depth < kernel.deep.size; ++depth) columns.count<false>(keys(depth, 0), count);
      strip.write(results[0]);
    }
  }
}

/// Whether the counts fit 16 bits and a few MiB, and the window is large enough to repay them.
bool suits_columns(const median_kernel& kernel) {
  const i64 least_taps = std::min<i64>(lanes_of(hn::ScalableTag<u8>{}) * (2 + kernel.deep.size), 255);
  return kernel.taps() > least_taps && kernel.taps() <= column_histograms::most_taps && kernel.down.size > 2 &&
         kernel.across.size * kernel.samples <= 1024;
}

template <class K>
void median_as(const median_kernel& kernel) {
  const bool can_miss = key_code<K>(kernel.source, false).can_miss();
  const bool is_plain = !kernel.skips_missing && kernel.chords == nullptr;
  if constexpr (sizeof(K) <= 4) {
    const auto run = [&]<int Depth, int Side>(std::integer_sequence<int, Depth, Side>) {
      by_network<K, Depth, Side>(kernel, can_miss);
    };
    if (is_plain && with_network(kernel.deep.size, kernel.down.size, kernel.across.size, run)) return;
  }
  if (sizeof(K) == 1 && is_plain && suits_columns(kernel)) return by_columns(kernel, can_miss);
  if constexpr (sizeof(K) <= 2) {
    // A histogram costs the same for any width of the window.
    const bool is_wide = kernel.across.size > lanes_of(hn::ScalableTag<K>{}) / 2 && kernel.taps() > 150;
    if (is_wide || kernel.taps() > std::numeric_limits<K>::max())
      return (kernel.chords != nullptr ? by_chords<K> : by_histogram<K>)(kernel, can_miss);
  }
  std::vector<const K*> taps;
  for_each_window<K>(kernel, [&](const std::vector<const K*>& rows, i64 count, K* results) {
    list_taps(kernel, rows, taps);
    (kernel.skips_missing ? bit_by_bit<K, true> : bit_by_bit<K, false>)(taps, count, can_miss, results);
  });
}

void median(const median_kernel& kernel) {
  with_width(size_of(kernel.source.type), [&]<class K>(K) { median_as<K>(kernel); });
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void median_kernel::on_cpu() const { TW_DISPATCH(median)(*this); }

}  // namespace tilewave::detail
#endif
