#pragma once

#include "formula/reduce.hpp"
#include "kernels/fault.hpp"

namespace tilewave::detail {

enum class statistic : u8 { sum, mean, stddev, min, max, argmin, argmax };

/// An array seen as [outer, length, inner], to be reduced along the middle axis. Strides are in elements.
struct reduction_input {
  dtype type = dtype::u8;
  const std::byte* data = nullptr;
  i64 outer = 1;
  i64 length = 0;
  i64 inner = 1;
  i64 outer_stride = 0;
  i64 length_stride = 1;  ///< 1 if `inner` is 1.
  value_filter filter;
};

/// Where a line's figures are kept: lines `period` apart along the outer axis share them.
struct tally_index {
  i64 first_outer = 0;
  i64 period = 1;
  i64 first_inner = 0;
  i64 inner = 1;

  [[nodiscard]] TW_FORMULA i64 of(i64 outer_position, i64 inner_position) const {
    return (period == 1 ? 0 : (first_outer + outer_position) % period * inner) + first_inner + inner_position;
  }
};

/// How finished results are written.
struct result_writer {
  statistic what = statistic::sum;
  std::byte* output = nullptr;
  bool has_missing = false;  ///< Write `missing_bits` where every value was skipped.
  u64 missing_bits = 0;
  u64* fault_code = nullptr;
  i64 first_index = 0;  ///< Of the first result in the whole output, for messages.

  template <class T>
  TW_FORMULA void put(i64 index, T value, bool is_empty) const {
    const auto missing = cast_bits<T>(static_cast<bits_of<T>>(missing_bits));
    reinterpret_cast<T*>(output)[index] = is_empty && has_missing ? missing : value;
  }

  TW_FORMULA void integers(i64 index, bool is_signed, i128 sum, u128 squares, i64 count) const {
    if (what == statistic::sum) {
      const auto low = static_cast<u64>(sum);
      if (sum != (is_signed ? i128{static_cast<i64>(low)} : i128{low}))
        raise_fault(fault_code, fault::sum_overflow, first_index + index);
      put(index, low, count == 0);
    } else {
      put(index, what == statistic::mean ? mean_of(to_double(sum), count) : stddev_of(sum, squares, count), count == 0);
    }
  }

  /// For `stddev`, the sum is that of the squared deviations.
  template <class Sum>
  TW_FORMULA void reals(i64 index, double rounded, const Sum& sum, i64 count) const {
    const double mean = what == statistic::sum ? 0 : mean_of(sum, count);
    put(index, what == statistic::sum ? rounded : what == statistic::mean ? mean : canonical(::sqrt(mean)), count == 0);
  }

  template <class T>
  TW_FORMULA void extremes(i64 index, u64 low, u64 high) const {
    put(index, extreme_of<T>(low, high, what == statistic::max), low > high);
  }

  TW_FORMULA void position(i64 index, i64 found, bool is_empty) const {
    if (is_empty) raise_fault(fault_code, fault::nothing_left, first_index + index);
    put(index, is_empty ? i64{-1} : found, false);
  }
};

/// Reduces lines: either into tallies, which other chunks add to as well, or straight to results.
struct reduce_kernel {
  reduction_input input;
  measure what = measure::sum;
  const double* centres = nullptr;  ///< For deviations, one for each tally or result.

  tally* tallies = nullptr;  ///< Null to write results.
  wide_sum* sums = nullptr;
  tally_index index;

  result_writer results;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;

  [[nodiscard]] TW_FORMULA i64 slot(i64 outer, i64 inner) const {
    return tallies != nullptr ? index.of(outer, inner) : outer * input.inner + inner;
  }

  [[nodiscard]] TW_FORMULA place start_of(i64 outer, i64 inner) const {
    return {.centre = centres != nullptr ? centres[slot(outer, inner)] : 0,
            .overflow = sums != nullptr ? sums + slot(outer, inner) : nullptr};
  }

  /// Ends a line, or the share of it that one accumulator has gathered.
  template <class Accumulator>
  TW_FORMULA void deliver(const Accumulator& gathered, i64 outer, i64 inner) const {
    const i64 at = slot(outer, inner);
    if (tallies != nullptr) {
      gathered.flush(tallies[at], sums != nullptr ? sums + at : nullptr);
    } else {
      write(gathered, at);
    }
  }

