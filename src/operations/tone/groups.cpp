#include "operations/tone/groups.hpp"

#include "core/meaning.hpp"
#include "core/text.hpp"
#include "graph/axis_order.hpp"
#include "operations/geometry/pick_node.hpp"
#include "operations/reduce/channels.hpp"
#include "operations/tone/visible.hpp"

namespace tilewave::detail {
namespace {

using band_set = std::vector<i64>;

bool is_apart(char axis, std::string_view per) {
  return per.empty() ? axis == 'c' || axis == 's' : per.find(axis) != std::string_view::npos;
}

/// The positions along `s` of each group. Alpha is in none.
std::vector<band_set> band_sets(const image_info& image, std::string_view per) {
  const auto colours = per.empty() ? colour_positions(image) : std::nullopt;
  std::vector<band_set> sets(1);
  for (i64 band = 0; band < length_of(image, 's') - (image.alpha ? 1 : 0); ++band) {
    const bool is_pooled = !is_apart('s', per) || (colours && std::ranges::count(*colours, band) > 0);
    (is_pooled ? sets[0] : sets.emplace_back()).push_back(band);
  }
  if (sets[0].empty()) sets.erase(sets.begin());
  return sets;
}

/// The planes of `image` in the group at this flat position of `groups`, with all their bands.
box planes_of_group(const image_info& image, const shape& groups, i64 position) {
  box planes = whole(image.shape);
  for (int axis = groups.rank() - 1; axis >= 0; --axis) {
    if (groups[axis] > 1 && axis != axis_of(image, 's')) {
      planes.origin[axis] = position % groups[axis];
      planes.extent[axis] = 1;
    }
    position /= groups[axis];
  }
  return planes;
}

}  // namespace

void check_per(const checker& check, std::string& per) {
  per = lower_case(per);
  if (per != "none" && per.find_first_not_of("tzcs") != std::string::npos)
    check.refuse("--per takes letters of \"tzcs\", such as zc, or none; not \"{}\".", per);
}

void check_has_axes(const checker& check, const image_info& image, std::string_view per) {
  for (const char name : per == "none" ? "" : per) {
    if (axis_of(image, name) < 0)
      check.refuse("--per names {}, and the input has only the axes \"{}\".", name, image.axes);
  }
}

shape shape_of_groups(const image_info& image, std::string_view per) {
  shape lengths = image.shape;
  for (int axis = 0; const char name : image.axes) {
    const bool differs = name == 's' ? band_sets(image, per).size() > 1 : is_apart(name, per);
    if (!differs || image.shape.count() == 0) lengths[axis] = 1;
    ++axis;
  }
  return lengths;
}

void for_each_group(context& call, const image_node& image, std::string_view per, const group_visitor& visit) {
  const shape lengths = shape_of_groups(image.info, per);
  const image_node seen = visible_part(image);
  if (lengths.count() == 1) return visit(colour_of(call, seen), seen.info.nodata, {0});

  const std::vector<band_set> sets = band_sets(image.info, per);
  const i64 bands = sets.size() > 1 ? length_of(image.info, 's') : 1;
  const image_node source = sets.size() > 1 ? for_reading_bands(call, seen) : seen;
  const int band_axis = axis_of(source.info, 's');
  const shape order = axis_positions(seen.info.axes, source.info.axes);
  for (i64 first = 0; first < lengths.count(); first += bands) {
    const box planes = planes_of_group(seen.info, lengths, first);
    box region = planes;
    for (int axis = 0; const i64 from : order) {
      region.origin[axis] = planes.origin[static_cast<int>(from)];
      region.extent[axis++] = planes.extent[static_cast<int>(from)];
    }
    const node_ptr all_bands = cropped(call, source.samples, region);
    for (const band_set& set : sets) {
      std::vector<std::size_t> places;
      for (const i64 band : set) places.push_back(static_cast<std::size_t>(first + band % bands));
      visit(band_axis < 0 ? all_bands : picked(call, all_bands, band_axis, set), seen.info.nodata, places);
    }
  }
}

}  // namespace tilewave::detail
