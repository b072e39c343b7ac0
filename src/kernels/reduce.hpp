#pragma once

#include "formula/reduce.hpp"
#include "kernels/fault.hpp"

namespace tilewave::detail {

/// `centre` is what the first pass of `stddev` leaves for the second.
enum class statistic : u8 { sum, mean, centre, stddev, min, max, argmin, argmax };

/// An array seen as [outer, length, inner], to be reduced along the middle axis. Strides are in elements.
struct reduction_input {
  dtype type = dtype::u8;
  const std::byte* data = nullptr;
  i64 outer = 1;
  i64 length = 0;
  i64 inner = 1;
  i64 outer_stride = 0;
  i64 length_stride = 1;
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
  i64 divisor = 0;      ///< If the values are partial sums, how many values a mean divides by.

  template <class T>
  TW_FORMULA void put(i64 index, T value, bool is_empty) const {
    const auto missing = cast_bits<T>(static_cast<bits_of<T>>(missing_bits));
    reinterpret_cast<T*>(output)[index] = is_empty && has_missing ? missing : value;
  }

  [[nodiscard]] TW_FORMULA centre& centre_at(i64 index) const { return reinterpret_cast<centre*>(output)[index]; }

  template <class T>
  TW_FORMULA void integers(i64 index, i128 sum, u128 squares, i64 count) const {
    if (what == statistic::sum) {
      const auto low = static_cast<u64>(sum);
      if (sum != (std::is_signed_v<T> ? i128{static_cast<i64>(low)} : i128{low}))
        raise_fault(fault_code, fault::sum_overflow, first_index + index);
      put(index, low, count == 0);
    } else if (what == statistic::mean) {
      put(index, paired_sum::of(sum).over(divisor != 0 ? divisor : count), count == 0);
    } else if constexpr (has_exact_moments(dtype_of<T>)) {
      put(index, stddev_of(sum, squares, count), count == 0);
    } else {
      centre found;
      found.set_integer_mean<T>(sum, count);
      centre_at(index) = found;
    }
  }

  /// `Sum` is a `paired_sum` or a `wide_sum`.
  template <class Sum>
  TW_FORMULA void sum_or_mean(i64 index, const Sum& sum, i64 count) const {
    put(index, what == statistic::sum ? sum.rounded() : sum.over(divisor != 0 ? divisor : count), count == 0);
  }

  /// The same or a centre, which uses the sum up.
  template <class Sum>
  TW_FORMULA void reals(i64 index, Sum&& sum, i64 count) const {
    if (what != statistic::centre) return sum_or_mean(index, sum, count);
    centre found;
    found.set_mean(sum, count);
    centre_at(index) = found;
  }

  TW_FORMULA void deviations(i64 index, double squares, const centre& middle, i64 count) const {
    put(index, middle.stddev(squares, count), count == 0);
  }

  /// A centre takes its scale from the extremes, after its sum.
  template <class T>
  TW_FORMULA void extremes(i64 index, u64 low, u64 high) const {
    if constexpr (std::is_same_v<T, double>) {
      if (what == statistic::centre) return centre_at(index).set_scale(from_key<T>(low), from_key<T>(high));
    }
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
  gathering what = gathering::sum;
  const centre* centres = nullptr;  ///< For deviations, one for each tally or result.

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
    return {.middle = centres != nullptr ? centres[slot(outer, inner)] : centre{},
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
    results.integers<T>(at, gathered.sum, gathered.squares, input.length - gathered.skipped);
  }

  template <class T, bool Deviations>
  TW_FORMULA void write(const real_accumulator<T, Deviations>& gathered, i64 at) const {
    const i64 count = input.length - gathered.skipped;
    if (!gathered.sum.can_pair() && !is_settled(gathered.sum, results, count)) {
      write_slowly<T, Deviations>(input, results, at, centres, count);
    } else if constexpr (Deviations) {
      results.deviations(at, gathered.sum.paired().rounded(), centres[at], count);
    } else {
      results.reals(at, gathered.sum.paired(), count);
    }
  }

  /// A centre needs every bit of its sum.
  static TW_RARE bool is_settled(short_sum sum, result_writer to, i64 count) {
    return to.what != statistic::centre && sum.is_settled_over(to.what != statistic::mean ? 1
                                                               : to.divisor != 0          ? to.divisor
                                                                                          : count);
  }

  /// For a line whose values span too many powers of two for a `short_sum`.
  template <class T, bool Deviations>
  static TW_RARE void write_slowly(reduction_input from, result_writer to, i64 at, const centre* centres, i64 count) {
    const centre middle = Deviations ? centres[at] : centre{};
    const T* line = reinterpret_cast<const T*>(from.data) + at / from.inner * from.outer_stride + at % from.inner;
    wide_sum sum{};
    for (i64 i = 0; i < from.length; ++i) {
      sum.add<false>(
          real_accumulator<T, Deviations>::template term<true>(line[i * from.length_stride], from.filter, middle));
    }
    if constexpr (Deviations) {
      to.deviations(at, sum.rounded(), middle, count);
    } else {
      to.reals(at, sum, count);
    }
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
  const centre* centres = nullptr;  ///< If the sums are of squared distances.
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
    } else if (centres != nullptr) {
      results.deviations(i, sums[i].rounded(), centres[i], kept);
    } else if (sums != nullptr && results.what != statistic::centre) {
      results.sum_or_mean(i, sums[i], kept);
    } else if (sums != nullptr) {
      results.reals(i, wide_sum(sums[i]), kept);
      if (type == dtype::f64) results.extremes<double>(i, ~figures.inverted_min_key, figures.max_key);
    } else {
      with_type(type, [&]<class T>(T) {
        if constexpr (!is_real<T>)
          results.integers<T>(i, static_cast<i128>(wide_value(figures.sum)), wide_value(figures.squares), kept);
      });
    }
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
