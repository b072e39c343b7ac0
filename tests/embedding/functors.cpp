#include "embedding/functors.hpp"

#include <tilewave/custom.hpp>

namespace tilewave::testing {

template <class T>
void functor_calls<T>::transform(input first, input second, output to, const executor& on) {
  tilewave::transform(first, second, to, product{}, on);
}

template <class T>
T functor_calls<T>::reduce(input from, const T& initial, const executor& on) {
  return tilewave::reduce(from, initial, product{}, on);
}

template <class T>
void functor_calls<T>::reduce(input from, output to, const T& initial, const executor& on) {
  tilewave::reduce(from, to, initial, product{}, on);
}

template <class T>
void functor_calls<T>::scan(input from, output to, const T& initial, bool exclusive, const executor& on) {
  tilewave::scan(from, to, initial, product{}, {.exclusive = exclusive}, on);
}

template <class T>
std::int64_t functor_calls<T>::select(input from, output to, int limit, const executor& on) {
  return tilewave::select(from, to, starts_below{limit}, on);
}

template <class T>
void functor_calls<T>::select(input from, output to, const view& count, const executor& on) {
  tilewave::select(from, to, count, starts_below{usual_limit}, on);
}

template struct functor_calls<float>;
template struct functor_calls<affine>;
template struct functor_calls<triangle>;
template struct functor_calls<matrix>;
template void functor_calls<padded>::scan(input, output, const padded&, bool, const executor&);

std::uint64_t sum_of_bytes(std::span<const std::uint8_t> bytes, const executor& on) {
  return reduce(bytes, std::uint64_t{0}, product{}, on);
}

void reduce_segments(std::span<const affine> from, const const_view& offsets, std::span<affine> to,
                     const affine& initial, const executor& on) {
  reduce(from, segments{offsets}, to, initial, product{}, on);
}

void scan_segments(const view& values, const const_view& offsets, bool exclusive, const executor& on) {
  scan(values, segments{offsets}, values, 0.5F, product{}, {exclusive}, on);
}

struct squared {
  TILEWAVE_HOST_DEVICE std::uint64_t operator()(std::uint8_t value) const { return std::uint64_t{value} * value; }
};

std::uint64_t sum_of_squares(const const_view& bytes, const executor& on) {
  return transform_reduce(bytes, std::uint64_t{0}, product{}, squared{}, on);
}

struct scaled {
  float factor;
  TILEWAVE_HOST_DEVICE float operator()(std::uint8_t value) const { return factor * value; }
};

void halve_bytes(std::span<const std::uint8_t> bytes, std::span<float> halves, const executor& on) {
  transform(bytes, halves, scaled{0.5F}, on);
}

}  // namespace tilewave::testing
