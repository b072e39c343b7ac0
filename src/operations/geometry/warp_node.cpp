#include <cmath>

#include "engine/spool.hpp"
#include "operations/geometry/resample_node.hpp"

namespace tilewave::detail {
namespace {

double area_of(const rectangle& pixels) {
  return static_cast<double>(pixels.width) * static_cast<double>(pixels.height);
}

/// An input in place is read where it lies. Any other is brought in pieces, because the box around a slanted strip or a
/// steep shrink can be far larger than the chunk that needs it.
class warp_node final : public resample_node {
 public:
  warp_node(const image_node& input, i64 width, i64 height, const warp_kernel& how, std::string name)
      : resample_node(input, input.info.type, width, height, std::move(name)), how_(how) {}

 private:
  struct destination {
    box region;
    std::byte* data = nullptr;
    u32* has_moved = nullptr;
  };

  /// The pieces are read one at a time as they are warped, so `advise_planner` counts the largest.
  [[nodiscard]] resample_supplies state_needs(needs need, const box& /*region*/) const override {
    return {.has_moved = how_.nearest ? nullptr : flag_for_repairs(need)};
  }

  void run(lane& on, const box& region, const resample_supplies& given, target_rows into) const override {
    demand all{.worker = on.where()};
    static_cast<void>(read(all, region, input_plane()));
    const rectangle part = rectangle_of(region);
    const destination target{region, into.data, given.has_moved};
    if (all.memory.buffers == 0) {
      launch(on, target, part);
    } else {
      in_pieces(on, target, part, largest_source(part));
    }
    note_repairs(on, given.has_moved);
  }

  void advise_planner(const shape& extent, demand& need) const override {
    if (extent.count() == 0) return;
    const rectangle part = rectangle_of(whole(extent));
    const rectangle largest = largest_source(part);
    const chunk_effort before = need.effort;
    static_cast<void>(read(need, whole(extent), largest, extent != lengths()));
    const double seeking = need.effort.seeking;
    need.effort.repeat_since(before, pixels_read(part) / area_of(largest));
    need.effort.seeking = seeking;
    need.effort.arithmetic += static_cast<double>(extent.count());
    need.access.prefers_tiles |= how_.map.u.along_y != 0 || how_.map.v.along_x != 0;
  }

  /// On average, for a part of this size.
  [[nodiscard]] double pixels_read(const rectangle& part) const {
    const warp_map& map = how_.map;
    const double shrink = std::abs(map.u.along_x * map.v.along_y) + std::abs(map.u.along_y * map.v.along_x);
    const double most = area_of(input_plane()) / area_of(rectangle_of(whole(lengths())));
    return clamped(shrink, 0.0, most) * area_of({0, 0, part.width + 1, part.height + 1});
  }

  /// The limit on each piece's source. It never grows as the part shrinks.
  [[nodiscard]] rectangle largest_source(const rectangle& part) const {
    const rectangle reach = how_.map.widest_reach(part.width, part.height);
    const auto side = static_cast<i64>(2 * std::sqrt(area_of(part))) + 16;
    // A thin input leaves room for longer pieces.
    const auto limit = [&](i64 across) { return std::max(side, side * side / std::max<i64>(across, 1)); };
    const rectangle plane = input_plane();
    return {0, 0, std::min({reach.width, limit(plane.height), plane.width}),
            std::min({reach.height, limit(plane.width), plane.height})};
  }

  /// Empty if `part` shows only the fill.
  [[nodiscard]] rectangle source_of(const rectangle& part) const {
    const rectangle reach = how_.map.reach(part);
    const rectangle plane = input_plane();
    if (!how_.repeats_edge && !reach.meets(plane)) return {};
    const auto column = [&](i64 x) { return std::clamp<i64>(x, 0, plane.width - 1); };
    const auto row = [&](i64 y) { return std::clamp<i64>(y, 0, plane.height - 1); };
    return {column(reach.x), row(reach.y), column(reach.right() - 1) - column(reach.x) + 1,
            row(reach.bottom() - 1) - row(reach.y) + 1};
  }

  void in_pieces(lane& on, const destination& target, const rectangle& part, const rectangle& largest) const {
    using halves = std::array<rectangle, 2>;
    const auto [x, y, width, height] = part;
    const halves stacked{{{x, y, width, height / 2}, {x, y + height / 2, width, height - height / 2}}};
    const halves abreast{{{x, y, width / 2, height}, {x + width / 2, y, width - width / 2, height}}};
    // Perimeters favour square sources, also where a cut either way would save the same area.
    const auto burden = [&](const halves& cut) {
      if (area_of(cut[0]) == 0) return infinity<double>();
      double total = 0;
      for (const rectangle& half : cut) {
        const rectangle source = source_of(half);
        total += area_of(source) + static_cast<double>(source.width + source.height);
      }
      return total;
    };
    const rectangle source = source_of(part);
    const bool too_wide = source.width > largest.width;
    const bool too_high = source.height > largest.height;
    const halves* cut = burden(stacked) <= burden(abreast) ? &stacked : &abreast;
    if (too_wide != too_high && std::min(width, height) > 1) {
      const warp_axis& axis = too_wide ? how_.map.u : how_.map.v;
      const bool follows_rows =
          std::abs(axis.along_x) * static_cast<double>(width) > std::abs(axis.along_y) * static_cast<double>(height);
      cut = follows_rows ? &abreast : &stacked;
    }
    constexpr double worth_a_launch = 8192;
    if (!too_wide && !too_high && 0.8 * area_of(source) < burden(*cut) + worth_a_launch)
      return launch(on, target, part);
    for (const rectangle& half : *cut) in_pieces(on, target, half, largest);
  }

  void launch(lane& on, const destination& target, const rectangle& part) const {
    const lane::scope buffers(on);
    warp_kernel kernel = how_;
    static_cast<resample_frame&>(kernel) =
        frame_for(target.region, target.data, part, read(on, target.region, source_of(part)));
    on.launch(kernel);
    if (!kernel.nearest) repair(on, kernel, target.has_moved);
  }

  warp_kernel how_;
};

}  // namespace

node_ptr warped(context& call, image_node input, i64 width, i64 height, const warp_kernel& how, std::string name) {
  // Slanted pieces overlap, and the repeated work would multiply with each further warp of a chain.
  const demand upstream = input.samples->survey_whole();
  const bool is_slanted = how.map.u.along_y != 0 || how.map.v.along_x != 0;
  input.samples = is_slanted && upstream.access.prefers_tiles && upstream.effort.arithmetic > 0
                      ? spooled(call, input.samples)
                      : for_random_access(call, input.samples, !is_slanted);
  return std::make_shared<warp_node>(input, width, height, how, std::move(name));
}

}  // namespace tilewave::detail
