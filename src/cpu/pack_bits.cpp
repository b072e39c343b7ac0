#include "kernels/pack_bits.hpp"

#include <algorithm>

#include "cpu/prefetch.hpp"
#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/pack_bits.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr i64 strip = 1024;

/// A byte for each pixel of a strip.
struct strip_flags {
  HWY_ALIGN u8 flags[strip];

  /// Writes every `stride`th word.
  HWY_INLINE void pack(i64 count, u32* words, i64 stride) {
    std::fill(flags + count, flags + round_up(count, word_bits), 0);
    const hn::CappedTag<u8, word_bits> bytes;
    for (i64 first = 0; first < count; first += word_bits, words += stride) {
      u32 word = 0;
      for (std::size_t lane = 0; lane < word_bits; lane += hn::Lanes(bytes)) {
        u64 bits = 0;
        hn::StoreMaskBits(bytes, hn::Load(bytes, flags + first + lane) != hn::Zero(bytes),
                          reinterpret_cast<u8*>(&bits));
        word |= static_cast<u32>(bits) << lane;
      }
      *words = word;
    }
  }
};

template <class K>
void pack_rows(const pack_bits_kernel& kernel) {
  const foreground_test test = kernel.test;
  const u8 flip = kernel.marks_background ? 1 : 0;
  const K* samples = reinterpret_cast<const K*>(kernel.samples);
  u32* words = kernel.words;
  strip_flags own;
  K set = 0;
  K clear = 0;
  for (i64 row = 0; row < kernel.rows; ++row) {
    for (i64 first = 0; first < kernel.length; first += strip) {
      const i64 count = std::min(strip, kernel.length - first);
      prefetch_ahead(samples, count * i64{sizeof(K)});
      for (i64 i = 0; i < count; ++i) {
        const auto inside = static_cast<K>(test.holds(samples[i]) ? ~K{0} : 0);
        set |= static_cast<K>(samples[i] & inside);
        clear |= static_cast<K>(~samples[i] & inside);
        own.flags[i] = static_cast<u8>((inside & 1) ^ flip);
      }
      own.pack(count, words, 1);
      samples += count;
      words += divide_up(count, word_bits);
    }
  }
  if (kernel.seen != nullptr) kernel.seen[0] |= set;
  if (kernel.seen != nullptr) kernel.seen[1] |= clear;
}

template <class K>
void pack_strip_links(const pack_links_kernel& kernel, const voxel& at, i64 count, u32* words) {
  const foreground_test test = kernel.test;
  const int planes = kernel.grid.planes();
  const K* const samples = kernel.samples.place_of<K>(at);
  strip_flags inside;
  strip_flags linked;
  for (i64 i = 0; i < count; ++i) inside.flags[i] = test.holds(samples[i]) ? 1 : 0;
  inside.pack(count, words, planes);
  for (int plane = 1; plane < planes; ++plane) {
    const voxel way = kernel.direction_of(plane);
    const bool has_row = kernel.samples.has(at, static_cast<int>(way.z), static_cast<int>(way.y), 0);
    const i64 first = has_row ? std::max<i64>(kernel.samples.low.x - at.x - way.x, 0) : count;
    const i64 end = has_row ? std::min(kernel.samples.high.x - at.x - way.x, count) : count;
    const i64 step = kernel.samples.step(static_cast<int>(way.z), static_cast<int>(way.y), static_cast<int>(way.x));
    std::fill_n(linked.flags, count, 0);
    TW_VECTOR_LOOP
    for (i64 i = first; i < end; ++i) linked.flags[i] = inside.flags[i] & (samples[i] == samples[i + step] ? 1 : 0);
    linked.pack(count, words + plane, planes);
  }
}

void pack_bits(const pack_bits_kernel& kernel) {
  with_width(kernel.test.width, [&]<class K>(K) HWY_ATTR { pack_rows<K>(kernel); });
}

void pack_links(const pack_links_kernel& kernel) {
  u32* words = kernel.words;
  for (voxel at; at.volume < kernel.extent.volume; at.next_row(kernel.extent)) {
    for (at.x = 0; at.x < kernel.extent.x; at.x += strip) {
      const i64 count = std::min(strip, kernel.extent.x - at.x);
      with_width(kernel.test.width, [&]<class K>(K) HWY_ATTR { pack_strip_links<K>(kernel, at, count, words); });
      words += divide_up(count, word_bits) * kernel.grid.planes();
    }
  }
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

void pack_bits_kernel::on_cpu() const { TW_DISPATCH(pack_bits)(*this); }
void pack_links_kernel::on_cpu() const { TW_DISPATCH(pack_links)(*this); }

}  // namespace tilewave::detail
#endif
