#include "cpu/map_directly.hpp"

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/map_directly.cpp"
#include <hwy/foreach_target.h>

#include "cpu/halves-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class T, point_op Op>
class direct_step {
  using lane = std::conditional_t<std::is_same_v<T, half>, float, T>;
  using tag = hn::ScalableTag<lane>;
  using vector = hn::Vec<tag>;
  static constexpr i64 lanes = hn::MaxLanes(tag{});

 public:
  /// `second` is null where `number` takes its place.
  static HWY_NOINLINE void run(const T* first, const T* second, lane number, T* to, i64 count, bool bypass_cache) {
    const vector constant = hn::Set(tag{}, number);
    const auto misplaced = static_cast<i64>(reinterpret_cast<std::uintptr_t>(to) / sizeof(T) % lanes);
    i64 i = std::min(count, (lanes - misplaced) % lanes);
    run_few(first, second, constant, to, 0, i);
    for (; i + lanes <= count; i += lanes) {
      prefetch_ahead(first + i, 1);
      if (second != nullptr) prefetch_ahead(second + i, 1);
      store(combined(load(first + i), second != nullptr ? load(second + i) : constant), to + i, bypass_cache);
    }
    run_few(first, second, constant, to, i, count - i);
  }

 private:
  static HWY_NOINLINE void run_few(const T* first, const T* second, vector constant, T* to, i64 at, i64 count) {
    if (count == 0) return;
    alignas(cache_line) T values[lanes]{};
    T others[lanes]{};
    std::copy_n(first + at, count, values);
    if (second != nullptr) std::copy_n(second + at, count, others);
    store(combined(load(values), second != nullptr ? load(others) : constant), values, false);
    std::copy_n(values, count, to + at);
  }

  static HWY_INLINE vector load(const T* from) {
    if constexpr (std::is_same_v<T, half>) {
      return load_halves(tag{}, from);
    } else {
      return hn::LoadU(tag{}, from);
    }
  }

  static HWY_INLINE vector combined(vector p, vector x) {
    if constexpr (Op == point_op::subtract_from) std::swap(p, x);
    if constexpr (Op == point_op::multiply) {
      return hn::Mul(p, x);
    } else if constexpr (Op == point_op::divide) {
      return hn::Div(p, x);
    } else if constexpr (is_real<T>) {
      return Op == point_op::add ? hn::Add(p, x) : hn::Sub(p, x);
    } else {
      return Op == point_op::add ? hn::SaturatedAdd(p, x) : hn::SaturatedSub(p, x);
    }
  }

  static HWY_INLINE void store(vector values, T* to, bool bypass_cache) {
    const hn::Rebind<bits_of<T>, tag> d;
    hn::Vec<decltype(d)> bits;
    if constexpr (std::is_same_v<T, half>) {
      bits = half_bits(tag{}, values);
    } else if constexpr (is_real<T>) {
      bits = hn::BitCast(d, canonical_lanes(tag{}, values));
    } else {
      bits = hn::BitCast(d, values);
    }
    auto* const target = reinterpret_cast<bits_of<T>*>(to);
    bypass_cache ? hn::Stream(bits, d, target) : hn::Store(bits, d, target);
  }
};

/// Whether the step rounds as an instruction on `T` does, and has a number that `T` holds.
template <class T, class V>
bool is_native(const stage<V>& step) {
  const bool has_array = step.operand.array >= 0;
  const double number = step.operand.in_double ? step.operand.wide_number : step.operand.number;
  if constexpr (std::is_same_v<T, half>) {
    // A float has over twice the digits, so rounding one operation to it first changes nothing.
    return has_array || to_float(to_half(number)) == number;
  } else if constexpr (is_real<T>) {
    return std::is_same_v<T, double> || !step.operand.in_double;
  } else {
    return has_array || convert<T>(number) == number;
  }
}

template <class T, point_op Op, class V>
bool try_step(const map_kernel<V>& kernel) {
  const stage<V>& step = kernel.stages[0];
  if (step.op != Op || !is_native<T>(step)) return false;
  const i64 count = kernel.run_length * kernel.channels;
  const auto offset = [count](i64 run, i64 gap) { return run * (count * i64{sizeof(T)} + gap); };
  const typed_pointer operand = step.operand.array >= 0 ? kernel.operands[step.operand.array] : typed_pointer{};
  const V number = step.operand.array >= 0 ? 0 : step.operand.number;
  for (i64 run = 0; run < kernel.runs; ++run) {
    direct_step<T, Op>::run(
        reinterpret_cast<const T*>(kernel.input.data + offset(run, kernel.input.gap)),
        operand.data != nullptr ? reinterpret_cast<const T*>(operand.data + offset(run, operand.gap)) : nullptr, number,
        reinterpret_cast<T*>(kernel.output + offset(run, kernel.output_gap)), count, kernel.bypass_cache);
  }
  hwy::FlushStream();
  return true;
}

template <class T, class V>
bool try_type(const map_kernel<V>& kernel) {
  if (kernel.input.type != dtype_of<T>) return false;
  if constexpr (is_real<T>) {
    if (try_step<T, point_op::multiply>(kernel) || try_step<T, point_op::divide>(kernel)) return true;
  }
  return try_step<T, point_op::add>(kernel) || try_step<T, point_op::subtract>(kernel) ||
         try_step<T, point_op::subtract_from>(kernel);
}

template <class V>
bool try_any_type([[maybe_unused]] const map_kernel<V>& kernel) {
  if constexpr (HWY_TARGET == HWY_SCALAR) {
    return false;
  } else if constexpr (std::is_same_v<V, double>) {
    return try_type<double>(kernel);
  } else {
    if constexpr (converts_halves) {
      if (try_type<half>(kernel)) return true;
    }
    return try_type<u8>(kernel) || try_type<u16>(kernel) || try_type<i16>(kernel) || try_type<float>(kernel);
  }
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

template <class V>
bool try_mapping_directly(const map_kernel<V>& kernel) {
  const stage<V>& step = kernel.stages[0];
  const dtype type = kernel.input.type;
  const bool has_one_type =
      kernel.output_type == type && (step.operand.array < 0 || kernel.operands[step.operand.array].type == type);
  const bool has_exceptions = step.nodata.in_input || step.nodata.in_operand || step.alpha.is_spared;
  return kernel.stage_count == 1 && has_one_type && !has_exceptions && TW_DISPATCH(try_any_type<V>)(kernel);
}

template bool try_mapping_directly(const map_kernel<float>&);
template bool try_mapping_directly(const map_kernel<double>&);

}  // namespace tilewave::detail
#endif
