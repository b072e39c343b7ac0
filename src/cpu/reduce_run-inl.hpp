// Reductions of one contiguous run, held in registers. Each takes whole vectors from the front of the run, and returns
// how many values it took.
#if defined(TILEWAVE_CPU_REDUCE_RUN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_REDUCE_RUN_INL
#undef TILEWAVE_CPU_REDUCE_RUN_INL
#else
#define TILEWAVE_CPU_REDUCE_RUN_INL
#endif

#include "cpu/halves-inl.hpp"
#include "formula/reduce.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// The accumulators with no loop of their own take nothing.
template <bool Filtered, class Accumulator, class T>
i64 add_run(Accumulator&, const T*, i64, const value_filter&, const place&) {
  return 0;
}

#if HWY_TARGET != HWY_SCALAR
/// Adds keys, which are unsigned, as the halves of wider lanes, and takes the keys' bias off at the end.
template <bool Filtered, class T>
  requires(!Filtered)
i64 add_run(integer_accumulator<T, false>& total, const T* values, i64 count, const value_filter&, const place&) {
  using word = std::conditional_t<sizeof(T) == 2, u32, u64>;
  constexpr int half_bits = 4 * sizeof(word);
  constexpr i64 vectors_before_overflow = 1 << 14;
  const hn::ScalableTag<word> d;
  const auto bias = hn::Set(d, std::is_signed_v<T> ? ~word{0} / bits_of<T>(-1) * sign_bit<T> : 0);
  const auto low_half = hn::Set(d, ~word{0} >> half_bits);
  const i64 step = lanes_of(d) * i64{sizeof(word)} / i64{sizeof(T)};
  u128 sum = 0;
  i64 i = 0;
  while (i + step <= count) {
    auto low = hn::Zero(d);
    auto high = hn::Zero(d);
    for (const i64 end = std::min(count, i + step * vectors_before_overflow); i + step <= end; i += step) {
      prefetch_ahead(values + i, 1);
      const hn::Repartition<u8, decltype(d)> d8;
      const auto keys = hn::Xor(hn::BitCast(d, hn::LoadU(d8, reinterpret_cast<const u8*>(values + i))), bias);
      if constexpr (sizeof(T) == 1) {
        low = hn::Add(low, hn::SumsOf8(hn::BitCast(d8, keys)));
      } else {
        low = hn::Add(low, hn::And(keys, low_half));
        high = hn::Add(high, hn::ShiftRight<half_bits>(keys));
      }
    }
    for (const word part : lane_array(d, low)) sum += part;
    for (const word part : lane_array(d, high)) sum += u128{part} << (sizeof(T) == 8 ? half_bits : 0);
  }
  const i128 total_bias = std::is_signed_v<T> ? i128{i} * sign_bit<T> : 0;
  total.sum += static_cast<decltype(total.sum)>(static_cast<i128>(sum) - total_bias);
  return i;
}

/// A block is short enough that its sums fit narrow lanes.
template <bool Filtered, class T>
  requires(!Filtered)
i64 add_run(integer_accumulator<T, true>& total, const T* values, i64 count, const value_filter&, const place&) {
  constexpr i64 block = 1024;
  const i64 whole = count / 64 * 64;
  for (i64 first = 0; first < whole; first += block) {
    i32 sum = 0;
    std::conditional_t<sizeof(T) == 1, i32, u64> squares = 0;
    prefetch_ahead(values + first, block * i64{sizeof(T)});
    for (i64 i = first; i < std::min(whole, first + block); ++i) {
      sum += values[i];
      if constexpr (sizeof(T) == 1) {
        squares += values[i] * values[i];
      } else {
        squares += static_cast<u64>(static_cast<u32>(i32{values[i]}) * static_cast<u32>(i32{values[i]}));
      }
    }
    total.sum += sum;
    total.squares += static_cast<u64>(squares);
  }
  return whole;
}
#endif

template <bool Filtered, class T>
i64 add_run(extremes_accumulator<T>& total, const T* values, i64 count, const value_filter& filter, const place&) {
  using key = bits_of<T>;
  const hn::ScalableTag<key> d;
  const auto splat = [d](u64 value) HWY_ATTR { return hn::Set(d, static_cast<key>(value)); };
  const auto first = splat(filter.first);
  const auto span = splat(filter.span);
  const auto nodata_first = splat(filter.nodata_first);
  const auto nodata_count = splat(filter.nodata_count);
  auto low = splat(total.low);
  auto high = splat(total.high);
  if (count < lanes_of(d)) return 0;
  const auto take = [&](const T* next) __attribute__((always_inline)) {
    const auto keys = keys_of<T>(d, hn::LoadU(d, reinterpret_cast<const key*>(next)));
    auto skipped = hn::Zero(d);
    if constexpr (Filtered) {
      skipped = hn::VecFromMask(
          d, hn::Or(hn::Gt(hn::Sub(keys, first), span), hn::Lt(hn::Sub(keys, nodata_first), nodata_count)));
    }
    low = hn::Min(low, hn::Or(skipped, keys));
    high = hn::Max(high, hn::AndNot(skipped, keys));
  };
  for (i64 i = 0; i < count - lanes_of(d); i += lanes_of(d)) {
    prefetch_ahead(values + i, 1);
    take(values + i);
  }
  // The last vector may take some values a second time.
  take(values + count - lanes_of(d));
  key least = std::numeric_limits<key>::max();
  key greatest = 0;
  for (const key lane : lane_array(d, low)) least = std::min(least, lane);
  for (const key lane : lane_array(d, high)) greatest = std::max(greatest, lane);
  total = {least, greatest};
  return count;
}

