// A tile's part of the input is first copied to a small buffer, with its border. Rows of a large image often share
// their cache sets, and a slanted line through them would miss at every step.

#include "kernels/warp.hpp"

#include <memory>
#include <vector>

#include "cpu/targets.hpp"

#define HWY_TARGET_INCLUDE "cpu/warp.cpp"
#include <hwy/foreach_target.h>

#include "cpu/interleave-inl.hpp"
#include "cpu/warp_bytes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

inline constexpr i64 stage_bytes = 64 * kib;
inline constexpr int batch = 256;  ///< Pixels whose working values stay in the first cache.

struct alignas(64) warp_scratch {
  i32 offsets[batch];  ///< Of each pixel's top left neighbour in `stage`.
  float across[batch];
  float down[batch];
  u32 words[4][batch];  ///< Four bytes of each neighbour.
  float weights[4][batch];
  u32 column_u[warp_tiling::longest_side];
  u32 column_v[warp_tiling::longest_side];
  std::byte planes[4 * batch * sizeof(float)];
  std::byte packed[4 * batch * sizeof(float)];
  std::byte stage[stage_bytes + cache_line];
  u8 riffled[2 * (stage_bytes + cache_line)];
};

HWY_INLINE void gather_words(const std::byte* base, const i32* offsets, u32* words) {
  const hn::ScalableTag<u32> d;
  const hn::RebindToSigned<decltype(d)> signed_d;
  for (i64 i = 0; i < batch; i += lanes_of(d)) {
    if constexpr (HWY_TARGET == HWY_SCALAR) {
      std::memcpy(words + i, base + offsets[i], sizeof *words);
    } else {
      hn::Store(hn::GatherOffset(d, reinterpret_cast<const u32*>(base), hn::Load(signed_d, offsets + i)), d, words + i);
    }
  }
}

/// Gathers the words at each offset and `apart` bytes, at most four, further on. Plain loads of both at once are
/// quicker than a gather instruction.
HWY_INLINE void gather_neighbours(const std::byte* base, const i32* offsets, int apart, u32* __restrict left,
                                  u32* __restrict right) {
  alignas(64) u64 both[batch];
#pragma GCC unroll 8
  for (int i = 0; i < batch; ++i) {
    std::memcpy(both + i, base + static_cast<u32>(offsets[i]), sizeof *both);
    asm("");  // Keeps the compiler from putting a vector together piece by piece.
  }
  for (int i = 0; i < batch; ++i) {
    left[i] = static_cast<u32>(both[i]);
    right[i] = static_cast<u32>(both[i] >> (8 * apart));
  }
}

/// The sample that starts at bit `shift` of a word.
template <class T>
HWY_INLINE float sample_in(u32 word, int shift) {
  constexpr int spare = 32 - 8 * static_cast<int>(sizeof(T));
  if constexpr (is_real<T>) {
    return cast_bits<float>(word);
  } else if constexpr (std::is_signed_v<T>) {
    return static_cast<float>(static_cast<i32>(word << (spare - shift)) >> spare);
  } else {
    return static_cast<float>(static_cast<i32>(word >> shift & ~0U >> spare));
  }
}

template <class T>
class tiled_warp {
 public:
  tiled_warp(const warp_kernel& kernel, const warp_tiling& tiling, warp_scratch& scratch)
      : kernel_(kernel),
        tiling_(tiling),
        scratch_(scratch),
        pixel_bytes_(static_cast<int>(kernel.samples * i64{sizeof(T)})),
        pitch_(static_cast<int>(round_up(tiling.reach.width * pixel_bytes_ + 4, 32))) {}

  void run() {
    const rectangle& all = kernel_.target;
    const auto tile_at = [&](i64 x, i64 y) {
      return rectangle{x, y, std::min<i64>(tiling_.width, all.right() - x),
                       std::min<i64>(tiling_.height, all.bottom() - y)};
    };
    for (plane_ = 0; plane_ < kernel_.planes(); ++plane_) {
      input_ = kernel_.source_plane(plane_);
      for (rectangle tile = tile_at(all.x, all.y); tile.height > 0;) {
        const rectangle next =
            tile.right() < all.right() ? tile_at(tile.right(), tile.y) : tile_at(all.x, tile.bottom());
        run_tile(tile, next.height > 0 ? kernel_.map.reach(next) : rectangle{});
        tile = next;
      }
    }
  }

