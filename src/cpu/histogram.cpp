// Counting is bound by the scattered increments, which no vector unit speeds up. What helps is several tables, so that
// equal neighbours do not wait for each other's store, and vectors to pass over the values that do not count.

#include "kernels/histogram.hpp"

#include <algorithm>
#include <array>

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/histogram.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// Picks the digits that count out of whole vectors from the front of a run. Returns how many values it took.
template <class T>
i64 count_wide_digits(const digit_histogram_kernel kernel, const T* values, i64 count) {
  using key = bits_of<T>;
  constexpr i64 block = 1024;
  const hn::ScalableTag<key> d;
  const auto splat = [d](u64 value) HWY_ATTR { return hn::Set(d, static_cast<key>(value)); };
  const auto digit_mask = splat((u64{1} << kernel.digit_bits) - 1);
  const auto prefix = splat(kernel.prefix << kernel.digit_bits);
  const auto first = splat(kernel.filter.first);
  const auto span = splat(kernel.filter.span);
  const auto nodata_first = splat(kernel.filter.nodata_first);
  const auto nodata_count = splat(kernel.filter.nodata_count);
  const i64 lanes = lanes_of(d);
  key digits[block + 64];
  i64 i = 0;
  while (i + lanes <= count) {
    std::size_t found = 0;
    for (const i64 end = std::min(count, i + block); i + lanes <= end; i += lanes) {
      prefetch_ahead(values + i, 1);
      const auto keys = keys_of<T>(d, hn::LoadU(d, reinterpret_cast<const key*>(values + i)));
      const auto upper = hn::ShiftRightSame(keys, kernel.shift);
      const auto has_prefix = hn::Eq(hn::AndNot(digit_mask, upper), prefix);
      if (hn::AllFalse(d, has_prefix)) continue;
      const auto is_skipped =
          hn::Or(hn::Gt(hn::Sub(keys, first), span), hn::Lt(hn::Sub(keys, nodata_first), nodata_count));
      const auto is_kept = hn::AndNot(is_skipped, has_prefix);
      const auto digit = hn::And(upper, digit_mask);
      const key leading = hn::GetLane(digit);
      if (hn::AllTrue(d, hn::And(is_kept, hn::Eq(digit, hn::Set(d, leading))))) {
        kernel.counts[leading] += static_cast<u64>(lanes);
      } else {
        // CompressStore would write straight to memory, which is very slow on AMD's processors.
        hn::StoreU(hn::Compress(digit, is_kept), d, digits + found);
        found += hn::CountTrue(d, is_kept);
      }
    }
    for (std::size_t k = 0; k < found; ++k) ++kernel.counts[digits[k]];
  }
  return i;
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {
namespace {

template <class T>
void count_bytes(const digit_histogram_kernel& kernel, const T* bytes, i64 count) {
  constexpr i64 before_overflow = i64{1} << 31;
  for (i64 i = 0; i < count;) {
    // The padding keeps the tables from lying a multiple of 4 KiB apart.
    std::array<std::array<u32, 256 + 16>, 8> tables{};
    const i64 end = std::min(count, i + before_overflow);
    for (; i + 8 <= end; i += 8) {
      u64 word = 0;
      std::memcpy(&word, bytes + i, sizeof word);
#pragma GCC unroll 8
      for (std::size_t k = 0; k < 8; ++k) ++tables[k][word >> (8 * k) & 0xFF];
    }
    for (; i < end; ++i) ++tables[0][static_cast<u8>(bytes[i])];
    for (std::size_t value = 0; value < 256; ++value) {
      const int bin = kernel.bin_of(static_cast<T>(value));
      for (const auto& table : tables) kernel.counts[std::max(bin, 0)] += bin < 0 ? 0 : table[value];
    }
  }
}

template <class T>
void count_digits(const digit_histogram_kernel kernel, const T* values, i64 count) {
  i64 i = 0;
  if constexpr (sizeof(T) > 2) {
    i = TW_DISPATCH(count_wide_digits<T>)(kernel, values, count);
  } else {
    for (; kernel.is_whole_key() && !kernel.filter.active && i + 4 <= count; i += 4) {
      u64 word = 0;
      std::memcpy(&word, values + i, sizeof word);
      if (word == (word << 16 | word >> 48)) {
        kernel.counts[to_key(values[i])] += 4;
        continue;
      }
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) ++kernel.counts[to_key(cast_bits<T>(static_cast<u16>(word >> (16 * k))))];
    }
  }
  for (; i < count; ++i) {
    if (const int bin = kernel.bin_of(values[i]); bin >= 0) ++kernel.counts[bin];
  }
}

template <class T>
void count_bins(const bin_histogram_kernel kernel, const T* values, i64 count) {
  const binning& bins = kernel.bins;
  const auto first = static_cast<double>(bins.first_bin);
  const auto last = static_cast<double>(bins.last_bin - 1);
  const bool may_guess = bins.starts != nullptr && first <= last && !kernel.filter.active;
  for (i64 i = 0; i < count; ++i) {
    // Nearly every value lies in the bin that arithmetic gives, which one comparison confirms.
    for (; may_guess && i + 1 < count; ++i) {
      const auto guess = static_cast<i64>(clamped(bins.position_of(values[i]), first, last));
      if (to_key(values[i]) - bins.starts[guess] >= bins.starts[guess + 1] - bins.starts[guess]) break;
      ++kernel.counts[guess];
    }
    if (const i64 bin = kernel.bins.bin_of(values[i]); bin >= 0 && kernel.filter.keeps(values[i])) ++kernel.counts[bin];
  }
}

}  // namespace

void digit_histogram_kernel::on_cpu() const {
  with_type(type, [&]<class T>(T) {
    for (i64 row = 0; row < input.rows; ++row) {
      if constexpr (sizeof(T) == 1) {
        count_bytes(*this, input.row<T>(row), input.length);
      } else {
        count_digits(*this, input.row<T>(row), input.length);
      }
    }
  });
}

void bin_histogram_kernel::on_cpu() const {
  with_type(type, [&]<class T>(T) {
    for (i64 row = 0; row < input.rows; ++row) count_bins(*this, input.row<T>(row), input.length);
  });
}

void rebin_kernel::on_cpu() const {
  for (i64 key = 0; key < keys(); ++key) run(key);
}

}  // namespace tilewave::detail
#endif
