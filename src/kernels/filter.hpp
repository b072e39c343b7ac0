#pragma once

#include <tilewave/filter.hpp>

#include "formula/filter.hpp"
#include "kernels/kernel.hpp"

namespace tilewave::detail {

/// One axis of a filter's work. Positions count from the whole image's corner, and strides are in bytes.
struct filter_axis {
  i64 length = 1;  ///< Of the image.
  i64 before = 0;  ///< The window of position i starts at i - before...
  i64 size = 1;    ///< ...and has this many positions.

  i64 source_first = 0;  ///< The source holds every position that the results need.
  i64 source_count = 1;
  i64 from_stride = 0;

  i64 first = 0;  ///< The results.
  i64 count = 1;
  i64 to_stride = 0;

  /// Where the source has `position`, or -1 beyond a constant border. A position that no result needs gets some place
  /// in the source.
  [[nodiscard]] TW_FORMULA i64 source_index(i64 position, filter_border border) const {
    if (position < 0 || position >= length) {
      if (border == filter_border::constant) return -1;
      if (border == filter_border::reflect) position = reflected(position, length);
    }
    return clamped<i64>(position - source_first, 0, source_count - 1);
  }

 private:
  TW_RARE static i64 reflected(i64 position, i64 length) {
    if (position < 0) position = -1 - position;
    if (position >= 2 * length) position %= 2 * length;
    return position < length ? position : 2 * length - 1 - position;
  }
};

/// A plane of results, and the volume that they come from.
struct filter_plane {
  const std::byte* from;
  std::byte* to;
  i64 nearest;  ///< Where its windows start along the axis `deep`.
};

/// What a filter's kernel reads and writes. Any of the image's axes may play each of the three parts, but the source's
/// pixels are contiguous along `across`. So are the result's, unless it is *turned*: then they are along `down`.
struct filter_frame {
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
  sample_form source;
  sample_form result;
  filter_border border = filter_border::reflect;
  u64 outside = 0;  ///< The bits of the source's elements beyond a constant border.

  filter_axis deep;
  filter_axis down;
  filter_axis across;
  i64 samples = 1;
  bool is_turned = false;

  i64 stack[2] = {1, 1};  ///< Time points and channels.
  i64 from_stack[2]{};
  i64 to_stack[2]{};

  [[nodiscard]] TW_FORMULA i64 planes() const { return stack[0] * stack[1] * deep.count; }

  [[nodiscard]] TW_FORMULA filter_plane plane(i64 number) const {
    const i64 volume = number / deep.count;
    const i64 depth = number - volume * deep.count;
    const i64 outer = volume / stack[1];
    const i64 inner = volume - outer * stack[1];
    return {from + outer * from_stack[0] + inner * from_stack[1],
            to + outer * to_stack[0] + inner * to_stack[1] + depth * deep.to_stride, deep.first + depth - deep.before};
  }

  /// `start` moved to `position` along `axis` of the source. Null stands for everything beyond a constant border.
  [[nodiscard]] TW_FORMULA const std::byte* seek(const std::byte* start, const filter_axis& axis, i64 position) const {
    const i64 index = axis.source_index(position, border);
    return start == nullptr || index < 0 ? nullptr : start + index * axis.from_stride;
  }
};

/// What a kernel makes of a window, and in which terms. A sum is a chain of fused multiply-adds that starts at zero.
enum class filter_math : u8 { single_sum, double_sum, rising_keys, falling_keys };

constexpr bool is_sum(filter_math math) { return math == filter_math::single_sum || math == filter_math::double_sum; }

/// Calls `function` with a zero of the type that holds samples of `type`: a real, or a key of their width.
template <class Function>
void with_held_type(filter_math math, dtype type, const Function& function) {
  if (math == filter_math::single_sum) return function(float{});
  if (math == filter_math::double_sum) return function(double{});
  with_width(size_of(type), function);
}

/// A sum's weights. A few travel among the kernel's arguments, which spares a GPU a launch and many loads.
struct filter_weights {
  const std::byte* table = nullptr;  ///< Null if they are `inside`.
  alignas(double) std::byte inside[400]{};

  [[nodiscard]] TW_FORMULA const std::byte* data() const { return table != nullptr ? table : inside; }
};

/// The weighted sum or the least key down each column of the window, and then across those, unless there is only one.
/// Both go from the window's start to its end. The window is one plane deep.
struct separable_kernel : filter_frame {
  static constexpr i64 widest = 97;

  filter_math math = filter_math::single_sum;
  filter_weights weights;  ///< Those down, and then those across.

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// The mean or the least key of a window that lies along `down`, at a cost that does not depend on its size. It is the
/// method of van Herk, Gil and Werman.
///
/// Each window is cut where the window of the next multiple of the size starts. The part before the cut is summed
/// backwards from there, the rest forwards, and the two are added.
struct sliding_kernel : filter_frame {
  static constexpr i64 shortest = 17;

  filter_math math = filter_math::single_sum;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Slides a square window along y and then along x, and each turns. A GPU may do both at once, and leave out what lies
/// between them.
struct sliding_square_kernel {
  sliding_kernel along_y;
  sliding_kernel along_x;

  void on_cpu() const {
    along_y.on_cpu();
    along_x.on_cpu();
  }
  void on_cuda(cuda_launch& on) const;
};

/// One weighted sum over the whole window. Weights of zero are left out.
struct correlation_kernel : filter_frame {
  filter_math math = filter_math::single_sum;
  filter_weights weights;  ///< In the order of the sum: `down` changes fastest, and `deep` slowest.

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// A run of a footprint's samples along `across`. Its place counts from the window's corner.
struct chord {
  i32 depth;
  i32 row;
  i32 column;
  i32 length;
};

/// The sample that has half of its window, rounded down, before it in rising order. The result is not turned.
struct median_kernel : filter_frame {
  bool skips_missing = false;  ///< The window is its valid samples alone. If it has none, the result is any value.

  const chord* chords = nullptr;  ///< Unless the window is the whole box.
  i64 chord_count = 0;
  i64 covered = 0;  ///< The samples in them.

  [[nodiscard]] TW_FORMULA i64 taps() const {
    return chords != nullptr ? covered : deep.size * down.size * across.size;
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

/// Replaces each result by the source's sample `above_background` of it. A pixel has one sample.
struct difference_kernel : filter_frame {
  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;

  [[nodiscard]] TW_FORMULA const std::byte* source_row(const filter_plane& at, i64 row) const {
    return at.from + (at.nearest - deep.source_first) * deep.from_stride +
           (down.first - down.source_first + row) * down.from_stride;
  }
};

/// Brings a few weights to a GPU among a kernel's arguments, so that the host need not wait for a copy.
struct weights_kernel {
  u32 words[512]{};
  i64 count = 0;
  u32* to = nullptr;

  TW_FORMULA void run(i64 i) const { to[i] = words[i]; }

  void on_cpu() const { std::memcpy(to, words, static_cast<std::size_t>(count) * sizeof(u32)); }
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