 private:
  void run_tile(const rectangle& tile, const rectangle& next_reach) {
    const warp_map& map = kernel_.map;
    const rectangle reach = map.reach(tile);
    if (kernel_.is_blank(reach)) {
      for (i64 y = tile.y; y < tile.bottom(); ++y) {
        std::fill_n(kernel_.target_pixel<T>(plane_, tile.x, y), tile.width * kernel_.samples, kernel_.blank_value<T>());
      }
      return;
    }
    const staged_pixels staged = kernel_.to_stage(reach);
    stage(staged);
    // Where a batch overhangs the tile, it repeats the last column or row.
    for (int i = 0; i < tiling_.width; ++i) {
      const i64 x = std::min(tile.x + i, tile.right() - 1);
      scratch_.column_u[i] = static_cast<u32>(static_cast<i64>(map.u.column_term(x)) - (reach.x << position_bits));
      scratch_.column_v[i] = static_cast<u32>(static_cast<i64>(map.v.column_term(x)) - (reach.y << position_bits));
    }
    const int rows = batch / tiling_.width;
    for (i64 done = 0; done < tile.height; done += rows) {
      prefetch_rows(next_reach, next_reach.height * done / tile.height,
                    next_reach.height * (done + rows) / tile.height);
      for (int row = 0; row < rows; ++row)
        locate(staged, std::min(tile.y + done + row, tile.bottom() - 1), row * tiling_.width);
      run_batch({tile.x, tile.y + done, tile.width, std::min<i64>(rows, tile.height - done)});
    }
  }

  void prefetch_rows(const rectangle& reach, i64 first_row, i64 last_row) const {
    const rectangle& source = kernel_.source;
    const i64 left = std::max(reach.x, source.x);
    const i64 bytes = (std::min(reach.right(), source.right()) - left) * pixel_bytes_;
    const i64 end = std::min({reach.y + last_row, reach.bottom(), source.bottom()});
    for (i64 y = std::max(reach.y + first_row, source.y); y < end && bytes > 0; ++y) {
      const auto* const row = reinterpret_cast<const std::byte*>(kernel_.source_pixel<T>(input_, left, y));
      prefetch<cache_level::second>(row, 0, bytes);
      prefetch<cache_level::second>(row, bytes - 1);
    }
  }

  /// Whether the loops of warp_bytes-inl.hpp apply.
  [[nodiscard]] bool riffles() const {
    return HWY_TARGET != HWY_SCALAR && sizeof(T) == 1 && (pixel_bytes_ == 1 || pixel_bytes_ == 3) && !kernel_.nearest &&
           !kernel_.alpha && !kernel_.has_nodata;
  }

  void stage(const rectangle& staged) {
    const rectangle& source = kernel_.source;
    const hn::ScalableTag<u8> d;
    const i64 bytes = staged.width * pixel_bytes_;
    const bool is_inside = staged.x >= source.x && staged.y >= source.y && staged.bottom() <= source.bottom() &&
                           (source.right() - staged.x) * pixel_bytes_ >= round_up(bytes, lanes_of(d));
    auto* const to = reinterpret_cast<u8*>(scratch_.stage);
    const u8* const from =
        is_inside ? reinterpret_cast<const u8*>(kernel_.source_pixel<T>(input_, staged.x, staged.y)) : to;
    const i64 pitch = pitch_;
    const i64 stride = is_inside ? kernel_.from_row : pitch;
    if (!is_inside) stage_with_border(staged);
#if HWY_TARGET != HWY_SCALAR
    if (riffles()) return riffle_rows(from, stride, staged.height, bytes, scratch_.riffled, pitch);
#endif
    for (i64 y = 0; is_inside && y < staged.height; ++y) {
      for (i64 i = 0; i < bytes; i += lanes_of(d))
        hn::StoreU(hn::LoadU(d, from + y * stride + i), d, to + y * pitch + i);
    }
  }

  void stage_with_border(const rectangle& staged) {
    const rectangle& source = kernel_.source;
    const i64 samples = kernel_.samples;
    const i64 first = std::clamp<i64>(source.x - staged.x, 0, staged.width);
    const i64 last = std::clamp<i64>(source.right() - staged.x, 0, staged.width);
    for (i64 y = 0; y < staged.height; ++y) {
      T* const row = reinterpret_cast<T*>(scratch_.stage + y * pitch_);
      for (i64 x = 0, count = 0; x < staged.width; x += count) {
        count = x >= first && x < last ? last - x : 1;
        if (const T* const found = kernel_.find_pixel<T>(input_, staged.x + x, staged.y + y)) {
          std::copy_n(found, count * samples, row + x * samples);
        } else {
          std::fill_n(row + x * samples, count * samples, kernel_.fill_value<T>());
        }
      }
    }
  }

