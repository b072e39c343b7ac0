#include "operations/objects/columns.hpp"

#include <cmath>

#include <tilewave/place.hpp>
#include <tilewave/suggestion.hpp>

#include "core/meaning.hpp"
#include "core/missing.hpp"
#include "engine/rearrange.hpp"
#include "graph/axis_order.hpp"
#include "operations/arrays/sequence.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave::detail {
namespace {

using use = object_column::use;
using of_shape = shape_figure::kind;
using of_values = value_figure::kind;

constexpr i64 most_channels = 256;

int place_of(char axis) { return static_cast<int>(std::string_view("zyx").find(axis)); }

/// Each c is a channel, unless the labels have several too.
i64 planes_as_channels(const image_info& labels, const image_info& intensity) {
  return length_of(labels, 'c') == 1 ? length_of(intensity, 'c') : 1;
}

image_info frame_for(const checker& check, const image_info& labels, const image_info* intensity) {
  image_info frame = labels;
  if (intensity == nullptr) return frame;
  if (!frame.metadata.geotiff && frame.metadata.unit.empty() && !frame.metadata.spacing.x) {
    frame = with_place_of(std::move(frame), *intensity);
    frame.metadata.spacing = intensity->metadata.spacing;
    frame.metadata.unit = intensity->metadata.unit;
  }
  for (const char axis : {'t', 'z'}) {
    if (length_of(labels, axis) != 1 || length_of(*intensity, axis) == 1) continue;
    if (axis_of(frame, axis) < 0) {
      frame.axes = axes_in_order(frame.axes + axis, usual_order);
      frame.shape = inserted(frame.shape, axis_of(frame, axis), 1);
    }
    frame.shape[axis_of(frame, axis)] = length_of(*intensity, axis);
  }
  image_info one_channel = *intensity;
  if (planes_as_channels(labels, *intensity) > 1) one_channel.shape[axis_of(one_channel, 'c')] = 1;
  check_lies_over(check, "the intensity", one_channel, frame);
  return frame;
}

}  // namespace

measurement::measurement(const checker& check, const image_info& labels, const image_info* intensity, bool planes,
                         const std::vector<double>& spacing)
    : frame(frame_for(check, labels, intensity)),
      layout(frame, planes || length_of(frame, 'z') != length_of(labels, 'z')),
      pixel(pixel_size_of(check, frame, layout, spacing)),
      check_(check) {
  if (i128{product(layout.lengths, 1, 4)} * std::max({layout.lengths[1], layout.lengths[2], layout.lengths[3]}) >> 64 !=
      0)
    check.refuse("the pixels of a volume times its longest side may be 2^64, and {} has more.", to_string(frame.shape));
  for (int axis = 0; const char name : layout.apart) {
    const i64 length = layout.apart_lengths[axis];
    const i64 faster = product(layout.apart_lengths, ++axis, layout.apart_lengths.rank());
    all_.push_back({{{name}, dtype::i64}, {name}, use::always, [=](object_figures& own) {
                      return evaluated(own.call(), "p // faster % length", dtype::i64,
                                       {{"p", own.found().volumes}, {"faster", faster}, {"length", length}});
                    }});
  }
  all_.push_back(
      {{"label", labels.type}, "label", use::always, [](object_figures& own) { return own.found().labels; }});
  all_.push_back({{"pixels", dtype::i64}, "pixels", use::by_default, [](object_figures& own) {
                    return own.of_shape(of_shape::pixels);
                  }});
  all_.push_back({{"size"}, "size", use::by_default, &object_figures::size});
  all_.push_back({.info = {"unit", dtype::i64, {}, std::vector{pixel.unit}},
                  .group = "unit",
                  .make = [](object_figures& own) { return constant(dtype::i64, own.found().count, 0); },
                  .refusal = pixel.unit.empty() ? "an image with a unit, and no --spacing" : ""});
  for (const auto& [group, what] :
       {std::pair("centroid", of_shape::centroid), {"start", of_shape::start}, {"stop", of_shape::stop}}) {
    for (const char axis : layout.together) {
      all_.push_back({{fmt::format("{}_{}", group, axis), what == of_shape::centroid ? dtype::f64 : dtype::i64},
                      group,
                      use::by_default,
                      [what = what, axis](object_figures& own) { return own.of_shape(what, place_of(axis)); }});
    }
  }
  add_values(intensity);
  add_positions();
  add_outlines();
}

