#include "kernels/reduce.hpp"

#include <numeric>

#include "cpu/reduce_columns.hpp"
#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/reduce.cpp"
#include <hwy/foreach_target.h>

#include "cpu/reduce_run-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class Accumulator>
void add_rows(columns<Accumulator>& state, const value_filter& filter, const typename Accumulator::value_type* row,
              i64 width, i64 stride, i64 rows, i64 first_index) {
  for (i64 i = 0; i < rows; ++i) {
    if constexpr (HWY_TARGET != HWY_SCALAR && requires { state.add_group(row, width, stride); }) {
      if (!filter.active && i % row_group == 0 && i + row_group <= rows &&
          state.add_group(row + i * stride, width, stride)) {
        i += row_group - 1;
        continue;
      }
    }
    // The filtered loop is right for any filter, and the other is worth its code only with vectors.
    if (filter.active || HWY_TARGET == HWY_SCALAR) {
      state.template add<true>(row + i * stride, width, filter, first_index + i);
    } else {
      state.template add<false>(row + i * stride, width, filter, first_index + i);
    }
  }
}

template <class Accumulator>
i64 add_front(Accumulator& total, const typename Accumulator::value_type* values, i64 count, const value_filter& filter,
              const place& at) {
  return filter.active ? add_run<true>(total, values, count, filter, at)
                       : add_run<false>(total, values, count, filter, at);
}

struct run_locator {
  const locate_kernel& kernel;

  template <class T>
  HWY_NOINLINE void operator()(T) const {
    const reduction_input in = kernel.input;
    const bool largest = kernel.largest;
    for (i64 line = 0; line < in.outer * in.inner; ++line) {
      const i64 outer = line / in.inner;
      const i64 slot = kernel.index.of(outer, line % in.inner);
      bits_of<T> key = 0;
      if (kernel.found(slot) != 0 || !kernel.wanted<T>(slot, key)) continue;
      const T* const values = reinterpret_cast<const T*>(in.data) + outer * in.outer_stride + line % in.inner;
      const auto matches = [&](T value) { return (ranking_key(value, largest) == key) & in.filter.keeps(value); };
      const T best = extreme_of<T>(~kernel.tallies[slot].inverted_min_key, kernel.tallies[slot].max_key, largest);
      i64 i = in.length_stride == 1 ? skip_to_tie(values, in.length, best) : 0;
      while (i < in.length && !matches(values[i * in.length_stride])) ++i;
      if (i == in.length) continue;
      kernel.found(slot) = ~static_cast<u64>(kernel.first_position + outer * kernel.outer_step + i * kernel.step);
    }
  }
};

