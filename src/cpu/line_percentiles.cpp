// Neighbouring lines share the vectors. Each bit of a rank's key takes one count of the keys below a trial.

#include <algorithm>
#include <array>
#include <vector>

#include "cpu/targets.hpp"
#include "kernels/percentiles.hpp"

#define HWY_TARGET_INCLUDE "cpu/line_percentiles.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Finds the keys of two neighbouring ranks in each column. `Word` holds a key with its top bit turned, and a count.
template <class Word>
struct key_columns {
  static constexpr int width = 256 / sizeof(Word);
  static constexpr Word last = std::numeric_limits<Word>::max();
  struct alignas(64) row : std::array<Word, width> {};

  /// `found` starts as the least key of `bits` bits.
  HWY_NOINLINE void find(int bits, const row& ranks, row& found, row& after) const {
    const hn::ScalableTag<Word> tag;
    const auto lanes = static_cast<int>(hn::Lanes(tag));
    for (int x = 0; x < width; x += 4 * lanes) {
      const auto for_four = [&](const auto& change) {
        change(0, x), change(1, x + lanes), change(2, x + 2 * lanes), change(3, x + 3 * lanes);
      };
      hn::Vec<decltype(tag)> keys[4];
      hn::Vec<decltype(tag)> trials[4];
      hn::Vec<decltype(tag)> counts[4];
      for_four([&](int i, int at) { keys[i] = hn::LoadU(tag, &found[at]); });
      for (int bit = bits - 1; bit >= 0; --bit) {
        for_four([&](int i, int) {
          trials[i] = hn::Xor(keys[i], hn::Set(tag, static_cast<Word>(u64{1} << bit)));
          counts[i] = hn::Zero(tag);
        });
        for (const row& each : rows) {
          for_four([&](int i, int at) {
            const auto is_below = hn::Lt(hn::LoadU(tag, &each[at]), trials[i]);
            counts[i] = HWY_TARGET <= HWY_AVX3
                            ? hn::IfThenElse(is_below, hn::Add(counts[i], hn::Set(tag, 1)), counts[i])
                            : hn::Sub(counts[i], hn::VecFromMask(tag, is_below));
          });
        }
        for_four([&](int i, int at) {
          keys[i] = hn::IfThenElse(hn::Gt(counts[i], hn::LoadU(tag, &ranks[at])), keys[i], trials[i]);
        });
      }
      for_four([&](int i, int at) { hn::StoreU(keys[i], tag, &found[at]); });
    }
    find_next(ranks, found, after);
  }

  std::vector<row> rows;

 private:
  void find_next(const row& ranks, const row& found, row& after) const {
    row counts{};
    after.fill(last);
    for (const row& each : rows) {
      TW_VECTOR_LOOP
      for (int x = 0; x < width; ++x) {
        counts[x] = static_cast<Word>(counts[x] + (each[x] <= found[x] ? 1 : 0));
        after[x] = std::min(after[x], each[x] > found[x] ? each[x] : last);
      }
    }
    TW_VECTOR_LOOP
    for (int x = 0; x < width; ++x) after[x] = counts[x] > ranks[x] + 1 ? found[x] : after[x];
  }
};

template <class T>
class percentile_finder {
 public:
  explicit percentile_finder(const line_percentiles_kernel& kernel) : kernel_(kernel), in_(kernel.input) {
    columns_.rows.resize(static_cast<std::size_t>(in_.length));
  }

  void run() {
    const i64 lines = in_.outer * in_.inner;
    for (i64 first = 0; first < lines; first += width) {
      const auto count = static_cast<int>(std::min<i64>(width, lines - first));
      row kept{};
      row nans{};
      load(first, count);
      drop_skipped(kept, nans);
      row ranks{};
      for (int x = 0; x < count; ++x) ranks[x] = static_cast<word>(ranks_among(kept[x]).below);
      row found;
      row after;
      found.fill(word_of(0));
      columns_.find(8 * sizeof(T), ranks, found, after);
      for (int x = 0; x < count; ++x) {
        const percentile_ranks wanted = ranks_among(kept[x]);
        kernel_.output[first + x] =
            nans[x] != 0 ? canonical_nan<double>()
            : kept[x] == 0
                ? kernel_.missing
                : wanted.between(value_of(found[x]), value_of(wanted.above > wanted.below ? after[x] : found[x]));
      }
    }
  }

 private:
  /// Vectors compare signed words best.
  using word = std::make_signed_t<bits_of_size<std::max<std::size_t>(sizeof(T), 2)>>;
  using row = key_columns<word>::row;
  static constexpr int width = key_columns<word>::width;

  static word word_of(bits_of<T> key) { return static_cast<word>(key ^ sign_bit<word>); }
  static T value_of(word held) { return from_key<T>(static_cast<bits_of<word>>(held) ^ sign_bit<word>); }
  [[nodiscard]] percentile_ranks ranks_among(word kept) const { return {std::max<i64>(kept, 1), kernel_.percent}; }

  void load(i64 first, int count) {
    for (int x = 0, run = 0; x < count; x += run) {
      const i64 outer = (first + x) / in_.inner;
      const i64 column = (first + x) % in_.inner;
      run = in_.inner == 1 ? count : static_cast<int>(std::min<i64>(count - x, in_.inner - column));
      const T* from = reinterpret_cast<const T*>(in_.data) + outer * in_.outer_stride + column;
      for (row& each : columns_.rows) {
        if (in_.inner == 1) {
          for (int i = 0; i < run; ++i) each[x + i] = word_of(to_key(from[i * in_.outer_stride]));
        } else {
          for (int line = 0; line < width * int{sizeof(T)}; line += 64)
            __builtin_prefetch(reinterpret_cast<const char*>(from) + width * sizeof(T) + line);
          TW_VECTOR_LOOP
          for (int i = 0; i < run; ++i) each[x + i] = word_of(to_key(from[i]));
        }
        from += in_.length_stride;
      }
    }
  }

  /// What is skipped gets the last key, which no rank among the others reaches before its own.
  HWY_NOINLINE void drop_skipped(row& __restrict kept, row& __restrict nans) {
    if (!is_real<T> && !in_.filter.active) return kept.fill(static_cast<word>(in_.length));
    const value_filter filter = in_.filter;
    word highest = key_columns<word>::last;
    if constexpr (is_real<T>) highest = filter.span == ~u64{0} ? word_of(to_key(infinity<T>())) : highest;
    const auto lowest = static_cast<word>(~highest);
    for (row& each : columns_.rows) {
      TW_VECTOR_LOOP
      for (int x = 0; x < width; ++x) {
        const word own = each[x];
        const bool is_kept = filter.keeps_key(static_cast<bits_of<T>>(own ^ sign_bit<word>));
        kept[x] = static_cast<word>(kept[x] + (is_kept ? 1 : 0));
        nans[x] = static_cast<word>(nans[x] | (own > highest ? 1 : 0) | (own < lowest ? 1 : 0));
        each[x] = is_kept ? own : key_columns<word>::last;
      }
    }
  }

  const line_percentiles_kernel& kernel_;
  const reduction_input& in_;
  key_columns<word> columns_;
};

void find_percentiles(const line_percentiles_kernel& kernel) {
  with_type(kernel.input.type, [&]<class T>(T) { percentile_finder<T>(kernel).run(); });
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void line_percentiles_kernel::on_cpu() const { TW_DISPATCH(find_percentiles)(*this); }

}  // namespace tilewave::detail
#endif
