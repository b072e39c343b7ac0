#include "cpu/map_bytes.hpp"

#include <bit>
#include <optional>

#include "cpu/targets.hpp"
#include "formula/stage.hpp"

#define HWY_TARGET_INCLUDE "cpu/map_bytes.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// Takes the whole cache lines of the result from `rule.many`, and the ends from `rule.one`.
template <class Rule>
HWY_INLINE void apply(const byte_run run, const Rule rule) {
  i64 i = 0;
  // Without the instruction, Highway's multiply-add rounds twice.
#if HWY_NATIVE_FMA
  const hn::ScalableTag<u8> d;
  const auto address = static_cast<i64>(reinterpret_cast<std::uintptr_t>(run.to));
  for (; i < std::min(run.count, -address & (cache_line - 1)); ++i) run.to[i] = rule.one(run.from + i * Rule::samples);
  for (; i + cache_line <= run.count; i += cache_line) {
    prefetch_ahead(run.from + i * Rule::samples, cache_line * Rule::samples);
    for (i64 k = i; k < i + cache_line; k += lanes_of(d)) {
      const auto results = rule.many(d, run.from + k * Rule::samples);
      run.bypass_cache ? hn::Stream(results, d, run.to + k) : hn::Store(results, d, run.to + k);
    }
  }
  hwy::FlushStream();
#endif
  for (; i < run.count; ++i) run.to[i] = rule.one(run.from + i * Rule::samples);
}

class table_rule {
 public:
  static constexpr i64 samples = 1;

  explicit table_rule(const u8 (&table)[256]) : table_(table) {
    for (int i = 0; i < 256; ++i) changes_[i] = i % 128 < 16 ? table[i] : table[i] ^ table[i - 16];
  }

  [[nodiscard]] HWY_INLINE u8 one(const u8* from) const { return table_[*from]; }

  /// A shuffle looks 16 entries up, and gives zero for a negative index. So each row of the table holds its change from
  /// the row before, and a value collects the changes up to its own row. The two halves share their indices.
  template <class D>
  HWY_INLINE hn::Vec<D> many(D d, const u8* from) const {
    const auto values = hn::LoadU(d, from);
    auto index = hn::And(values, hn::Set(d, 127));
    auto lower = hn::Zero(d);
    auto upper = hn::Zero(d);
#pragma GCC unroll 8
    for (int row = 0; row < 128; row += 16) {
      // x86 ignores the bits between the sign and the lowest four, and other processors do not.
      const auto within = HWY_ARCH_X86 ? index : hn::And(index, hn::Set(d, 0x8F));
      lower = hn::Xor(lower, hn::TableLookupBytesOr0(hn::LoadDup128(d, changes_ + row), within));
      upper = hn::Xor(upper, hn::TableLookupBytesOr0(hn::LoadDup128(d, changes_ + 128 + row), within));
      index = hn::Sub(index, hn::Set(d, 16));
    }
    return hn::IfThenElse(hn::TestBit(values, hn::Set(d, 128)), upper, lower);
  }

 private:
  const u8* table_;
  alignas(16) u8 changes_[256]{};
};

/// A straight rise from 0, in 16-bit fixed point.
struct ramp_rule {
  static constexpr i64 samples = 1;
  u8 low;
  u8 range;
  int shift;
  u16 slope;
  u16 nudge;

