#include <cmath>

#include "core/file_items.hpp"
#include "core/meaning.hpp"
#include "io/parse.hpp"
#include "io/picture/units.hpp"
#include "io/zarr/attributes.hpp"
#include "io/zarr/ome.hpp"

namespace tilewave::detail {
namespace {

/// OME-Zarr's word for a unit. Any other stays as it is, which its schemas allow.
std::string_view spelled_out(std::string_view unit, std::string_view (*symbol_of)(std::string_view)) {
  for (const std::string_view word :
       {"picometer", "angstrom", "nanometer", "micrometer", "millimeter", "centimeter", "meter", "kilometer", "inch",
        "foot", "yard", "mile", "nanosecond", "microsecond", "millisecond", "second", "minute", "hour", "day"}) {
    if (!symbol_of(word).empty() && symbol_of(word) == symbol_of(unit)) return word;
  }
  return unit;
}

document axis_of_ome(char name, const metadata& known) {
  if (name == 'c' || name == 's') return {{"name", "c"}, {"type", "channel"}};
  document axis{{"name", std::string(1, name)}, {"type", name == 't' ? "time" : "space"}};
  const std::string_view unit =
      name == 't' ? spelled_out(known.time_unit, ome_time_unit) : spelled_out(known.unit, ome_length_unit);
  if (known.spacing.along(name) && !unit.empty()) axis["unit"] = unit;
  return axis;
}

/// A position is that of a pixel's centre, so each level starts a little further in.
document dataset_of(const image_info& image, std::size_t level) {
  const metadata& known = image.metadata;
  std::vector<double> scales;
  std::vector<double> shifts;
  for (const char name : image.axes) {
    const double spacing = name == 't' && known.spacing.t ? parse_number<double>(interval_text(known)).value_or(1)
                                                          : known.spacing.along(name).value_or(1);
    const double factor = name == 'y' || name == 'x' ? std::ldexp(1.0, static_cast<int>(level)) : 1;
    const double origin =
        parse_number<double>(item_value(known, imagej_domain, fmt::format("{}origin", name))).value_or(HUGE_VAL);
    scales.push_back(spacing * factor);
    shifts.push_back(spacing * ((factor - 1) / 2 - (std::isfinite(origin) ? origin - centre_of_pixel(name) : 0)));
  }
  return {{"path", std::to_string(level)},
          {"coordinateTransformations",
           {{{"type", "scale"}, {"scale", scales}}, {{"type", "translation"}, {"translation", shifts}}}}};
}

document channels_of(const image_info& image) {
  const metadata& known = image.metadata;
  const bool has_samples = axis_of(image, 's') >= 0;
  const std::size_t count = to_size(length_of(image, has_samples ? 's' : 'c'));
  std::vector<channel> channels = has_samples ? std::vector<channel>{} : known.channels;
  std::vector<display> displays = has_samples ? known.band_displays : known.displays;
  const std::optional<std::array<i64, 3>> colours = colour_positions(image);
  if (channels.empty() && displays.empty() && known.band_names.empty() && !colours) return nullptr;
  channels.resize(count);
  displays.resize(count);
  for (std::size_t part = 0; colours && part < 3; ++part)
    (channels[to_size(colours->at(part))].colour = {}).at(part) = 255;
  document list;
  const auto white = image.white.as<double>();
  for (std::size_t index = 0; index < count; ++index) {
    const auto [start, end] = displays[index].range.value_or(std::array{0.0, white});
    const auto [red, green, blue] = channels[index].colour;
    list.push_back(
        {{"label", has_samples && !known.band_names.empty() ? known.band_names[index] : channels[index].name},
         {"color", fmt::format("{:02X}{:02X}{:02X}", red, green, blue)},
         {"active", !image.alpha || index + 1 < count},
         {"window", {{"min", std::min(start, 0.0)}, {"max", std::max(end, white)}, {"start", start}, {"end", end}}}});
  }
  return list;
}

}  // namespace

document ome_attributes(image_info image, std::size_t levels, int zarr_version, std::vector<std::string>& notes) {
  metadata& known = image.metadata;
  const bool has_samples = axis_of(image, 's') >= 0;
  const bool takes_mode = known.classes || known.is_mask || image.type == dtype::boolean;
  document multiscale{{"type", takes_mode ? "mode" : "mean"}};
  for (const char name : image.axes) multiscale["axes"].push_back(axis_of_ome(name, known));
  for (std::size_t level = 0; level < levels; ++level) multiscale["datasets"].push_back(dataset_of(image, level));
  if (const std::string_view name = item_value(known, ome_domain, "Name"); !name.empty()) multiscale["name"] = name;

  const document versioned = zarr_version == 2 ? document{{"version", "0.4"}} : document::object();
  multiscale.update(versioned);
  document ome{{"multiscales", document::array({multiscale})}};
  if (const document channels = channels_of(image); !channels.is_null()) ome["omero"] = {{"channels", channels}};
  if (known.classes && !is_float(image.type)) {
    ome["image-label"] = versioned;
    known.classes = false;
  }
  if (zarr_version == 3) ome["version"] = "0.5";
  document attributes = zarr_version == 3 ? document{{"ome", ome}} : ome;

  known.spacing = {.z = axis_of(image, 'z') < 0 ? known.spacing.z : std::nullopt,
                   .t = axis_of(image, 't') < 0 ? known.spacing.t : std::nullopt};
  known.unit.clear();
  if (!known.spacing.t) known.time_unit.clear();
  erase_item(known, ome_domain, "Name");
  for (const char* name : {"xorigin", "yorigin", "zorigin"}) erase_item(known, imagej_domain, name);
  if (!has_samples) known.channels.clear();
  if (!has_samples && std::ranges::all_of(known.displays, &std::vector<std::array<u16, 3>>::empty, &display::colours))
    known.displays.clear();
  write_own_attribute(image, attributes, notes);
  if (has_samples) attributes["tilewave"]["has_samples"] = true;
  return attributes;
}

}  // namespace tilewave::detail
