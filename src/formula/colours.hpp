#pragma once

// Formulas of `each_voxel_kernel` that give colours.

#include "formula/number.hpp"
#include "formula/voxels.hpp"

namespace tilewave::detail {

template <int Samples>
struct colour {
  u8 samples[Samples];
};

/// Hues advance by the golden angle, so labels that are close differ most. No colour is dark or gray.
TW_FORMULA colour<3> colour_of_label(u64 label) {
  const auto hue = static_cast<i32>((label * 0x9E3779B97F4A7C15 >> 48) * 6 * 255 >> 16);
  const auto shade = static_cast<i32>(label * 0xC13FA9A902A6328F >> 58);
  const i32 high = 255 - shade;
  const auto low = static_cast<i32>(label * 0x91E10DA5C79E7B1D >> 58);
  colour<3> made{};
  TW_UNROLL
  for (i32 i = 0; i < 3; ++i) {
    const i32 from_opposite = (hue + (6 - 2 * i) * 255) % (6 * 255) - 3 * 255;
    const i32 share = clamped((from_opposite < 0 ? -from_opposite : from_opposite) - 255, 0, 255);
    made.samples[i] = static_cast<u8>(low + (high - low) * share / 255);
  }
  return made;
}

/// Lays each label's colour over a picture. An outline is the pixels that have another label beside them in the plane.
template <class K>
struct label_colours {
  surroundings labels;
  const u8* picture;
  int samples;  ///< Of the picture: 1 or 3.
  bool only_outlines;
  u32 opacity;  ///< Of 256.

  TW_FORMULA colour<3> operator()(const voxel& at, i64 index) const {
    colour<3> made{};
    TW_UNROLL
    for (int i = 0; i < 3; ++i) made.samples[i] = picture[samples == 1 ? index : 3 * index + i];
    const K* const own = labels.place_of<K>(at);
    if (*own == 0) return made;
    bool is_shown = !only_outlines;
    if (only_outlines)
      labels.for_each_neighbour(at, false,
                                [&](int dz, int dy, int dx) { is_shown |= own[labels.step(dz, dy, dx)] != *own; });
    const colour<3> over = colour_of_label(*own);
    TW_UNROLL
    for (int i = 0; i < 3; ++i) {
      if (is_shown)
        made.samples[i] = static_cast<u8>((over.samples[i] * opacity + made.samples[i] * (256 - opacity) + 128) >> 8);
    }
    return made;
  }
};

/// The colours of labels, with black for 0, or of places in a map. What is missing is transparent black.
template <int Samples>
struct mapped_colours {
  const u8* is_valid;  ///< Optional.
  const u64* labels;   ///< If it is null, the next two serve.
  const u8* places;
  const colour<3>* map;

  TW_FORMULA colour<Samples> operator()(const voxel&, i64 index) const {
    if (is_valid != nullptr && is_valid[index] == 0) return {};
    const colour<3> own = labels == nullptr    ? map[places[index]]
                          : labels[index] == 0 ? colour<3>{}
                                               : colour_of_label(labels[index]);
    colour<Samples> made{own.samples[0], own.samples[1], own.samples[2]};
    if constexpr (Samples == 4) made.samples[3] = 255;
    return made;
  }
};

}  // namespace tilewave::detail
