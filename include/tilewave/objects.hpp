#pragma once

// From a mask to labels, and from those to a table. docs/objects.md describes each step.
//
// Samples that are not zero are foreground, and nodata is background. A step works on z, y and x together, and on each
// t and c apart; `planes` takes each z apart too. A `spacing` is one length, {y, x} or {z, y, x}, and takes the place
// of the image's own.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tilewave/operand.hpp>
#include <tilewave/step.hpp>

namespace tilewave {

/// Which pixels are neighbours: the 8 or 26 that touch, or the 4 or 6 that share a face.
enum class connectivity : std::uint8_t { full, face };

struct label_options {
  tilewave::connectivity connectivity = connectivity::full;
  std::optional<tilewave::dtype> dtype{};  ///< By default u32. More objects than it holds are an `overflow_error`.
  bool planes = false;
};

/// Numbers each group of equal neighbours from 1, in the order of their first pixels.
inline constexpr step<label_options> label{"label"};

struct planes_options {
  bool planes = false;
};

/// Numbers the labels that occur from 1, in order of value.
inline constexpr step<planes_options> relabel{"relabel"};

/// A mask of the foreground, and of the background that has no way to the border.
inline constexpr step<planes_options> fill_holes{"fill-holes"};

struct measure_options {
  std::optional<operand> intensity{};
  std::vector<std::string> columns{};  ///< Names of columns or of their groups. By default the usual ones.
  std::vector<double> spacing{};
  bool planes = false;
};

/// A row for each label that occurs, in order.
inline constexpr table_step<measure_options> measure{"measure"};

struct filter_objects_options {
  std::optional<std::int64_t> min_pixels{};
  std::optional<std::int64_t> max_pixels{};
  bool not_on_border = false;
  std::string where{};  ///< A condition of `calc` on the columns of `measure`.
  std::optional<operand> intensity{};
  std::vector<double> spacing{};
  bool planes = false;
};

/// The labels, with 0 for each object that fails a condition.
inline constexpr step<filter_objects_options> filter_objects{"filter-objects"};

struct distance_options {
  std::vector<double> spacing{};
  bool planes = false;
};

/// f32: the Euclidean distance to the nearest background pixel, which is infinite if there is none.
inline constexpr step<distance_options> distance{"distance"};

struct expand_labels_options {
  double distance = 1;
  std::vector<double> spacing{};
  bool planes = false;
};

/// Background within the distance takes the nearest label, and the lowest of several.
inline constexpr step<expand_labels_options> expand_labels{"expand-labels"};

/// It needs a size or a prominence.
struct maxima_options {
  std::vector<std::int64_t> size{};    ///< Of the window in which a peak is the largest: N, {y, x} or {z, y, x}.
  std::optional<double> prominence{};  ///< Every way from a peak to a higher one falls by more than this.
  std::optional<double> above{};       ///< By default the minimum.
  bool planes = false;
};

/// A mask with one pixel for each peak.
inline constexpr step<maxima_options> maxima{"maxima"};

struct watershed_options {
  std::optional<operand> seeds{};  ///< Labels. They must be given.
  std::optional<operand> mask{};
  tilewave::connectivity connectivity = connectivity::face;
  bool planes = false;
};

/// Floods the image from the seeds, lowest values first. The result has their type.
inline constexpr step<watershed_options> watershed{"watershed"};

/// Both numbers count pixels along the axis with the finest spacing. By default they follow from the objects' size.
struct split_objects_options {
  std::optional<double> sigma{};       ///< Of the Gaussian that smooths the distances.
  std::optional<std::int64_t> size{};  ///< Of the window in which an object's centre is the deepest point.
  std::vector<double> spacing{};
  bool planes = false;
};

/// u32 labels of a mask, in which round objects that touch are parted.
inline constexpr step<split_objects_options> split_objects{"split-objects"};

struct overlay_options {
  std::optional<operand> labels{};  ///< They must be given.
  bool outline = false;
  std::optional<double> opacity{};  ///< From 0 to 1. By default 0.4, and 1 for outlines.
};

/// RGB u8: the image, with each label in a colour of its own.
inline constexpr step<overlay_options> overlay{"overlay"};

enum class colour_map : std::uint8_t { labels, viridis, magma, inferno, plasma, terrain, coolwarm, grayscale };

struct colorize_options {
  std::optional<colour_map> map{};  ///< By default `labels` for labels and classes, and else `viridis`.
  interval range{};                 ///< The values of the first and the last colour. By default the extremes.
};

/// RGB u8, or RGBA if the image has nodata, which is transparent.
inline constexpr step<colorize_options> colorize{"colorize"};

}  // namespace tilewave