  /// Constants near the exact ones that give every entry of `table`, if there are any.
  static std::optional<ramp_rule> fit(const u8 (&table)[256], int low, int range) {
    if (low < 0 || range < 1 || low + range > 255) return std::nullopt;
    const int shift = std::countl_zero(static_cast<u16>(range));
    const auto slope = static_cast<int>((i64{table[255]} << (24 - shift)) / range);
    if (slope >= 0xFFFF) return std::nullopt;
    for (const int nudge : {128, 129}) {
      for (const int step : {1, 0}) {
        const ramp_rule rule{static_cast<u8>(low), static_cast<u8>(range), shift, static_cast<u16>(slope + step),
                             static_cast<u16>(nudge)};
        int wrong = 0;
        for (int value = 0; value < 256; ++value) wrong |= rule.of(static_cast<u8>(value)) ^ table[value];
        if (wrong == 0) return rule;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] HWY_INLINE u8 of(u8 value) const {
    const auto part = static_cast<u32>(clamped<int>(value - low, 0, range));
    return static_cast<u8>((((part << shift) * slope >> 16) + nudge) >> 8);
  }
  [[nodiscard]] HWY_INLINE u8 one(const u8* from) const { return of(*from); }

  template <class D>
  HWY_INLINE hn::Vec<D> many(D d, const u8* from) const {
    const hn::Repartition<u16, D> pairs;
    const auto parts =
        hn::BitCast(pairs, hn::Min(hn::SaturatedSub(hn::LoadU(d, from), hn::Set(d, low)), hn::Set(d, range)));
    const auto scale = hn::Set(pairs, static_cast<u16>(1 << shift));
    const auto even = hn::MulHigh(hn::Mul(hn::And(parts, hn::Set(pairs, 255)), scale), hn::Set(pairs, slope));
    const auto odd = hn::MulHigh(hn::Mul(hn::ShiftRight<8>(parts), scale), hn::Set(pairs, slope));
    return hn::BitCast(d, hn::Or(hn::ShiftRight<8>(hn::Add(even, hn::Set(pairs, nudge))),
                                 hn::And(hn::Add(odd, hn::Set(pairs, nudge)), hn::Set(pairs, 0xFF00))));
  }
};

struct mixing_rule {
  static constexpr i64 samples = 3;
  float weights[3];

  [[nodiscard]] HWY_INLINE u8 one(const u8* from) const {
    return from_held<u8>(gray_of<float>(from[0], from[1], from[2], weights));
  }

  /// Takes the four bytes of each word in turn, so that nothing moves between lanes after the loading.
  template <class D>
  HWY_INLINE hn::Vec<D> many(D d, const u8* from) const {
    const hn::Repartition<i32, D> words;
    const hn::Repartition<float, D> reals;
    hn::Vec<D> colours[3];
    hn::LoadInterleaved3(d, from, colours[0], colours[1], colours[2]);
    auto results = hn::Zero(words);
#pragma GCC unroll 4
    for (int shift = 0; shift < 32; shift += 8) {
      auto sum = hn::Zero(reals);
#pragma GCC unroll 3
      for (int k = 0; k < 3; ++k) {
        const auto sample = hn::And(hn::ShiftRightSame(hn::BitCast(words, colours[k]), shift), hn::Set(words, 255));
        sum = hn::MulAdd(hn::ConvertTo(reals, sample), hn::Set(reals, weights[k]), sum);
      }
      const auto rounded = hn::BitCast(words, hn::Add(sum, hn::Set(reals, 0x1p23F)));
      results = hn::Or(results, hn::ShiftLeftSame(hn::And(rounded, hn::Set(words, 255)), shift));
    }
    return hn::BitCast(d, results);
  }
};

void look_up(const byte_run& run, const u8 (&table)[256], int low, int range) {
  if (const auto ramp = HWY_NATIVE_FMA ? ramp_rule::fit(table, low, range) : std::nullopt) return apply(run, *ramp);
  apply(run, table_rule(table));
}

void mix(const byte_run& run, const float (&weights)[3]) {
  apply(run, mixing_rule{{weights[0], weights[1], weights[2]}});
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void look_up_bytes(const byte_run& run, const u8 (&table)[256], int low, int range) {
  TW_DISPATCH(look_up)(run, table, low, range);
}

void mix_bytes(const byte_run& run, const float (&weights)[3]) { TW_DISPATCH(mix)(run, weights); }

}  // namespace tilewave::detail
#endif