void locate(const locate_kernel& kernel) { with_type(kernel.input.type, run_locator{kernel}); }

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {
namespace {

template <class Accumulator>
class reducer {
  using T = typename Accumulator::value_type;

 public:
  reducer(const reduce_kernel& kernel, const Accumulator& empty) : kernel_(kernel), in_(kernel.input), empty_(empty) {}

  void run() {
    if (in_.inner == 1 && in_.length < 64) return short_rows();
    for (i64 outer = 0; outer < in_.outer; ++outer) {
      const T* const first = reinterpret_cast<const T*>(in_.data) + outer * in_.outer_stride;
      if (in_.inner < 64 && in_.length_stride == in_.inner) {
        narrow_columns(outer, first);
      } else {
        wide_columns(outer, first);
      }
    }
  }

 private:
  void add_rows(const T* row, i64 width, i64 stride, i64 rows, i64 first_index = 0) {
    TW_DISPATCH(add_rows<Accumulator>)(state_, in_.filter, row, width, stride, rows, first_index);
  }

  /// Column `j` is the line at `outer + j * outer_step` and `inner + j * inner_step`.
  HWY_NOINLINE void deliver_columns(i64 width, i64 outer, i64 inner, i64 outer_step, i64 inner_step) const {
    // A copy that nothing else can point to stays in registers.
    const reduce_kernel kernel = kernel_;
    for (i64 j = 0; j < width; ++j) kernel.deliver(state_.at(j), outer + j * outer_step, inner + j * inner_step);
  }

  void wide_columns(i64 outer, const T* first) {
    for (i64 left = 0; left < in_.inner; left += max_columns<T>) {
      const i64 width = std::min(max_columns<T>, in_.inner - left);
      for (i64 j = 0; j < width; ++j) state_.start(j, empty_, kernel_.start_of(outer, left + j));
      add_rows(first + left, width, in_.length_stride, in_.length);
      deliver_columns(width, outer, left, 0, 1);
    }
  }

  /// Lays several rows end to end to fill the vectors, and merges the columns that then belong together.
  void narrow_columns(i64 outer, const T* first) {
    Accumulator head = empty_;
    i64 taken = 0;
    if (in_.inner == 1) {
      taken = TW_DISPATCH(add_front<Accumulator>)(head, first, in_.length, in_.filter, kernel_.start_of(outer, 0));
      if (taken == in_.length) return kernel_.deliver(head, outer, 0);
    }
    const i64 length = in_.length - taken;
    const i64 full_fold =
        std::min(64 / std::gcd(in_.inner, i64{64}) * divide_up(4, in_.inner), max_columns<T> / in_.inner);
    const i64 fold = std::clamp<i64>(length / 16, 1, full_fold);
    const i64 width = fold * in_.inner;
    for (i64 j = 0; j < width; ++j) state_.start(j, empty_, kernel_.start_of(outer, j % in_.inner));
    add_rows(first + taken, width, width, length / fold);
    add_rows(first + taken + length / fold * width, length % fold * in_.inner, 0, 1, length / fold);
    for (i64 inner = 0; inner < in_.inner; ++inner) {
      Accumulator total = head;
      wide_sum* const overflow = kernel_.start_of(outer, inner).overflow;
      for (i64 k = 0; k < fold; ++k) {
        Accumulator part = state_.at(k * in_.inner + inner);
        if constexpr (requires { part.index; }) {
          if (part.index != part.none) part.index = taken + part.index * fold + k;
        }
        total.merge(part, overflow);
      }
      kernel_.deliver(total, outer, inner);
    }
  }

  /// Treats a batch of short rows as columns.
  void short_rows() {
    T gathered[256];
    for (i64 top = 0; top < in_.outer; top += 256) {
      const i64 width = std::min<i64>(256, in_.outer - top);
      const T* const first = reinterpret_cast<const T*>(in_.data) + top * in_.outer_stride;
      for (i64 j = 0; j < width; ++j) state_.start(j, empty_, kernel_.start_of(top + j, 0));
      for (i64 i = 0; i < in_.length; ++i) {
        for (i64 j = 0; j < width; ++j) gathered[j] = first[j * in_.outer_stride + i * in_.length_stride];
        add_rows(gathered, width, 0, 1, i);
      }
      deliver_columns(width, top, 0, 1, 0);
    }
  }

  const reduce_kernel& kernel_;
  const reduction_input& in_;
  Accumulator empty_;
  columns<Accumulator> state_;  // NOLINT(cppcoreguidelines-pro-type-member-init): `start` sets what is used
};

}  // namespace

void reduce_kernel::on_cpu() const {
  with_accumulator(what, input.type, [this]<class Accumulator>(const Accumulator& empty) __attribute__((noinline)) {
    reducer<Accumulator>(*this, empty).run();
  });
}

void locate_kernel::on_cpu() const { TW_DISPATCH(locate)(*this); }

void merge_tallies_kernel::on_cpu() const {
  for (i64 i = 0; i < count; ++i) run(i);
}

void finish_kernel::on_cpu() const {
  for (i64 i = 0; i < count; ++i) run(i);
}

}  // namespace tilewave::detail
#endif
