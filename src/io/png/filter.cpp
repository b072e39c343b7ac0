#include "io/png/filter.hpp"

#include <cmath>
#include <cstdlib>

#include "io/bytes.hpp"
#include "io/fault.hpp"

namespace tilewave::detail {
namespace {

/// Whichever of the three neighbours is nearest to `left + up - corner`, with ties going to `left` and then `up`.
/// Written so that little of the work waits for `left`, which decoding has only just found.
inline int paeth(int left, int up, int corner) {
  const int balance = 3 * corner - up - left;
  const int low = std::min(left, up);
  const int high = std::max(left, up);
  const int unless_high = high <= balance ? low : corner;
  return balance <= low ? high : unless_high;
}

/// Calls `function` with the filter's guess of a byte from its left, upper and upper left neighbours.
template <class Function>
void with_predictor(png_filter filter, const Function& function) {
  switch (filter) {
    case png_filter::none: return function([](int, int, int) { return 0; });
    case png_filter::sub: return function([](int left, int, int) { return left; });
    case png_filter::up: return function([](int, int up, int) { return up; });
    case png_filter::average: return function([](int left, int up, int) { return (left + up) / 2; });
    case png_filter::paeth: return function([](int left, int up, int corner) { return paeth(left, up, corner); });
  }
  refuse_damaged("a row has an unknown filter");
}

template <class Predict>
void filter_row(const u8* row, const u8* above, i64 bytes, i64 step, u8* __restrict into, Predict predict) {
  for (i64 i = 0; i < step; ++i) into[i] = static_cast<u8>(row[i] - predict(0, above[i], 0));
  for (i64 i = step; i < bytes; ++i)
    into[i] = static_cast<u8>(row[i] - predict(row[i - step], above[i], above[i - step]));
}

/// Keeps the last pixel in registers, since each pixel waits for the one before.
template <std::size_t Step, class Predict>
void undo_pixels(const u8* __restrict filtered, const u8* __restrict above, i64 bytes, u8* __restrict into,
                 Predict predict) {
  std::array<u8, Step> left{};
  std::array<u8, Step> corner{};
  for (std::size_t start = 0; start < to_size(bytes); start += Step) {
    for (std::size_t i = 0; i < Step; ++i) {
      left[i] = static_cast<u8>(filtered[start + i] + predict(left[i], above[start + i], corner[i]));
      corner[i] = above[start + i];
      into[start + i] = left[i];
    }
  }
}

/// The bits that `counts` would need, less a constant.
double entropy_of(const std::array<int, 256>& counts) {
  double bits = 0;
  for (const int count : counts) bits -= count > 1 ? count * std::log2(count) : 0;
  return bits;
}

}  // namespace

void apply_filter(png_filter filter, const u8* row, const u8* above, i64 bytes, i64 step, u8* into) {
  with_predictor(filter, [&](auto predict) { filter_row(row, above, bytes, step, into, predict); });
}

void undo_filter(png_filter filter, const u8* filtered, const u8* above, i64 bytes, i64 step, u8* into) {
  // These two do not look left, so they need not go a pixel at a time.
  if (filter == png_filter::none || filter == png_filter::up) step = 1;
  with_predictor(filter, [&](auto predict) {
    switch (step) {
      case 1: return undo_pixels<1>(filtered, above, bytes, into, predict);
      case 2: return undo_pixels<2>(filtered, above, bytes, into, predict);
      case 3: return undo_pixels<3>(filtered, above, bytes, into, predict);
      case 4: return undo_pixels<4>(filtered, above, bytes, into, predict);
      case 6: return undo_pixels<6>(filtered, above, bytes, into, predict);
      default: return undo_pixels<8>(filtered, above, bytes, into, predict);
    }
  });
}

png_filter choose_filter(const u8* first_row, i64 rows, i64 row_bytes, i64 step) {
  if (rows == 1) return png_filter::sub;
  constexpr i64 probes = 16;
  const i64 length = std::min(row_bytes, 480 * step);
  std::vector<u8> filtered(to_size(length));
  png_filter best = png_filter::none;
  double least = HUGE_VAL;
  // In order of the cost of decoding, which settles ties.
  for (const png_filter filter :
       {png_filter::none, png_filter::up, png_filter::sub, png_filter::average, png_filter::paeth}) {
    std::array<int, 256> counts{};
    for (i64 probe = 0; probe < probes; ++probe) {
      const u8* start =
          first_row + (1 + (rows - 1) * probe / probes) * row_bytes + (row_bytes - length) * probe / (probes - 1);
      apply_filter(filter, start, start - row_bytes, length, step, filtered.data());
      for (const u8 value : filtered) ++counts.at(value);
    }
    if (const double bits = entropy_of(counts); bits < least) {
      least = bits;
      best = filter;
    }
  }
  return best;
}

}  // namespace tilewave::detail
