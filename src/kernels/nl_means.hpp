#pragma once

#include "kernels/filter.hpp"

namespace tilewave::detail {

/// Non-local means of f32, with NaN for what is missing.
///
/// The offsets go in C order. For each, the squared differences are summed over the patch's planes and within those the
/// colours, then down each column, and then across. Every product and sum is rounded on its own.
///
/// A patch's outermost samples count half, and so does a pixel's match with itself, which noise cannot spoil.
struct nl_means_kernel : filter_frame {
  static constexpr int longest_patch = 11;
  static constexpr int squarings = 5;

  int patch[3]{};  ///< Radii along `deep`, `down` and `across`.
  int search[3]{};
  int colours = 1;  ///< The samples that are compared together: 1, or a pixel's 3.
  float gain = 1;   ///< Of a difference.

  static constexpr float own_weight = 0.5F;

  /// Of the sample that is `at` from a patch's centre along one axis.
  static TW_FORMULA float share_at(i64 at, int radius) {
    return radius > 0 && (at == radius || at == -radius) ? 0.5F : 1;
  }

  [[nodiscard]] TW_FORMULA float gain_in_plane(i64 z) const {
    return share_at(z, patch[0]) == 1 ? gain : gain * 0.70710678F;
  }

  /// (1 - distance)^32, which is near exp(-32 distance). It is 0 where that is tiny, and for NaN.
  static TW_FORMULA float weight_of(float distance) {
    float weight = distance < 0.28F ? 1 - distance : 0;
    TW_UNROLL
    for (int i = 0; i < squarings; ++i) weight *= weight;
    return weight;
  }

  static TW_FORMULA float pull_of(float weight, float other, float own) {
    return weight > 0 ? weight * (other - own) : 0;
  }

  /// A pixel whose own patch has a gap resembles none, and stays as it is.
  static TW_FORMULA float result_of(float own, float pulls, float weights) {
    return canonical(own + pulls / (weights + own_weight));
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
