#pragma once

#include "io/picture/picture.hpp"
#include "io/runs/block_writer.hpp"
#include "io/tiff/codec.hpp"
#include "io/tiff/directory_builder.hpp"
#include "io/tiff/mask.hpp"

namespace tilewave::detail {

inline bool is_pyramid(const output_request& request) { return request.options.pyramid || request.format == "cog"; }

/// A mask is written as black and white.
void widen_mask(const std::byte* mask, i64 count, std::byte* into);

/// Everything about a file to be written but its pixels.
struct tiff_layout {
  explicit tiff_layout(const output_request& request);

  [[nodiscard]] i64 segments_in_page() const;
  [[nodiscard]] bool needs_description() const;

  /// Along the image's axes.
  [[nodiscard]] shape tile() const;

  /// For a page whose segments lie there.
  [[nodiscard]] directory_builder directory(i64 word, bool is_first, const std::vector<i64>& starts,
                                            const std::vector<i64>& sizes) const;

  image_info image;
  picture lengths;
  bool has_levels;
  tiff_codec codec;
  bool is_always_big;
  std::string ome_text;  ///< Empty unless the file is an OME-TIFF.
  std::vector<std::string> notes;
  bool has_predictor = false;
  bool is_tiled = false;
  i64 segment_width = 0;
  i64 segment_height = 0;
  std::optional<mask_strips> mask;
  block_grid grid;  ///< A block is a strip, or a row of tiles.

 private:
  void describe_for_ome();
  void keep_caption();
  void choose_segments();
};

/// Tiles at each resolution: as a COG, or in the subdirectories of an OME-TIFF.
std::unique_ptr<writer> write_pyramid(tiff_layout layout, output_file& file);

}  // namespace tilewave::detail
