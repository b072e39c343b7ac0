#include "cpu/map_bytes.hpp"

#include <array>
#include <numeric>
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
#pragma GCC unroll 4
    for (i64 k = 0; k < cache_line; k += lanes_of(d)) {
      const auto results = rule.many(d, run.from + (i + k) * Rule::samples);
      run.bypass_cache ? hn::Stream(results, d, run.to + i + k) : hn::Store(results, d, run.to + i + k);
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

#if HWY_NATIVE_FMA
/// A straight rise from 0 at `low` to `white` at `low + range`, rounded half up.
struct ramp_rule {
  static constexpr i64 samples = 1;
  u8 low;
  u8 range;
  u8 white;

  /// The ramp, if it gives every entry of `table`.
  static std::optional<ramp_rule> fit(const u8 (&table)[256], int low, int range) {
    if (low < 0 || range < 1 || low + range > 255) return std::nullopt;
    const ramp_rule rule{static_cast<u8>(low), static_cast<u8>(range), table[255]};
    alignas(64) u8 values[256];
    std::iota(std::begin(values), std::end(values), u8{0});
    const hn::ScalableTag<u8> d;
    for (i64 i = 0; i < 256; i += lanes_of(d)) {
      if (!hn::AllTrue(d, hn::Eq(rule.many(d, values + i), hn::LoadU(d, table + i)))) return std::nullopt;
    }
    return rule;
  }

  [[nodiscard]] HWY_INLINE u8 one(const u8* from) const {
    return static_cast<u8>((clamped<int>(*from - low, 0, range) * white + range / 2) / range);
  }

  template <class D>
  HWY_INLINE hn::Vec<D> many(D d, const u8* from) const {
    const hn::Repartition<u16, D> pairs;
    const hn::Repartition<i16, D> signed_pairs;
    // A product with the rounded-down inverse is the quotient or one less, and the remainder says which.
    const auto raised = [&](hn::Vec<decltype(pairs)> part) __attribute__((always_inline)) {
      const auto scaled = part * hn::Set(pairs, white) + hn::Set(pairs, range / 2);
      const auto rough = hn::MulHigh(scaled, hn::Set(pairs, 0xFFFF / range));
      const auto rest = hn::BitCast(signed_pairs, scaled - rough * hn::Set(pairs, range));
      return rough - hn::BitCast(pairs, hn::VecFromMask(signed_pairs, rest > hn::Set(signed_pairs, range - 1)));
    };
    const auto parts =
        hn::BitCast(pairs, hn::Min(hn::SaturatedSub(hn::LoadU(d, from), hn::Set(d, low)), hn::Set(d, range)));
    return hn::BitCast(d, raised(parts & hn::Set(pairs, 255)) | hn::ShiftLeft<8>(raised(hn::ShiftRight<8>(parts))));
  }
};
#endif

/// Shuffles that spread every third byte from a start to the four words, and that gather the words' lowest bytes into
/// one of the words. An index of 128 gives zero.
inline constexpr auto to_words = [] {
  std::array<std::array<u8, 16>, 7> orders{};
  for (int i = 0; i < 7 * 16; ++i) orders[i / 16][i % 16] = i % 4 == 0 ? i / 16 + i % 16 / 4 * 3 : 128;
  return orders;
}();
inline constexpr auto from_words = [] {
  std::array<std::array<u8, 16>, 4> orders{};
  for (int i = 0; i < 4 * 16; ++i) orders[i / 16][i % 16] = i % 16 / 4 == i / 16 ? i % 4 * 4 : 128;
  return orders;
}();

struct mixing_rule {
  static constexpr i64 samples = 3;
  float weights[3];

  [[nodiscard]] HWY_INLINE u8 one(const u8* from) const {
    return from_held<u8>(gray_of<float>(from[0], from[1], from[2], weights));
  }

#if HWY_NATIVE_FMA
  /// Each 128-bit block takes 16 pixels, four at a time, so that nothing moves between blocks.
  template <class D>
  HWY_INLINE hn::Vec<D> many(D d, const u8* from) const {
    const hn::Repartition<i32, D> words;
    const hn::Repartition<float, D> reals;
    const auto shuffled = [&](auto bytes, const std::array<u8, 16>& order) __attribute__((always_inline)) {
      return hn::TableLookupBytesOr0(hn::BitCast(d, bytes), hn::LoadDup128(d, order.data()));
    };
    auto results = hn::Zero(d);
#pragma GCC unroll 4
    for (int four = 0; four < 4; ++four) {
      // The last load starts early, so as to end with the pixels.
      const int early = four == 3 ? 4 : 0;
      const auto bytes = load_blocks(d, reinterpret_cast<const std::byte*>(from) + 12 * four - early, 48);
      auto sum = hn::Zero(reals);
#pragma GCC unroll 3
      for (int k = 0; k < 3; ++k) {
        const auto sample = hn::BitCast(words, shuffled(bytes, to_words[early + k]));
        sum = hn::MulAdd(hn::ConvertTo(reals, sample), hn::Set(reals, weights[k]), sum);
      }
      results = results | shuffled(sum + hn::Set(reals, 0x1p23F), from_words[four]);
    }
    return results;
  }
#endif
};

void look_up(const byte_run& run, const u8 (&table)[256], [[maybe_unused]] int low, [[maybe_unused]] int range) {
#if HWY_NATIVE_FMA
  if (const auto ramp = ramp_rule::fit(table, low, range)) return apply(run, *ramp);
#endif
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
