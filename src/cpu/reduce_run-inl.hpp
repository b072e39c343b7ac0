// Reductions of one contiguous run, held in registers. Each takes whole vectors from the front of the run, and returns
// how many values it took.
#if defined(TILEWAVE_CPU_REDUCE_RUN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_REDUCE_RUN_INL
#undef TILEWAVE_CPU_REDUCE_RUN_INL
#else
#define TILEWAVE_CPU_REDUCE_RUN_INL
#endif

#include "cpu/simd-inl.hpp"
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
  i64 i = 0;
  for (; i + lanes_of(d) <= count; i += lanes_of(d)) {
    prefetch_ahead(values + i, 1);
    const auto keys = keys_of<T>(d, hn::LoadU(d, reinterpret_cast<const key*>(values + i)));
    auto skipped = hn::Zero(d);
    if constexpr (Filtered) {
      skipped = hn::VecFromMask(
          d, hn::Or(hn::Gt(hn::Sub(keys, first), span), hn::Lt(hn::Sub(keys, nodata_first), nodata_count)));
    }
    low = hn::Min(low, hn::Or(skipped, keys));
    high = hn::Max(high, hn::AndNot(skipped, keys));
  }
  for (const key lane : lane_array(d, low)) total.low = std::min<decltype(total.low)>(total.low, lane);
  for (const key lane : lane_array(d, high)) total.high = std::max<decltype(total.high)>(total.high, lane);
  return i;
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
template <bool Filtered, class T>
  requires(std::is_floating_point_v<T>)
i64 add_run(real_accumulator<T, false>& total, const T* values, i64 count, const value_filter& filter,
            const place& at) {
  const lane_sums::tag d;
  const i64 lanes = lanes_of(d);
  const i64 block = HWY_TARGET == HWY_SCALAR ? 16 : 32 * lanes;
  const lane_sums zeros{hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  lane_sums even = zeros;
  lane_sums odd = zeros;
  i64 i = 0;
  for (; i + block <= count; i += block) {
    const T* const next = values + i;
    prefetch_ahead(next, block * i64{sizeof(T)});
    int skipped = 0;
    if constexpr (Filtered) {
      for (i64 k = 0; k < block; ++k) skipped += filter.keeps(next[k]) ? 0 : 1;
    }
    if (skipped != 0) break;
    lane_sums next_even = even;
    lane_sums next_odd = odd;
    bool close = false;
    if constexpr (std::is_same_v<T, float>) close = are_close(next, block);
    if (close) {
      auto first = hn::Zero(d);
      auto second = hn::Zero(d);
      for (i64 k = 0; k < block; k += 2 * lanes) {
        first = hn::Add(first, load_doubles(next + k));
        second = hn::Add(second, load_doubles(next + k + lanes));
      }
      next_even.try_add(first);
      next_odd.try_add(second);
    } else {
      for (i64 k = 0; k < block; k += 2 * lanes) {
        next_even.try_add(load_doubles(next + k));
        next_odd.try_add(load_doubles(next + k + lanes));
      }
    }
    if (next_even.is_exact() && next_odd.is_exact()) {
      even = next_even;
      odd = next_odd;
      continue;
    }
    // Starting the lanes afresh lets them follow data whose magnitude drifts.
    even.flush(total.sum, at.overflow);
    odd.flush(total.sum, at.overflow);
    even = odd = zeros;
    for (i64 k = 0; k < block; ++k) total.sum.add(next[k], at.overflow);
  }
  even.flush(total.sum, at.overflow);
  odd.flush(total.sum, at.overflow);
  return i;
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