  /// Finds the positions of one row of the batch.
  HWY_INLINE void locate(const staged_pixels& staged, i64 y, int start) {
    const hn::ScalableTag<u32> d;
    const hn::RebindToSigned<decltype(d)> signed_d;
    const hn::Rebind<float, decltype(d)> real_d;
    const auto row_u = hn::Set(d, static_cast<u32>(static_cast<i64>(kernel_.map.u.row_term(y))));
    const auto row_v = hn::Set(d, static_cast<u32>(static_cast<i64>(kernel_.map.v.row_term(y))));
    const auto bytes_to = [&](hn::Vec<decltype(d)> position, int skipped, i64 length,
                              int stride) __attribute__((always_inline)) {
      const auto pixel = hn::BitCast(signed_d, hn::ShiftRight<position_bits>(position)) - hn::Set(signed_d, skipped);
      return hn::Clamp(pixel, hn::Zero(signed_d), hn::Set(signed_d, static_cast<i32>(length - 2))) *
             hn::Set(signed_d, stride);
    };
    const auto two = hn::Set(real_d, 2.0F);
    const auto mask = hn::Set(d, (1U << position_bits) - 1);
    warp_scratch& work = scratch_;
    for (i64 i = 0, width = tiling_.width; i < width; i += lanes_of(d)) {
      const auto u = hn::Load(d, work.column_u + i) + row_u;
      const auto v = hn::Load(d, work.column_v + i) + row_v;
      hn::Store(bytes_to(u, staged.skipped_x, staged.width, pixel_bytes_) +
                    bytes_to(v, staged.skipped_y, staged.height, pitch_),
                signed_d, work.offsets + start + i);
      hn::Store(hn::Or(hn::BitCast(real_d, hn::And(u, mask)), two) - two, real_d, work.across + start + i);
      hn::Store(hn::Or(hn::BitCast(real_d, hn::And(v, mask)), two) - two, real_d, work.down + start + i);
    }
  }

  /// Goes from the last sample to the first, so that alpha's weights are there for the colours.
  void run_batch(const rectangle& part) {
#if HWY_TARGET != HWY_SCALAR
    if (riffles()) {
      const byte_positions at{scratch_.riffled, scratch_.offsets, scratch_.across, scratch_.down};
      (pixel_bytes_ == 1 ? blend_gray<batch> : blend_colour<batch>)(at, reinterpret_cast<u8*>(scratch_.packed));
      return write(part, reinterpret_cast<const T*>(scratch_.packed));
    }
#endif
    const i64 samples = kernel_.samples;
    T* const planes = reinterpret_cast<T*>(scratch_.planes);
    for (i64 s = samples - 1; s >= 0; --s) {
      const i64 byte = s * i64{sizeof(T)};
      if (s == samples - 1 || (byte + i64{sizeof(T)}) % 4 == 0) gather(scratch_.stage + byte / 4 * 4);
      interpolate(static_cast<int>(byte % 4 * 8), s == samples - 1, samples <= 4 ? planes + s * batch : planes);
      for (i64 row = 0; row < part.height && samples > 4; ++row) {
        T* const to = kernel_.target_pixel<T>(plane_, part.x, part.y + row) + s;
        for (i64 x = 0; x < part.width; ++x) to[x * samples] = planes[row * tiling_.width + x];
      }
    }
    if (samples > 4) return;
    T* const packed = samples == 1 ? planes : reinterpret_cast<T*>(scratch_.packed);
    if (samples > 1) {
      using bits = bits_of<T>;
      interleave(reinterpret_cast<const bits*>(planes), batch, static_cast<int>(samples), batch,
                 reinterpret_cast<bits*>(packed));
    }
    write(part, packed);
  }

  void write(const rectangle& part, const T* packed) const {
    for (i64 row = 0; row < part.height; ++row) {
      std::memcpy(kernel_.target_pixel<T>(plane_, part.x, part.y + row), packed + row * tiling_.width * kernel_.samples,
                  static_cast<std::size_t>(part.width * pixel_bytes_));
    }
  }

  /// One word holds both a small pixel and its right neighbour.
  [[nodiscard]] bool shares_words() const { return pixel_bytes_ <= 2; }

  HWY_NOINLINE void gather(const std::byte* base) {
    if (!kernel_.nearest && !shares_words() && pixel_bytes_ <= 4) {
      for (const int k : {0, 2})
        gather_neighbours(base + k / 2 * pitch_, scratch_.offsets, pixel_bytes_, scratch_.words[k],
                          scratch_.words[k + 1]);
      return;
    }
    for (int k = 0; k < (kernel_.nearest ? 1 : 4); k += shares_words() ? 2 : 1) {
      gather_words(base + k / 2 * pitch_ + k % 2 * pixel_bytes_, scratch_.offsets, scratch_.words[k]);
    }
  }