void measurement::add_values(const image_info* intensity) {
  const i64 channels = intensity == nullptr ? 1 : planes_as_channels(frame, *intensity) * length_of(*intensity, 's');
  if (channels > most_channels)
    check_.refuse("the intensity has {} channels, and may have {}. Pick some.", channels, most_channels);
  const dtype type = intensity == nullptr ? dtype::f64 : intensity->type;
  const std::optional<scalar> nodata = is_float(type) ? std::nullopt : marker_of(*intensity);
  const auto add = [&](const column_info& info, use given, std::optional<of_values> what) {
    for (std::size_t channel = 0; std::cmp_less(channel, channels); ++channel) {
      all_.push_back({{channels == 1 ? info.name : fmt::format("{}_{}", info.name, channel), info.type, info.nodata},
                      info.name,
                      given,
                      [=](object_figures& own) { return what ? own.of_values(*what, channel) : own.median(channel); },
                      true,
                      intensity == nullptr ? "--intensity" : ""});
    }
  };
  add({"sum", result_type(statistic::sum, type)}, use::by_default, of_values::sum);
  add({"mean"}, use::by_default, of_values::mean);
  add({"stddev"}, use::by_default, of_values::stddev);
  add({"min", type, nodata}, use::by_default, of_values::min);
  add({"max", type, nodata}, use::by_default, of_values::max);
  add({"median"}, use::on_request, std::nullopt);
  add({"valid", dtype::i64}, use::on_request, of_values::valid);
}

void measurement::add_positions() {
  all_.push_back({{"on_border", dtype::u8},
                  "on_border",
                  use::on_request,
                  [axes = layout.together, lengths = layout.lengths](object_figures& own) {
                    node_ptr touches = constant(dtype::u8, own.found().count, 0);
                    for (const char name : axes) {
                      const int axis = place_of(name);
                      if (name == 'z' && lengths[1] == 1) continue;
                      touches = evaluated(own.call(), "p or start == 0 or stop == length", dtype::u8,
                                          {{"p", touches},
                                           {"start", own.of_shape(of_shape::start, axis)},
                                           {"stop", own.of_shape(of_shape::stop, axis)},
                                           {"length", lengths[axis + 1]}});
                    }
                    return touches;
                  }});
  const std::optional<std::array<double, 6>> grid =
      frame.metadata.geotiff ? transform_of(*frame.metadata.geotiff) : std::nullopt;
  for (const char name : layout.together) {
    const int axis = place_of(name);
    all_.push_back({{fmt::format("position_{}", name)},
                    "position",
                    use::on_request,
                    [=, step = pixel.steps.at(static_cast<std::size_t>(axis))](object_figures& own) {
                      if (!grid || name == 'z')
                        return evaluated(own.call(), "p * step", dtype::f64,
                                         {{"p", own.of_shape(of_shape::centroid, axis)}, {"step", step}});
                      const double* const terms = grid->data() + (name == 'x' ? 0 : 3);
                      return evaluated(own.call(), "corner + (column + 0.5) * across + (row + 0.5) * down", dtype::f64,
                                       {{"column", own.of_shape(of_shape::centroid, 2)},
                                        {"row", own.of_shape(of_shape::centroid, 1)},
                                        {"corner", terms[0]},
                                        {"across", terms[1]},
                                        {"down", terms[2]}});
                    }});
  }
}

