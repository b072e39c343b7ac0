#include <cmath>
#include <numbers>

#include "core/missing.hpp"
#include "core/scalar.hpp"
#include "graph/describe.hpp"
#include "operations/geometry/plane.hpp"
#include "operations/geometry/resample_node.hpp"
#include "operations/geometry/volume_warp.hpp"
#include "operations/geometry/warp_like.hpp"

namespace tilewave::detail {
namespace {

/// {a, b, d, e} takes (x, y) to (ax + by, dx + ey).
using linear_map = std::array<double, 4>;

double finite(double value) {
  return clamped(value, std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max());
}

/// Empty if the determinant is lost in the rounding of its two products. Exponents are kept apart from significands, so
/// that no finite matrix overflows on the way.
std::optional<linear_map> inverse_of(const linear_map& map) {
  linear_map significand{};
  std::array<int, 4> exponent{};
  for (std::size_t i = 0; i < 4; ++i) {
    significand[i] = std::frexp(map[i], &exponent[i]);
    if (map[i] == 0) exponent[i] = -10000;
  }
  const int top = std::max(exponent[0] + exponent[3], exponent[1] + exponent[2]);
  const double a = std::ldexp(significand[0], exponent[0] + exponent[3] - top);
  const double b = std::ldexp(significand[1], exponent[1] + exponent[2] - top);
  const double product = b * significand[2];
  const double determinant = std::fma(a, significand[3], -product) - std::fma(b, significand[2], -product);
  if (std::abs(determinant) <= 0x1p-51 * std::abs(product)) return std::nullopt;
  const auto entry = [&](std::size_t i) { return finite(std::ldexp(significand[i] / determinant, exponent[i] - top)); };
  return linear_map{entry(3), -entry(1), -entry(2), entry(0)};
}

linear_map linear_part(const warp_options& options) {
  if (options.matrix) {
    const auto [a, b, c, d, e, f] = *options.matrix;
    return {a, b, d, e};
  }
  // Whole quarter turns are taken out in degrees, where that is exact.
  int quarters = 0;
  const double angle = std::remquo(options.rotate, 90.0, &quarters) * (std::numbers::pi / 180);
  double cosine = options.scale * std::cos(angle);
  double sine = options.scale * std::sin(angle);
  for (int turn = 0; turn < (quarters % 4 + 4) % 4; ++turn) cosine = -std::exchange(sine, cosine);
  return {cosine, sine, -sine, cosine};
}

linear_map inverse_for(const checker& check, const warp_options& options) {
  const std::optional<linear_map> inverse = inverse_of(linear_part(options));
  if (!inverse) check.refuse("the matrix is singular: it flattens the image to a line. A*E must differ from B*D.");
  return *inverse;
}

void check_warp_options(const checker& check, const warp_options& options) {
  const bool is_similarity = options.scale != 1 || options.rotate != 0 || options.shift != std::array<double, 2>{};
  const bool has_matrix = options.matrix || options.volume_matrix;
  if (options.matrix && options.volume_matrix) check.refuse("it is given two matrices. Give one.");
  if (options.size.depth != 0 && !options.volume_matrix)
    check.refuse("a size with a depth needs a matrix of twelve numbers.");
  if (options.volume_matrix) checked_inverse(check, *options.volume_matrix);
  check_warp_interpolation(check, options.interpolation);
  if (has_matrix && is_similarity) {
    check.refuse("a matrix excludes scale, rotate and shift. Give one or the other.");
  }
  if (options.like && (has_matrix || is_similarity || is_set(options.size) || options.fit))
    check.refuse("--like gives the map and the size, so it excludes matrix, scale, rotate, shift and size.");
  if (options.like && std::holds_alternative<scalar>(options.like->value()))
    check.refuse("--like takes an image, not a number.");
  for (const double entry : options.matrix.value_or(pixel_map{})) {
    if (!std::isfinite(entry)) check.refuse("the matrix must hold finite numbers, not {}.", entry);
  }
  check_scale(check, options.scale);
  for (const double value : {options.rotate, options.shift[0], options.shift[1]}) {
    if (!std::isfinite(value)) check.refuse("the angle and the shift must be finite numbers, not {}.", value);
  }
  if (is_set(options.size)) checked_size(check, options.size);
  if (is_set(options.size) && options.fit) check.refuse("a size and fit exclude each other. Give one.");
  if (options.border == warp_border::edge && options.fill.value_or(0) != 0) {
    check.refuse("the edge border has no fill. Use the constant border, or leave the fill out.");
  }
  inverse_for(check, options);
}

plane_size result_size(const checker& check, const warp_options& options, plane_size input) {
  if (!options.fit || input.width == 0 || input.height == 0) return is_set(options.size) ? options.size : input;
  const auto side = [&](double along_x, double along_y) {
    return pixels_to_hold(std::abs(along_x) * static_cast<double>(input.width) +
                          std::abs(along_y) * static_cast<double>(input.height));
  };
  const auto [a, b, d, e] = linear_part(options);
  return checked_size(check, side(a, b), side(d, e));
}

/// To positions from the input's corner. It turns about a point whose image is known exactly, so that nothing cancels.
warp_map map_between(plane_size input, plane_size result, const warp_options& options, const linear_map& inverse) {
  const auto middle = [](i64 length) { return static_cast<double>(length) / 2; };
  std::array pivot{middle(result.width), middle(result.height)};
  std::array shown{middle(input.width), middle(input.height)};
  if (options.matrix && !options.fit) {
    pivot = {(*options.matrix)[2], (*options.matrix)[5]};
    shown = {0, 0};
  } else if (!options.fit) {
    pivot = {pivot[0] + options.shift[0], pivot[1] + options.shift[1]};
  }
  return {{inverse[0], inverse[1], pivot[0], pivot[1], shown[0]},
          {inverse[2], inverse[3], pivot[0], pivot[1], shown[1]}};
}

double at_corner(const warp_axis& axis) {
  return axis.offset - axis.along_x * axis.pivot_x - axis.along_y * axis.pivot_y;
}

/// Whether every pixel's centre falls on one of the input's.
bool hits_centres(const warp_axis& axis) {
  const auto is_whole = [](double value) { return std::abs(value) < 0x1p40 && value == std::floor(value); };
  return is_whole(axis.along_x) && is_whole(axis.along_y) &&
         is_whole(at_corner(axis) + (axis.along_x + axis.along_y - 1) / 2);
}

bool copies_pixels(const warp_options& options, const image_info& input, const warp_map& map) {
  return takes_nearest(options.interpolation, input) || (hits_centres(map.u) && hits_centres(map.v));
}

image_info infer_warp(const inference& in, const warp_options& options) {
  const plane_size old = plane_of(in.check, in.image());
  const plane_size size = result_size(in.check, options, old);
  fill_for(in.check, options.fill, in.image());
  const auto [u, v] = map_between(old, size, options, inverse_for(in.check, options));
  const image_info result =
      with_geometry(in, size, pixel_map{u.along_x, u.along_y, at_corner(u), v.along_x, v.along_y, at_corner(v)});
  return copies_pixels(options, in.image(), {u, v}) ? result : blended(in.check, result);
}

node_ptr lower_warp(const lowering& in, const warp_options& options) {
  const plane_size size = plane_of(in.check, in.result());
  warp_kernel how;
  how.map = map_between(plane_of(in.check, in.info()), size, options, inverse_for(in.check, options));
  how.nearest = copies_pixels(options, in.info(), how.map);
  how.repeats_edge = options.border == warp_border::edge;
  how.fill = cast_to_bits(fill_for(in.check, options.fill, in.info()), in.info().type);
  if (!how.nearest) {
    how.map.u.offset -= 0.5;
    how.map.v.offset -= 0.5;
  }
  return warped(in.call, in.image(), size.width, size.height, how);
}

argument_value get_matrix(const warp_options& options) {
  if (options.volume_matrix) return member_traits<voxel_map>::get(*options.volume_matrix, {});
  return options.matrix ? member_traits<pixel_map>::get(*options.matrix, {}) : argument_value();
}

void set_matrix(warp_options& options, const argument_value& given) {
  const std::size_t count = numbers_in(given).size();
  if (count != 6 && count != 12) checker("warp").refuse("the matrix must be 6 or 12 numbers, not {}.", count);
  if (count == 6) options.matrix = member_traits<pixel_map>::set(given, {});
  if (count == 12) options.volume_matrix = member_traits<voxel_map>::set(given, {});
}

const auto warp_description =
    describe(warp, step_family::geometry, "Scale, rotate and shift, or apply any affine matrix")
        .details(
            "Colour is weighted by alpha, and only valid samples are mixed. A result is missing where the nearest "
            "sample is. Whole shifts, and quarter "
            "turns with the size `fit`, are exact.")
        .example("warp --scale 0.65 --rotate 17 --shift 20,-10")
        .parameter({.name = "matrix",
                    .placeholder = "A,B,C,D,E,F",
                    .help = "Take (x, y) to (Ax + By + C, Dx + Ey + F), with pixel centres at +0.5; or three rows of "
                            "four numbers, for x, y and z",
                    .fewest = 6,
                    .most = 12,
                    .is_leading = true,
                    .kind = parameter_kind::numbers},
                   get_matrix, set_matrix)
        .parameter(&warp_options::scale, {"scale", "S", "Scale about the centre"})
        .parameter(&warp_options::rotate, {"rotate", "DEG", "Turn about the centre, counter-clockwise"})
        .parameter(&warp_options::shift, {"shift", "DX,DY", "Then move right and down by this many pixels"})
        .parameter(
            size_parameter(
                {"size", "WxH[xD]|fit", "The result's size, if not the input's; fit holds all of it", {"fit"}}),
            [](const warp_options& options) {
              return options.fit ? argument_value(std::string("fit")) : as_argument(options.size);
            },
            [](warp_options& options, const argument_value& given) {
              options.fit = std::holds_alternative<std::string>(given);
              if (!options.fit) options.size = size_in(checker("warp"), given);
            })
        .parameter(&warp_options::interpolation, interpolation_parameter())
        .parameter(&warp_options::border,
                   {.name = "border", .help = "What lies beyond the input", .words = {"constant", "edge"}})
        .parameter(&warp_options::fill, fill_parameter())
        .input(&warp_options::like, {"like", "IMAGE", "Go onto this image's grid, in the same coordinate system"})
        .with_unplaced_inputs()
        .check(check_warp_options)
        .may_expand_to([](std::span<const vertex_ptr> inputs, const warp_options& options) {
          if (options.volume_matrix)
            return std::optional(warped_by_volume_matrix(lazy(inputs[0]), *options.volume_matrix, options));
          return options.like ? std::optional(warped_like(lazy(inputs[0]), inputs[1]->image(), options)) : std::nullopt;
        })
        .infer(infer_warp)
        .lower(lower_warp);

}  // namespace
}  // namespace tilewave::detail
