// Integer sums are scanned within vectors. For the rest a group's runs are turned on their side, so that each lane of a
// vector scans one run.

#include "kernels/scan.hpp"

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/scan.cpp"
#include <hwy/foreach_target.h>

#include "cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR
/// Running sums of whole vectors, which wrap. Returns the last, with `before` in it. `results` is aligned to a vector.
///
/// The values are in the cache, so it meanwhile asks for those `ahead` bytes on. That keeps reads and writes both
/// going.
template <class K, bool Exclusive>
HWY_INLINE K add_up(const K* values, i64 count, K before, K* results, bool bypass_cache, i64 ahead) {
  const hn::ScalableTag<K> d;
  constexpr K in_block = 16 / sizeof(K);
  constexpr K lanes = hn::MaxLanes(d);
  const auto lane = hn::Iota(d, 0);
  const auto block_start = hn::AndNot(hn::Set(d, in_block - 1), lane);
  const auto last_lane = hn::IndicesFromVec(d, hn::Set(d, lanes - 1));
  auto carry = hn::Set(d, before);
  for (i64 i = 0; i < count; i += lanes) {
    const auto own = hn::LoadU(d, values + i);
    auto sums = own + hn::ShiftLeftLanes<1>(d, own);
    if constexpr (in_block == 4) sums = sums + hn::ShiftLeftLanes<2>(d, sums);
#pragma GCC unroll 2
    for (K distance = in_block; distance < lanes; distance *= 2) {
      const auto earlier = hn::And(block_start - hn::Set(d, distance - in_block + 1), hn::Set(d, lanes - 1));
      sums = sums +
             hn::IfThenZeroElse(hn::FirstN(d, distance), hn::TableLookupLanes(sums, hn::IndicesFromVec(d, earlier)));
    }
    if (i * sizeof(K) % cache_line == 0) prefetch<cache_level::second>(values + i, ahead);
    const auto result = carry + (Exclusive ? sums - own : sums);
    bypass_cache ? hn::Stream(result, d, results + i) : hn::Store(result, d, results + i);
    carry = carry + hn::TableLookupLanes(sums, last_lane);
  }
  return hn::GetLane(carry);
}
#endif

template <class Rule>
class scanner {
  using held = typename Rule::held;
  using total = typename Rule::total;
  static constexpr int runs = runs_in_a_group;
  using tag = hn::CappedTag<total, runs>;
  using totals = hn::Vec<tag>;
  static constexpr int lanes = hn::MaxLanes(tag{});

 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the arrays are written before they are read
  explicit scanner(const scan_kernel& kernel) : kernel_(kernel) { std::ranges::fill(prefixes_[0], total{0}); }

  void run() {
    total tiles_before = Rule::from_bits(kernel_.carried());
    for (i64 tile = 0; tile < kernel_.output_count; tile += Rule::tile) {
      total groups_before = 0;
      for (first_ = tile; first_ < std::min(tile + Rule::tile, kernel_.output_count); first_ += Rule::group) {
        const held* const values = load();
        const total own = kernel_.tile_totals != nullptr ? total_of(values) : scan(values, tiles_before, groups_before);
        groups_before = Rule::combine(groups_before, own);
      }
      if (kernel_.tile_totals != nullptr) kernel_.tile_totals[tile / Rule::tile] = Rule::to_bits(groups_before);
      tiles_before = Rule::combine(tiles_before, groups_before);
    }
    if (kernel_.running_total != nullptr) *kernel_.running_total = Rule::to_bits(tiles_before);
    hwy::FlushStream();
  }

  /// Converts the group's elements from `T`, or to it.
  template <class T>
  HWY_NOINLINE void operator()(T) {
    const bool inverted = kernel_.inverted;
    const i64 count = converting_;
    if constexpr (scan_reads<Rule, T>) {
      const auto* const from = reinterpret_cast<const T*>(kernel_.input) + first_;
      if (target_ == nullptr) {
        TW_VECTOR_LOOP
        for (i64 i = 0; i < count; ++i) flat_[i] = to_scanned<Rule>(from[i], inverted);
      }
    }
    if constexpr (scan_writes<Rule, T>) {
      if (auto* const to = reinterpret_cast<T*>(target_); to != nullptr) {
        TW_VECTOR_LOOP
        for (i64 i = 0; i < count; ++i) to[i] = from_scanned<Rule, T>(flat_[i], inverted);
      }
    }
  }

