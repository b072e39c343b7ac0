#pragma once

// Formulas of `each_voxel_kernel` for the columns of `measure`. Those of tables give the bits of an i64, a u64 or an
// f64.

#include "formula/object_tally.hpp"

namespace tilewave::detail {

/// A pixel's share of its object's perimeter in the plane, by the weights of Benkrid and Crookes. It needs a margin
/// of 2.
struct outline_length {
  surroundings objects;

  TW_FORMULA double operator()(const voxel& at, i64) const {
    const u32* const own = objects.place_of<u32>(at);
    const auto is_in = [&](int dy, int dx) {
      return objects.has(at, 0, dy, dx) && own[objects.step(0, dy, dx)] == *own;
    };
    const auto is_edge = [&](int dy, int dx) {
      return is_in(dy, dx) && !(is_in(dy - 1, dx) && is_in(dy + 1, dx) && is_in(dy, dx - 1) && is_in(dy, dx + 1));
    };
    if (*own == 0 || !is_edge(0, 0)) return 0;
    int straight = 0;
    int diagonal = 0;
    TW_ROLLED
    for (int i = 0; i < 9; ++i) {
      if (i != 4 && is_edge(i / 3 - 1, i % 3 - 1)) ++(i % 2 == 1 ? straight : diagonal);
    }
    constexpr double root_of_two = 1.4142135623730951;
    if ((straight == 2 || straight == 3) && diagonal <= 2) return 1;
    if ((straight == 0 && diagonal == 2) || (straight == 1 && diagonal == 3)) return root_of_two;
    return straight == 1 && (diagonal == 1 || diagonal == 2) ? (1 + root_of_two) / 2 : 0;
  }
};

struct shape_figure {
  static constexpr bool is_of_table = true;
  enum class kind : u8 { pixels, centroid, start, stop, covariance };

  const shape_tally* shapes;
  kind what;
  int axis;
  int second_axis = 0;
  const value_tally<false>* products = nullptr;  ///< For a covariance: of the positions along the two axes.

  TW_FORMULA u64 operator()(const voxel&, i64 index) const {
    const shape_tally& own = shapes[index];
    switch (what) {
      case kind::pixels: return own.pixels;
      case kind::centroid: return cast_bits<u64>(own.centroid(axis));
      case kind::start: return ~own.inverted_starts[axis];
      case kind::stop: return own.stops[axis];
      case kind::covariance: break;
    }
    // Around a whole position next to the centroid, the sums are exact and little cancels.
    const u64 first = (own.sums[axis] + own.pixels / 2) / own.pixels;
    const u64 second = (own.sums[second_axis] + own.pixels / 2) / own.pixels;
    const u128 product = wide_value(products[index].sum) + u128{first * second} * own.pixels -
                         u128{first} * own.sums[second_axis] - u128{second} * own.sums[axis];
    const auto mean_of = [&](i128 sum) { return to_double(sum) / static_cast<double>(own.pixels); };
    return cast_bits<u64>(mean_of(static_cast<i128>(product)) -
                          mean_of(static_cast<i64>(own.sums[axis] - first * own.pixels)) *
                              mean_of(static_cast<i64>(own.sums[second_axis] - second * own.pixels)));
  }
};

struct value_figure {
  static constexpr bool is_of_table = true;
  enum class kind : u8 { valid, sum, mean, stddev, min, max, is_inexact };

  dtype type;  ///< As it was tallied.
  const std::byte* tallies;
  kind what;
  u64 missing = 0;                        ///< An extreme of no values.
  const spread_tally* spreads = nullptr;  ///< These two are for the `stddev` of types without exact moments.
  const double* means = nullptr;

  TW_FORMULA u64 operator()(const voxel&, i64 index) const {
    if (is_float(type)) return figure<double>(index);
    return is_signed_integer(type) ? figure<i64>(index) : figure<u64>(index);
  }

  /// `is_inexact` says that a sum of floats has lost something, or that one of integers does not fit.
  template <class V>
  [[nodiscard]] TW_FORMULA u64 figure(i64 index) const {
    const auto& own = reinterpret_cast<const value_tally<is_real<V>>*>(tallies)[index];
    const auto count = static_cast<i64>(own.valid);
    const auto whole_sum = static_cast<i128>(wide_value(own.sum));
    const V lowest = from_key<V>(~own.inverted_min_key);
    const V highest = from_key<V>(own.max_key);
    paired_sum sum = paired_sum::of(whole_sum);
    bool has_infinity = false;
    if constexpr (is_real<V>) {
      has_infinity = count > 0 && !(is_finite(lowest) && is_finite(highest));
      sum = short_sum{cast_bits<double>(own.sum[0]), cast_bits<double>(own.sum[1]), has_infinity ? lowest + highest : 0}
                .paired();
    }
    switch (what) {
      case kind::valid: return own.valid;
      case kind::is_inexact: return is_real<V> ? own.squares[0] : convert<V>(whole_sum) != whole_sum ? 1 : 0;
      case kind::sum: return is_real<V> ? cast_bits<u64>(sum.rounded()) : own.sum[0];
      case kind::min: return count == 0 ? missing : cast_bits<u64>(lowest);
      case kind::max: return count == 0 ? missing : cast_bits<u64>(highest);
      case kind::mean: return cast_bits<u64>(count == 0 ? canonical_nan<double>() : sum.over(count));
      case kind::stddev: break;
    }
    if (count == 0 || has_infinity) return cast_bits<u64>(canonical_nan<double>());
    if (spreads == nullptr) return cast_bits<u64>(stddev_of(whole_sum, wide_value(own.squares), count));
    return cast_bits<u64>(lowest == highest ? 0.0
                                            : spread_origin<V>(own, means[index]).stddev(spreads[index], own.valid));
  }
};

/// The greatest or the least eigenvalue of an object's covariances, by Jacobi's rotations.
struct principal_variance {
  static constexpr bool is_of_table = true;

  const double* covariances[3][3];  ///< From the diagonal on, for the axes from the first on.
  double spacing[3];
  int first_axis;
  bool is_greatest;

  TW_FORMULA double operator()(const voxel&, i64 index) const {
    double matrix[3][3]{};
    for (int a = first_axis; a < 3; ++a) {
      for (int b = a; b < 3; ++b) matrix[a][b] = matrix[b][a] = covariances[a][b][index] * spacing[a] * spacing[b];
    }
    for (int turn = 0; turn < 24; ++turn) {
      const int p = turn % 3;
      const int q = (turn + 1) % 3;
      const int r = (turn + 2) % 3;
      if (matrix[p][q] == 0) continue;
      const double cotangent = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);
      const double tangent = (cotangent < 0 ? -1 : 1) / (::fabs(cotangent) + ::sqrt(cotangent * cotangent + 1));
      const double cosine = 1 / ::sqrt(tangent * tangent + 1);
      const double with_p = matrix[r][p];
      matrix[p][p] -= tangent * matrix[p][q];
      matrix[q][q] += tangent * matrix[p][q];
      matrix[p][q] = matrix[q][p] = 0;
      matrix[r][p] = matrix[p][r] = cosine * (with_p - tangent * matrix[r][q]);
      matrix[r][q] = matrix[q][r] = cosine * (matrix[r][q] + tangent * with_p);
    }
    double found = matrix[2][2];
    for (int a = first_axis; a < 2; ++a) found = (matrix[a][a] > found) == is_greatest ? matrix[a][a] : found;
    return found > 0 ? found : 0;
  }
};

}  // namespace tilewave::detail
