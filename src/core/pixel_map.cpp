#include "core/pixel_map.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/place.hpp"

namespace tilewave::detail {
namespace {

/// The map that applies `inner` and then `outer`.
pixel_map composed(const pixel_map& outer, const pixel_map& inner) {
  const auto [a, b, c, d, e, f] = outer;
  return {a * inner[0] + b * inner[3], a * inner[1] + b * inner[4], a * inner[2] + b * inner[5] + c,
          d * inner[0] + e * inner[3], d * inner[1] + e * inner[4], d * inner[2] + e * inner[5] + f};
}

std::optional<double> scaled(std::optional<double> spacing, double factor) {
  return spacing ? std::optional(*spacing * std::abs(factor)) : std::nullopt;
}

void move_tie_points(std::vector<double>& points, const pixel_map& map) {
  const auto [a, b, c, d, e, f] = map;
  const double determinant = a * e - b * d;
  for (std::size_t at = 0; at + tie_point_size <= points.size(); at += tie_point_size) {
    const double x = points[at] - c;
    const double y = points[at + 1] - f;
    points[at] = (e * x - b * y) / determinant;
    points[at + 1] = (a * y - d * x) / determinant;
  }
}

/// RPCs give a row and a column, each as `offset + scale * numerator / denominator`, from the first pixel's centre.
void move_camera(std::vector<double>& rpc, const pixel_map& map) {
  constexpr std::size_t offsets = 2;
  constexpr std::size_t scales = 7;
  constexpr std::size_t polynomials = 12;
  constexpr std::size_t terms = 20;
  const auto [a, b, c, d, e, f] = map;
  const bool transposes = a == 0 && e == 0;
  if (rpc.size() != rpc_size || !(transposes || (b == 0 && d == 0))) return rpc.clear();
  const auto move = [&](std::size_t axis, double step, double start) {
    rpc[offsets + axis] = (rpc[offsets + axis] + 0.5 - start) / step - 0.5;
    rpc[scales + axis] /= std::abs(step);
    if (step > 0) return;
    for (double& term : std::span(rpc).subspan(polynomials + 2 * terms * axis, terms)) term = -term;
  };
  move(0, d + e, f);
  move(1, a + b, c);
  if (!transposes) return;
  std::swap(rpc[offsets], rpc[offsets + 1]);
  std::swap(rpc[scales], rpc[scales + 1]);
  const std::span<double> both = std::span(rpc).subspan(polynomials);
  std::rotate(both.begin(), both.begin() + 2 * terms, both.end());
}

}  // namespace

bool update_spacing(axis_spacings& spacing, const pixel_map& map) {
  const auto [a, b, c, d, e, f] = map;
  const std::optional<double> x = spacing.x;
  const std::optional<double> y = spacing.y;
  if (b == 0 && d == 0) {
    spacing.x = scaled(x, a);
    spacing.y = scaled(y, e);
    return true;
  }
  if (a == 0 && e == 0) {
    spacing.x = scaled(y, d);
    spacing.y = scaled(x, b);
    return true;
  }
  spacing.x = spacing.y = std::nullopt;
  if (!x || !y) return !x && !y;
  const double across = std::hypot(a * *x, d * *y);
  const double down = std::hypot(b * *x, e * *y);
  const double cosine = (a * b * *x * *x + d * e * *y * *y) / (across * down);
  if (!(std::abs(cosine) < 1e-6)) return false;
  spacing.x = across;
  spacing.y = down;
  return true;
}

bool update_spacing(axis_spacings& spacing, const voxel_map& map) {
  const std::array old{spacing.x, spacing.y, spacing.z};
  // The product of two of the output's steps in space. It is NaN if it needs a spacing that is unknown.
  const auto product = [&](std::size_t first, std::size_t second) {
    double sum = 0;
    for (std::size_t row = 0; row < 3; ++row) {
      const double both = map.at(4 * row + first) * map.at(4 * row + second);
      if (both != 0) sum += both * std::pow(old.at(row).value_or(std::nan("")), 2);
    }
    return sum;
  };
  bool is_upright = true;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t next = (axis + 1) % 3;
    is_upright &= product(axis, next) == 0 ||
                  std::abs(product(axis, next)) < 1e-4 * std::sqrt(product(axis, axis) * product(next, next));
  }
  for (std::size_t axis = 0; std::optional<double>* const each : {&spacing.x, &spacing.y, &spacing.z}) {
    const double square = product(axis, axis);
    *each = is_upright && square > 0 ? std::optional(std::sqrt(square)) : std::nullopt;
    ++axis;
  }
  return is_upright || (!old[0] && !old[1] && !old[2]);
}

void update_place(georeference& place, pixel_map map) {
  move_camera(place.rpc, map);
  if (const double origin = raster_origin(place); origin != 0)
    map = composed(shift_by(-origin, -origin), composed(map, shift_by(origin, origin)));
  if (const std::optional<pixel_map> grid = grid_of(place)) {
    set_grid(place, composed(*grid, map));
  } else {
    move_tie_points(place.tie_points, map);
    place.pixel_scale.clear();
    place.transformation.clear();
  }
}

}  // namespace tilewave::detail