 private:
  const held* load() {
    const i64 width = size_of(kernel_.input_type);
    converting_ = std::clamp<i64>(kernel_.count - first_, 0, Rule::group);
    if (converting_ > 0) prefetch_ahead(kernel_.input + first_ * width, converting_ * width);
    if (converting_ == Rule::group && kernel_.is_held<Rule>(kernel_.input_type))
      return reinterpret_cast<const held*>(kernel_.input) + first_;
    target_ = nullptr;
    if (converting_ > 0) with_type(kernel_.input_type, *this);
    std::fill(flat_ + converting_, flat_ + Rule::group, held{0});
    return flat_;
  }

  void store() {
    const i64 width = size_of(kernel_.output_type);
    converting_ = std::min<i64>(kernel_.output_count - first_, Rule::group);
    const bool is_held = kernel_.is_held<Rule>(kernel_.output_type);
    target_ = reinterpret_cast<std::byte*>(turned_);
    if (!is_held) with_type(kernel_.output_type, *this);
    copy_out(kernel_.output + first_ * width, is_held ? flat_ : turned_[0], converting_ * width, kernel_.bypass_cache);
  }

  static HWY_INLINE void turn(const held* from, int rows, int columns, held* to) {
    constexpr i64 cell = sizeof(held);
    for (i64 i = 0; i < rows; i += turn_height<cell>) {
#pragma GCC unroll 4
      for (i64 j = 0; j < columns; j += square_side<cell>) {
        turn_squares<cell>(reinterpret_cast<const std::byte*>(from + i * columns + j), columns * cell,
                           reinterpret_cast<std::byte*>(to + j * rows + i), rows * cell, cell);
      }
    }
  }

  static HWY_INLINE totals combine(totals before, totals after) {
    if constexpr (Rule::is_max) return hn::Max(before, after);
    return before + after;
  }

  static HWY_INLINE totals load_widened(const held* from) {
    if constexpr (std::is_same_v<held, total>) {
      return hn::Load(tag{}, from);
    } else {
      return hn::PromoteTo(tag{}, hn::Load(hn::Rebind<held, tag>{}, from));
    }
  }

  static HWY_INLINE void store_rounded(totals values, held* to) {
    if constexpr (std::is_same_v<held, total>) {
      hn::Store(values, tag{}, to);
    } else if constexpr (lanes == 1) {
      *to = static_cast<held>(hn::GetLane(values));  // Highway's own would turn an infinity into a finite number.
    } else {
      hn::Store(hn::DemoteTo(hn::Rebind<held, tag>{}, values), hn::Rebind<held, tag>{}, to);
    }
  }

  /// Fills `runs_before_`, and if asked `prefixes_`. Returns the group's total.
  template <bool KeepsPrefixes>
  HWY_INLINE total chain_runs(const held* values) {
    turn(values, runs, Rule::run, turned_[0]);
    totals sums[runs / lanes];
    for (totals& sum : sums) sum = hn::Zero(tag{});
#pragma GCC unroll 2
    for (int i = 0; i < Rule::run; ++i) {
#pragma GCC unroll 16
      for (int k = 0; k < runs / lanes; ++k) {
        sums[k] = combine(sums[k], load_widened(turned_[i] + k * lanes));
        if (KeepsPrefixes) hn::Store(sums[k], tag{}, prefixes_[i + 1] + k * lanes);
      }
    }
#pragma GCC unroll 16
    for (int k = 0; k < runs / lanes; ++k) hn::Store(sums[k], tag{}, prefixes_[Rule::run] + k * lanes);
    total running = 0;
    for (int k = 0; k < runs; ++k)
      runs_before_[k] = std::exchange(running, Rule::combine(running, prefixes_[Rule::run][k]));
    return running;
  }

  HWY_NOINLINE total total_of(const held* values) {
    if constexpr (Rule::is_associative) {
      total all = 0;
      for (int i = 0; i < Rule::group; ++i) all = Rule::combine(all, values[i]);
      return all;
    } else {
      return chain_runs<false>(values);
    }
  }

