#include "operations/geometry/volume_warp.hpp"

#include <cmath>

#include "core/scalar.hpp"
#include "engine/spool.hpp"
#include "graph/describe.hpp"
#include "operations/geometry/plane.hpp"
#include "operations/geometry/volume_node.hpp"
#include "operations/point/point_part.hpp"

namespace tilewave::detail {
namespace {

class volume_warp_node final : public volume_node {
 public:
  volume_warp_node(const image_node& input, const image_info& result, const std::string& name,
                   const volume_warp_kernel& how)
      : volume_node(input, result, name), how_(how) {
    if (const std::optional<scalar> marker = marker_of(input.info); marker && !is_float(type()) && !how.nearest) {
      how_.repairs.neighbour = cast_to_bits(neighbour_of(*marker, type()), type());
      moved_note_ = moved_note(name, *marker, type());
    }
  }

 private:
  [[nodiscard]] volume_supplies state_needs(needs need, const box& region) const override {
    const voxel_box part = voxels_of(region);
    const in_space<i64> corner = how_.map.at({part[0].first, part[1].first, part[2].first});
    const in_space<i64> extent{part[0].count, part[1].count, part[2].count};
    const voxel_box all = voxels_of(whole(lengths()));
    const bool varies = extent[2] < all[2].count || (extent[1] < all[1].count && how_.map.steps[2][1] != 0);
    voxel_box source;
    for (int axis = 0; axis < 3; ++axis)
      source[axis] =
          need.is_survey() ? voxel_range{0, how_.map.widest_reach(axis, extent)} : how_.map.reach(axis, corner, extent);
    return {read(need, region, source, varies), need.zeros<u32>(moved_note_.empty() ? 0 : 1)};
  }

  void run(lane& on, const box&, const volume_supplies& given, target_rows into) const override {
    volume_warp_kernel kernel = how_;
    static_cast<filter_frame&>(kernel) = given.frame;
    kernel.to = into.data;
    kernel.border = how_.border;
    kernel.outside = how_.outside;
    kernel.repairs.has_moved = given.has_moved;
    on.launch(kernel);
    if (on.takes_notes()) on.note_if(given.has_moved, moved_note_);
  }

  void advise_planner(const shape& extent, demand& need) const override {
    const bool is_slow = !how_.nearest && (how_.alpha || !moved_note_.empty());
    need.effort.arithmetic += static_cast<double>(extent.count()) * (is_slow ? 30 : how_.nearest ? 1.5 : 4);
    // A run of whole rows shows a thin slab of the input only if planes and rows stay level.
    const auto& steps = how_.map.steps;
    need.access.prefers_tiles |= steps[0][1] != 0 || steps[0][2] != 0 || steps[1][2] != 0;
    need.access.least_chunk = std::max(need.access.least_chunk, 4 * mib);
  }

