#pragma once

// Words that several threads of either device change at once, in no particular order.

#include "formula/number.hpp"

namespace tilewave::detail {

/// A GPU may give an older value.
template <class T>
TW_FORMULA T atomic_load(const T& word) {
#ifdef __CUDA_ARCH__
  return word;
#else
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
#endif
}

template <class T>
TW_FORMULA void atomic_store(T& word, T value) {
#ifdef __CUDA_ARCH__
  word = value;
#else
  __atomic_store_n(&word, value, __ATOMIC_RELAXED);
#endif
}

/// Writes `value` if the word is `expected`. Returns what it was.
template <class T>
TW_FORMULA T atomic_replace(T& word, T expected, T value) {
#ifdef __CUDA_ARCH__
  using native = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  return atomicCAS(reinterpret_cast<native*>(&word), expected, value);
#else
  __atomic_compare_exchange_n(&word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#endif
}

/// Returns the old value.
template <class T>
TW_FORMULA T atomic_add(T& word, std::type_identity_t<T> amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>*>(&word), amount);
#else
  return __atomic_fetch_add(&word, amount, __ATOMIC_RELAXED);
#endif
}

/// Of 128 bits, low word first.
TW_FORMULA void atomic_add(u64 (&words)[2], u128 amount) {
  const auto low = static_cast<u64>(amount);
  const u64 high = static_cast<u64>(amount >> 64) + (low != 0 && atomic_add(words[0], low) + low < low ? 1 : 0);
  if (high != 0) atomic_add(words[1], high);
}

/// The word holds a double.
TW_FORMULA double atomic_add_real(u64& word, double amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<double*>(&word), amount);
#else
  for (u64 old = atomic_load(word);;) {
    const u64 found = atomic_replace(word, old, cast_bits<u64>(cast_bits<double>(old) + amount));
    if (found == old) return cast_bits<double>(old);
    old = found;
  }
#endif
}

/// Returns the old value, or one between that and the new one.
template <class T>
TW_FORMULA T atomic_max(T& word, std::type_identity_t<T> candidate) {
#ifdef __CUDA_ARCH__
  using native = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  return atomicMax(reinterpret_cast<native*>(&word), candidate);
#else
  T old = atomic_load(word);
  while (old < candidate &&
         !__atomic_compare_exchange_n(&word, &old, candidate, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return old;
#endif
}

}  // namespace tilewave::detail
