#pragma once

// Stacks of volumes for the tests of objects, and plain references that share no code with the library.

#include <algorithm>
#include <array>
#include <cmath>

#include "support/everywhere.hpp"

namespace tilewave::testing {

using index_type = std::int64_t;

/// Its axes are "tzyx".
struct stack {
  shape lengths;
  numbers values;

  explicit stack(const shape& all, number value = 0) : lengths(all), values(all.count(), value) {}

  [[nodiscard]] index_type count() const { return lengths.count(); }
  [[nodiscard]] index_type volume_size() const { return count() / lengths[0]; }
  [[nodiscard]] index_type volume_of(index_type i) const { return i / volume_size(); }

  /// z, y and x.
  [[nodiscard]] std::array<index_type, 3> place_of(index_type i) const {
    return {i / lengths[3] / lengths[2] % lengths[1], i / lengths[3] % lengths[2], i % lengths[3]};
  }

  [[nodiscard]] bool is_on_border(index_type i) const {
    const auto [z, y, x] = place_of(i);
    return (lengths[1] > 1 && (z == 0 || z == lengths[1] - 1)) || y == 0 || y == lengths[2] - 1 || x == 0 ||
           x == lengths[3] - 1;
  }

  /// In C order.
  [[nodiscard]] std::vector<index_type> neighbours_of(index_type i, connectivity kind) const {
    std::vector<index_type> found;
    const auto [z, y, x] = place_of(i);
    for (int way = 0; way < 27; ++way) {
      const int dz = way / 9 - 1;
      const int dy = way / 3 % 3 - 1;
      const int dx = way % 3 - 1;
      const int steps = std::abs(dz) + std::abs(dy) + std::abs(dx);
      if (steps == 0 || (steps > 1 && kind == connectivity::face)) continue;
      if (z + dz < 0 || z + dz >= lengths[1] || y + dy < 0 || y + dy >= lengths[2] || x + dx < 0 ||
          x + dx >= lengths[3])
        continue;
      found.push_back(i + (dz * lengths[2] + dy) * lengths[3] + dx);
    }
    return found;
  }

  /// The pixels that `joins(from, to)` leads to from `first`, which it marks as seen.
  template <class Joins>
  std::vector<index_type> region_from(index_type first, connectivity kind, std::vector<bool>& seen,
                                      const Joins& joins) const {
    std::vector<index_type> region{first};
    seen[first] = true;
    for (std::size_t next = 0; next < region.size(); ++next) {
      for (const index_type other : neighbours_of(region[next], kind)) {
        if (seen[other] || !joins(region[next], other)) continue;
        seen[other] = true;
        region.push_back(other);
      }
    }
    return region;
  }
};

inline stack reference_labels(const stack& mask, connectivity kind) {
  stack labels(mask.lengths);
  std::vector<bool> seen(mask.values.size());
  std::vector<int> counts(mask.lengths[0]);
  for (index_type i = 0; i < mask.count(); ++i) {
    if (seen[i] || mask.values[i] == 0) continue;
    const int own = ++counts[mask.volume_of(i)];
    for (const index_type pixel :
         mask.region_from(i, kind, seen, [&](auto a, auto b) { return mask.values[a] == mask.values[b]; }))
      labels.values[pixel] = own;
  }
  return labels;
}

/// One line that winds inwards in each plane.
inline stack spiral(const shape& lengths) {
  stack mask(lengths);
  for (index_type i = 0; i < mask.count(); ++i) {
    const auto [z, y, x] = mask.place_of(i);
    const index_type ring = std::min({y, x, lengths[2] - 1 - y, lengths[3] - 1 - x});
    mask.values[i] = (ring % 2 == 0) != (x == ring && y == ring + 1) ? 1 : 0;
  }
  return mask;
}

class objects_suite : public everywhere {
 protected:
  shape any_lengths(index_type most) {
    const index_type volumes = one_of<index_type>(random, {1, 1, 1, 3});
    const index_type depth = one_of<index_type>(random, {1, 1, 2, 5, 19});
    const index_type pixels = std::max<index_type>(most / volumes / depth, 1);
    const index_type width =
        std::min(pixels, one_of<index_type>(random, {1, 5, 31, 32, 33, 64, 67, 100, 128, 257, most}));
    return {volumes, depth, between(random, 1, pixels / width), width};
  }

  /// Of 0 and 1: noise, blobs, or one of the hard ones.
  stack any_mask(const shape& lengths) {
    const index_type kind = between(random, 0, 11);
    if (kind == 0) return spiral(lengths);
    stack mask(lengths, kind == 1 ? 1 : 0);
    const index_type percent = one_of<index_type>(random, {2, 15, 30, 50, 60, 85, 99});
    for (index_type i = 0; i < mask.count() && kind > 2 && kind < 9; ++i) {
      const auto [z, y, x] = mask.place_of(i);
      mask.values[i] = (kind == 3 ? (z + y + x) % 2 == 0 : between(random, 0, 99) < percent) ? 1 : 0;
    }
    for (index_type balls = kind >= 9 ? between(random, 1, 12) : 0; balls > 0; --balls) {
      const auto centre = mask.place_of(between(random, 0, mask.count() - 1));
      const index_type radius = between(random, 1, 14);
      for (index_type i = 0; i < mask.count(); ++i) {
        const auto at = mask.place_of(i);
        if (std::hypot(at[0] - centre[0], at[1] - centre[1], at[2] - centre[2]) <= static_cast<double>(radius))
          mask.values[i] = 1 - mask.values[i];
      }
    }
    return mask;
  }

  /// The objects of a mask, which have a few labels or many, small or from all of the type.
  stack any_labels(const shape& lengths, dtype type) {
    stack labels = reference_labels(any_mask(lengths), connectivity::face);
    numbers names = random_values(random, type, one_of<index_type>(random, {3, 40, 1000}),
                                  one_of(random, std::vector{flavour::ordinary, flavour::special}));
    const index_type step = between(random, 0, 2);
    for (std::size_t i = 0; step > 0 && i < names.size(); ++i) names[i] = std::min<number>(1 + step * i, highest(type));
    for (number& label : labels.values) label = label == 0 ? 0 : names[static_cast<std::size_t>(label) % names.size()];
    return labels;
  }

  connectivity any_connectivity() { return random() % 2 == 0 ? connectivity::full : connectivity::face; }

  image placed(const stack& given, dtype type, const std::optional<scalar>& nodata = {}) {
    return image(scattered(make_array(type, given.lengths, given.values)),
                 {.axes = "tzyx", .alpha = false, .nodata = nodata});
  }

  executor some_budget() { return device(one_of<index_type>(random, {0, 0, 24 << 10, 64 << 10, 1 << 20})); }
};

}  // namespace tilewave::testing