  volume_warp_kernel how_;
  std::string moved_note_;
};

/// Where the centre of the result's first voxel lies along x, y or z of the input.
double first_centre(const voxel_map& map, std::size_t row) {
  return map.at(4 * row + 3) + (map.at(4 * row) + map.at(4 * row + 1) + map.at(4 * row + 2)) / 2;
}

/// Also if every centre falls on one of the input's.
bool copies_voxels(const volume_warp& how, const image_info& input) {
  bool hits_centres = true;
  for (std::size_t i = 0; i < 12; ++i) {
    const double term = i % 4 == 3 ? first_centre(how.to_input, i / 4) - 0.5 : how.to_input.at(i);
    hits_centres &= term == std::floor(term);
  }
  return hits_centres || takes_nearest(how.interpolation, input);
}

image_info infer_volume_warp(const inference& in, const volume_warp& how) {
  fill_for(in.check, how.fill, in.image());
  const std::array sides{how.size.width, how.size.height, how.size.depth};
  for (std::size_t row = 0; row < 3; ++row) {
    double reach = std::abs(how.to_input.at(4 * row + 3)) + std::abs(how.lean[0]) + std::abs(how.lean[1]);
    for (std::size_t i = 0; i < 3; ++i)
      reach += std::abs(how.to_input.at(4 * row + i)) * static_cast<double>(sides.at(i));
    if (!(reach < volume_map::farthest))
      in.check.refuse(
          "the result shows places up to {:.0f} voxels from the input's corner, and in three dimensions {:.0f} is the "
          "most.",
          reach, volume_map::farthest);
  }
  image_info result = with_geometry(in, how.size, how.to_input);
  if (how.spacing) {
    result.metadata.spacing = *how.spacing;
    std::erase_if(in.notes, [](const std::string& note) { return note.find("spacing") != std::string::npos; });
  }
  if (how.spacing && !in.image().metadata.spacing.x) result.metadata.unit.clear();
  return copies_voxels(how, in.image()) ? result : blended(in.check, result);
}

node_ptr lower_volume_warp(const lowering& in, const volume_warp& how) {
  volume_warp_kernel kernel;
  kernel.nearest = copies_voxels(how, in.info());
  kernel.alpha = in.info().alpha;
  kernel.border = how.border == warp_border::edge ? filter_border::edge : filter_border::constant;
  kernel.outside = cast_to_bits(fill_for(in.check, how.fill, in.info()), in.info().type);
  const auto in_units = [](double voxels, int bits) { return std::llround(std::ldexp(voxels, bits)); };
  for (int axis = 0; axis < 3; ++axis) {
    const auto row = static_cast<std::size_t>(2 - axis);
    // Half of the last bit that counts is added, so that cutting off the others rounds.
    kernel.map.origin[axis] = in_units(first_centre(how.to_input, row) - (kernel.nearest ? 0 : 0.5), volume_map::bits) +
                              (1 << (volume_map::spare_bits - 1));
    for (int i = 0; i < 3; ++i)
      kernel.map.steps[axis][i] =
          in_units(how.to_input.at(4 * row + static_cast<std::size_t>(2 - i)), volume_map::bits);
    if (axis > 0 && !kernel.nearest) kernel.map.lean[axis] = in_units(how.lean.at(row), volume_map::spare_bits);
  }
  const auto& steps = kernel.map.steps;
  const bool keeps_rows = steps[0][1] == 0 && steps[0][2] == 0 && steps[1][2] == 0;
  // Slanted boxes overlap, and the repeated work would multiply with each further warp of a chain.
  const bool is_dear =
      !keeps_rows && in.samples()->survey_whole().effort.arithmetic > 2 * static_cast<double>(in.samples()->count());
  const node_ptr input =
      is_dear ? spooled(in.call, in.samples()) : for_random_access(in.call, in.samples(), keeps_rows);
  return std::make_shared<volume_warp_node>(image_node{input, in.info()}, in.result(), how.name, kernel);
}

const auto warp_volumes = describe_part<volume_warp>("warp").infer(infer_volume_warp).lower(lower_volume_warp);

}  // namespace

lazy warped_in_depth(const lazy& input, const volume_warp& how) { return warp_volumes(how, input); }

voxel_map checked_inverse(const checker& check, const voxel_map& map) {
  for (const double entry : map) {
    if (!std::isfinite(entry)) check.refuse("the matrix must hold finite numbers, not {}.", entry);
  }
  const auto entry = [&](std::size_t row, std::size_t column) { return map.at(row % 3 * 4 + column % 3); };
  const auto cofactor = [&](std::size_t row, std::size_t column) {
    return entry(row + 1, column + 1) * entry(row + 2, column + 2) -
           entry(row + 1, column + 2) * entry(row + 2, column + 1);
  };
  double determinant = 0;
  double magnitude = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    determinant += entry(0, i) * cofactor(0, i);
    magnitude += std::abs(entry(0, i)) *
                 (std::abs(entry(1, i + 1) * entry(2, i + 2)) + std::abs(entry(1, i + 2) * entry(2, i + 1)));
  }
  if (!(std::abs(determinant) > 0x1p-48 * magnitude))
    check.refuse(
        "the matrix is singular: it flattens the volume. No row of its first three columns may follow from the "
        "others.");
  voxel_map inverse{};
  for (std::size_t i = 0; i < 9; ++i) {
    inverse.at(i / 3 * 4 + i % 3) = cofactor(i % 3, i / 3) / determinant;
    inverse.at(i / 3 * 4 + 3) -= inverse.at(i / 3 * 4 + i % 3) * map.at(i % 3 * 4 + 3);
  }
  return inverse;
}

lazy warped_by_volume_matrix(const lazy& input, const voxel_map& matrix, const warp_options& options) {
  const checker check("warp");
  const image_info& image = info_of(input);
  check_has_axis(check, image, 'z');
  const plane_size plane = plane_of(check, image);
  const std::array old{plane.width, plane.height, length_of(image, 'z')};
  plane_size size = is_set(options.size) ? options.size : plane;
  if (size.depth == 0) size.depth = old[2];
  voxel_map map = matrix;
  if (options.fit && image.shape.count() > 0) {
    std::array<double, 3> sides{};
    for (std::size_t row = 0; row < 3; ++row) {
      double middle = 0;
      for (std::size_t i = 0; i < 3; ++i) {
        sides.at(row) += std::abs(map.at(4 * row + i)) * static_cast<double>(old.at(i));
        middle += map.at(4 * row + i) * static_cast<double>(old.at(i)) / 2;
      }
      sides.at(row) = pixels_to_hold(sides.at(row));
      map.at(4 * row + 3) = sides.at(row) / 2 - middle;
    }
    size = checked_size(check, sides[0], sides[1], sides[2]);
  }
  return warped_in_depth(
      input, {"warp", checked_inverse(check, map), size, options.interpolation, options.border, options.fill});
}

}  // namespace tilewave::detail
