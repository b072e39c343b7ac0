// The filters' loops that depend on the type of the samples.

#include "cpu/filter_rows.hpp"
#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/filter_samples.cpp"
#include <hwy/foreach_target.h>

#include "cpu/halves-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class From, class To, class Function>
HWY_INLINE void map_row(const std::byte* from, i64 count, std::byte* to, Function function) {
  const From* __restrict const input = reinterpret_cast<const From*>(from);
  To* __restrict const output = reinterpret_cast<To*>(to);
  for (i64 i = 0; i < count; ++i) output[i] = function(input[i]);
}

template <class T, class V>
void read_reals(const row_converter& how, const std::byte* from, i64 count, std::byte* to) {
#if HWY_TARGET != HWY_SCALAR
  // The compiler widens in two steps, with twice the shuffles.
  if constexpr (std::is_same_v<V, float> && std::is_same_v<T, u8>) {
    const hn::ScalableTag<float> d;
    const hn::Rebind<u8, decltype(d)> narrow;
    const i64 whole = how.form.has_nodata ? 0 : count / lanes_of(d) * lanes_of(d);
#pragma GCC unroll 4
    for (i64 i = 0; i < whole; i += lanes_of(d)) {
      const auto words =
          hn::PromoteTo(hn::RebindToSigned<decltype(d)>{}, hn::LoadU(narrow, reinterpret_cast<const u8*>(from) + i));
      hn::StoreU(hn::ConvertTo(d, words), d, reinterpret_cast<float*>(to) + i);
    }
    if (whole == count) return;
  }
#endif
  if constexpr (std::is_same_v<V, float> && std::is_same_v<T, half>) {
    if (!how.form.has_nodata)
      return widen_halves(reinterpret_cast<const half*>(from), count, reinterpret_cast<float*>(to));
  }
  if (!how.form.has_nodata) return map_row<T, V>(from, count, to, [](T sample) { return real_of<V>(sample); });
  map_row<T, V>(from, count, to, [nodata = how.form.nodata_as<T>()](T sample) { return real_of<V>(sample, nodata); });
}

template <class T, class V>
void write_reals(const row_converter& how, const std::byte* from, i64 count, std::byte* to) {
#if HWY_TARGET != HWY_SCALAR
  // The compiler does not find the instructions that pack.
  if constexpr (std::is_same_v<V, float> && std::is_integral_v<T> && sizeof(T) <= 2) {
    const hn::ScalableTag<float> d;
    const hn::Rebind<bits_of<T>, decltype(d)> narrow;
    const auto missing = hn::Set(d, how.form.missing<T>());
    const auto lowest = hn::Set(d, std::numeric_limits<T>::lowest());
    const auto highest = hn::Set(d, std::numeric_limits<T>::max());
    for (; count >= lanes_of(d); count -= lanes_of(d), from += lanes_of(d) * 4, to += lanes_of(d) * i64{sizeof(T)}) {
      const auto values = hn::LoadU(d, reinterpret_cast<const float*>(from));
      const auto within = hn::Clamp(hn::IfThenElse(values == values, values, missing), lowest, highest);
      const auto whole = hn::BitCast(hn::RebindToUnsigned<decltype(d)>{}, within + hn::Set(d, rounding_shift<float>));
      hn::StoreU(hn::TruncateTo(narrow, whole), narrow, reinterpret_cast<bits_of<T>*>(to));
    }
  }
#endif
  if constexpr (std::is_same_v<V, float> && std::is_same_v<T, half>) {
    if (!how.form.has_nodata)
      return narrow_to_halves(reinterpret_cast<const float*>(from), count, reinterpret_cast<half*>(to));
  }
  map_row<V, T>(from, count, to, [missing = how.form.missing<T>()](V value) { return sample_of(value, missing); });
}

template <class K, bool Reads>
void recode_keys(const row_converter& how, const std::byte* from, i64 count, std::byte* to) {
  const auto code = std::get<key_code<K>>(how.codes);
  if (!code.can_miss())
    return map_row<K, K>(from, count, to, [flip = code.flip()](K bits) -> K { return bits ^ flip; });
  map_row<K, K>(from, count, to, [code](K bits) { return Reads ? code.key_of(bits) : code.bits_of_key(bits); });
}

void choose_conversion(row_converter& how, filter_math math, bool reads) {
  with_held_type(math, how.form.type, [&]<class V>(V) {
    (reads ? how.to_width : how.from_width) = sizeof(V);
    if constexpr (std::is_integral_v<V>) {
      const key_code<V>& code = std::get<key_code<V>>(how.codes) = {how.form, math == filter_math::falling_keys};
      if (code.can_miss() || code.flip() != 0) how.convert = reads ? recode_keys<V, true> : recode_keys<V, false>;
    } else {
      with_type(how.form.type, [&]<class T>(T) {
        if (std::is_same_v<T, V> && reads && !how.form.has_nodata) return;
        if constexpr (may_hold<V, T>) how.convert = reads ? read_reals<T, V> : write_reals<T, V>;
      });
    }
  });
}

template <class T>
HWY_NOINLINE void subtract_row(const sample_form& form, const T* __restrict samples, i64 count, T* __restrict row) {
  const T missing = form.missing<T>();
  // The compiler uses vectors only where `has_nodata` is a constant.
  if (form.has_nodata) {
    for (i64 i = 0; i < count; ++i) row[i] = above_background(samples[i], row[i], true, missing);
  } else {
    for (i64 i = 0; i < count; ++i) row[i] = above_background(samples[i], row[i], false, missing);
  }
}

void subtract(const difference_kernel& kernel) {
  for (i64 number = 0; number < kernel.planes(); ++number) {
    const filter_plane plane = kernel.plane(number);
    for (i64 row = 0; row < kernel.down.count; ++row) {
      with_type(kernel.source.type, [&]<class T>(T) {
        subtract_row(kernel.source, reinterpret_cast<const T*>(kernel.source_row(plane, row)), kernel.across.count,
                     reinterpret_cast<T*>(plane.to + row * kernel.down.to_stride));
      });
    }
  }
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

row_converter::row_converter(const sample_form& samples, filter_math math, bool reads)
    : form(samples), from_width(size_of(samples.type)), to_width(from_width) {
  TW_DISPATCH(choose_conversion)(*this, math, reads);
}

void difference_kernel::on_cpu() const { TW_DISPATCH(subtract)(*this); }

}  // namespace tilewave::detail
#endif