void measurement::add_outlines() {
  const std::string upright = pixel.is_sheared ? "a grid that is not sheared, or --spacing 1" : "";
  const std::string flat = layout.is_deep() ? "a plane, or --planes" : upright;
  const bool is_square = !pixel.degrees && std::abs(pixel.steps[1] / pixel.steps[2] - 1) < 1e-4;
  const std::string square = flat.empty() && !is_square ? "square pixels, or --spacing 1" : flat;
  const auto add = [&](const char* name, const std::string& refusal, std::function<node_ptr(object_figures&)> make) {
    all_.push_back({{name}, name, use::on_request, std::move(make), false, refusal});
  };
  add("circularity", square, [area = pixel.steps[2] * pixel.steps[2]](object_figures& own) {
    return evaluated(own.call(), "where(p > 0, 4 * pi * pixels * area / (p * p), nan)", dtype::f64,
                     {{"p", own.perimeter()}, {"pixels", own.of_shape(of_shape::pixels)}, {"area", area}});
  });
  add("perimeter", square, &object_figures::perimeter);
  for (const bool is_major : {true, false}) {
    add(is_major ? "major_axis" : "minor_axis", upright,
        [is_major, factor = layout.is_deep() ? 20 : 16](object_figures& own) {
          return evaluated(own.call(), "sqrt(factor * p)", dtype::f64,
                           {{"p", own.principal(is_major)}, {"factor", factor}});
        });
  }
  add("eccentricity", flat, [](object_figures& own) {
    return evaluated(own.call(), "where(p > 0, sqrt(1 - least / p), 0)", dtype::f64,
                     {{"p", own.principal(true)}, {"least", own.principal(false)}});
  });
}

std::vector<object_column> measurement::columns(const std::vector<std::string>& names, bool takes_groups) const {
  std::vector<object_column> chosen;
  const auto choose = [&](const auto& is_wanted) {
    bool has_any = false;
    for (const object_column& column : all_) {
      if (!is_wanted(column)) continue;
      if (!column.refusal.empty()) check_.refuse("the column {} needs {}.", column.info.name, column.refusal);
      if (std::ranges::none_of(chosen, [&](const object_column& other) { return other.info.name == column.info.name; }))
        chosen.push_back(column);
      has_any = true;
    }
    return has_any;
  };
  if (takes_groups) choose([](const object_column& column) { return column.given == use::always; });
  for (const std::string& name : names) {
    const bool is_known = choose([&](const object_column& column) {
      if (takes_groups && name == "size" && column.info.name == "unit") return column.refusal.empty();
      if (name == column.info.name || !takes_groups) return name == column.info.name;
      if (name == "all" || name == "default")
        return column.refusal.empty() && (name == "all" || column.given != use::on_request);
      return name == column.group || name == column.group + "_*";
    });
    if (is_known) continue;
    std::vector<std::string> known;
    for (const object_column& column : all_) {
      if (column.refusal.empty()) known.push_back(column.info.name);
    }
    const std::string hint = suggestion(name, known);
    check_.refuse("there is no column \"{}\".{}", name,
                  hint.empty() ? fmt::format(" There are {}.", fmt::join(known, ", ")) : hint);
  }
  return chosen;
}

object_figures measurement::figures(const lowering& in, const std::vector<object_column>& wanted) const {
  context& call = in.call;
  labelled_objects found = objects_of(call, check_, layout.split(call, laid_over(call, in.image(), frame)), 2);
  if (found.count == layout.lengths[0] && may_be_mask(in.info())) note_one_label(call, check_, "the input");
  std::vector<image_node> channels;
  if (std::ranges::any_of(wanted, &object_column::needs_intensity)) {
    const image_info& info = in.info(1);
    if (is_calibrated(info))
      call.note("the figures are of stored values, as GDAL's are. Add \"calibrate\" to apply the scale and offset.");
    const i64 planes = planes_as_channels(frame, info);
    const i64 bands = length_of(info, 's');
    const node_ptr all =
        for_rereading(call, in.samples(1), static_cast<double>(bands + (has_exact_moments(info.type) ? 0 : bands)));
    for (i64 number = 0; number < planes * bands; ++number) {
      box part = whole(info.shape);
      for (const auto& [axis, count, place] : {std::tuple('c', planes, number / bands), {'s', bands, number % bands}}) {
        const int position = axis_of(info, axis);
        if (position < 0 || count == 1) continue;
        part.origin[position] = place;
        part.extent[position] = 1;
      }
      const image_node channel{cropped(call, all, part), {.shape = part.extent, .axes = info.axes}};
      channels.push_back(with_plain_axes(layout.split(call, laid_over(call, channel, frame)), info.nodata));
    }
  }
  return {call, check_, std::move(found), std::move(channels), pixel};
}

}  // namespace tilewave::detail
