#include "cpu/quicksort.hpp"

#include <cstring>

#include "cpu/targets.hpp"

#ifndef TW_QUICKSORT_SEED
#define TW_QUICKSORT_SEED
#define VQSORT_ONLY_STATIC 1
#include <hwy/contrib/sort/vqsort.h>

// Highway 1.0 asks its shared library, which is slow to load, for the seed of its pivots. Any seed sorts.
namespace hwy {
struct OwnSeed {
  static void Fill24Bytes(const void* keys, size_t count, void* bytes) {  // NOLINT(readability-identifier-naming)
    const uint64_t seed[3]{reinterpret_cast<uintptr_t>(keys), count, 0x9E3779B97F4A7C15};
    std::memcpy(bytes, seed, sizeof seed);
  }
};
}  // namespace hwy
#define Sorter OwnSeed
#endif

#define HWY_TARGET_INCLUDE "cpu/quicksort.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
bool quicksort(Word* keys, i64 count) {
  // With AVX2 it takes a tenth longer than radix passes.
  if constexpr (VQSORT_ENABLED && HWY_MAX_BYTES >= 64) {
    HWY_ALIGN Word room[hwy::SortConstants::kMaxRows * 2 * 64];
    const hn::detail::SharedTraits<hn::detail::TraitsLane<hn::detail::OrderAscending<Word>>> order;
    hn::Sort(hn::SortTag<Word>(), order, keys, static_cast<std::size_t>(count), room);
    return true;
  }
  return false;
}

bool sort_narrow(u32* keys, i64 count) { return quicksort(keys, count); }
bool sort_wide(u64* keys, i64 count) { return quicksort(keys, count); }

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

bool try_quicksort(u32* keys, i64 count) { return TW_DISPATCH(sort_narrow)(keys, count); }
bool try_quicksort(u64* keys, i64 count) { return TW_DISPATCH(sort_wide)(keys, count); }

}  // namespace tilewave::detail
#endif
