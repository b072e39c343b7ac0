#pragma once

// Small medians as straight programs of minima and maxima, which the compiler works out.
//
// A window moves down two rows at a time. The samples that one row gives it, its *section*, are sorted once, and what
// two windows have in common is merged once.

#include <utility>

#include "core/types.hpp"

namespace tilewave::detail {

/// Each operation fills the next slot after the inputs. `Longest` bounds a run.
template <int Inputs, int Most, int Longest>
struct network_program {
  static constexpr int inputs = Inputs;

  struct operation {
    bool is_max = false;
    int first = 0;
    int second = 0;
  };

  operation operations[Most]{};
  int count = 0;

 protected:
  struct run {
    int at[Longest]{};
    int size = 0;

    constexpr void append(int slot) { at[size++] = slot; }
    constexpr void append(const run& more) {
      for (int i = 0; i < more.size; ++i) append(more.at[i]);
    }
    [[nodiscard]] constexpr run part(int first, int end, int step = 1) const {
      run taken;
      for (int i = first; i < end; i += step) taken.append(at[i]);
      return taken;
    }
  };

  static constexpr run slots(int first, int size) {
    run all;
    for (int i = 0; i < size; ++i) all.append(first + i);
    return all;
  }

  constexpr int add(bool is_max, int first, int second) {
    operations[count] = {is_max, first, second};
    return Inputs + count++;
  }

  constexpr void append_in_order(run& to, int first, int second) {
    to.append(add(false, first, second));
    to.append(add(true, first, second));
  }

  /// Batcher's odd-even merge. The compiler drops the operations that lead to no result.
  constexpr run merged(const run& a, const run& b) {
    if (a.size == 0 || b.size == 0) return a.size == 0 ? b : a;
    run all;
    if (a.size + b.size == 2) {
      append_in_order(all, a.at[0], b.at[0]);
      return all;
    }
    const run even = merged(a.part(0, a.size, 2), b.part(0, b.size, 2));
    const run odd = merged(a.part(1, a.size, 2), b.part(1, b.size, 2));
    all.append(even.at[0]);
    int i = 0;
    for (; i < odd.size && i + 1 < even.size; ++i) append_in_order(all, odd.at[i], even.at[i + 1]);
    all.append(odd.part(i, odd.size));
    all.append(even.part(i + 1, even.size));
    return all;
  }

  constexpr run sorted(const run& values) {
    if (values.size == 1) return values;
    const run front = sorted(values.part(0, values.size / 2));
    return merged(front, sorted(values.part(values.size / 2, values.size)));
  }
};

/// The median of `Taps` samples in any order, with nothing shared among windows.
template <int Taps>
struct selection_network : network_program<Taps, 28 * Taps, Taps> {
  int median = 0;

  constexpr selection_network() { median = this->sorted(this->slots(0, Taps)).at[Taps / 2]; }
};

template <int Taps>
inline constexpr selection_network<Taps> selection_of{};

template <int Rows, int Section>
using step_program = network_program<(3 * (Rows / 2) + 1) * Section, 32 * Rows * Section, 3 * Rows * Section / 2>;

/// One step for a window of `Rows` sections of `Section` samples. Both are odd.
///
/// Slots 0 to `carried` hold what the step before left, and the next `2 * Section` the two new rows. Results are right
/// from the step that has seen `Rows + 1` rows.
template <int Rows, int Section>
struct median_network : step_program<Rows, Section> {
  static constexpr int depth = Rows / 2;
  static constexpr int carried = (3 * depth - 1) * Section;

  int carry[carried]{};  ///< The slots to hand on.
  int median[2]{};       ///< Of the windows that end at the two new rows.
  int least[2]{};

  constexpr median_network() {
    const run upper = sorted(slots(carried, Section));
    const run lower = sorted(slots(carried + Section, Section));

    // Carried are the last lower row, the last `depth` upper rows, and the last `depth - 1` pairs, newest first.
    const run pair = merged(slots(0, Section), upper);
    const int pairs = (depth + 1) * Section;
    run kept = lower;
    kept.append(upper);
    kept.append(slots(Section, (depth - 1) * Section));
    if (depth > 1) kept.append(pair);
    if (depth > 2) kept.append(slots(pairs, (depth - 2) * 2 * Section));
    for (int i = 0; i < carried; ++i) carry[i] = kept.at[i];

    run common = pair;
    for (int i = 0; i + 1 < depth; ++i) common = merged(common, slots(pairs + i * 2 * Section, 2 * Section));
    finish(0, common, slots(depth * Section, Section));
    finish(1, common, lower);
  }

 private:
  using program = step_program<Rows, Section>;
  using program::add;
  using program::merged;
  using program::slots;
  using program::sorted;
  using typename program::run;

  /// The median is the least, over all ways to take the lower half from the two runs, of the greatest value taken.
  constexpr void finish(int window, const run& common, const run& section) {
    constexpr int rank = Rows * Section / 2;
    median[window] = common.at[rank];
    for (int i = 0; i < Section; ++i) {
      median[window] = add(false, median[window], add(true, section.at[i], common.at[rank - 1 - i]));
    }
    least[window] = add(false, common.at[0], section.at[0]);
  }
};

template <int Rows, int Section>
inline constexpr median_network<Rows, Section> network_for{};

/// If there is a network for this window, calls `function` with its depth and its side as constants.
template <class Function>
bool with_network(i64 depth, i64 height, i64 width, const Function& function) {
  const auto attempt = [&]<int Depth, int Side>(std::integer_sequence<int, Depth, Side> sides) {
    const bool fits = depth == Depth && height == Side && width == Side;
    if (fits) function(sides);
    return fits;
  };
  return attempt(std::integer_sequence<int, 1, 3>{}) || attempt(std::integer_sequence<int, 1, 5>{}) ||
         attempt(std::integer_sequence<int, 1, 7>{}) || attempt(std::integer_sequence<int, 1, 9>{}) ||
         attempt(std::integer_sequence<int, 3, 3>{}) || attempt(std::integer_sequence<int, 3, 5>{});
}

}  // namespace tilewave::detail
