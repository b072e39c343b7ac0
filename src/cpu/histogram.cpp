// Counting is bound by the scattered increments, which no vector unit speeds up. What helps is several tables, so that
// equal neighbours do not wait for each other's store.

#include "kernels/histogram.hpp"

#include <algorithm>
#include <array>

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
  if constexpr (sizeof(T) == 2) {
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
  for (i64 i = 0; i < count; ++i) {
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
