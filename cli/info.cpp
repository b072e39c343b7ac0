#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tilewave/place.hpp>
#include <tilewave/units.hpp>

#include "commands.hpp"
#include "folder.hpp"
#include "layout.hpp"

namespace tilewave::cli {
namespace {

std::string calibration_text(const calibration& how) {
  const std::string formula = how.curve == 0 ? fmt::format("{:.7g} + {:.7g} * p", how.offset, how.scale)
                                             : fmt::format("ImageJ's function {}", how.curve);
  return how.unit.empty() ? formula : fmt::format("{}, in {}", formula, how.unit);
}

void add_value_rows(const metadata& known, std::vector<table_row>& rows) {
  const auto numbered = [](std::string_view label, std::size_t index, std::size_t count) {
    return count == 1 ? std::string(label) : fmt::format("{} {}", label, index);
  };
  if (known.classes) rows.push_back({"values", "classes"});
  for (std::size_t index = 0; const calibration& how : known.calibrations)
    rows.push_back({numbered("calibration", index++, known.calibrations.size()), calibration_text(how)});
  const std::vector<display>& all = known.displays.empty() ? known.band_displays : known.displays;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const auto& [colours, is_palette, range] = all[index];
    if (!colours.empty())
      rows.push_back({numbered("colour map", index, all.size()), fmt::format("{} colours", colours.size())});
    if (range)
      rows.push_back(
          {numbered("display range", index, all.size()), fmt::format("{:.7g} to {:.7g}", (*range)[0], (*range)[1])});
  }
  if (!known.plane_labels.empty()) rows.push_back({"plane labels", std::to_string(known.plane_labels.size())});
  if (known.mask) rows.push_back({"mask", "marks the missing pixels"});
}

void add_place_rows(const georeference& place, std::vector<table_row>& rows) {
  if (const std::string crs = crs_of(place); !crs.empty()) rows.push_back({"crs", crs});
  if (const auto transform = transform_of(place)) {
    rows.push_back({"transform", fmt::format("{}", fmt::join(*transform, ", "))});
  } else if (!place.tie_points.empty()) {
    rows.push_back({"control points", std::to_string(place.tie_points.size() / 6)});
  }
  if (!place.rpc.empty()) rows.push_back({"camera model", "RPC"});
}

std::string info_text(const path& name, const file_info& file) {
  const image_info& image = file.image;
  std::vector<table_row> rows{{"file", name.string()},
                              {"format", file.format},
                              {"shape", to_string(image.shape)},
                              {"axes", image.axes},
                              {"dtype", std::string(to_string(image.type))},
                              {"white", to_string(image.white)},
                              {"samples", size_text(image.shape.count() * size_of(image.type))}};
  if (const std::vector<std::string> roles = band_role_names(image); !roles.empty())
    rows.push_back({"bands", fmt::format("{}", fmt::join(roles, ", "))});
  if (image.alpha) rows.push_back({"alpha", "the last sample"});
  if (image.nodata) rows.push_back({"nodata", to_string(*image.nodata)});

  const metadata& extra = image.metadata;
  for (const char axis : {'x', 'y', 'z'}) {
    const std::optional<double> spacing = extra.spacing.along(axis);
    if (spacing) rows.push_back({fmt::format("{} spacing", axis), fmt::format("{:.7g} {}", *spacing, extra.unit)});
  }
  if (extra.spacing.t)
    rows.push_back({"t spacing", fmt::format("{:.7g} {}", *extra.spacing.t, unit_of_time_spacing(extra))});
  if (extra.geotiff) add_place_rows(*extra.geotiff, rows);
  for (int index = 0; const auto& [label, colour] : extra.channels) {
    rows.push_back({fmt::format("channel {}", index++),
                    fmt::format("#{:02x}{:02x}{:02x} {}", colour[0], colour[1], colour[2], label)});
  }
  for (int index = 0; const std::string& label : extra.band_names)
    rows.push_back({fmt::format("band {}", index++), label});
  add_value_rows(extra, rows);
  if (!extra.icc_profile.empty()) rows.push_back({"ICC profile", size_text(std::ssize(extra.icc_profile))});
  if (!extra.exif.empty()) rows.push_back({"EXIF", size_text(std::ssize(extra.exif))});
  if (!extra.xmp.empty()) rows.push_back({"XMP", size_text(std::ssize(extra.xmp))});
  for (int index = 0; const auto& [label, lengths, axes] : file.series)
    rows.push_back({fmt::format("series {}", index++), fmt::format("{} {} {}", to_string(lengths), axes, label)});
  for (int index = 0; const shape& lengths : file.levels)
    rows.push_back({fmt::format("level {}", index++), to_string(lengths)});
  return table(std::move(rows), "l");
}

}  // namespace

void info_command(const request& asked, console& user) {
  // Reading a header needs no GPU, whatever TILEWAVE_DEVICE says.
  request on_cpu = asked;
  if (on_cpu.execution.device.empty()) on_cpu.execution.device = "cpu";
  const executor on = user.make_executor(on_cpu);
  print_descriptions(on_cpu, on, user, [&](const path& name, const executor& own) -> description {
    const file_info file = inspect(name, asked.input, own);
    return {info_text(name, file), json::members_of(file)};
  });
}

}  // namespace tilewave::cli
