#include "operations/calc/ranges.hpp"

#include <algorithm>

#include "operations/calc/code.hpp"

namespace tilewave::detail {
namespace {

i128 result_for(calc_op op, i128 a, i128 b) { return evaluated(op, held::int128, a, b).as<i128>(); }

/// For an operation that only rises or only falls with each operand, between these values of the second.
integer_range at_corners(calc_op op, const integer_range& a, std::initializer_list<i128> seconds) {
  integer_range found{integer_limit, -integer_limit};
  for (const i128 second : seconds) {
    for (const i128 first : {a.low, a.high})
      found = found.joined({result_for(op, first, second), result_for(op, first, second)});
  }
  return found;
}

integer_range of_power(const integer_range& base, const integer_range& exponent) {
  const i128 odd = std::max(exponent.high - (1 - exponent.high % 2), exponent.low);
  const i128 even = std::max(exponent.high - exponent.high % 2, exponent.low);
  const integer_range ends = at_corners(calc_op::power, base, {exponent.low, odd, even});
  return base.holds(0) ? ends.joined({0, 0}) : ends;
}

integer_range range_of_bits(calc_op op, const integer_range& a, const integer_range& b) {
  if (op == calc_op::bit_and && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : b.high, b.low >= 0 ? b.high : a.high)};
  const integer_range all = a.joined(b);
  i128 ones = 0;
  while (ones < all.high || ~ones > all.low) ones = 2 * ones + 1;
  return {all.low >= 0 ? 0 : std::max(~ones, -integer_limit), std::min(ones, integer_limit)};
}

}  // namespace

integer_range range_of(calc_op op, const integer_range& a, const integer_range& b) {
  switch (op) {
    case calc_op::absolute: return {std::max({a.low, -a.high, i128{0}}), a.reach()};
    case calc_op::floor_divide:
      return at_corners(op, a,
                        {b.low, b.high, std::clamp<i128>(-1, b.low, b.high), std::clamp<i128>(0, b.low, b.high),
                         std::clamp<i128>(1, b.low, b.high)});
    case calc_op::remainder: {
      const i128 high = std::max<i128>(b.high - 1, 0);
      return {std::min<i128>(b.low + 1, 0), a.low >= 0 ? std::min(high, a.high) : high};
    }
    case calc_op::power: return of_power(a, b);
    case calc_op::bit_and:
    case calc_op::bit_or:
    case calc_op::bit_xor: return range_of_bits(op, a, b);
    default: return at_corners(op, a, {b.low, b.high});
  }
}

}  // namespace tilewave::detail