 private:
  template <class T, bool WithSquares>
  TW_FORMULA void write(const integer_accumulator<T, WithSquares>& gathered, i64 at) const {
    results.integers(at, std::is_signed_v<T>, gathered.sum, gathered.squares, input.length - gathered.skipped);
  }

  template <class T, bool Deviations>
  TW_FORMULA void write(const real_accumulator<T, Deviations>& gathered, i64 at) const {
    const i64 count = input.length - gathered.skipped;
    const double rounded = gathered.sum.rounded();
    if (gathered.sum.special == 0 && (gathered.sum.lost || !is_finite(rounded))) {
      write_slowly<T, Deviations>(input, results, at, centres != nullptr ? centres[at] : 0, count);
    } else {
      results.reals(at, rounded, rounded, count);
    }
  }

  /// For a line whose values span too many powers of two for a `short_sum`.
  template <class T, bool Deviations>
  static TW_RARE void write_slowly(reduction_input from, result_writer to, i64 at, double centre, i64 count) {
    const T* line = reinterpret_cast<const T*>(from.data) + at / from.inner * from.outer_stride + at % from.inner;
    wide_sum sum{};
    for (i64 i = 0; i < from.length; ++i) {
      sum.add<false>(
          real_accumulator<T, Deviations>::template term<true>(line[i * from.length_stride], from.filter, centre));
    }
    to.reals(at, sum.rounded(), sum, count);
  }

  template <class T>
  TW_FORMULA void write(const extremes_accumulator<T>& gathered, i64 at) const {
    results.extremes<T>(at, gathered.low, gathered.high);
  }

  template <class T>
  TW_FORMULA void write(const position_accumulator<T>& gathered, i64 at) const {
    results.position(at, gathered.index, gathered.index == position_accumulator<T>::none);
  }
};

/// Finds where a chunk's extremes first occur, for those that beat the extremes of the chunks before it.
struct locate_kernel {
  reduction_input input;
  tally* tallies = nullptr;  ///< The chunk's own.
  const tally* earlier = nullptr;
  tally_index index;
  bool largest = false;

  /// The position of outer line `o`'s first value is `first_position + o * outer_step`, and the next lie `step` apart.
  i64 first_position = 0;
  i64 outer_step = 0;
  i64 step = 1;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;

  [[nodiscard]] TW_FORMULA u64& found(i64 slot) const {
    return largest ? tallies[slot].inverted_argmax : tallies[slot].inverted_argmin;
  }

  /// The ranking key to look for, if the chunk has a new best value.
  template <class T>
  TW_FORMULA bool wanted(i64 slot, bits_of<T>& key) const {
    const auto best = [this](const tally& of) {
      return ranking_key(extreme_of<T>(~of.inverted_min_key, of.max_key, largest), largest);
    };
    key = best(tallies[slot]);
    return has_extremes(tallies[slot]) && (!has_extremes(earlier[slot]) || key < best(earlier[slot]));
  }
};

struct merge_tallies_kernel {
  dtype type = dtype::u8;
  tally* into = nullptr;
  const tally* part = nullptr;
  i64 count = 0;

  TW_FORMULA void run(i64 i) const {
    with_type(type, [&]<class T>(T) { merge_tally<T>(into[i], part[i]); });
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Turns tallies of `length` values each into results.
struct finish_kernel {
  dtype type = dtype::u8;
  const tally* tallies = nullptr;
  const wide_sum* sums = nullptr;
  i64 count = 0;
  i64 length = 0;
  result_writer results;

  TW_FORMULA void run(i64 i) const {
    const tally& figures = tallies[i];
    const i64 kept = length - static_cast<i64>(figures.skipped);
    if (results.what >= statistic::argmin) {
      const u64 found = results.what == statistic::argmin ? figures.inverted_argmin : figures.inverted_argmax;
      results.position(i, static_cast<i64>(~found), found == 0);
    } else if (results.what >= statistic::min) {
      with_type(type, [&]<class T>(T) { results.extremes<T>(i, ~figures.inverted_min_key, figures.max_key); });
    } else if (sums != nullptr) {
      results.reals(i, sums[i].rounded(), sums[i], kept);
    } else {
      results.integers(i, is_signed_integer(type), static_cast<i128>(wide_value(figures.sum)),
                       wide_value(figures.squares), kept);
    }
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
