// Bilinear blends of gray and RGB bytes. Each staged row is first riffled with the row below, so that one load brings
// all four neighbours of a pixel.
#if defined(TILEWAVE_CPU_WARP_BYTES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWAVE_CPU_WARP_BYTES_INL
#undef TILEWAVE_CPU_WARP_BYTES_INL
#else
#define TILEWAVE_CPU_WARP_BYTES_INL
#endif

#include <array>

#include "cpu/simd-inl.hpp"
#include "formula/number.hpp"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

/// Byte `i` of row `y` goes to `2 * (y * pitch + i)`, and the one below it follows. It reads whole vectors.
HWY_NOINLINE inline void riffle_rows(const u8* from, i64 stride, i64 rows, i64 bytes, u8* to, i64 pitch) {
  const hn::ScalableTag<u8> d;
  for (i64 y = 0; y + 1 < rows; ++y, from += stride, to += 2 * pitch) {
    for (i64 i = 0; i < bytes; i += lanes_of(d))
      hn::StoreInterleaved2(hn::LoadU(d, from + i), hn::LoadU(d, from + stride + i), d, to + 2 * i);
  }
}

/// Where some pixels lie: the offset of each top left neighbour before riffling, and the fractions past it.
struct byte_positions {
  const u8* riffled;
  const i32* offsets;
  const float* across;
  const float* down;
};

using word_tag = hn::ScalableTag<u32>;
using word_vector = hn::Vec<word_tag>;

/// A shuffle of the bytes of each block, in which -1 gives zero.
HWY_INLINE word_vector shuffled(word_vector words, const std::array<i8, 16>& order) {
  const hn::Repartition<i8, word_tag> d;
  return hn::BitCast(word_tag{}, hn::TableLookupBytesOr0(hn::BitCast(d, words), hn::LoadDup128(d, order.data())));
}

/// Byte `Index` of the bytes that each lane has in `words`.
template <int Index>
HWY_INLINE auto byte_in(const word_vector* words) {
  constexpr i8 at = Index % 4;
  alignas(16) static constexpr std::array<i8, 16> order{at,     -1, -1, -1, at + 4,  -1, -1, -1,
                                                        at + 8, -1, -1, -1, at + 12, -1, -1, -1};
  const word_vector word = words[Index / 4];
  const word_vector alone = at == 0   ? hn::And(word, hn::Set(word_tag{}, 0xFF))
                            : at == 3 ? hn::ShiftRight<24>(word)
                                      : shuffled(word, order);
  return hn::ConvertTo(hn::Rebind<float, word_tag>{}, hn::BitCast(hn::RebindToSigned<word_tag>{}, alone));
}

/// The operations of `bilinear`, for one sample. The result is in the low byte.
template <int Samples, int Sample, class Real>
HWY_INLINE word_vector blend_sample(const word_vector* words, Real across, Real down) {
  const Real top_left = byte_in<2 * Sample>(words);
  const Real bottom_left = byte_in<2 * Sample + 1>(words);
  const Real top = top_left + across * (byte_in<2 * (Samples + Sample)>(words) - top_left);
  const Real bottom = bottom_left + across * (byte_in<2 * (Samples + Sample) + 1>(words) - bottom_left);
  const Real shift = hn::Set(hn::DFromV<Real>{}, rounding_shift<float>);
  return hn::BitCast(word_tag{}, top + down * (bottom - top) + shift);
}

template <int Count>
HWY_NOINLINE void blend_gray(byte_positions at, u8* results) {
  const word_tag d;
  const hn::Rebind<float, word_tag> real_d;
  const hn::Rebind<u8, word_tag> narrow;
  // Plain loads are quicker than a gather instruction.
  alignas(64) u32 neighbours[Count];
#pragma GCC unroll 8
  for (int i = 0; i < Count; ++i) {
    std::memcpy(neighbours + i, at.riffled + 2 * i64{at.offsets[i]}, sizeof *neighbours);
    asm("");  // Keeps the compiler from putting a vector together piece by piece.
  }
  for (i64 i = 0; i < Count; i += lanes_of(d)) {
    const word_vector words = hn::Load(d, neighbours + i);
    const word_vector blend =
        blend_sample<1, 0>(&words, hn::Load(real_d, at.across + i), hn::Load(real_d, at.down + i));
    hn::StoreU(hn::TruncateTo(narrow, blend), narrow, results + i);
  }
}

/// Each block holds the neighbours of every fourth pixel.
template <class D>
HWY_INLINE hn::Vec<D> load_neighbours(D d, const u8* riffled, const i32* offsets) {
  if constexpr (hn::MaxLanes(D{}) == 16) {
    return hn::LoadU(d, riffled + 2 * i64{*offsets});
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_neighbours(half, riffled, offsets + lanes_of(half) / 4),
                       load_neighbours(half, riffled, offsets));
  }
}

/// It may write a vector past the last pixel.
template <int Count>
HWY_NOINLINE void blend_colour(byte_positions at, u8* results) {
  const word_tag d;
  const hn::Rebind<float, word_tag> real_d;
  const hn::Repartition<u64, word_tag> pairs;
  alignas(16) static constexpr std::array<i8, 16> red{0, -1, -1, 4, -1, -1, 8, -1, -1, 12, -1, -1, -1, -1, -1, -1};
  alignas(16) static constexpr std::array<i8, 16> green{-1, 0, -1, -1, 4, -1, -1, 8, -1, -1, 12, -1, -1, -1, -1, -1};
  alignas(16) static constexpr std::array<i8, 16> blue{-1, -1, 0, -1, -1, 4, -1, -1, 8, -1, -1, 12, -1, -1, -1, -1};
  std::array<i32, hn::MaxLanes(word_tag{})> filled{};
  for (i32 k = 0; k < lanes_of(d) / 4 * 3; ++k) filled[k] = k + k / 3;
  const auto without_gaps = hn::SetTableIndices(d, filled.data());
  for (i64 i = 0; i < Count; i += lanes_of(d)) {
    word_vector pixels[4];
    for (int k = 0; k < 4; ++k)
      pixels[k] = hn::BitCast(d, load_neighbours(hn::ScalableTag<u8>{}, at.riffled, at.offsets + i + k));
    const auto first = hn::BitCast(pairs, hn::InterleaveLower(d, pixels[0], pixels[1]));
    const auto second = hn::BitCast(pairs, hn::InterleaveLower(d, pixels[2], pixels[3]));
    const auto first_rest = hn::BitCast(pairs, hn::InterleaveUpper(d, pixels[0], pixels[1]));
    const auto second_rest = hn::BitCast(pairs, hn::InterleaveUpper(d, pixels[2], pixels[3]));
    const word_vector words[] = {hn::BitCast(d, hn::InterleaveLower(pairs, first, second)),
                                 hn::BitCast(d, hn::InterleaveUpper(pairs, first, second)),
                                 hn::BitCast(d, hn::InterleaveLower(pairs, first_rest, second_rest))};
    const auto across = hn::Load(real_d, at.across + i);
    const auto down = hn::Load(real_d, at.down + i);
    const word_vector packed = shuffled(blend_sample<3, 0>(words, across, down), red) |
                               shuffled(blend_sample<3, 1>(words, across, down), green) |
                               shuffled(blend_sample<3, 2>(words, across, down), blue);
    hn::StoreU(hn::BitCast(hn::ScalableTag<u8>{}, hn::TableLookupLanes(packed, without_gaps)), hn::ScalableTag<u8>{},
               results + 3 * i);
  }
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
