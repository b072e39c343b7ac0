#pragma once

// Calls of <tilewave/custom.hpp>. They are compiled apart from the tests, by nvcc if there is one.

#include <span>

#include <tilewave/custom/job.hpp>

namespace tilewave::testing {

/// x -> scale * x + shift. It has no default constructor.
struct affine {
  TILEWAVE_HOST_DEVICE affine(std::uint32_t times, std::uint32_t plus) : scale(times), shift(plus) {}
  std::uint32_t scale;
  std::uint32_t shift;
};

/// The entries above the diagonal of a 3 x 3 matrix that has ones on it. Its size divides no word.
struct triangle {
  std::uint8_t a, b, c;
};

/// It has padding between its members, and after them.
struct padded {
  std::uint8_t count;
  std::uint16_t sum;
  std::uint8_t largest;
};

/// The largest value that is allowed.
struct alignas(64) matrix {
  std::uint64_t at[4][4];
};

/// Only that of floats commutes, and only that is not exactly associative.
struct product {
  TILEWAVE_HOST_DEVICE float operator()(float x, float y) const { return x + y; }
  TILEWAVE_HOST_DEVICE std::uint64_t operator()(std::uint64_t x, std::uint64_t y) const { return x + y; }

  TILEWAVE_HOST_DEVICE affine operator()(const affine& x, const affine& y) const {
    return {(x.scale | 1) * (y.scale | 1), x.shift * (y.scale | 1) + y.shift};
  }

  TILEWAVE_HOST_DEVICE triangle operator()(const triangle& x, const triangle& y) const {
    return {std::uint8_t(x.a + y.a), std::uint8_t(x.b + y.b), std::uint8_t(x.c + y.c + x.a * y.b)};
  }

  /// One way leaves the padding as it was, and the other leaves it undefined.
  TILEWAVE_HOST_DEVICE padded operator()(const padded& x, const padded& y) const {
    if (x.count == 0 && x.sum == 0 && x.largest == 0) return y;
    return {std::uint8_t(x.count + y.count), std::uint16_t(x.sum + y.sum),
            x.largest > y.largest ? x.largest : y.largest};
  }

  /// Four affine maps side by side, and eight sums.
  TILEWAVE_HOST_DEVICE matrix operator()(const matrix& x, const matrix& y) const {
    matrix result{};
    for (int i = 0; i < 4; ++i) {
      result.at[i][0] = (x.at[i][0] | 1) * (y.at[i][0] | 1);
      result.at[i][1] = x.at[i][1] * (y.at[i][0] | 1) + y.at[i][1];
      for (int k = 2; k < 4; ++k) result.at[i][k] = x.at[i][k] + y.at[i][k];
    }
    return result;
  }
};

/// Keeps a value by its first byte.
struct starts_below {
  int limit;

  template <class T>
  TILEWAVE_HOST_DEVICE bool operator()(const T& value) const {
    return *reinterpret_cast<const std::uint8_t*>(&value) < limit;
  }
};

/// Each uses `product` or `starts_below`.
template <class T>
struct functor_calls {
  using input = std::span<const T>;
  using output = std::span<T>;

  static void transform(input first, input second, output to, const executor& on);
  static T reduce(input from, const T& initial, const executor& on);
  static void reduce(input from, output to, const T& initial, const executor& on);
  static void scan(input from, output to, const T& initial, bool exclusive, const executor& on);
  static std::int64_t select(input from, output to, int limit, const executor& on);
  static void select(input from, output to, const view& count, const executor& on);
  static constexpr int usual_limit = 90;
};

/// By segments.
void reduce_segments(std::span<const affine> from, const const_view& offsets, std::span<affine> to,
                     const affine& initial, const executor& on);
void scan_segments(const view& values, const const_view& offsets, bool exclusive, const executor& on);

/// The sum of the squares of an array of bytes.
std::uint64_t sum_of_squares(const const_view& bytes, const executor& on);

/// These change the type.
std::uint64_t sum_of_bytes(std::span<const std::uint8_t> bytes, const executor& on);
void halve_bytes(std::span<const std::uint8_t> bytes, std::span<float> halves, const executor& on);

template <class T>
std::span<T> span_of(const view& elements) {
  return {static_cast<T*>(elements.data()), elements.size() * size_of(elements.type()) / sizeof(T)};
}

}  // namespace tilewave::testing
