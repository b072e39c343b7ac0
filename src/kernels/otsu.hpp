#pragma once

#include "formula/stretch.hpp"
#include "kernels/kernel.hpp"

namespace tilewave::detail {

/// How many values some bins hold, and the sum of their positions.
struct exact_class {
  u64 count = 0;
  u128 moment = 0;
};

/// The variance between `below` and the rest of `all`, but for a constant factor.
TW_FORMULA double variance_between(const exact_class& below, const exact_class& all) {
  if (below.count == 0 || below.count == all.count) return 0;
  const double gap = to_double(all.moment * below.count - below.moment * all.count);
  return gap * gap / (static_cast<double>(below.count) * static_cast<double>(all.count - below.count));
}

/// The same as scikit-image rounds it: weights in f32, and moments in the type of the bins' centres.
template <class Real>
struct rounded_class {
  float weight = 0;
  Real moment = 0;
};

template <class Real>
TW_FORMULA Real variance_between(const rounded_class<Real>& below, const rounded_class<Real>& above) {
  const Real gap = below.moment / below.weight - above.moment / above.weight;
  return below.weight * above.weight * (gap * gap);
}

/// Rounding can ruin the search, where the values are huge, or far from zero beside their range. These are exact.
TW_FORMULA bool is_sound_split(double variance, double best) { return variance >= 0.99 * best; }

/// Finds Otsu's level from the count of each key of an integer type of up to 16 bits. It leaves a stretch from that
/// level to the next, which makes the mask, so the host need not wait for it.
struct otsu_kernel {
  static constexpr i64 most_values = i64{1} << 36;  ///< Up to here, moments are exact in f64.

  dtype type = dtype::u8;
  const u64* counts = nullptr;
  i64 values = 0;  ///< No fewer than were counted.
  stretch_terms<float>* terms = nullptr;

  TW_FORMULA void put_level(double level) const {
    *terms =
        stretch_terms<float>::between(level, level + 1, {.integer_input = true, .integer_output = true, .white = 255});
  }

  void on_cpu() const;  ///< Beside the search for any type, in src/operations/tone.
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
