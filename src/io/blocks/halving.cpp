#include "io/blocks/halving.hpp"

#include "core/missing.hpp"
#include "core/scalar.hpp"
#include "formula/filter.hpp"
#include "io/blocks/boxes.hpp"

namespace tilewave::detail {
namespace {

/// Two rows that give one. At an odd edge the second is the first, and so is a pixel's second column.
template <class T>
struct row_pair {
  const T* upper;
  const T* lower;
  i64 width;
  i64 samples;
  T* to;

  [[nodiscard]] std::array<T, 4> cell(i64 x, i64 at) const {
    const i64 left = 2 * x * samples + at;
    const i64 right = left + (2 * x + 1 < width ? samples : 0);
    return {upper[left], upper[right], lower[left], lower[right]};
  }
};

template <class Wide>
Wide nearest_quotient(Wide sum, int count) {
  const Wide rest = (sum % count + count) % count;
  const Wide floor = (sum - rest) / count;
  return floor + (2 * rest + (floor & 1) > count ? 1 : 0);
}

/// Of whole cells in which all is valid, in loops that are vectorised.
template <class T, class Samples>
void plain_means(const row_pair<T>& rows, Samples samples) {
  const T* __restrict const upper = rows.upper;
  const T* __restrict const lower = rows.lower;
  T* __restrict const to = rows.to;
  for (i64 x = 0, cells = rows.width / 2; x < cells; ++x) {
    for (i64 s = 0, left = 2 * x * samples; s < samples; ++s, ++left) {
      const int sum = upper[left] + upper[left + samples] + lower[left] + lower[left + samples];
      to[x * samples + s] = static_cast<T>((sum + 1 + (sum >> 2 & 1)) >> 2);
    }
  }
}

template <class T>
struct cell_rule {
  bool has_nodata;
  T nodata;
  T beside_nodata;

  [[nodiscard]] bool is_valid(T value) const { return !is_nan(value) && !(has_nodata && is_same_value(value, nodata)); }

  [[nodiscard]] T kept_off(T value) const { return has_nodata && is_same_value(value, nodata) ? beside_nodata : value; }

  [[nodiscard]] T mode(const std::array<T, 4>& cell) const {
    T best = cell[0];
    i64 most = 0;
    for (const T value : cell) {
      const i64 count = std::ranges::count_if(cell, [&](T other) { return is_same_value(value, other); });
      const bool is_less = [&] {
        if constexpr (is_real<T>) return real_of<double>(value) < real_of<double>(best);
        if constexpr (!is_real<T>) return value < best;
      }();
      if (is_valid(value) && (count > most || (count == most && is_less)))
        std::tie(best, most) = std::pair(value, count);
    }
    return best;
  }

  [[nodiscard]] T mean(const std::array<T, 4>& cell) const {
    if constexpr (is_real<T>) {
      return weighted_mean(cell, {1, 1, 1, 1});
    } else {
      std::conditional_t<sizeof(T) == 8, i128, i64> sum = 0;
      int count = 0;
      for (const T value : cell) {
        sum += is_valid(value) ? value : 0;
        count += is_valid(value) ? 1 : 0;
      }
      if (count == 0) return nodata;
      return kept_off(static_cast<T>(count == 4 ? nearest_quotient(sum, 4) : nearest_quotient(sum, count)));
    }
  }

  [[nodiscard]] T weighted_mean(const std::array<T, 4>& cell, const std::array<double, 4>& weights) const {
    double sum = -0.0;
    double total = 0;
    // A quarter of each cannot overflow.
    constexpr double share = sizeof(T) == 8 ? 0.25 : 1;
    for (std::size_t i = 0; i < cell.size(); ++i) {
      if (!is_valid(cell.at(i)) || !(weights.at(i) > 0)) continue;
      sum += share * weights.at(i) * real_of<double>(cell.at(i));
      total += share * weights.at(i);
    }
    return total > 0 ? kept_off(convert<T>(sum / total)) : cell[0];
  }
};

}  // namespace

halving::halving(const image_info& image)
    : type_(image.type),
      y_(axis_of(image, 'y')),
      alpha_axis_(image.alpha && !image.metadata.stored_alpha.is_premultiplied ? axis_of(image, 's') : -1),
      alpha_position_(image.metadata.stored_alpha.position.value_or(length_of(image, 's') - 1)),
      takes_mode_(image.metadata.classes || image.metadata.is_mask || image.type == dtype::boolean) {
  if (const std::optional<scalar> marker = marker_of(image); marker && *marker == *marker) {
    nodata_ = cast_to_bits(*marker, type_);
    beside_nodata_ = cast_to_bits(neighbour_of(*marker, type_), type_);
  }
}

shape halving::of(shape lengths) const {
  for (const int axis : {y_, y_ + 1}) lengths[axis] = divide_up(lengths[axis], 2);
  return lengths;
}

void halving::apply(const std::byte* from, const shape& strides, const shape& extent, std::byte* to) const {
  shape rows = of(extent);
  const i64 width = rows[y_ + 1];
  const i64 samples = product(extent, y_ + 2, extent.rank());
  for (int axis = y_ + 1; axis < rows.rank(); ++axis) rows[axis] = 1;
  with_type(type_, [&]<class T>(T) {
    const auto from_bits = [](u64 bits) { return cast_bits<T>(static_cast<bits_of<T>>(bits)); };
    const cell_rule<T> colours{nodata_.has_value(), from_bits(nodata_.value_or(0)), from_bits(beside_nodata_)};
    row_pair<T> pair{nullptr, nullptr, extent[y_ + 1], samples, reinterpret_cast<T*>(to)};
    shape position = filled(rows.rank(), 0);
    for (bool is_within = true; is_within; is_within = next_position(position, rows), pair.to += width * samples) {
      const std::byte* const upper = from + offset_of(position, strides) + position[y_] * strides[y_];
      pair.upper = reinterpret_cast<const T*>(upper);
      pair.lower = reinterpret_cast<const T*>(upper + (2 * position[y_] + 1 < extent[y_] ? strides[y_] : 0));
      i64 done = 0;
      if constexpr (!is_real<T> && sizeof(T) <= 2) {
        if (!takes_mode_ && !nodata_ && alpha_axis_ < 0) {
          samples == 1   ? plain_means(pair, std::integral_constant<i64, 1>{})
          : samples == 3 ? plain_means(pair, std::integral_constant<i64, 3>{})
                         : plain_means(pair, samples);
          done = pair.width / 2;
        }
      }
      for (i64 s = 0; s < samples; ++s) {
        const i64 band = alpha_axis_ < 0 || alpha_axis_ > y_ ? s : position[alpha_axis_];
        const i64 to_alpha = alpha_axis_ < 0 ? 0 : (alpha_position_ - band) * strides[alpha_axis_] / i64{sizeof(T)};
        const cell_rule<T> rule = alpha_axis_ >= 0 && to_alpha == 0 ? cell_rule<T>{} : colours;
        for (i64 x = done; x < width; ++x) {
          const std::array<T, 4> cell = pair.cell(x, s);
          std::array<double, 4> weights{};
          if (to_alpha != 0)
            std::ranges::transform(pair.cell(x, s + to_alpha), weights.begin(),
                                   [](T alpha) { return real_of<double>(alpha); });
          const bool is_even = std::ranges::count(weights, weights[0]) == 4;
          pair.to[x * samples + s] = takes_mode_ ? rule.mode(cell)
                                     : is_even   ? rule.mean(cell)
                                                 : rule.weighted_mean(cell, weights);
        }
      }
    }
  });
}

}  // namespace tilewave::detail
