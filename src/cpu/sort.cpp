// A radix sort of as many leading bits as nearly tell the keys apart, and then the same for each group that is tied.
// Keys without values go to a quicksort, where it has AVX-512.

#include "kernels/sort.hpp"

#include <bit>
#include <cstring>
#include <numeric>
#include <span>
#include <vector>

#include "core/host.hpp"
#include "cpu/quicksort.hpp"
#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/sort.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class Word, bool HasValue>
struct record {
  Word key;
  Word value;
};

template <class Word>
struct record<Word, false> {
  Word key;
};

template <class Word, bool HasValue>
class sorter {
  using item = record<Word, HasValue>;
  static constexpr i64 longest_inserted = 24;
  static constexpr i64 longest_ranked = 32;
  static constexpr int widest_digit = 11;

 public:
  sorter(const sort_kernel& kernel, std::byte* room) : kernel_(kernel), room_(reinterpret_cast<item*>(room)) {}

  template <class K>
  void sort_segment(i64 start, i64 count) {
    const key_order order = kernel_.order;
    const K* const keys = reinterpret_cast<const K*>(kernel_.keys) + start;
    item* const items = room_;
    const auto fill = [&](auto value_at) HWY_ATTR {
      TW_VECTOR_LOOP
      for (i64 i = 0; i < count; ++i) {
        items[i].key = order.key_of(Word{keys[i]});
        if constexpr (HasValue) items[i].value = static_cast<Word>(value_at(start + i));
      }
    };
    if (!HasValue || kernel_.values == nullptr) {
      fill([](i64 at) { return at; });
    } else if (sizeof(Word) == 4 || kernel_.payload.width == 4) {
      fill([values = reinterpret_cast<const u32*>(kernel_.values)](i64 at) { return values[at]; });
    } else {
      fill([values = reinterpret_cast<const u64*>(kernel_.values)](i64 at) { return values[at]; });
    }
    item* const sorted = sort(items, items + count, count);
    if constexpr (HasValue)
      kernel_.payload.result_width == 4 ? write_values<u32>(sorted, start, count)
                                        : write_values<u64>(sorted, start, count);
    if (kernel_.sorted_keys != nullptr)
      write_keys(keys, std::span(sorted, count), reinterpret_cast<K*>(kernel_.sorted_keys) + start);
  }

 private:
  template <class V>
  void write_values(const item* sorted, i64 start, i64 count) const {
    V* const to = reinterpret_cast<V*>(kernel_.sorted_values) + start;
    const auto addend = static_cast<V>(kernel_.addend(start));
    TW_VECTOR_LOOP
    for (i64 i = 0; i < count; ++i) to[i] = static_cast<V>(sorted[i].value) + addend;
  }

  /// A float's zeros have one key, and so have its NaNs. Those elements are found again in their order.
  template <class K>
  void write_keys(const K* keys, std::span<item> sorted, K* to) const {
    const key_order order = kernel_.order;
    const auto first_from = [&](u64 key) {
      return std::ranges::lower_bound(sorted, static_cast<Word>(key), {}, &item::key) - sorted.begin();
    };
    const i64 count = std::ssize(sorted);
    i64 zero = order.is_of_reals() ? first_from(order.key_of(Word{0})) : count;
    const bool has_zeros = zero < count && sorted[zero].key == order.key_of(Word{0});
    const bool has_twins = has_zeros || (order.is_of_reals() && sorted.back().key == order.last);
    if (has_twins) {
      const Word zero_key = order.key_of(Word{0});
      i64 last = first_from(order.last);
      i64 twins = 0;
      // The other half of the room is free, and the keys may be about to be overwritten.
      K* const kept = reinterpret_cast<K*>(sorted.data() == room_ ? room_ + count : room_);
      for (i64 i = 0; i < count; ++i) {
        const Word key = order.key_of(Word{keys[i]});
        kept[twins] = keys[i];
        twins += (key == zero_key) | (key == order.last) ? 1 : 0;
      }
      write_plain_keys(sorted, to);
      for (i64 i = 0; i < twins; ++i) to[order.key_of(Word{kept[i]}) == order.last ? last++ : zero++] = kept[i];
    } else {
      write_plain_keys(sorted, to);
    }
  }

  template <class K>
  void write_plain_keys(std::span<item> sorted, K* to) const {
    const key_order order = kernel_.order;
    const item* const from = sorted.data();
    const i64 count = std::ssize(sorted);
    TW_VECTOR_LOOP
    for (i64 i = 0; i < count; ++i) to[i] = static_cast<K>(order.bits_of_key(from[i].key));
  }

  static void insert_each(item* items, i64 count) {
    for (i64 i = 1; i < count; ++i) {
      const item next = items[i];
      i64 at = i;
      for (; at > 0 && items[at - 1].key > next.key; --at) items[at] = items[at - 1];
      items[at] = next;
    }
  }

  /// Counts the items that come before each, with no branch that the keys decide.
  static HWY_NOINLINE item* rank_each(const item* items, item* sorted, i64 count) {
    Word keys[longest_ranked]{};
    Word ranks[longest_ranked]{};
    for (i64 i = 0; i < count; ++i) keys[i] = items[i].key;
    for (Word other = 0; other < static_cast<Word>(count); ++other) {
      const Word key = items[other].key;
      for (Word i = 0; i < longest_ranked; ++i) ranks[i] += (key < keys[i]) | ((key == keys[i]) & (other < i)) ? 1 : 0;
    }
    for (i64 i = 0; i < count; ++i) sorted[ranks[i]] = items[i];
    return sorted;
  }

