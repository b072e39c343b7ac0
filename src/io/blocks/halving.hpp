#pragma once

#include <tilewave/image.hpp>

#include "io/bytes.hpp"

namespace tilewave::detail {

/// Makes a pyramid's next level, in which a pixel stands for 2 x 2, or for fewer at an odd edge.
///
/// It is the mean of the valid samples, with colour weighted by alpha and ties rounded to even. For classes and masks
/// it is the commonest of them, and the least of several.
class halving {
 public:
  /// The axis `x` must follow `y`.
  explicit halving(const image_info& image);

  /// Lengths, or an even origin, in the next level.
  [[nodiscard]] shape of(shape lengths) const;

  /// `from` is contiguous from its axis `x` on, and has all samples of its pixels if one is alpha. `to` is contiguous.
  void apply(const std::byte* from, const shape& strides, const shape& extent, std::byte* to) const;

 private:
  dtype type_;
  int y_;
  int alpha_axis_;  ///< -1 without alpha.
  i64 alpha_position_;
  std::optional<u64> nodata_;
  u64 beside_nodata_ = 0;
  bool takes_mode_;
};

}  // namespace tilewave::detail