  /// Puts the results in `turned_`, and meanwhile asks for as many values of the next chunk.
  HWY_INLINE void finish_runs(const held* values, total tiles_before, total groups_before) {
    constexpr i64 row_bytes = sizeof(turned_[0]);
    const totals tiles = hn::Set(tag{}, tiles_before);
    const totals groups = hn::Set(tag{}, groups_before);
    const auto* const prefixes = prefixes_ + (kernel_.exclusive ? 0 : 1);
    const i64 ahead = next_chunk(values);
    for (int i = 0; i < Rule::run; ++i) {
      prefetch<cache_level::second>(values, ahead + i * row_bytes, row_bytes);
#pragma GCC unroll 16
      for (int k = 0; k < runs; k += lanes) {
        const totals within = combine(hn::Load(tag{}, runs_before_ + k), hn::Load(tag{}, prefixes[i] + k));
        store_rounded(combine(tiles, combine(groups, within)), turned_[i] + k);
      }
    }
  }

  [[nodiscard]] i64 next_chunk(const held* values) const { return values == flat_ ? 0 : kernel_.next_chunk; }

#if HWY_TARGET != HWY_SCALAR
  HWY_INLINE total sum_integers(const held* values, total before) {
    const bool is_direct = kernel_.is_held<Rule>(kernel_.output_type) && first_ + Rule::group <= kernel_.output_count &&
                           reinterpret_cast<std::uintptr_t>(kernel_.output) % HWY_MAX_BYTES == 0;
    held* const results = is_direct ? reinterpret_cast<held*>(kernel_.output) + first_ : flat_;
    const bool bypass_cache = is_direct && kernel_.bypass_cache;
    const i64 ahead = next_chunk(values);
    const total after = kernel_.exclusive
                            ? add_up<held, true>(values, Rule::group, before, results, bypass_cache, ahead)
                            : add_up<held, false>(values, Rule::group, before, results, bypass_cache, ahead);
    if (!is_direct) store();
    return after - before;
  }
#endif

  HWY_NOINLINE total scan(const held* values, total tiles_before, total groups_before) {
    if constexpr (std::is_same_v<held, u64> && !Rule::is_max) {
      if (kernel_.check != scan_check::none) check(values, tiles_before + groups_before);
    }
#if HWY_TARGET != HWY_SCALAR
    if constexpr (Rule::is_associative && !Rule::is_max) return sum_integers(values, tiles_before + groups_before);
#endif
    const total own = chain_runs<true>(values);
    finish_runs(values, tiles_before, groups_before);
    turn(turned_[0], Rule::run, runs, flat_);
    // A NaN comes only of sums that are not finite, and those stay so to the end of the group.
    if (!is_finite(tiles_before + (groups_before + own))) {
      for (held& value : flat_) value = canonical(value);
    }
    store();
    return own;
  }

  HWY_NOINLINE void check(const u64* values, u64 before) const {
    // Small values on a total that is far from any limit need no closer look.
    const u64 bias = kernel_.check == scan_check::signed_overflow ? u64{1} << 48 : 0;
    u64 reach = 0;
    for (int i = 0; i < Rule::group; ++i) reach |= values[i] + bias;
    const u64 most = before + (bias << 14) + (reach >> 49 == 0 ? reach * Rule::group : u64{1} << 63);
    if ((before + (bias << 14)) >> 63 == 0 && most <= std::min(kernel_.limit, ~u64{0} >> 1)) return;
    for (int i = 0; i < Rule::group; before += values[i++]) {
      if (kernel_.is_fault(before, values[i])) kernel_.report(values[i], first_ + i);
    }
  }

  const scan_kernel& kernel_;
  i64 first_ = 0;
  i64 converting_ = 0;
  std::byte* target_ = nullptr;
  alignas(64) held flat_[Rule::group];
  alignas(64) held turned_[Rule::run][runs];
  alignas(64) total prefixes_[Rule::run + 1][runs];  ///< Of each run, after so many of its values.
  alignas(64) total runs_before_[runs];
};

template <class Rule>
void scan(const scan_kernel& kernel) {
  scanner<Rule>(kernel).run();
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void scan_kernel::on_cpu() const {
  with_scan_rule(kind, [this]<class Rule>(Rule) { TW_DISPATCH(scan<Rule>)(*this); });
}

}  // namespace tilewave::detail
#endif