  template <int Passes>
  HWY_NOINLINE item* sort_digits(item* items, item* spare, i64 count, Word lowest, int shift, int bits) {
    const Word mask = (Word{1} << bits) - 1;
    for (int pass = 0; pass < Passes; ++pass) std::fill_n(places_[pass], mask + 1, 0);
    for (i64 i = 0; i < count; ++i) {
      Word rest = (items[i].key - lowest) >> shift;
#pragma GCC unroll 4
      for (int pass = 0; pass < Passes; ++pass, rest >>= bits) ++places_[pass][rest & mask];
    }
    for (int pass = 0; pass < Passes; ++pass, shift += bits, std::swap(items, spare)) {
      u32* const places = places_[pass];
      std::exclusive_scan(places, places + mask + 1, places, u32{0});
#pragma GCC unroll 4
      for (i64 i = 0; i < count; ++i) {
        const item next = items[i];
        spare[places[(next.key - lowest) >> shift & mask]++] = next;
      }
    }
    return items;
  }

  /// Returns which of the two holds the result.
  item* sort(item* items, item* spare, i64 count) {
    if (HWY_TARGET != HWY_SCALAR && count > 4 && count <= longest_ranked) return rank_each(items, spare, count);
    if (count <= longest_inserted) {
      insert_each(items, count);
      return items;
    }
    Word lowest = items[0].key;
    Word highest = lowest;
    Word differing = 0;
    Word falls = 0;
    for (i64 i = 1; i < count; ++i) {
      lowest = std::min(lowest, items[i].key);
      highest = std::max(highest, items[i].key);
      differing |= items[i].key ^ items[i - 1].key;
      falls |= items[i].key < items[i - 1].key ? 1 : 0;
    }
    if (falls == 0) return items;
    const int top = static_cast<int>(std::bit_width(static_cast<Word>(highest - lowest)));
    const int bits = top - std::countr_zero(differing);
    if constexpr (!HasValue) {
      if (bits > widest_digit && try_quicksort(&items->key, count)) return items;
    }
    const int count_bits = static_cast<int>(std::bit_width(static_cast<u64>(count)));
    const int widest = std::min(count_bits, widest_digit);
    const int passes = (std::min(bits, count_bits + 6) + widest - 1) / widest;
    const int covered = std::min(bits, passes * widest);
    const auto by_digits = passes == 1   ? &sorter::sort_digits<1>
                           : passes == 2 ? &sorter::sort_digits<2>
                           : passes == 3 ? &sorter::sort_digits<3>
                                         : &sorter::sort_digits<4>;
    item* const sorted =
        (this->*by_digits)(items, spare, count, lowest, top - covered, (covered + passes - 1) / passes);
    for (i64 i = 1; covered < bits && i < count; ++i) {
      if (sorted[i].key >= sorted[i - 1].key) continue;
      const auto is_tied = [&, lead = (sorted[i].key - lowest) >> (top - covered)](i64 at) {
        return (sorted[at].key - lowest) >> (top - covered) == lead;
      };
      i64 first = i - 1;
      while (first > 0 && is_tied(first - 1)) --first;
      while (i + 1 < count && is_tied(i + 1)) ++i;
      const item* const group = sort(sorted + first, (sorted == items ? spare : items) + first, i + 1 - first);
      if (group != sorted + first) std::copy_n(group, i + 1 - first, sorted + first);
    }
    return sorted;
  }

  const sort_kernel& kernel_;
  item* room_;
  u32 places_[4][1 << widest_digit];
};

template <class Word, bool HasValue>
void sort_segments(const sort_kernel& kernel, std::byte* room) {
  sorter<Word, HasValue> worker(kernel, room);
  with_width(kernel.order.width, [&]<class K>(K) HWY_ATTR {
    if constexpr (sizeof(K) <= sizeof(Word) && (HasValue || sizeof(K) == 8 || sizeof(Word) == 4)) {
      for (i64 segment = 0; segment < kernel.segments.count; ++segment) {
        if (const i64 length = kernel.segments.length(segment); length > 0)
          worker.template sort_segment<K>(kernel.segments.start(segment), length);
      }
    }
  });
}

void sort(const sort_kernel& kernel, std::byte* room) {
  const bool is_wide = std::max(kernel.order.width, kernel.payload.width) == 8;
  if (kernel.payload.width > 0) return (is_wide ? sort_segments<u64, true> : sort_segments<u32, true>)(kernel, room);
  (is_wide ? sort_segments<u64, false> : sort_segments<u32, false>)(kernel, room);
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void sort_kernel::on_cpu() const {
  if (!segments.passes_check()) return;
  const i64 needed = room_on_cpu(segments.offsets != nullptr);
  const std::shared_ptr<std::byte> own = needed > scratch_bytes ? allocate_host(needed) : nullptr;
  TW_DISPATCH(sort)(*this, own ? own.get() : scratch);
}

}  // namespace tilewave::detail
#endif