/// Passes over the whole vectors in which no value's bits, within `mask`, are from `lowest` to `lowest + span`.
template <class K>
HWY_NOINLINE i64 skip_other_bits(const K* bits, i64 count, K mask, K lowest, K span) {
  const hn::ScalableTag<K> d;
  i64 i = 0;
  for (; i + lanes_of(d) <= count; i += lanes_of(d)) {
    const auto above = hn::Sub(hn::And(hn::LoadU(d, bits + i), hn::Set(d, mask)), hn::Set(d, lowest));
    const auto is_within = hn::Eq(hn::Min(above, hn::Set(d, span)), above);
    if (!hn::AllFalse(d, is_within)) return i + hn::FindFirstTrue(d, is_within);
  }
  return i;
}

/// No value before the position that this returns has the `ranking_key` of `best`.
template <class T>
i64 skip_to_tie(const T* values, i64 count, T best) {
  using key = bits_of<T>;
  constexpr auto magnitude = static_cast<key>(sign_bit<T> - 1);
  const auto* const bits = reinterpret_cast<const key*>(values);
  if constexpr (is_real<T>) {
    if (is_nan(best))
      return skip_other_bits<key>(bits, count, magnitude, infinity_bits<T> + 1, magnitude - infinity_bits<T>);
    if (magnitude_bits(best) == 0) return skip_other_bits<key>(bits, count, magnitude, 0, 0);
  }
  return skip_other_bits<key>(bits, count, std::numeric_limits<key>::max(), cast_bits<key>(best), 0);
}

/// Finds the extreme first, and then its place.
template <bool Filtered, class T>
i64 add_run(position_accumulator<T>& total, const T* values, i64 count, const value_filter& filter, const place& at) {
  extremes_accumulator<T> span;
  const i64 taken = add_run<Filtered>(span, values, count, filter, at);
  if (span.low > span.high) return taken;
  const T best = extreme_of<T>(span.low, span.high, total.largest);
  const auto wanted = ranking_key(best, total.largest);
  i64 i = skip_to_tie(values, taken, best);
  while (ranking_key(values[i], total.largest) != wanted || !filter.keeps(values[i])) ++i;
  total.offer(wanted, i);
  return taken;
}

/// A `short_sum` in every lane.
struct lane_sums {
  using tag = hn::ScalableTag<double>;
  using vector = hn::Vec<tag>;

  static HWY_INLINE vector add_with_error(vector& total, vector value) {
    const vector sum = hn::Add(total, value);
    const vector part = hn::Sub(sum, total);
    const vector error = hn::Add(hn::Sub(total, hn::Sub(sum, part)), hn::Sub(value, part));
    total = sum;
    return error;
  }

  HWY_INLINE void try_add(vector value) { rest = hn::Or(rest, add_with_error(low, add_with_error(high, value))); }
  [[nodiscard]] HWY_INLINE bool is_exact() const { return hn::AllTrue(tag{}, hn::Eq(rest, hn::Zero(tag{}))); }

  HWY_INLINE void try_merge(vector other_high, vector other_low) {
    rest = hn::Or(rest, add_with_error(low, other_low));
    try_add(other_high);
  }

  /// Leaves the sum of all lanes in each.
  HWY_INLINE void try_merge_lanes() {
#if HWY_TARGET != HWY_SCALAR
    const hn::RebindToSigned<tag> numbers;
#pragma GCC unroll 4
    for (i64 distance = 1; distance < lanes_of(tag{}); distance *= 2) {
      const auto partners = hn::IndicesFromVec(tag{}, hn::Xor(hn::Iota(numbers, 0), hn::Set(numbers, distance)));
      try_merge(hn::TableLookupLanes(high, partners), hn::TableLookupLanes(low, partners));
    }
#endif
  }

  HWY_INLINE void flush(short_sum& into, wide_sum* overflow) const {
    for (const double part : lane_array(tag{}, high)) into.add(part, overflow);
    for (const double part : lane_array(tag{}, low)) into.add(part, overflow);
  }

  vector high;
  vector low;
  vector rest;
};

HWY_INLINE lane_sums::vector load_doubles(const double* from) { return hn::LoadU(lane_sums::tag{}, from); }

HWY_INLINE lane_sums::vector load_doubles(const float* from) {
  return hn::PromoteTo(lane_sums::tag{}, hn::LoadU(hn::Rebind<float, lane_sums::tag>{}, from));
}

