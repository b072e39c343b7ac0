#pragma once

#include "formula/resample.hpp"
#include "kernels/kernel.hpp"

namespace tilewave::detail {

/// Pixels of a plane, counted from the whole image's corner.
struct rectangle {
  i64 x = 0;
  i64 y = 0;
  i64 width = 0;
  i64 height = 0;

  [[nodiscard]] TW_FORMULA i64 right() const { return x + width; }
  [[nodiscard]] TW_FORMULA i64 bottom() const { return y + height; }
  [[nodiscard]] TW_FORMULA bool meets(const rectangle& other) const {
    return x < other.right() && other.x < right() && y < other.bottom() && other.y < bottom();
  }
};

/// What a kernel that resamples planes reads and writes. Rows are contiguous, and strides are in bytes.
struct resample_frame {
  dtype type = dtype::u8;
  i64 samples = 1;
  bool alpha = false;
  bool has_nodata = false;
  u64 nodata = 0;  ///< The bits of a sample.

  const std::byte* from = nullptr;  ///< The corner of `source` in the first plane.
  rectangle source;                 ///< Holds every pixel of the input that `target` needs.
  i64 from_row = 0;
  i64 stack[3] = {1, 1, 1};  ///< The lengths of the axes before y.
  i64 from_stack[3]{};

  std::byte* to = nullptr;  ///< The corner of `target` in the first plane.
  rectangle target;
  i64 to_row = 0;
  i64 to_plane = 0;

  [[nodiscard]] TW_FORMULA i64 planes() const { return stack[0] * stack[1] * stack[2]; }

  [[nodiscard]] TW_FORMULA const std::byte* source_plane(i64 plane) const {
    if (plane < stack[2]) return from + plane * from_stack[2];
    const i64 outer = plane / stack[2];
    return from + outer / stack[1] * from_stack[0] + outer % stack[1] * from_stack[1] +
           plane % stack[2] * from_stack[2];
  }

  template <class T>
  [[nodiscard]] TW_FORMULA const T* source_pixel(const std::byte* plane, i64 x, i64 y) const {
    return reinterpret_cast<const T*>(plane + (y - source.y) * from_row) + (x - source.x) * samples;
  }

  template <class T>
  [[nodiscard]] TW_FORMULA T* target_pixel(i64 plane, i64 x, i64 y) const {
    return reinterpret_cast<T*>(to + plane * to_plane + (y - target.y) * to_row) + (x - target.x) * samples;
  }
};

/// Lists the spans of some columns, and after them those of some rows.
struct resize_spans_kernel {
  resize_axis across;
  resize_axis down;
  rectangle target;
  resize_span* spans = nullptr;

  TW_FORMULA void run(i64 i) const {
    spans[i] = i < target.width ? across.at(target.x + i) : down.at(target.y + i - target.width);
  }

  void on_cpu() const {
    for (i64 i = 0; i < target.width + target.height; ++i) run(i);
  }
  void on_cuda(cuda_launch& on) const;
};

/// Sums down each column of a pixel's spans, from zero and from the top, and then across those sums from the left.
/// Neither axis shrinks by more than `greatest_shrink`.
struct resize_kernel : resample_frame {
  static constexpr i64 greatest_shrink = 16;

  const resize_span* spans = nullptr;  ///< From `resize_spans_kernel`.
  double inner_across = 0;
  double inner_down = 0;

  dtype result_type = dtype::u8;  ///< If it is not `type`, one of the two is f64.
  bool result_has_nodata = false;
  u64 result_nodata = 0;

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;

  /// Calls `function` with the `sample_rules` of the result, for an input of `T`.
  template <class T, class Function>
  TW_FORMULA void with_result_rules(const Function& function) const {
    if constexpr (std::is_same_v<T, double>) {
      with_type(result_type, [&]<class R>(R) { function(sample_rules<R, double>(result_has_nodata, result_nodata)); });
    } else if (result_type == type) {
      function(sample_rules<T, resize_real<T>>(result_has_nodata, result_nodata));
    } else {
      function(sample_rules<double, resize_real<T>>(false, 0));
    }
  }
};

}  // namespace tilewave::detail