  HWY_NOINLINE void interpolate(int shift, bool is_last, T* __restrict results) {
    warp_scratch& work = scratch_;
    const u32* const top_right = work.words[shares_words() ? 0 : 1];
    const u32* const bottom_right = work.words[shares_words() ? 2 : 3];
    const int right_shift = shares_words() ? shift + 8 * pixel_bytes_ : shift;
    const auto around = [&](int i) __attribute__((always_inline)) {
      return neighbours<float>{sample_in<T>(work.words[0][i], shift), sample_in<T>(top_right[i], right_shift),
                               sample_in<T>(work.words[2][i], shift), sample_in<T>(bottom_right[i], right_shift)};
    };
    const sample_rules<T, float> rules = kernel_.rules<T>();
    if (kernel_.nearest) {
      for (int i = 0; i < batch; ++i) results[i] = cast_bits<T>(static_cast<bits_of<T>>(work.words[0][i] >> shift));
    } else if (kernel_.alpha && is_last) {
      for (int i = 0; i < batch; ++i) {
        const neighbours<float> opacity = opacities_of(rules, around(i));
        const neighbours<float> weights = alpha_weights(opacity, work.across[i], work.down[i]);
        work.weights[0][i] = weights.top_left;
        work.weights[1][i] = weights.top_right;
        work.weights[2][i] = weights.bottom_left;
        work.weights[3][i] = weights.bottom_right;
        results[i] = rules.rounded(bilinear<T, true>(opacity, work.across[i], work.down[i]));
      }
    } else if (kernel_.alpha) {
      for (int i = 0; i < batch; ++i) {
        results[i] = rules.result(
            weighted_mean<T, false>(colours_of(rules, around(i)),
                                    {work.weights[0][i], work.weights[1][i], work.weights[2][i], work.weights[3][i]}));
      }
    } else if (kernel_.has_nodata) {
      for (int i = 0; i < batch; ++i) {
        results[i] = rules.result(bilinear<T, false>(colours_of(rules, around(i)), work.across[i], work.down[i]));
      }
    } else {
      for (int i = 0; i < batch; ++i)
        results[i] = rules.rounded(bilinear<T, true>(around(i), work.across[i], work.down[i]));
    }
  }

  const warp_kernel& kernel_;
  warp_tiling tiling_;
  warp_scratch& scratch_;
  int pixel_bytes_;
  int pitch_;
  i64 plane_ = 0;
  const std::byte* input_ = nullptr;
};

bool warp_in_tiles(const warp_kernel& kernel) {
  const std::optional<warp_tiling> tiling = kernel.tiling(stage_bytes);
  return tiling && kernel.with_tuned_type([&]<class T>(T) {
    const auto scratch = std::make_unique_for_overwrite<warp_scratch>();
    tiled_warp<T>(kernel, *tiling, *scratch).run();
    return true;
  });
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {
namespace {

/// For the nearest pixels of a map that only scales and shifts. All rows take the same columns, and some are the same.
template <class K>
void pick_columns(const warp_kernel& kernel) {
  const rectangle& source = kernel.source;
  const rectangle& target = kernel.target;
  const i64 step = std::max<i64>(8192 / kernel.samples, 1);
  std::vector<i64> places;
  for (i64 left = target.x; left < target.right(); left += step) {
    places.clear();
    for (i64 x = left; x < std::min(left + step, target.right()); ++x) {
      const i64 column = clamped(kernel.map.u.at(x, target.y) >> position_bits, source.x, source.right() - 1);
      for (i64 s = 0; s < kernel.samples; ++s) places.push_back((column - source.x) * kernel.samples + s);
    }
    for (i64 plane = 0; plane < kernel.planes(); ++plane) {
      const K* earlier = nullptr;
      for (i64 y = target.y; y < target.bottom(); ++y) {
        const K* const row =
            kernel.find_pixel<K>(kernel.source_plane(plane), source.x, kernel.map.v.at(left, y) >> position_bits);
        K* to = kernel.target_pixel<K>(plane, left, y);
        if (std::exchange(earlier, row) == row) {
          std::copy_n(kernel.target_pixel<K>(plane, left, y - 1), places.size(), to);
          continue;
        }
#pragma GCC unroll 8
        for (const i64 place : places) *to++ = row[place];
      }
    }
  }
}

}  // namespace

void warp_kernel::on_cpu() const {
  if (nearest && repeats_edge && source.width > 0 && map.u.along_y == 0 && map.v.along_x == 0)
    return with_width(size_of(type), [this]<class K>(K) { pick_columns<K>(*this); });
  // A tile costs as much as a few dozen single pixels.
  if (target.width * target.height >= 32 && TW_DISPATCH(warp_in_tiles)(*this)) return;
  with_type(type, [&]<class T>(T) {
    for (i64 plane = 0; plane < planes(); ++plane) {
      for (i64 y = target.y; y < target.bottom(); ++y) {
        for (i64 x = target.x; x < target.right(); ++x) warp_pixel<T>(plane, x, y);
      }
    }
  });
}

}  // namespace tilewave::detail
#endif
