#include "cpu/map_words.hpp"

#include <cmath>
#include <optional>

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/map_words.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// A straight rise from 0 at `low` to `white` at `low + range`, rounded half up.
///
/// The slope has 32 bits of fraction, which moves no result by as much as `1 / (2 * range)`. With an odd range, none is
/// nearer than that to a half. With an even one, they are halves or twice as far off, so a nudge by that much is safe.
class word_ramp {
 public:
  word_ramp(u16 low, u16 range, u16 white)
      : low_(low),
        range_(range),
        whole_(white / range),
        fraction_(static_cast<u32>(((u64{white} % range << 32) + range / 2) / range)),
        half_(0x80000000 + (range % 2 == 0 ? 0x80000000 / range : 0)) {}

  [[nodiscard]] HWY_INLINE u16 one(u16 value) const {
    const auto part = static_cast<u64>(clamped<int>(value - low_, 0, range_));
    return static_cast<u16>(part * whole_ + ((part * fraction_ + half_) >> 32));
  }

  /// The same, by long multiplication in digits of 16 bits.
  template <class D>
  HWY_INLINE hn::Vec<D> many(D d, hn::Vec<D> values) const {
    const auto digit = [&](u32 number) HWY_ATTR { return hn::Set(d, static_cast<u16>(number)); };
    const auto less_one_if = [&](auto mask) HWY_ATTR { return hn::VecFromMask(d, mask); };
    const auto part = hn::Min(hn::SaturatedSub(values, digit(low_)), digit(range_));
    if (fraction_ == 0) return part * digit(whole_);
    const auto carried = hn::MulHigh(part, digit(fraction_)) - less_one_if(part * digit(fraction_) > digit(~half_));
    const auto middle = part * digit(fraction_ >> 16) + carried;
    return part * digit(whole_) + hn::MulHigh(part, digit(fraction_ >> 16)) - less_one_if(middle < carried) -
           less_one_if(middle > digit(~half_ >> 16));
  }

 private:
  u16 low_;
  u16 range_;
  u16 whole_;
  u32 fraction_;
  u32 half_;
};

template <class T>
HWY_NOINLINE void rise(const word_ramp ramp, const u16* from, T* to, i64 count, [[maybe_unused]] bool bypass_cache) {
  i64 i = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<u16> d;
  const hn::Rebind<T, decltype(d)> results;
  const auto address = static_cast<i64>(reinterpret_cast<std::uintptr_t>(to));
  for (; i < std::min(count, (-address & (cache_line - 1)) / i64{sizeof(T)}); ++i)
    to[i] = static_cast<T>(ramp.one(from[i]));
  for (; i + lanes_of(d) <= count; i += lanes_of(d)) {
    prefetch_ahead(from + i, 1);
    const auto words = ramp.many(d, hn::LoadU(d, from + i));
    hn::Vec<decltype(results)> found;
    if constexpr (sizeof(T) == 1) {
      found = hn::DemoteTo(results, hn::BitCast(hn::RebindToSigned<decltype(d)>{}, words));
    } else {
      found = words;
    }
    bypass_cache ? hn::Stream(found, results, to + i) : hn::Store(found, results, to + i);
  }
#endif
  for (; i < count; ++i) to[i] = static_cast<T>(ramp.one(from[i]));
}

void map_words(const map_kernel<float>& kernel, u16 low, u16 range, u16 white) {
  const i64 count = kernel.run_length * kernel.channels;
  for (i64 run = 0; run < kernel.runs; ++run) {
    const auto* const from = reinterpret_cast<const u16*>(kernel.input.data + run * (2 * count + kernel.input.gap));
    std::byte* const to = kernel.output + run * (size_of(kernel.output_type) * count + kernel.output_gap);
    kernel.output_type == dtype::u8
        ? rise({low, range, white}, from, reinterpret_cast<u8*>(to), count, kernel.bypass_cache)
        : rise({low, range, white}, from, reinterpret_cast<u16*>(to), count, kernel.bypass_cache);
  }
  hwy::FlushStream();
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {
namespace {

struct ramp_levels {
  double low;
  double range;
  double white;
};

std::optional<ramp_levels> ramp_of(const stage<float>& step) {
  if (step.op == point_op::threshold && step.operand.array < 0)
    return ramp_levels{std::floor(step.operand.number), 1, 255};
  if (step.op != point_op::stretch) return std::nullopt;
  const stretch_rule<float>& rule = step.stretch;
  if (rule.offset != 0 || rule.plane_step != 0 || rule.sample_step != 0) return std::nullopt;
  const stretch_terms<float>& terms = rule.table != nullptr ? *rule.table : rule.terms;
  if (terms.how == terms.divided || (terms.how == terms.corrected && terms.low_rest != 0)) return std::nullopt;
  return ramp_levels{double{terms.low} / terms.scale, double{terms.range} / terms.scale, terms.white};
}

}  // namespace

bool try_mapping_words(const map_kernel<float>& kernel) {
  const stage<float>& step = kernel.stages[0];
  if (kernel.stage_count != 1 || kernel.input.type != dtype::u16 || step.nodata.in_input || step.alpha.is_spared ||
      (kernel.output_type != dtype::u8 && kernel.output_type != dtype::u16))
    return false;
  const auto is_word = [](double value) { return value >= 0 && value <= 65535 && value == std::floor(value); };
  const std::optional<ramp_levels> ramp = ramp_of(step);
  if (!ramp || !is_word(ramp->low) || !is_word(ramp->range) || ramp->range == 0 || !is_word(ramp->white)) return false;
  TW_DISPATCH(map_words)(kernel, static_cast<u16>(ramp->low), static_cast<u16>(ramp->range),
                         static_cast<u16>(ramp->white));
  return true;
}

}  // namespace tilewave::detail
#endif