/// Whether each lane's share of `count` floats, at most 16 values, adds up exactly in a double: see `are_close`.
HWY_INLINE bool are_close(const float* values, i64 count) {
  const hn::ScalableTag<u32> d;
  auto largest = hn::Zero(d);
  auto below_smallest = hn::Set(d, ~0U);
  for (i64 i = 0; i < count; i += lanes_of(d)) {
    const auto doubled = hn::ShiftLeft<1>(hn::LoadU(d, reinterpret_cast<const u32*>(values + i)));
    largest = hn::Max(largest, doubled);
    below_smallest = hn::Min(below_smallest, hn::Sub(doubled, hn::Set(d, 1)));
  }
  const auto reach = hn::Add(hn::ShiftRight<24>(below_smallest), hn::Set(d, 25));
  return hn::AllFalse(d, hn::Gt(hn::ShiftRight<24>(largest), reach));
}

/// Tries a block at a time in two sets of lanes, and hands a block that does not fit them to the scalar formula.
class run_sum {
 public:
  /// A block is a multiple of `step` values.
  static constexpr i64 step = 2 * hn::MaxLanes(lane_sums::tag{});
  static constexpr i64 longest_block = HWY_TARGET == HWY_SCALAR ? 16 : 16 * step;

  HWY_INLINE run_sum(short_sum& total, wide_sum* overflow)
      : total_(total), overflow_(overflow), even_(zeros()), odd_(zeros()) {}

  template <class T>
  HWY_INLINE void add_block(const T* values, i64 count) {
    const lane_sums::tag d;
    lane_sums even = even_;
    lane_sums odd = odd_;
    bool close = false;
    if constexpr (std::is_same_v<T, float>) close = are_close(values, count);
    if (close) {
      auto first = hn::Zero(d);
      auto second = hn::Zero(d);
      for (i64 k = 0; k < count; k += step) {
        first = hn::Add(first, load_doubles(values + k));
        second = hn::Add(second, load_doubles(values + k + step / 2));
      }
      even.try_add(first);
      odd.try_add(second);
    } else {
      for (i64 k = 0; k < count; k += step) {
        even.try_add(load_doubles(values + k));
        odd.try_add(load_doubles(values + k + step / 2));
      }
    }
    if (even.is_exact() && odd.is_exact()) {
      even_ = even;
      odd_ = odd;
      return;
    }
    add_slowly(values, count);
  }

  /// One copy serves all the types whose terms are worked out first.
  template <class T>
  HWY_NOINLINE void add_terms(const T* terms, i64 count) {
    add_block(terms, count);
  }

  HWY_NOINLINE void flush() {
    lane_sums all = even_;
    all.try_merge(odd_.high, odd_.low);
    all.try_merge_lanes();
    if (all.is_exact()) {
      total_.add(hn::GetLane(all.high), overflow_);
      total_.add(hn::GetLane(all.low), overflow_);
    } else {
      even_.flush(total_, overflow_);
      odd_.flush(total_, overflow_);
    }
    even_ = odd_ = zeros();
  }

 private:
  /// Starting the lanes afresh lets them follow data whose magnitude drifts.
  template <class T>
  HWY_NOINLINE void add_slowly(const T* values, i64 count) {
    flush();
    for (i64 k = 0; k < count; ++k) total_.add(values[k], overflow_);
  }

  static HWY_INLINE lane_sums zeros() {
    const auto zero = hn::Zero(lane_sums::tag{});
    return {zero, zero, zero};
  }

  short_sum& total_;
  wide_sum* overflow_;
  lane_sums even_;
  lane_sums odd_;
};

/// It stops at the first block of which the filter skips a value.
template <bool Filtered, class T, bool Deviations>
i64 add_run(real_accumulator<T, Deviations>& total, const T* values, i64 count, const value_filter& filter,
            const place& at) {
  run_sum sum(total.sum, at.overflow);
  const centre middle = at.middle;
  const i64 whole = count / run_sum::step * run_sum::step;
  i64 i = 0;
  for (i64 block = 0; i < whole; i += block) {
    const T* const next = values + i;
    block = std::min(run_sum::longest_block, whole - i);
    prefetch_ahead(next, block * i64{sizeof(T)});
    int skipped = 0;
    if constexpr (Filtered) {
      for (i64 k = 0; k < block; ++k) skipped += filter.keeps(next[k]) ? 0 : 1;
    }
    if (skipped != 0) break;
    if constexpr (std::is_floating_point_v<T> && !Deviations) {
      sum.add_block(next, block);
    } else {
      alignas(cache_line) std::conditional_t<Deviations, double, float> terms[run_sum::longest_block];
      if constexpr (Deviations) {
        for (i64 k = 0; k < block; ++k) terms[k] = total.template term<false>(next[k], filter, middle);
      } else if constexpr (std::is_same_v<T, half>) {
        widen_halves(next, block, terms);
      } else {
        for (i64 k = 0; k < block; ++k) terms[k] = to_float(next[k]);
      }
      sum.add_terms(terms, block);
    }
  }
  sum.flush();
  return i;
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
