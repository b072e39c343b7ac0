// The array primitives, on data that is already where they run.

#include <algorithm>
#include <cmath>
#include <execution>
#include <numeric>

#include "peers.hpp"

namespace tilewave::bench {
namespace {

using std::int32_t;
using std::uint16_t;
using std::uint8_t;

template <class T>
std::string named(const std::string& work) {
  return work + " " + std::string(to_string(dtype_of<T>));
}

template <class T>
void sum_row(suite& all, double target) {
  all.add(named<T>("sum"), [&]() -> row {
    const input data = all.random(dtype_of<T>);
    const auto total = std::make_shared<scalar>();
    const auto check = [=] {
      using wide = std::conditional_t<std::is_integral_v<T>, i64, long double>;
      const wide expected =
          std::transform_reduce(std::execution::par_unseq, data.values<T>(), data.values<T>() + data.host.size(),
                                wide{0}, std::plus{}, [](T value) { return wide{value}; });
      return std::abs(total->as<double>() - static_cast<double>(expected)) < 1e-7;
    };
    return {all.array_bytes(),
            ceiling::read,
            target,
            0,
            [=, &all] { *total = sum(data.placed, {}, all.on()); },
            check,
            peer_for({task::sum, data.placed})};
  });
}

template <class T>
void minmax_row(suite& all) {
  all.add(named<T>("minmax"), [&]() -> row {
    const input data = all.random(dtype_of<T>, {all.array_bytes() / 16384 / i64{sizeof(T)}, 16384});
    const auto found = std::make_shared<std::pair<scalar, scalar>>();
    const auto check = [=] {
      const auto [low, high] =
          std::minmax_element(std::execution::par, data.values<T>(), data.values<T>() + data.host.size());
      return found->first == *low && found->second == *high;
    };
    return {all.array_bytes(),
            ceiling::read,
            0.9,
            0,
            [=, &all] { *found = minmax(data.placed, {}, all.on()); },
            check,
            peer_for({task::minmax, data.placed})};
  });
}

template <class T>
void scan_row(suite& all, double target) {
  all.add(named<T>("scan"), [&]() -> row {
    const input data = all.random(dtype_of<T>);
    const array output = all.output(dtype_of<T>, data.host.shape());
    const auto check = [=] {
      std::conditional_t<std::is_integral_v<T>, i64, double> total = 0;
      i64 next = 0;
      return matches(
          output,
          [&](i64 i) {
            while (next <= i) total += data.values<T>()[next++];
            return static_cast<double>(static_cast<T>(total));
          },
          std::is_integral_v<T> ? 0 : 0.01);
    };
    return {2 * all.array_bytes(),
            ceiling::copy,
            target,
            0,
            [=, &all] { scan(data.placed, output, {}, all.on()); },
            check,
            peer_for({task::scan, data.placed, output})};
  });
}

row select_row(suite& all) {
  const input data = all.random(dtype::i32);
  const array output = all.output(dtype::i32, data.host.shape());
  const auto count = std::make_shared<i64>();
  const auto check = [=] {
    std::vector<int32_t> kept(static_cast<std::size_t>(data.host.size() / 2));
    const auto end =
        std::copy_if(std::execution::par, data.values<int32_t>(), data.values<int32_t>() + data.host.size(),
                     kept.begin(), [](int32_t value) { return value % 3 == 0; });
    return *count == end - kept.begin() &&
           matches(output.sliced(0, 0, *count), [&](i64 i) { return kept[static_cast<std::size_t>(i)]; });
  };
  return {all.array_bytes() / 3 * 4,
          ceiling::copy,
          all.either(0.82, 0.5),
          0,
          [=, &all] { *count = select(data.placed, output, {.divisible_by = 3}, all.on()); },
          check,
          peer_for({task::select, data.placed, output})};
}

template <class T>
void histogram_row(suite& all, bool is_constant, double target) {
  all.add(named<T>("histogram") + (is_constant ? ", constant" : ""), [&]() -> row {
    constexpr i64 bins = 1 << (8 * sizeof(T));
    const input data = all.random(dtype_of<T>);
    const array values = is_constant ? all.output(dtype_of<T>, data.host.shape()) : data.placed;
    const array counts = all.output(dtype::u64, {bins});
    const auto check = [=] {
      const i64 ones =
          is_constant ? values.size()
                      : std::count(std::execution::par_unseq, data.values<T>(), data.values<T>() + values.size(), 1);
      return sum(counts) == values.size() && sum(counts.sliced(0, 1, 1)) == ones;
    };
    return {all.array_bytes(),
            ceiling::read,
            all.either(target, 0.0),
            0,
            [=, &all] { histogram(values, counts, {bins, {0, bins}}, all.on()); },
            check,
            peer_for({task::histogram, values})};
  });
}

row percentile_row(suite& all) {
  const input data = all.random(dtype::u16);
  const auto found = std::make_shared<std::vector<double>>();
  return {all.array_bytes(),
          ceiling::read,
          all.either(0.35, 0.0),
          0,
          [=, &all] { *found = percentile(data.placed, {1, 99}, {}, all.on()); },
          [=] { return std::abs(found->at(0) - 655) <= 2 && std::abs(found->at(1) - 64880) <= 2; }};
}

row projection_row(suite& all) {
  const input data = all.random(dtype::u16, {256, 1024, 1024});
  const array output = all.output(dtype::u16, {1024, 1024});
  const auto expected = [=](i64 i) {
    uint16_t most = 0;
    for (i64 z = 0; z < 256; ++z) most = std::max(most, data.values<uint16_t>()[(z << 20) + i]);
    return most;
  };
  return {2 * data.host.size(),
          ceiling::read,
          all.either(0.9, 0.0),
          0,
          [=, &all] { project(data.placed, output, {}, all.on()); },
          [=] { return matches(output, expected); }};
}

row short_axis_row(suite& all, int along) {
  const input data = all.random(dtype::f32, {1 << 25, 2});
  const array output = all.output(dtype::f64, {along == 0 ? 2 : 1 << 25});
  const auto expected = [=](i64 i) {
    double total = 0;
    for (i64 k = 0; k < data.host.shape()[along]; ++k)
      total += data.values<float>()[along == 0 ? 2 * k + i : 2 * i + k];
    return total;
  };
  return {4 * data.host.size() + 8 * output.size(),
          along == 0 ? ceiling::read : ceiling::copy,
          0,
          0,
          [=, &all] { sum(data.placed, axis{along}, output, {}, all.on()); },
          [=] {
            return along == 0 ? std::abs(to_vector<double>(output)[1] - expected(1)) < 1e-6 : matches(output, expected);
          }};
}

void elementwise_rows(suite& all) {
  const double target = all.either(0.93, 0.0);
  all.add("fill f32", [&]() -> row {
    const array output = all.output(dtype::f32, {all.array_bytes() / 4});
    return {all.array_bytes(),
            ceiling::copy,
            target,
            0,
            [=, &all] { fill(output, 2.5, all.on()); },
            [=] { return matches(output, [](i64) { return 2.5; }); }};
  });
  const auto add_row = [&]<class T>(T) {
    all.add(named<T>("add"), [&]() -> row {
      const input data = all.random(dtype_of<T>);
      const array ones = all.output(dtype_of<T>, data.host.shape());
      const array output = all.output(dtype_of<T>, data.host.shape());
      const auto expected = [=](i64 i) {
        return std::min<double>(data.values<T>()[i] + 1.0, std::numeric_limits<T>::max());
      };
      return {3 * all.array_bytes(),
              ceiling::copy,
              target,
              0,
              [=, &all] { add(data.placed, ones, output, all.on()); },
              [=] { return matches(output, expected, 1e-6); }};
    });
  };
  add_row(uint8_t{});
  add_row(int32_t{});
  add_row(float{});
  all.add("cast u16 to f32", [&]() -> row {
    const input data = all.random(dtype::u16, {all.array_bytes() / 4});
    const array output = all.output(dtype::f32, data.host.shape());
    return {6 * output.size(),
            ceiling::copy,
            target,
            0,
            [=, &all] { cast(data.placed, output, {}, all.on()); },
            [=] { return matches(output, [&](i64 i) { return data.values<uint16_t>()[i]; }); }};
  });
}

row search_row(suite& all) {
  const input queries = all.random(dtype::i32, {all.either(1 << 26, 1 << 24)});
  const array keys = all.output(dtype::i32, {1 << 26});
  constexpr i64 least = std::numeric_limits<int32_t>::min();
  iota(keys, {least, 64});
  const search_tree tree(keys, all.on());
  const array output = all.output(dtype::i64, queries.host.shape());
  return {0,
          ceiling::none,
          0,
          3,
          [=, &all] { tree.lower_bound(queries.placed, output, all.on()); },
          [=] {
            return matches(output, [&](i64 i) {
              return std::ceil(static_cast<double>(queries.values<int32_t>()[i] - least) / 64);
            });
          },
          peer_for({task::search, keys, output, queries.placed})};
}

}  // namespace

void array_rows(suite& all) {
  sum_row<uint8_t>(all, all.either(0.95, 0.9));
  sum_row<uint16_t>(all, all.either(0.95, 0.9));
  sum_row<int32_t>(all, all.either(0.95, 0.9));
  sum_row<float>(all, all.either(0.9, 0.7));
  sum_row<double>(all, all.either(0.9, 0.6));
  minmax_row<uint8_t>(all);
  minmax_row<uint16_t>(all);
  minmax_row<float>(all);
  scan_row<int32_t>(all, all.either(0.88, 0.65));
  scan_row<float>(all, all.either(0.8, 0.5));
  all.add("select a third of i32", [&] { return select_row(all); });
  for (const bool is_constant : {false, true}) {
    histogram_row<uint8_t>(all, is_constant, 0.8);
    histogram_row<uint16_t>(all, is_constant, 0.4);
  }
  all.add("two percentiles u16", [&] { return percentile_row(all); });
  all.add("max projection u16", [&] { return projection_row(all); });
  all.add("sum of 2^25 x 2 f32, long axis", [&] { return short_axis_row(all, 0); });
  all.add("sum of 2^25 x 2 f32, short axis", [&] { return short_axis_row(all, 1); });
  elementwise_rows(all);
  all.add("search 2^26 i32 keys", [&] { return search_row(all); });
}

}  // namespace tilewave::bench
