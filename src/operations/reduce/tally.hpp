#pragma once

// The fold behind every reduction with few results: chunks add to tallies, which merge exactly.

#include <optional>
#include <string>

#include <tilewave/scalar.hpp>

#include "engine/context.hpp"
#include "engine/node.hpp"
#include "kernels/reduce.hpp"

namespace tilewave::detail {

enum class skip : u8 { nothing, nan, not_finite };

/// A `nodata` that `type` cannot hold matches nothing, and one that is NaN skips NaN.
value_filter make_filter(dtype type, skip special, const std::optional<scalar>& nodata);

/// The input is seen as [outer, length, inner]. There is a tally for each inner position and each of `period` outer
/// positions, which repeat.
struct tally_request {
  std::string name;
  i64 outer = 1;
  i64 length = 0;
  i64 inner = 1;
  i64 period = 1;
  value_filter filter{};

  std::optional<gathering> sums{};     ///< `sum`, `moments` or `deviations`.
  std::optional<temporary> centres{};  ///< For `deviations`: see `tally_set::find_centres`.
  bool extremes = false;
  bool argmin = false;  ///< These two imply `extremes`.
  bool argmax = false;
  bool flat_positions = false;  ///< Count positions through the whole input, not along the line.
};

/// Tallies on the host, or still on the GPU if all the input was there.
struct tally_set {
  temporary memory;
  dtype type = dtype::u8;
  i64 count = 0;
  i64 length = 0;  ///< Values for each tally, skipped ones too.
  bool has_wide_sums = false;
  std::optional<temporary> centres{};  ///< Beside `memory`, if the sums are of squared distances from them.

  [[nodiscard]] tally* tallies() const { return reinterpret_cast<tally*>(memory.bytes()); }
  [[nodiscard]] wide_sum* sums() const {
    return has_wide_sums ? reinterpret_cast<wide_sum*>(tallies() + count) : nullptr;
  }
  [[nodiscard]] tally_set on_host(context& call) const;

  /// Writes the results, in memory at the tallies' location.
  void finish(context& call, const result_writer& results) const {
    call.launch_at(memory.where, finisher(0, count, results));
  }

  /// A `centre` for each tally, from its sum and, of f64, its extremes.
  [[nodiscard]] temporary find_centres(context& call) const;

  /// One result, from tallies on the host. `Result` has the size of its type.
  template <class Result>
  [[nodiscard]] Result result(i64 index, statistic what) const {
    Result value{};
    u64 fault_code = 0;
    finisher(index, 1, {.what = what, .output = reinterpret_cast<std::byte*>(&value), .fault_code = &fault_code})
        .on_cpu();
    return value;
  }

  /// The sum, with all 128 bits of an integer; and the minimum or maximum, if any value was kept. On the host.
  [[nodiscard]] scalar sum(i64 index) const;
  [[nodiscard]] std::optional<scalar> extreme(i64 index, statistic what) const;

  /// All tallies merged into one. On the host.
  [[nodiscard]] tally_set merged(context& call) const;

  [[nodiscard]] finish_kernel finisher(i64 first, i64 how_many, const result_writer& results) const;
};

tally_set gather_tallies(context& call, const node_ptr& input, const tally_request& request);

/// The tallies that `statistic::stddev` finishes from. That takes two passes unless the type has exact moments.
tally_set gather_spread(context& call, node_ptr input, tally_request request);

}  // namespace tilewave::detail
