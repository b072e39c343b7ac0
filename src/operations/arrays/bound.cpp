#include "operations/arrays/bound.hpp"

#include <algorithm>
#include <cmath>

#include "core/float_mode.hpp"
#include "core/scalar.hpp"
#include "formula/number.hpp"

namespace tilewave::detail {

bound_keys keys_around(const scalar& bound, dtype type) {
  const default_float_mode mode;
  return with_type(type, [&]<class T>(T) -> bound_keys {
    if constexpr (is_real<T>) {
      const T nearest = bound.as<T>();
      const bound_keys own = magnitude_bits(nearest) == 0 ? bound_keys{sign_bit<T> - 1U, sign_bit<T>}
                                                          : bound_keys{to_key(nearest), to_key(nearest)};
      const scalar value = load_scalar(type, &nearest);
      if (value < bound) return {own.at_most + 1, own.at_most};
      return value > bound ? bound_keys{own.at_least, own.at_least - 1} : own;
    } else {
      const double real = std::clamp(bound.as<double>(), -0x1p70, 0x1p70);
      const i128 lowest = lowest_of(dtype_of<T>);
      if (bound.is_integer() && std::abs(real) < 0x1p70) return {bound.as<i128>() - lowest, bound.as<i128>() - lowest};
      return {static_cast<i128>(std::ceil(real)) - lowest, static_cast<i128>(std::floor(real)) - lowest};
    }
  });
}

scalar greatest_at_most(const scalar& bound, dtype type) {
  const i128 key = keys_around(bound, type).at_most;
  if (!is_float(type)) return std::clamp(key + lowest_of(type), lowest_of(type) - 1, highest_of(type));
  return with_type(type, [&]<class T>(T) {
    const T value = from_key<T>(static_cast<u64>(key));
    return load_scalar(type, &value);
  });
}

}  // namespace tilewave::detail
