#pragma once

// Steps that move pixels. Each treats every plane of a stack alike unless it is given a depth, and updates the spacings
// and the georeferencing. The form that takes an `output` writes the result there; it must have the result's type and
// shape, and must not overlap the input.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <tilewave/operand.hpp>
#include <tilewave/step.hpp>

namespace tilewave {

/// In pixels. Two zeros leave it unset.
struct plane_size {
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t depth = 0;  ///< Zero leaves z alone.
};

/// `automatic` is `nearest` for an image of classes, and `linear` for any other. The last three are for `resize`.
enum class interpolation : std::uint8_t { linear, nearest, automatic, mode, cubic, lanczos };

/// What lies beyond the input of a warp: the fill, or the nearest pixel of the edge.
enum class warp_border : std::uint8_t { constant, edge };

struct warp_options {
  /// {A, B, C, D, E, F} takes the input's (x, y) to (Ax + By + C, Dx + Ey + F), with pixel centres at +0.5.
  /// It excludes `scale`, `rotate` and `shift`.
  std::optional<std::array<double, 6>> matrix{};

  /// About the input's centre, which goes to the result's centre plus `shift`.
  double scale = 1;
  double rotate = 0;  ///< Degrees, counter-clockwise as seen.
  std::array<double, 2> shift{};

  plane_size size{};  ///< The result's. By default the input's.
  bool fit = false;   ///< Make the result just hold the whole input, wherever a shift would put it.

  tilewave::interpolation interpolation = tilewave::interpolation::automatic;
  warp_border border = warp_border::constant;

  /// Every sample beyond a constant border, alpha too. By default it is nodata, or 0 if there is alpha or no nodata.
  std::optional<scalar> fill{};

  /// An image whose grid on the earth the result gets. It excludes every other way to give the map and the size.
  std::optional<operand> like{};

  /// In place of `matrix`: three rows of four, which give x, y and z of the result from (x, y, z, 1) of the input.
  std::optional<std::array<double, 12>> volume_matrix{};
};

/// Applies an affine map. Colour is weighted by alpha. Only valid samples are mixed, and a result is missing where the
/// nearest sample is. Whole shifts, and quarter turns with `fit`, are exact. Throws `invalid_argument` for a singular
/// matrix.
inline constexpr step<warp_options> warp{"warp"};

struct deskew_options {
  double angle = 0;        ///< Degrees between the light sheet and the way that the stage moves. It must be given.
  bool coverslip = false;  ///< Also turn the stack, so that its planes lie level and are one pixel apart.
  char axis = 'x';         ///< 'x' or 'y': that along which each plane is shifted against the one before.
  std::vector<double> spacing{};  ///< {stage step, y, x}, in place of the image's own.
  tilewave::interpolation interpolation = tilewave::interpolation::automatic;
  std::optional<scalar> fill{};
};

/// Shears a light-sheet stack by its own spacing, so that things get their true shapes.
inline constexpr step<deskew_options> deskew{"deskew"};

/// It needs one of `size`, `scale`, `scales`, `isotropic` and `fit`.
struct resize_options {
  plane_size size{};
  std::optional<double> scale{};  ///< Each side is rounded to the nearest whole number, and is at least 1.
  tilewave::interpolation interpolation = tilewave::interpolation::automatic;
  std::vector<double> scales{};       ///< {y, x} or {z, y, x}.
  bool isotropic = false;             ///< Bring every space axis to the finest spacing.
  std::optional<std::int64_t> fit{};  ///< The length of the plane's longer side.
};

/// Takes the area average along an axis that shrinks, and interpolates linearly along one that grows. Alpha and nodata
/// are as for `warp`, and an average is missing only if all of its area is.
inline constexpr step<resize_options> resize{"resize"};

struct crop_options {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;

  /// In place of those: {west, south, east, north} on the map. It keeps every pixel that they touch.
  std::optional<std::array<double, 4>> bounds{};
};

/// Keeps a rectangle, which must lie inside the image.
inline constexpr step<crop_options> crop{"crop"};

/// What lies beyond the input: the fill, the nearest pixel of the edge, or the mirror image (c b a | a b c).
enum class pad_border : std::uint8_t { constant, edge, reflect };

struct pad_options {
  std::array<std::int64_t, 4> margins{};  ///< Left, top, right and bottom.
  pad_border border = pad_border::constant;
  std::optional<scalar> fill{};  ///< As for `warp`.
};

/// Adds pixels around each plane.
inline constexpr step<pad_options> pad{"pad"};

/// The axes that become the columns and the rows: x and z, or y and z.
enum class side_plane : std::uint8_t { xz, yz };

struct reslice_options {
  side_plane plane = side_plane::xz;
};

/// A stack as seen from the front or the side, with its spacing.
inline constexpr step<reslice_options> reslice{"reslice"};

/// Joins the input and `images` along an axis, which they may lack. They must agree in type and along every other axis.
TILEWAVE_API image stack(const image_view& input, char axis, const std::vector<operand>& images,
                         const executor& on = default_executor());
TILEWAVE_API lazy stack(const lazy& input, char axis, const std::vector<operand>& images);

/// Reverses the axis 'x', 'y' or 'z'.
TILEWAVE_API image flip(const image_view& input, char axis, const executor& on = default_executor());
TILEWAVE_API void flip(const image_view& input, const view& output, char axis, const executor& on = default_executor());
TILEWAVE_API lazy flip(const lazy& input, char axis);

/// Takes positions along the axis 't', 'z', 'c' or 's', in the order given. A negative index counts from the end, and a
/// single one drops the axis. The result has alpha if the input's alpha comes last among several.
TILEWAVE_API image pick(const image_view& input, char axis, const std::vector<std::int64_t>& indices,
                        const executor& on = default_executor());
TILEWAVE_API void pick(const image_view& input, const view& output, char axis, const std::vector<std::int64_t>& indices,
                       const executor& on = default_executor());
TILEWAVE_API lazy pick(const lazy& input, char axis, const std::vector<std::int64_t>& indices);

/// The same by text with commas in it: indices, Python's slices such as "0:10:2", and names along 'c' or 's'.
TILEWAVE_API image pick_named(const image_view& input, char axis, std::string_view names,
                              const executor& on = default_executor());
TILEWAVE_API lazy pick_named(const lazy& input, char axis, std::string_view names);

}  // namespace tilewave
